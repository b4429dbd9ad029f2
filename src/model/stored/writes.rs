//! Writes in Cassandra's commit log, as they were seen and as they were judged.

use std::fmt;

use serde::{Serialize, Serializer};

use super::{Cause, Lead, TableName, Timestamp};
use crate::label::{Tally, labels};

/// The UUID by which the log names a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TableId(pub u128);

/// As in the name of the table's directory.
impl fmt::Display for TableId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl Serialize for TableId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

labels! {
    /// Of a partition's writes with one timestamp, the last kind in this order stands for all.
    pub enum WriteKind {
        /// The rows could not be decoded.
        Unknown = "unknown",
        /// An `INSERT` of nothing but the primary key.
        Row = "row",
        CellDelete = "cell_delete",
        Cell = "cell",
        RowDelete = "row_delete",
        RangeDelete = "range_delete",
        PartitionDelete = "partition_delete",
    }
}

labels! {
    pub enum SegmentState {
        Read = "read",
        /// Its checksums hold, but some update could not be found or read.
        Undecoded = "undecoded",
        Damaged = "damaged",
        Unreadable = "unreadable",
        Unsupported = "unsupported",
    }
}

labels! {
    /// An update is what one statement or batch wrote to one partition of one table.
    pub enum UpdateState {
        Read = "read",
        WithoutSchema = "without_schema",
        /// The table's schema does not match it.
        Unfit = "unfit",
        Excluded = "excluded",
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct LogCounts {
    pub segments: Tally<SegmentState>,
    pub updates: Tally<UpdateState>,
}

#[derive(Clone, Debug)]
pub struct LogScan {
    /// The partitions with the highest timestamps, the newest first.
    pub writes: Vec<LoggedWrite>,
    /// The highest timestamp that there was no room for.
    pub omitted: Option<Timestamp>,
    pub counts: LogCounts,
}

/// The newest write to one partition.
#[derive(Clone, Debug)]
pub struct LoggedWrite {
    pub table_id: TableId,
    /// Absent if neither a directory nor the schema has that id.
    pub table: Option<TableName>,
    pub key: Vec<u8>,
    /// Absent under a partitioner other than Murmur3.
    pub token: Option<i64>,
    pub kind: WriteKind,
    pub timestamp: Timestamp,
    pub segment: String,
}

#[derive(Clone, Debug)]
pub struct LogReport {
    /// Those that lead by more than the budget, the worst first.
    pub writes: Vec<FutureWrite>,
    /// Whether there may be more of them.
    pub truncated: bool,
    pub counts: LogCounts,
}

#[derive(Clone, Debug)]
pub struct FutureWrite {
    pub write: LoggedWrite,
    pub lead: Lead,
    pub likely_cause: Option<Cause>,
}
