//! The entries of a commit log directory, as they appear.
//!
//! Writes through a mapping raise no event, so the files are polled.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::{fs, io, iter};

use super::cursor::{Cursor, Reader};
use super::entry::{Entry, SegmentName};
use super::peak::Peak;
use crate::clock::Clock;
use crate::label::Tally;
use crate::model::{Missed, ScanFailure, ScanReason, Sight};
use crate::skew::{Nanos, Uptime};

/// The database makes each segment well before it needs it. A deleted one is closed within this.
const LISTING_INTERVAL: Nanos = Nanos::from_millis(200);
/// The most that one poll spends on new entries, and then on the backlog.
const SLICE: Nanos = Nanos::from_millis(4);
const BACKLOG_SLICE: Nanos = Nanos::from_millis(1);
const BEHIND: Nanos = Nanos::from_secs(1);
/// The default of `commitlog_sync_period`.
const SYNC_PERIOD: Nanos = Nanos::from_secs(10);
const LAG_PERIOD: Nanos = Nanos::from_secs(30);
/// Ids count up by one, so those that are skipped were made and deleted between two listings. At a
/// restart they skip about one for each millisecond that the database ran.
const RESTART_SKIP: u64 = 1_000;
/// Sixty-four times as many as Cassandra keeps by default.
const MAX_SEGMENTS: usize = 16_384;

pub struct Tail {
    directory: PathBuf,
    reader: Reader,
    cursors: BTreeMap<SegmentName, Cursor>,
    next_listing: Uptime,
    /// The start of the last listing that succeeded.
    listed: Option<Uptime>,
    listing_failure: Option<ScanFailure>,
    /// The start of the last poll, of the last that read all new entries, and of the last that
    /// found any.
    polled: Uptime,
    caught_up: Option<Uptime>,
    grew: Uptime,
    lag: Peak<Nanos>,
}

impl Tail {
    /// No entry or section of over `limit` bytes is read.
    pub fn new(directory: PathBuf, limit: u32, clock: Clock) -> Self {
        Self {
            directory,
            reader: Reader {
                clock,
                limit,
                buffer: Vec::new(),
                missed: Tally::default(),
            },
            cursors: BTreeMap::new(),
            next_listing: Uptime::default(),
            listed: None,
            listing_failure: None,
            polled: Uptime::default(),
            caught_up: None,
            grew: Uptime::default(),
            lag: Peak::new(LAG_PERIOD),
        }
    }

    /// Visits new entries in order, and then some of the backlog. An entry that `visit` breaks at
    /// comes again. Without `visit`, nothing is read, and deleted segments are still let go.
    pub fn poll(&mut self, visit: Option<impl FnMut(Entry) -> ControlFlow<()>>) {
        let began = self.reader.clock.uptime();
        self.polled = began;
        let deleted = match began >= self.next_listing {
            true => self.list(began),
            false => Vec::new(),
        };
        let (caught_up, grew) = (self.caught_up.unwrap_or(began), self.grew);
        if let Some(visit) = visit {
            _ = self.read(began, visit);
        }
        for cursor in deleted.iter().filter_map(|name| self.cursors.remove(name)) {
            if !cursor.was_read_through(began) {
                self.reader.missed.count(Missed::Deleted);
            }
        }
        let now = self.reader.clock.uptime();
        self.lag.add(now - caught_up, now);
        if self.is_buffered() {
            self.lag.add(SYNC_PERIOD.min(now - grew), now);
        }
    }

    /// Makes all that the log now holds backlog again.
    pub fn rewind(&mut self) {
        self.cursors.clear();
        (self.listed, self.next_listing) = (None, Uptime::default());
    }

    /// Whether polls fail to keep up. A stall between two of them says nothing of that.
    pub fn is_behind(&self) -> bool {
        self.caught_up
            .is_some_and(|then| self.polled - then > BEHIND)
    }

    pub fn has_backlog(&self) -> bool {
        self.listed.is_none() || self.cursors.values().any(|it| it.unseen.is_none())
    }

    pub fn failure(&self) -> Option<ScanFailure> {
        let of_a_segment = || self.cursors.values().rev().find_map(Cursor::failure);
        self.listing_failure.clone().or_else(of_a_segment)
    }

    pub fn describe(&self, sight: &mut Sight, now: Uptime) {
        sight.lag = self.lag.get(now).unwrap_or_default();
        sight.buffered = self.is_buffered();
        sight.missed.merge(&self.reader.missed);
    }

    fn is_buffered(&self) -> bool {
        self.cursors.values().rev().find_map(|it| it.is_buffered) == Some(true)
    }

    fn read(
        &mut self,
        began: Uptime,
        mut visit: impl FnMut(Entry) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut newest_first = self.cursors.iter().rev();
        let current = newest_first.find_map(|(&name, it)| it.has_passed_a_section.then_some(name));
        let mut visit = |entry: Entry| {
            if let Some(unseen) = entry.unseen {
                self.grew = began;
                self.lag.add(entry.seen - unseen, entry.seen);
            }
            visit(entry)
        };
        let (reader, cursors) = (&mut self.reader, &mut self.cursors);
        let is_live = |cursor: &Cursor| cursor.unseen.is_some() && !cursor.is_finished;
        for (&name, cursor) in cursors.iter_mut().filter(|(_, it)| is_live(it)) {
            cursor.read(reader, Some(name) < current, began + SLICE, &mut visit)?;
        }
        self.caught_up = Some(began);

        // The newest first, since new entries can only be seen from the end of the active one.
        let deadline = reader.clock.uptime() + BACKLOG_SLICE;
        for (&name, cursor) in cursors
            .iter_mut()
            .rev()
            .filter(|(_, it)| it.unseen.is_none())
        {
            cursor.read(reader, Some(name) < current, deadline, &mut visit)?;
        }
        ControlFlow::Continue(())
    }

    /// Takes on new segments, and gives those that have been deleted.
    fn list(&mut self, now: Uptime) -> Vec<SegmentName> {
        self.next_listing = now + LISTING_INTERVAL;
        let failure = |message: &dyn std::fmt::Display| {
            ScanFailure::new(ScanReason::Directory, message).about(self.directory.display())
        };
        let names = match self.names() {
            Ok(names) => names,
            // Nothing says that the files are gone, or that they are not.
            Err(error) => {
                self.listing_failure = Some(failure(&error));
                self.cursors.values_mut().for_each(Cursor::close);
                return Vec::new();
            }
        };
        self.listing_failure = names.is_empty().then(|| failure(&"no commit log segments"));
        let unseen = self.listed.replace(now);
        if let Some((&newest, _)) = self.cursors.last_key_value() {
            let later = names.range(newest..).map(|name| name.id);
            let ids: Vec<_> = iter::once(newest.id).chain(later).collect();
            let skipped = ids
                .windows(2)
                .map(|pair| (pair[1] - pair[0]).saturating_sub(1));
            let unlisted = skipped.filter(|&count| count < RESTART_SKIP).sum();
            self.reader.missed.add(Missed::Deleted, unlisted);
        }
        for &name in &names {
            let cursor = || Cursor::new(name, self.directory.join(name.to_string()), unseen);
            self.cursors.entry(name).or_insert_with(cursor);
        }
        let known = self.cursors.keys().copied();
        known.filter(|name| !names.contains(name)).collect()
    }

    fn names(&self) -> io::Result<BTreeSet<SegmentName>> {
        let mut names = BTreeSet::new();
        for entry in fs::read_dir(&self.directory)? {
            names.extend(entry?.file_name().to_str().and_then(SegmentName::parse));
            if names.len() > MAX_SEGMENTS {
                return Err(io::Error::other(format!(
                    "more than {MAX_SEGMENTS} segments"
                )));
            }
        }
        Ok(names)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_behind_when_polls_do_not_read_to_the_end_and_not_when_they_stall() {
        let directory = tempfile::tempdir().unwrap();
        let mut tail = Tail::new(directory.path().into(), 1 << 20, Clock::default());
        let reading = Some(|_: Entry| ControlFlow::Continue(()));
        tail.poll(reading);
        std::thread::sleep((BEHIND + SLICE).to_duration());
        assert!(!tail.is_behind());

        tail.poll(reading.filter(|_| false));
        assert!(tail.is_behind());
        tail.poll(reading);
        assert!(!tail.is_behind());
    }
}
