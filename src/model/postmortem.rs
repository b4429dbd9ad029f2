//! An account of a past window, from what Prometheus has kept.
//!
//! Its serialised form is the public JSON of `report --json`. Every name in it is a label's value,
//! and so any text at all.

use serde::Serialize;

use super::{Cause, Lead, LikelyCause, Timestamp};
use crate::label::labels;
use crate::skew::{Nanos, WallTime};

/// By Prometheus's clock, with both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Span {
    #[serde(rename = "start_timestamp_seconds")]
    pub start: WallTime,
    #[serde(rename = "end_timestamp_seconds")]
    pub end: WallTime,
}

impl Span {
    pub fn new(start: WallTime, end: WallTime) -> Self {
        Self { start, end }
    }

    pub fn length(self) -> Nanos {
        self.end - self.start
    }

    pub fn widened(self, before: Nanos, after: Nanos) -> Self {
        Self::new(self.start - before, self.end + after)
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.start.min(other.start), self.end.max(other.end))
    }

    /// Cut down to `limits`, which it must touch.
    pub fn within(self, limits: Self) -> Self {
        Self::new(self.start.max(limits.start), self.end.min(limits.end))
    }

    pub fn contains(self, time: WallTime) -> bool {
        (self.start..=self.end).contains(&time)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Postmortem {
    #[serde(flatten)]
    pub window: Span,
    /// Empty if Prometheus holds nothing of any exporter.
    pub clusters: Vec<ClusterAccount>,
    /// What Prometheus said of its own answers, such as that they are partial.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ClusterAccount {
    /// Empty where the targets have no such label.
    pub cluster: String,
    /// How many were scraped at some time.
    pub host_count: usize,
    #[serde(rename = "scrape_interval_seconds")]
    pub scrape_interval: Nanos,
    /// Without the recording rules, only what one host proves alone is known.
    pub has_rules: bool,
    /// Whether some host watched stored data at the end.
    pub has_stored_data: bool,
    /// In order of start.
    pub incidents: Vec<Incident>,
    /// In order of start.
    pub gaps: Vec<DataGap>,
    /// Hosts that missed scrapes too, but fewer than those in `gaps`.
    pub omitted_hosts: usize,
    /// Findings with smaller leads than those in `incidents`.
    pub omitted_findings: usize,
    pub advice: BudgetAdvice,
}

#[derive(Clone, Debug, Serialize)]
pub struct Incident {
    pub kind: IncidentKind,
    /// From the first scrape that shows it to the last.
    #[serde(flatten)]
    pub span: Span,
    pub began: Edge,
    pub ended: Edge,
    /// The most that clocks were proven to be off. Absent for future data.
    #[serde(rename = "size_seconds")]
    pub size: Option<Nanos>,
    #[serde(flatten)]
    pub blame: Blame,
    /// The worst first.
    pub tables: Vec<AffectedTable>,
    pub suspect_timestamps: SuspectRange,
}

labels! {
    /// The strongest ground first.
    pub enum IncidentKind {
        /// Clocks were proven over budget.
        Skew = "skew",
        /// Zones were over budget on the word of their NTP servers.
        ZoneOffTier = "zone_off_tier",
        /// Timestamps from the future that no watched clock accounts for.
        FutureData = "future_data",
    }
}

labels! {
    /// How well one end of an incident is known.
    pub enum Edge {
        Seen = "seen",
        /// It lies somewhere in a gap in the data.
        Gap = "gap",
        /// It lies outside the window.
        Window = "window",
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Blame {
    /// The outliers, the worst first.
    pub hosts: Vec<NamedHost>,
    /// Those that were off their NTP servers, the worst first.
    pub zones: Vec<NamedZone>,
    /// Only where nobody was named.
    pub extremes: Option<Extremes>,
}

#[derive(Clone, Debug, Serialize)]
pub struct NamedHost {
    pub host: String,
    /// At its worst.
    #[serde(rename = "offset_seconds")]
    pub offset: Nanos,
    pub likely_cause: Option<LikelyCause>,
    /// The server that the cause speaks of.
    pub source: Option<String>,
    /// It ran with `--simulate-offset`.
    pub simulated: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct NamedZone {
    pub zone: String,
    #[serde(rename = "offset_seconds")]
    pub offset: Nanos,
}

#[derive(Clone, Debug, Serialize)]
pub struct Extremes {
    pub fastest: String,
    pub slowest: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct AffectedTable {
    #[serde(flatten)]
    pub name: LabelledTable,
    #[serde(rename = "lead_seconds")]
    pub lead: Lead,
    /// Its highest timestamp, to within a scrape.
    #[serde(rename = "timestamp_us")]
    pub newest: Timestamp,
    pub likely_cause: Option<Cause>,
    /// On the replica that saw most. Both are zero unless the commit log showed some.
    pub future_writes: u64,
    pub lost_writes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct LabelledTable {
    /// Empty except for PostgreSQL: Cassandra's files do not know the connection's name.
    pub database: String,
    pub keyspace: String,
    pub table: String,
}

/// The write timestamps that a wrong clock may have given, and those that they may have beaten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct SuspectRange {
    #[serde(rename = "from_us")]
    pub from: Timestamp,
    #[serde(rename = "to_us")]
    pub to: Timestamp,
}

#[derive(Clone, Debug, Serialize)]
pub struct DataGap {
    pub kind: GapKind,
    #[serde(flatten)]
    pub span: Span,
    /// Present exactly for `HostDown`.
    pub host: Option<String>,
}

labels! {
    pub enum GapKind {
        NoData = "no_data",
        HostDown = "host_down",
        /// Some host could prove neither that its peers were in order nor that they were not.
        Unproven = "unproven",
        ScanFailed = "scan_failed",
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct BudgetAdvice {
    pub action: BudgetAction,
    /// The lowest in force at the end.
    #[serde(rename = "budget_seconds")]
    pub budget: Nanos,
    /// Present for `Lower` and `Raise`.
    #[serde(rename = "suggested_seconds")]
    pub suggested: Option<Nanos>,
    /// What the spread was proven to be within for 99% of the time outside incidents.
    #[serde(rename = "held_seconds")]
    pub held: Option<Nanos>,
    pub tightest: Option<TightestTable>,
}

labels! {
    pub enum BudgetAction {
        Keep = "keep",
        Lower = "lower",
        Raise = "raise",
        /// A table's overwrites come closer than the clocks can be proven to be.
        Unprotected = "unprotected",
        /// The clocks cannot be proven within this budget, and a larger one is not known to be safe.
        Unprovable = "unprovable",
        Unknown = "unknown",
    }
}

/// The table whose overwrites come closest together.
#[derive(Clone, Debug, Serialize)]
pub struct TightestTable {
    #[serde(flatten)]
    pub name: LabelledTable,
    /// The gap that 99.9% of them exceed.
    #[serde(rename = "floor_seconds")]
    pub floor: Nanos,
}
