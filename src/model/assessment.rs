//! Everything known at one moment. Every view is a function of it.

use serde::Serialize;

use super::{
    Activity, Admission, ClusterReport, Diagnosis, DiscoveryReport, Gate, HistoryPoint, NodeId,
    PeerReport, Reference, Scopes, StoredReport, TierReport, Warning, Zone, ZoneReport,
};
use crate::label::{Tally, labels};
use crate::skew::{Nanos, Verdict, WallTime};

/// An assessment, and the state of the exporter that made it.
#[derive(Clone, Debug, Serialize)]
pub struct Snapshot {
    pub version: &'static str,
    #[serde(rename = "simulated_offset_seconds")]
    pub simulated_offset: Nanos,
    #[serde(flatten)]
    pub node: Assessment,
    pub responder: ResponderReport,
    pub discovery: Vec<DiscoveryReport>,
    pub process: ProcessReport,
    pub last_reload_successful: bool,
}

/// What has gone wrong inside the exporter itself.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct ProcessReport {
    pub panics: u64,
    pub log_lines_dropped: u64,
}

/// What the evidence shows.
#[derive(Clone, Debug, Serialize)]
pub struct Assessment {
    pub id: NodeId,
    #[serde(rename = "timestamp_seconds")]
    pub time: WallTime,
    #[serde(rename = "budget_seconds")]
    pub budget: Nanos,
    /// That of the cluster scope.
    pub verdict: Verdict,
    pub scopes: Scopes,
    pub cluster: ClusterReport,
    pub gate: Gate,
    #[serde(skip)]
    pub admission: Admission,
    /// Present while this host's own clock is wrong, and the evidence shows why.
    pub diagnosis: Option<Diagnosis>,
    pub zone: Option<Zone>,
    /// The other zones with probed peers, in order of name.
    pub zones: Vec<ZoneReport>,
    /// The length of the peer list, probed or not.
    pub peer_targets: usize,
    /// Only the list's witnesses are probed.
    pub sampled: bool,
    /// The probed peers in order of name, without this node and without second names.
    pub peers: Vec<PeerReport>,
    pub references: Vec<Reference>,
    pub tier: TierReport,
    pub stored: StoredReport,
    #[serde(skip)]
    pub warnings: Vec<Warning>,
    /// The last few minutes, oldest first.
    pub history: Vec<HistoryPoint>,
    #[serde(flatten)]
    pub activity: Activity,
}

labels! {
    /// What the responder did with a packet.
    pub enum Handled {
        Basic = "basic",
        Interleaved = "interleaved",
        Denied = "denied",
        Auth = "auth",
        Short = "short",
        Long = "long",
        Malformed = "malformed",
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct ResponderReport {
    pub requests: Tally<Handled>,
    pub send_errors: u64,
}
