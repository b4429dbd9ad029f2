//! What following the commit log has shown since the start.

use serde::{Serialize, Serializer};

use super::{GapReport, Gaps, Lead, TableName, Timestamp, UpdateState, WriteKind};
use crate::label::{Tally, labels};
use crate::skew::{ASSUMED_DRIFT, Nanos, Uptime, WallTime};

/// A lead beyond this makes future data. A smaller one has passed before anybody could look.
pub const LASTING_LEAD: Nanos = Nanos::from_secs(60);

/// What the judgement lends the follower, since a write can only be measured as it arrives. It
/// ties trusted time to the uptime, so that no step of this host's clock disturbs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Yardstick {
    /// A write is future if it leads trusted time by more than this.
    pub tolerance: Nanos,
    pub made: Uptime,
    /// The latest that trusted time can then have been.
    pub latest: WallTime,
    /// None of the readings that it rests on is older.
    pub measured: Uptime,
}

impl Yardstick {
    /// The latest that trusted time can be at another moment, earlier or later.
    pub fn latest_at(&self, moment: Uptime) -> WallTime {
        let elapsed = moment - self.made;
        self.latest + elapsed + ASSUMED_DRIFT.over(elapsed)
    }

    /// The lead of a write that was there at this moment, if that makes it future.
    pub fn future(&self, timestamp: Timestamp, seen: Uptime) -> Option<Lead> {
        Some(timestamp.lead_over(self.latest_at(seen))).filter(|it| it.exceeds(self.tolerance))
    }
}

labels! {
    /// What the follower could not judge in full.
    pub enum Missed {
        /// An update from before the start, which is only searched for future timestamps.
        Backlog = "backlog",
        /// A segment that was deleted before it had been read to its end.
        Deleted = "deleted",
        /// An entry, a section or the rest of a segment.
        Damaged = "damaged",
        /// An entry or a compressed section that does not fit in memory.
        Oversized = "oversized",
        /// An entry in which some update could not be found.
        Undecoded = "undecoded",
        /// An update of a table that there is no room to keep count of.
        TooManyTables = "too_many_tables",
        /// A future write that there was no room to remember until its time.
        Forgotten = "forgotten",
    }
}

#[derive(Clone, Debug, Default)]
pub struct Followed {
    /// The worst first.
    pub tables: Vec<TableWrites>,
    pub sight: Sight,
}

/// How well the log is seen.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Sight {
    /// Tables that were written, but are too many to list.
    pub omitted_tables: usize,
    /// The longest that a write has lately stayed unseen.
    #[serde(rename = "lag_seconds")]
    pub lag: Nanos,
    /// Whether writes reach the file only at each sync, as with compression or direct I/O.
    pub buffered: bool,
    /// Without it, cells cannot be told apart.
    pub has_schema: bool,
    pub updates: Tally<UpdateState>,
    pub missed: Tally<Missed>,
}

/// Each count is of updates.
#[derive(Clone, Debug)]
pub struct TableWrites {
    pub name: TableName,
    pub future: u64,
    pub shadowed: u64,
    pub late: u64,
    pub lead_peak: Option<Lead>,
    pub sampled: f64,
    pub gaps: Gaps,
    /// The highest timestamps that were future on arrival, the highest first.
    pub ahead: Vec<PartitionWrite>,
    pub lost: Vec<PartitionWrite>,
}

/// A write that was future, or that lost to one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PartitionWrite {
    /// Absent under a partitioner other than Murmur3.
    #[serde(serialize_with = "as_text")]
    pub token: Option<i64>,
    /// Only with `show_keys`, and never for a label or the log. A long one is cut, and ends in `…`.
    pub key_hex: Option<String>,
    pub kind: WriteKind,
    #[serde(rename = "timestamp_us")]
    pub timestamp: Timestamp,
    /// That of the future write, when it was first seen.
    #[serde(rename = "lead_seconds")]
    pub lead: Lead,
}

/// Many readers of JSON would round a token, and so name another partition.
fn as_text<S: Serializer>(token: &Option<i64>, serializer: S) -> Result<S::Ok, S::Error> {
    token.map(|token| token.to_string()).serialize(serializer)
}

#[derive(Clone, Debug, Serialize)]
pub struct WritesReport {
    /// The worst first.
    pub tables: Vec<TableReport>,
    /// A smaller lead can pass unseen. Absent without trusted time, when any can.
    #[serde(rename = "unseen_lead_seconds")]
    pub unseen_lead: Option<Nanos>,
    #[serde(flatten)]
    pub sight: Sight,
}

#[derive(Clone, Debug, Serialize)]
pub struct TableReport {
    /// Empty for a table without a known name, whose id is then its `table`.
    pub keyspace: String,
    pub table: String,
    pub future: u64,
    pub shadowed: u64,
    pub late: u64,
    /// The highest lead in the last minutes, of a future write or of one that shadowed another.
    #[serde(rename = "lead_peak_seconds")]
    pub lead_peak: Option<Lead>,
    /// The share of partitions that `late` and `gaps` are now taken from.
    #[serde(rename = "sampled_ratio")]
    pub sampled: f64,
    pub gaps: Option<GapReport>,
    /// Partitions that ignore writes until a `timestamp` that is still to come, the worst first.
    pub ahead: Vec<PartitionWrite>,
    /// The last partitions to have a write shadowed, the latest first.
    pub lost: Vec<PartitionWrite>,
}
