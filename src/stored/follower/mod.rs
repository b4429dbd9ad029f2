//! Follows Cassandra's commit log as it is written.
//!
//! `tail` reads the files and notes when each entry appears, `catalogs` fetches the schema, and
//! `tracker`, which has no I/O, finds the future and the lost writes.

mod catalogs;
mod cursor;
mod entry;
mod peak;
mod settings;
mod simulation;
mod tail;
mod tracker;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use self::catalogs::Catalogs;
pub use self::entry::{Entry, SegmentName};
pub use self::settings::{Allowance, Settings};
pub(super) use self::simulation::{SimulatedClients, Simulation};
use self::tail::Tail;
pub use self::tracker::Tracker;
use super::monitor::Watch;
use super::{TablePattern, cassandra};
use crate::clock::Clock;
use crate::model::{Scan, ScanFailure, ScanReason, Yardstick};
use crate::skew::{Nanos, Uptime};

/// How often the results are handed on, and trusted time is asked for.
pub(super) const INTERVAL: Nanos = Nanos::from_millis(500);
/// Between polls, so that they come every 5 ms or a little less.
const PAUSE: Duration = Duration::from_micros(4_500);
/// The longest that the log waits for a changed schema, and that a start takes to find trusted time.
const PATIENCE: Nanos = Nanos::from_secs(10);

/// Asks the judgement for trusted time.
pub type Trust = Arc<dyn Fn() -> Option<Yardstick> + Send + Sync>;

/// The section, and what the follower takes from the others.
#[derive(Clone, PartialEq)]
pub(super) struct Plan {
    pub settings: Settings,
    pub exclude: Vec<TablePattern>,
    pub data_directories: Vec<PathBuf>,
    pub connection: Option<cassandra::Settings>,
}

pub(super) struct Follower {
    clock: Clock,
    started: Uptime,
    trust: Trust,
    yardstick: Option<Yardstick>,
    tail: Tail,
    catalogs: Catalogs,
    tracker: Tracker,
    /// Whether a table without a name may yet turn out to be excluded.
    awaits_names: bool,
    /// When the tracker met an entry that a newer schema may fit.
    held_since: Option<Uptime>,
}

impl Follower {
    pub fn new(plan: Plan, clock: Clock, trust: Trust) -> Self {
        let Settings {
            directory,
            show_keys,
            memory,
            ..
        } = plan.settings;
        Self {
            awaits_names: plan.connection.is_some() && !plan.exclude.is_empty(),
            clock,
            started: clock.uptime(),
            trust,
            yardstick: None,
            tail: Tail::new(directory, memory.buffer_bytes(), clock),
            catalogs: Catalogs::new(plan.connection, plan.data_directories),
            tracker: Tracker::new(memory, plan.exclude, show_keys),
            held_since: None,
        }
    }

    async fn poll(&mut self, now: Uptime) {
        if let Some(catalog) = self.catalogs.poll(now).await {
            // What was read while the login failed may have hidden a future write.
            if !catalog.layouts.is_empty() && !self.tracker.has_schema() {
                self.awaits_names = false;
                self.tail.rewind();
            }
            self.tracker.handle_catalog(catalog);
        }
        let (loaded, is_failing) = (self.catalogs.loaded, self.catalogs.failure.is_some());
        (self.held_since)
            .take_if(|&mut since| loaded >= Some(since) || is_failing || now - since > PATIENCE);
        let is_ready = loaded.is_some() && self.held_since.is_none();
        let yardstick = self.yardstick.filter(|_| is_ready);
        let (tracker, held_since) = (&mut self.tracker, &mut self.held_since);
        self.tail.poll(yardstick.map(|yardstick| {
            move |entry: Entry| {
                let flow = tracker.handle_entry(entry, &yardstick);
                *held_since = flow.is_break().then_some(entry.seen);
                flow
            }
        }));
        if let Some(moment) = self.tracker.poll_refresh() {
            self.catalogs.refresh_by(moment);
        }
    }

    fn failure(&self, now: Uptime) -> Option<ScanFailure> {
        let untimed = self.yardstick.is_none() && now - self.started > PATIENCE;
        let unread = match untimed {
            true => Some((
                ScanReason::NoTrustedTime,
                "the log is not read without trusted time",
            )),
            false => (self.yardstick.is_none() || self.tail.has_backlog()).then_some((
                ScanReason::Starting,
                "the log has not been read to its end yet",
            )),
        };
        (self.tail.failure())
            .or_else(|| self.catalogs.failure.clone())
            .or_else(|| self.tracker.failure(now))
            .or(unread.map(|(reason, message)| ScanFailure::new(reason, message)))
    }
}

impl Watch for Follower {
    async fn scan(&mut self) -> Scan {
        self.yardstick = (self.trust)();
        let now = self.clock.uptime();
        if let Some(yardstick) = &self.yardstick {
            let is_behind = self.held_since.is_none() && self.tail.is_behind();
            self.tracker.handle_tick(yardstick, is_behind);
        }
        let (mut tables, mut followed) = self.tracker.report(now);
        if self.awaits_names {
            tables.retain(|it| !it.table.keyspace.is_empty());
            (followed.tables).retain(|it| !it.name.keyspace.is_empty());
        }
        self.tail.describe(&mut followed.sight, now);
        Scan {
            tables: Some(tables),
            failure: self.failure(now),
            followed: Some(followed),
            ..Scan::default()
        }
    }

    async fn rest(&mut self, interval: Nanos) {
        let mut now = self.clock.uptime();
        let end = now + interval;
        while now < end {
            self.poll(now).await;
            // The runtime's timer would cost as much again as the poll.
            std::thread::sleep(PAUSE);
            now = self.clock.uptime();
        }
        tokio::task::yield_now().await;
    }
}
