//! The state of each peer.

use serde::Serialize;

use super::{NodeId, Target, Zone};
use crate::label::labels;
use crate::skew::{Interval, Nanos, Rate, Sample, Uptime};

/// A fresh measurement of another clock.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Measurement {
    /// That clock minus this one.
    pub skew: Interval,
    #[serde(rename = "round_trip_seconds")]
    pub round_trip: Nanos,
    #[serde(rename = "age_seconds")]
    pub age: Nanos,
}

impl Measurement {
    pub fn of(reading: &Sample, now: Uptime) -> Self {
        Self {
            skew: reading.skew,
            round_trip: reading.round_trip,
            age: (now - reading.at).max(Nanos::ZERO),
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct PeerReport {
    pub peer: Target,
    pub zone: Option<Zone>,
    pub state: PeerState,
    pub doubt: Option<Doubt>,
    /// Known while the peer is up, like `id`, `measurement` and `timestamping`.
    pub kind: Option<PeerKind>,
    pub id: Option<NodeId>,
    pub measurement: Option<Measurement>,
    pub timestamping: Option<Stamping>,
    /// Why the peer is down, once a probe has failed.
    pub failure: Option<Failure>,
    /// Absent unless the peer is a measured exporter.
    pub outlier: Option<bool>,
    /// Present for a measured exporter in another zone.
    #[serde(rename = "order_margin_seconds")]
    pub order_margin: Option<Nanos>,
    /// Whether that margin is positive.
    pub ordered: Option<bool>,
    #[serde(rename = "drift_ratio")]
    pub drift: Option<Rate>,
    #[serde(rename = "time_to_budget_seconds")]
    pub time_to_budget: Option<Nanos>,
    pub jumps: Jumps,
    pub probes: u64,
    pub probe_failures: u64,
}

labels! {
    pub enum PeerState {
        Within = "within",
        Over = "over",
        Unknown = "unknown",
        Down = "down",
    }
}

labels! {
    /// Why a peer that answers cannot be within budget, whatever it shows.
    pub enum Doubt {
        /// Its replies come from more than one process, as behind a balancer.
        SeveralClocks = "several_clocks",
        NtpServer = "ntp_server",
    }
}

labels! {
    pub enum PeerKind {
        Exporter = "exporter",
        /// An ordinary NTP server, which may not serve its host's system clock.
        NtpServer = "ntp_server",
    }
}

labels! {
    /// Where the timestamps of an exchange came from, worst first.
    pub enum Stamping {
        Userspace = "userspace",
        Kernel = "kernel",
        Interleaved = "interleaved",
    }
}

labels! {
    /// Why a probe or a poll gave no measurement.
    pub enum Failure {
        Resolve = "resolve",
        Refused = "refused",
        Network = "network",
        Timeout = "timeout",
        Rate = "rate",
        Denied = "denied",
        Auth = "auth",
        Unsynchronised = "unsynchronised",
        Invalid = "invalid",
        Step = "step",
    }
}

labels! {
    /// Why a packet answered no probe.
    pub enum Ignored {
        Short = "short",
        Long = "long",
        Malformed = "malformed",
        Auth = "auth",
        Duplicate = "duplicate",
        Late = "late",
        Unsolicited = "unsolicited",
    }
}

/// Sudden moves of one clock, as seen by comparing it with others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Jumps {
    pub count: u64,
    #[serde(rename = "last_seconds")]
    pub last: Option<Nanos>,
}

impl Jumps {
    pub fn count(&mut self, size: Nanos) {
        self.count += 1;
        self.last = Some(size);
    }
}
