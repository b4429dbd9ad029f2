//! What one scan of one source saw, before any judgement.

use std::sync::Arc;

use serde::Serialize;

use super::{ClientScan, Followed, LogScan, ScanFailure, TableName, Timestamp};
use crate::label::{Tally, labels};
use crate::skew::{Interval, Nanos, Uptime};

labels! {
    pub enum Store {
        Sstable = "sstable",
        CommitLog = "commitlog",
        Cql = "cql",
        Postgres = "postgres",
    }
}

/// One configured source of stored data.
#[derive(Clone, Debug)]
pub struct StoreEvidence {
    pub source: Store,
    /// The connection's name; empty for SSTables.
    pub database: String,
    pub interval: Nanos,
    pub latest: Option<FinishedScan>,
}

/// A [ranked](Scan::ranked) scan and its timing.
#[derive(Clone, Debug)]
pub struct FinishedScan {
    pub scan: Arc<Scan>,
    pub started: Uptime,
    pub finished: Uptime,
}

#[derive(Clone, Debug, Default)]
pub struct Scan {
    /// Absent if no data was examined, which is not the same as finding none.
    pub tables: Option<Vec<Newest>>,
    /// The first thing that went wrong. The rest may still have been scanned.
    pub failure: Option<ScanFailure>,
    pub files: Option<Tally<FileState>>,
    /// Only where the user wants each file judged.
    pub sstables: Vec<Sstable>,
    pub log: Option<LogScan>,
    pub followed: Option<Followed>,
    pub nodes: Vec<NodeClock>,
    pub clients: Option<ClientScan>,
    pub oldest_write_transaction: Option<Nanos>,
}

impl Scan {
    pub fn failed(failure: ScanFailure) -> Self {
        Self {
            failure: Some(failure),
            ..Self::default()
        }
    }

    /// Records that a table was examined, and what it held, or else why it was not.
    pub fn add_table(&mut self, outcome: Result<Option<Newest>, ScanFailure>) {
        if let Some(newest) = self.note(outcome) {
            self.tables.get_or_insert_default().extend(newest);
        }
    }

    pub fn note<T>(&mut self, outcome: Result<T, ScanFailure>) -> Option<T> {
        outcome
            .map_err(|failure| self.failure.get_or_insert(failure))
            .ok()
    }

    /// Leaves one entry for each table, the newest table first.
    pub fn ranked(mut self) -> Self {
        if let Some(tables) = &mut self.tables {
            tables.sort_by(|a, b| (&a.table, b.timestamp).cmp(&(&b.table, a.timestamp)));
            tables.dedup_by(|later, first| later.table == first.table);
            tables.sort_by_key(|newest| std::cmp::Reverse(newest.timestamp));
        }
        self
    }
}

/// One SSTable that was read.
#[derive(Clone, Debug)]
pub struct Sstable {
    pub path: String,
    pub table: TableName,
    /// The oldest and the newest, unless it holds none.
    pub timestamps: Option<(Timestamp, Timestamp)>,
}

labels! {
    pub enum FileState {
        Read = "read",
        /// Healthy, but without timestamps.
        NoTimestamps = "no_timestamps",
        Excluded = "excluded",
        Incomplete = "incomplete",
        Damaged = "damaged",
        Oversized = "oversized",
        Unreadable = "unreadable",
        UnknownVersion = "unknown_version",
    }
}

impl FileState {
    /// Whether the file leaves no doubt.
    pub fn is_settled(self) -> bool {
        matches!(self, Self::Read | Self::NoTimestamps | Self::Excluded)
    }
}

/// The newest timestamp seen in a table.
#[derive(Clone, Debug)]
pub struct Newest {
    pub table: TableName,
    pub timestamp: Timestamp,
    /// The file or column that holds it.
    pub location: String,
}

/// A database server's clock.
#[derive(Clone, Debug, Serialize)]
pub struct NodeClock {
    pub node: String,
    /// The server's clock minus this one. Absent if it did not answer.
    pub offset: Option<Interval>,
    /// How far Cassandra's `now()` is proven to lead the node's own clock: what is left of a
    /// backward step. Write timestamps have another generator, which no query shows.
    #[serde(rename = "generator_lead_seconds")]
    pub generator_lead: Option<Nanos>,
}
