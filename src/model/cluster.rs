//! What this node's measurements say about the cluster as a whole.

use serde::Serialize;

use super::{Jumps, NodeId, Zone};
use crate::label::{Tally, labels};
use crate::skew::{Interval, Nanos, Rate, Spread, Verdict};

#[derive(Clone, Debug, Serialize)]
pub struct ClusterReport {
    /// Among this node and its measured exporter peers.
    pub spread: Option<Spread>,
    /// The highest lower bound of the spread in the last minute.
    #[serde(rename = "spread_peak_seconds")]
    pub spread_peak: Option<Nanos>,
    #[serde(rename = "verdict_seconds")]
    pub verdict_time: Tally<Verdict, Nanos>,
    /// This clock minus the cluster's median.
    pub node_offset: Option<Interval>,
    pub node_outlier: bool,
    /// This clock minus those that name it.
    #[serde(rename = "node_outlier_offset_seconds")]
    pub node_outlier_offset: Option<Nanos>,
    /// How fast this clock gains on the cluster's median.
    #[serde(rename = "node_drift_ratio")]
    pub node_drift: Option<Rate>,
    #[serde(rename = "node_time_to_budget_seconds")]
    pub node_time_to_budget: Option<Nanos>,
    pub node_jumps: Jumps,
    pub trusted_time: TrustedTime,
}

/// A clock that other nodes measure too, through which Prometheus compares them with this one.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Reference {
    pub id: NodeId,
    /// This clock minus that one, over the whole of the last minute.
    pub offset: Interval,
}

/// Another zone, as far as its probed peers show it.
#[derive(Clone, Debug, Serialize)]
pub struct ZoneReport {
    pub zone: Zone,
    pub relation: Relation,
    /// The least among its measured peers.
    #[serde(rename = "order_margin_seconds")]
    pub order_margin: Option<Nanos>,
    /// Its median minus this zone's.
    pub skew: Option<Interval>,
    #[serde(rename = "round_trip_seconds")]
    pub round_trip: Option<Nanos>,
}

labels! {
    /// The most that holds between this host and a peer in another zone, best first.
    pub enum Relation {
        Within = "within",
        Ordered = "ordered",
        Unordered = "unordered",
        Unmeasured = "unmeasured",
        Over = "over",
    }
}

labels! {
    pub enum TimeSource {
        Cluster = "cluster",
        Tier = "tier",
        Local = "local",
        None = "none",
    }
}

/// The time that stored timestamps are judged against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct TrustedTime {
    pub source: TimeSource,
    /// Trusted time minus this clock. Absent exactly when the source is `None`.
    pub offset: Option<Interval>,
    /// A lone server contradicts the cluster, and `offset` spans both.
    pub disputed: bool,
}

impl TrustedTime {
    pub const NONE: Self = Self {
        source: TimeSource::None,
        offset: None,
        disputed: false,
    };
    pub const LOCAL: Self = Self::new(TimeSource::Local, Interval::ZERO);

    pub const fn new(source: TimeSource, offset: Interval) -> Self {
        Self {
            source,
            offset: Some(offset),
            disputed: false,
        }
    }
}

/// The worst moment of one slice of time.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct HistoryPoint {
    #[serde(rename = "age_seconds")]
    pub age: Nanos,
    pub spread: Option<Spread>,
    pub node_offset: Option<Interval>,
}
