//! Scans, judged against trusted time.

use serde::Serialize;

use super::{
    Cause, ClientsReport, FileState, Lead, LogReport, NodeClock, ScanFailure, ScanReason, Store,
    Timestamp, WritesReport, Yardstick,
};
use crate::label::Tally;
use crate::model::Target;
use crate::skew::{Nanos, Verdict};

#[derive(Clone, Debug, Serialize)]
pub struct StoredReport {
    /// The worst of any source: a finding in one stands whatever became of the others.
    #[serde(skip)]
    pub verdict: Verdict,
    pub sources: Vec<StoreReport>,
    /// Absent unless the commit log is followed.
    pub writes: Option<WritesReport>,
    /// Absent without trusted time.
    #[serde(skip)]
    pub yardstick: Option<Yardstick>,
}

#[derive(Clone, Debug, Serialize)]
pub struct StoreReport {
    pub source: Store,
    /// The connection's name; empty for SSTables.
    pub database: String,
    /// *Over* if there is a finding, and *within* only if data was judged and nothing is in doubt.
    pub verdict: Verdict,
    /// True exactly when there is no `failure`. A source that is not up may still have findings.
    pub up: bool,
    pub failure: Option<StoreDoubt>,
    #[serde(rename = "scan_interval_seconds")]
    pub scan_interval: Nanos,
    #[serde(rename = "scan_age_seconds")]
    pub scan_age: Option<Nanos>,
    #[serde(rename = "scan_duration_seconds")]
    pub scan_duration: Option<Nanos>,
    /// The largest lead, at least zero. Absent if nothing could be judged.
    #[serde(rename = "max_lead_seconds")]
    pub max_lead: Option<Lead>,
    /// How many tables lead by more than the budget.
    pub future_tables: Option<usize>,
    /// The worst of those tables, worst first.
    pub findings: Vec<Finding>,
    pub files: Option<Tally<FileState>>,
    /// Each file that the scan listed, the newest first.
    #[serde(skip)]
    pub sstables: Vec<SstableReport>,
    /// It holds partition keys, which only `scan` may show.
    #[serde(skip)]
    pub log: Option<LogReport>,
    pub nodes: Vec<NodeClockReport>,
    pub clients: Option<ClientsReport>,
    #[serde(rename = "oldest_write_transaction_seconds")]
    pub oldest_write_transaction: Option<Nanos>,
}

/// Why finding nothing does not show that the data is clean.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StoreDoubt {
    Starting,
    /// The last scan finished this long ago.
    Stalled(Nanos),
    Failed(ScanFailure),
    NoTrustedTime,
    /// Trusted time is only known to within this much, and some data may or may not lead it.
    UncertainTime(Nanos),
    /// Only this host's clock is to be had, because these targets are silent.
    Unmeasured(Vec<Target>),
    /// These discovery sources may name clocks that would contradict the trusted time.
    ListUnread(Vec<String>),
}

impl StoreDoubt {
    pub fn reason(&self) -> ScanReason {
        match self {
            Self::Starting => ScanReason::Starting,
            Self::Stalled(_) => ScanReason::Stalled,
            Self::Failed(failure) => failure.reason,
            Self::NoTrustedTime
            | Self::UncertainTime(_)
            | Self::Unmeasured(_)
            | Self::ListUnread(_) => ScanReason::NoTrustedTime,
        }
    }
}

/// A table that holds a timestamp from the future.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub keyspace: String,
    pub table: String,
    /// The file or column that holds it.
    pub location: String,
    #[serde(rename = "timestamp_us")]
    pub timestamp: Timestamp,
    #[serde(rename = "lead_seconds")]
    pub lead: Lead,
    pub likely_cause: Option<Cause>,
}

#[derive(Clone, Debug, Serialize)]
pub struct SstableReport {
    pub path: String,
    pub keyspace: String,
    pub table: String,
    pub min_timestamp_us: Option<Timestamp>,
    pub max_timestamp_us: Option<Timestamp>,
    #[serde(rename = "lead_seconds")]
    pub lead: Option<Lead>,
    /// Whether the lead exceeds the budget.
    pub future: bool,
    pub likely_cause: Option<Cause>,
}

#[derive(Clone, Debug, Serialize)]
pub struct NodeClockReport {
    #[serde(flatten)]
    pub clock: NodeClock,
    /// Of its offset.
    pub verdict: Option<Verdict>,
    /// Whether its generator's lead exceeds the budget, so that its own stamps may lead too.
    pub stamps_ahead: bool,
}
