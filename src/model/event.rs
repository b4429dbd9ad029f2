//! What has changed, in one sequence. No event has room for a partition key or a cell's value.
//!
//! The serialised form of an [`Event`] is the public JSON of `/api/v1/events`.

use std::net::IpAddr;

use serde::Serialize;

use super::{
    ClockEventKind, Diagnosis, Doubt, Failure, Finding, Gate, Lead, PeerState, Reason, Scope,
    ServerState, Store, StoreDoubt, Target, Upstream,
};
use crate::label::labels;
use crate::skew::{Interval, Nanos, Verdict, WallTime};

#[derive(Clone, Debug, Serialize)]
pub struct Event {
    /// From 1, without a gap.
    pub sequence: u64,
    /// What this clock showed when it happened, which can be well before a throttled one is told.
    #[serde(rename = "timestamp_seconds")]
    pub time: WallTime,
    pub kind: EventKind,
    #[serde(flatten)]
    pub fact: Fact,
    /// The changes of this subject since its last event that have no event of their own.
    pub skipped: u64,
    /// The subject changes so often that its next event will have to wait.
    pub throttled: bool,
}

labels! {
    pub enum EventKind {
        Verdict = "verdict",
        Outlier = "outlier",
        LikelyCause = "likely_cause",
        Gate = "gate",
        Step = "step",
        Jump = "jump",
        Suspend = "suspend",
        Stall = "stall",
        Peer = "peer",
        Server = "server",
        TimeDaemon = "time_daemon",
        TimeSource = "time_source",
        UserspaceStamps = "userspace_stamps",
        Scan = "scan",
        FutureData = "future_data",
        FutureWrites = "future_writes",
        LostWrites = "lost_writes",
        DatabaseClock = "database_clock",
        UnwatchedClients = "unwatched_clients",
    }
}

/// What an assessment says of one subject.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Fact {
    Verdict {
        scope: Scope,
        verdict: Verdict,
        #[serde(skip)]
        reason: Reason,
    },
    Outlier {
        /// Absent for this host.
        peer: Option<Target>,
        state: Naming,
        /// Present while it is named.
        #[serde(rename = "offset_seconds")]
        offset: Option<Nanos>,
    },
    LikelyCause {
        diagnosis: Option<Diagnosis>,
    },
    Gate {
        gate: Gate,
    },
    Clock {
        #[serde(skip)]
        kind: ClockEventKind,
        peer: Option<Target>,
        #[serde(rename = "seconds")]
        size: Nanos,
    },
    Peer {
        peer: Target,
        state: PeerState,
        failure: Option<Failure>,
        doubt: Option<Doubt>,
        skew: Option<Interval>,
    },
    Server {
        server: Target,
        /// Only where the name has several.
        address: Option<IpAddr>,
        state: ServerState,
        failure: Option<Failure>,
        witness: Option<bool>,
        skew: Option<Interval>,
    },
    TimeDaemon {
        up: bool,
    },
    TimeSource {
        /// Whether chronyd answers.
        up: bool,
        source: Option<Upstream>,
    },
    UserspaceStamps {},
    Scan {
        source: Store,
        database: String,
        failure: Option<StoreDoubt>,
    },
    FutureData {
        source: Store,
        database: String,
        /// False once a whole scan no longer finds it. `finding` is then the last one.
        found: bool,
        #[serde(flatten)]
        finding: Finding,
    },
    Writes {
        /// Shadowed by a future write, rather than future themselves.
        #[serde(skip)]
        lost: bool,
        keyspace: String,
        table: String,
        /// Since the commit log was first followed.
        total: u64,
        #[serde(rename = "lead_seconds")]
        lead: Option<Lead>,
    },
    DatabaseClock {
        database: String,
        node: String,
        verdict: Verdict,
        offset: Interval,
        stamps_ahead: bool,
    },
    UnwatchedClients {
        database: String,
        unwatched: usize,
    },
}

labels! {
    pub enum Naming {
        Named = "named",
        /// It is measured, and no longer named.
        Cleared = "cleared",
        /// It is no longer measured, and may be as wrong as ever.
        Unmeasured = "unmeasured",
    }
}

/// What a fact is about: its kind, and the names that tell it from others of that kind.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subject {
    pub kind: EventKind,
    names: Vec<String>,
}

impl Fact {
    pub fn subject(&self) -> Subject {
        let host = |peer: &Option<Target>| peer.iter().map(Target::to_string).collect();
        let (kind, names) = match self {
            Self::Verdict { scope, .. } => (EventKind::Verdict, vec![scope.to_string()]),
            Self::Outlier { peer, .. } => (EventKind::Outlier, host(peer)),
            Self::LikelyCause { .. } => (EventKind::LikelyCause, Vec::new()),
            Self::Gate { .. } => (EventKind::Gate, Vec::new()),
            Self::Clock { kind, peer, .. } => ((*kind).into(), host(peer)),
            Self::Peer { peer, .. } => (EventKind::Peer, vec![peer.to_string()]),
            Self::Server {
                server, address, ..
            } => {
                let address = address.map(|it| it.to_string()).unwrap_or_default();
                (EventKind::Server, vec![server.to_string(), address])
            }
            Self::TimeDaemon { .. } => (EventKind::TimeDaemon, Vec::new()),
            Self::TimeSource { .. } => (EventKind::TimeSource, Vec::new()),
            Self::UserspaceStamps {} => (EventKind::UserspaceStamps, Vec::new()),
            Self::Scan {
                source, database, ..
            } => (EventKind::Scan, vec![source.to_string(), database.clone()]),
            Self::FutureData {
                source,
                database,
                finding,
                ..
            } => {
                let names = [
                    &source.to_string(),
                    database,
                    &finding.keyspace,
                    &finding.table,
                ];
                (EventKind::FutureData, names.map(String::clone).into())
            }
            Self::Writes {
                lost,
                keyspace,
                table,
                ..
            } => {
                let kind = if *lost {
                    EventKind::LostWrites
                } else {
                    EventKind::FutureWrites
                };
                (kind, vec![keyspace.clone(), table.clone()])
            }
            Self::DatabaseClock { database, node, .. } => (
                EventKind::DatabaseClock,
                vec![database.clone(), node.clone()],
            ),
            Self::UnwatchedClients { database, .. } => {
                (EventKind::UnwatchedClients, vec![database.clone()])
            }
        };
        Subject { kind, names }
    }
}

impl From<ClockEventKind> for EventKind {
    fn from(kind: ClockEventKind) -> Self {
        match kind {
            ClockEventKind::Step => Self::Step,
            ClockEventKind::Jump => Self::Jump,
            ClockEventKind::Suspend => Self::Suspend,
            ClockEventKind::Stall => Self::Stall,
        }
    }
}
