//! What this node's measurements say about the cluster as a whole.

use serde::Serialize;

use super::Jumps;
use crate::label::Tally;
use crate::skew::{Interval, Nanos, Rate, Spread, TrustedTime, Verdict};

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
    /// How fast this clock gains on the cluster's median.
    #[serde(rename = "node_drift_ratio")]
    pub node_drift: Option<Rate>,
    #[serde(rename = "node_time_to_budget_seconds")]
    pub node_time_to_budget: Option<Nanos>,
    pub node_jumps: Jumps,
    pub trusted_time: TrustedTime,
}

/// The worst moment of one slice of time.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct HistoryPoint {
    #[serde(rename = "age_seconds")]
    pub age: Nanos,
    pub spread: Option<Spread>,
    pub node_offset: Option<Interval>,
}
