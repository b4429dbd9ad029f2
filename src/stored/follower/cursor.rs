//! How far one segment's file has been read, and what stands in the way.

use std::fs::File;
use std::io;
use std::ops::ControlFlow;
use std::path::PathBuf;

use super::entry::{Entry, SegmentName};
use crate::clock::Clock;
use crate::label::Tally;
use crate::model::{Missed, ScanFailure, ScanReason};
use crate::skew::{Nanos, Uptime};
use crate::stored::commit_log::{Fault, HeaderError, Position, Segment};

/// What looks damaged for no longer than this may only be half written.
const GRACE: Nanos = Nanos::from_secs(2);
const LONGEST_RETRY: Nanos = Nanos::from_secs(5);
/// A mapped segment has its full size, in whole mebibytes, from the start. The others grow.
const MAPPED_UNIT: u64 = 1 << 20;

/// What the cursors of one log share.
pub struct Reader {
    pub clock: Clock,
    pub limit: u32,
    pub buffer: Vec<u8>,
    pub missed: Tally<Missed>,
}

pub struct Cursor {
    name: SegmentName,
    path: PathBuf,
    /// Held only while more is expected soon.
    segment: Option<Segment<File>>,
    position: Option<Position>,
    stuck: Option<Stuck>,
    /// The first thing that was stepped over.
    skipped: Option<ScanFailure>,
    /// When the file last held no more than has been read. Absent while it is backlog.
    pub unseen: Option<Uptime>,
    pub has_passed_a_section: bool,
    /// Whether writes reach the file only at each sync, once that is known.
    pub is_buffered: Option<bool>,
    pub is_finished: bool,
}

struct Stuck {
    since: Uptime,
    tried: Uptime,
    obstacle: Obstacle,
}

enum Obstacle {
    /// The file has no header yet.
    Blank,
    /// It has been deleted since it was listed or, if that lasts, is a link that leads nowhere.
    Gone,
    Damaged(String),
    Refused(ScanFailure),
}

impl Cursor {
    pub fn new(name: SegmentName, path: PathBuf, unseen: Option<Uptime>) -> Self {
        Self {
            name,
            path,
            segment: None,
            position: None,
            stuck: None,
            skipped: None,
            unseen,
            has_passed_a_section: false,
            is_buffered: None,
            is_finished: false,
        }
    }

    /// Visits entries until there are no more for now. It breaks off at the deadline, or before an
    /// entry that `visit` breaks at. A superseded segment gets no more entries than it has now.
    pub fn read(
        &mut self,
        reader: &mut Reader,
        is_superseded: bool,
        deadline: Uptime,
        visit: &mut impl FnMut(Entry) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let began = reader.clock.uptime();
        if self.stuck.as_ref().is_some_and(|it| !it.is_due(began)) {
            return ControlFlow::Continue(());
        }
        let outcome = self.open(reader.limit).and_then(|mut segment| {
            segment.swap_buffer(&mut reader.buffer);
            let outcome = self.entries(&mut segment, reader, deadline, visit);
            segment.swap_buffer(&mut reader.buffer);
            if self.position.replace(segment.position()) != self.position {
                self.stuck = None;
            }
            self.has_passed_a_section = segment.has_passed_a_section();
            self.segment = outcome.is_ok().then_some(segment);
            outcome
        });
        if matches!(
            outcome,
            Ok(ControlFlow::Continue(())) | Err(Obstacle::Blank)
        ) {
            (self.unseen, self.is_finished) = (Some(began), is_superseded);
            self.segment.take_if(|_| is_superseded);
        }
        let previous = self.stuck.take();
        outcome.unwrap_or_else(|obstacle| {
            let stuck = Stuck {
                since: previous.as_ref().map_or(began, |it| it.since),
                tried: began,
                obstacle,
            };
            if stuck.damage().is_some() && previous.is_none_or(|it| it.damage().is_none()) {
                reader.missed.count(Missed::Damaged);
            }
            self.stuck = Some(stuck);
            ControlFlow::Continue(())
        })
    }

    pub fn close(&mut self) {
        self.segment = None;
    }

    /// Whether the file held nothing unread at some time after `moment`.
    pub fn was_read_through(&self, moment: Uptime) -> bool {
        let is_blank = |stuck: &Stuck| matches!(stuck.obstacle, Obstacle::Blank);
        self.is_finished || self.unseen >= Some(moment) || self.stuck.as_ref().is_some_and(is_blank)
    }

    /// Why a future write could be hiding in this file.
    pub fn failure(&self) -> Option<ScanFailure> {
        let lasting = self.stuck.as_ref().and_then(|stuck| match &stuck.obstacle {
            Obstacle::Refused(failure) => Some(failure.clone()),
            Obstacle::Gone if stuck.has_lasted() => {
                Some(ScanFailure::new(ScanReason::BadFiles, "no such file"))
            }
            _ => Some(ScanFailure::new(ScanReason::BadFiles, stuck.damage()?)),
        });
        let failure = lasting.or_else(|| self.skipped.clone())?;
        Some(failure.about(self.path.display()))
    }

    fn open(&mut self, limit: u32) -> Result<Segment<File>, Obstacle> {
        if let Some(segment) = self.segment.take() {
            return Ok(segment);
        }
        // Opening a named pipe would wait for ever.
        if !self.path.metadata()?.is_file() {
            return Err(io::Error::other("not a regular file").into());
        }
        let mut segment = Segment::open(File::open(&self.path)?, limit)?.ok_or(Obstacle::Blank)?;
        let is_mapped = self.path.metadata()?.len().is_multiple_of(MAPPED_UNIT);
        self.is_buffered = Some(segment.is_compressed() || !is_mapped);
        if let Some(position) = self.position {
            segment.resume(position);
        }
        Ok(segment)
    }

    fn entries(
        &mut self,
        segment: &mut Segment<File>,
        reader: &mut Reader,
        deadline: Uptime,
        visit: &mut impl FnMut(Entry) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>, Obstacle> {
        let version = segment.version();
        loop {
            let position = segment.position();
            let outcome = segment.next_entry();
            let seen = reader.clock.uptime();
            match outcome {
                Ok(None) => return Ok(ControlFlow::Continue(())),
                Ok(Some(mutation)) => {
                    let entry = Entry {
                        mutation,
                        version,
                        segment: self.name,
                        unseen: self.unseen,
                        seen,
                    };
                    if visit(entry).is_break() {
                        segment.resume(position);
                        return Ok(ControlFlow::Break(()));
                    }
                }
                Err(Fault::Unreadable(kind)) => return Err(io::Error::from(kind).into()),
                Err(fault) if fault.blocks() => return Err(Obstacle::Damaged(fault.to_string())),
                Err(fault) => self.skip(fault, &mut reader.missed),
            }
            if seen >= deadline && !segment.needs_its_buffer() {
                return Ok(ControlFlow::Break(()));
            }
        }
    }

    fn skip(&mut self, fault: Fault, missed: &mut Tally<Missed>) {
        let (reason, advice) = match fault {
            Fault::Oversized => (Missed::Oversized, "; raise commit_log.memory"),
            _ => (Missed::Damaged, ""),
        };
        missed.count(reason);
        let failure = || ScanFailure::new(ScanReason::BadFiles, format_args!("{fault}{advice}"));
        self.skipped.get_or_insert_with(failure);
    }
}

impl Stuck {
    /// Each wait is as long as all before it.
    fn is_due(&self, now: Uptime) -> bool {
        now - self.tried >= (self.tried - self.since).min(LONGEST_RETRY)
    }

    fn has_lasted(&self) -> bool {
        self.tried - self.since > GRACE
    }

    fn damage(&self) -> Option<&str> {
        match &self.obstacle {
            Obstacle::Damaged(message) if self.has_lasted() => Some(message),
            _ => None,
        }
    }
}

impl From<io::Error> for Obstacle {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::Gone,
            _ => Self::Refused(ScanFailure::new(ScanReason::BadFiles, error)),
        }
    }
}

impl From<HeaderError> for Obstacle {
    fn from(error: HeaderError) -> Self {
        match error {
            HeaderError::Damaged => Self::Damaged(error.to_string()),
            HeaderError::Unreadable(kind) => io::Error::from(kind).into(),
            _ => Self::Refused(ScanFailure::new(ScanReason::Unsupported, error)),
        }
    }
}
