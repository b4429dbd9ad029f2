//! What one scan of one source saw, before any judgement.

use serde::Serialize;

use super::sstable::FileState;
use super::{Failure, TableName, Timestamp};
use crate::label::Tally;
use crate::skew::{Interval, Nanos};

#[derive(Clone, Debug, Default)]
pub struct Scan {
    /// Absent if no data was examined, which is not the same as finding none.
    pub tables: Option<Vec<Newest>>,
    /// The first thing that went wrong. The rest may still have been scanned.
    pub failure: Option<Failure>,
    pub files: Option<Tally<FileState>>,
    pub nodes: Vec<NodeClock>,
    pub oldest_write_transaction: Option<Nanos>,
}

impl Scan {
    pub fn failed(failure: Failure) -> Self {
        Self {
            failure: Some(failure),
            ..Self::default()
        }
    }

    /// Records that a table was examined, and what it held, or else why it was not.
    pub fn add_table(&mut self, outcome: Result<Option<Newest>, Failure>) {
        if let Some(newest) = self.note(outcome) {
            self.tables.get_or_insert_default().extend(newest);
        }
    }

    pub fn note<T>(&mut self, outcome: Result<T, Failure>) -> Option<T> {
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
    /// How far Cassandra's timestamp generator is proven to lead the node's own clock.
    #[serde(rename = "generator_lead_seconds")]
    pub generator_lead: Option<Nanos>,
}
