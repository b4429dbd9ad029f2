//! The state of each peer and tier server.

use serde::Serialize;

use super::Spread;
use crate::label::{Tally, labels};
use crate::peers::Target;
use crate::probe::NodeId;
use crate::skew::{Interval, Nanos, Rate, Sample, Uptime, Verdict};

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
    pub state: PeerState,
    /// Known while the peer is up, like `id`, `measurement` and `timestamping`.
    pub kind: Option<PeerKind>,
    pub id: Option<NodeId>,
    pub measurement: Option<Measurement>,
    pub timestamping: Option<Stamping>,
    /// Why the peer is down, once a probe has failed.
    pub failure: Option<Failure>,
    /// Absent unless the peer is a measured exporter.
    pub outlier: Option<bool>,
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

#[derive(Clone, Debug, Serialize)]
pub struct TierReport {
    pub servers: Vec<ServerReport>,
    /// Among the usable servers.
    pub spread: Option<Spread>,
    /// The cluster's median minus the tier's, where most of each agree.
    pub cluster_offset: Option<Interval>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ServerReport {
    pub server: Target,
    pub state: ServerState,
    /// Present, like `stratum` and `verdict`, while the server is usable.
    pub measurement: Option<Measurement>,
    pub verdict: Option<Verdict>,
    pub stratum: Option<u8>,
    pub leap: Option<Leap>,
    /// Why the server is not usable, once a poll has failed.
    pub failure: Option<Failure>,
    pub requests: u64,
    pub failures: Tally<Failure>,
}

labels! {
    pub enum ServerState {
        Usable = "usable",
        Unsynchronised = "unsynchronised",
        Down = "down",
    }
}

labels! {
    /// NTP's leap indicator, in the order of its values on the wire.
    pub enum Leap {
        None = "none",
        Insert = "insert",
        Delete = "delete",
        Unsynchronised = "unsynchronised",
    }
}
