//! What the sources have gathered, before any of it is compared with the budget.

use std::net::SocketAddr;

use serde::Serialize;

use super::{
    Claims, ClockEvent, ClockReport, Failure, Identity, Ignored, Jumps, KnownHosts, NodeId, Now,
    PeerList, Stamping, Standing, StoreEvidence, Target, Zone,
};
use crate::label::Tally;
use crate::skew::{Filter, JumpDetector, Nanos, Path, Sample, Trail, Uptime};

#[derive(Debug)]
pub struct Evidence<'a> {
    pub clocks: Clocks<'a>,
    pub server_names: Vec<NameEvidence<'a>>,
    pub node_jumps: Jumps,
    pub activity: Activity,
    pub stores: Vec<StoreEvidence>,
    pub known_hosts: KnownHosts,
}

/// The measured clocks at one moment.
#[derive(Debug)]
pub struct Clocks<'a> {
    pub id: NodeId,
    pub now: Now,
    pub budget: Nanos,
    pub list: &'a PeerList,
    /// Every probed target, in order of name.
    pub peers: Vec<PeerEvidence<'a>>,
    /// Each server of the tier once.
    pub servers: Vec<ServerEvidence<'a>>,
    /// Every target has either a reading or a failure to show.
    pub all_tried: bool,
    /// That has been so at some time.
    pub ready: bool,
}

/// Is shown the clocks several times a second, so that nothing depends on when somebody scrapes.
pub trait Observer {
    fn observe(&mut self, clocks: &Clocks);
}

#[derive(Clone, Copy, Debug)]
pub struct PeerEvidence<'a> {
    pub standing: Standing,
    /// Absent while the peer is down.
    pub reading: Option<&'a Sample>,
    /// The time between its readings.
    pub period: Nanos,
    pub several_clocks: bool,
    pub history: &'a PeerHistory,
}

/// What one peer's answers have shown.
#[derive(Debug)]
pub struct PeerHistory {
    pub target: Target,
    pub zone: Option<Zone>,
    /// Its place in the order that every node gives the list, from 0.
    pub rank: usize,
    /// Outlasts an outage, so that a silent NTP server is still polled gently.
    pub identity: Option<Identity>,
    pub filter: Filter,
    pub trail: Trail,
    pub path: Path,
    pub jump_detector: JumpDetector,
    pub jumps: Jumps,
    pub stamping: Option<Stamping>,
    /// The last failure since the last reading.
    pub failure: Option<Failure>,
    pub probes: u64,
    pub failures: Tally<Failure>,
}

impl PeerHistory {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            zone: None,
            rank: 0,
            identity: None,
            filter: Filter::default(),
            trail: Trail::default(),
            path: Path::default(),
            jump_detector: JumpDetector::default(),
            jumps: Jumps::default(),
            stamping: None,
            failure: None,
            probes: 0,
            failures: Tally::default(),
        }
    }

    /// The lowest round trip of the last hour.
    pub fn fastest_trip(&self, now: Uptime) -> Option<Nanos> {
        (self.path).fastest(&self.filter, self.jump_detector.steady_since(), now)
    }

    /// Whether no exchange could prove it within budget.
    pub fn is_too_far(&self, budget: Nanos, now: Uptime) -> bool {
        self.fastest_trip(now).is_some_and(|trip| trip > budget * 2)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ServerEvidence<'a> {
    /// Absent for a name that has none.
    pub address: Option<SocketAddr>,
    /// The last failure since the last answer.
    pub failure: Option<Failure>,
    /// It runs on this host or a peer, and last said that it follows only its own clock.
    pub is_own_clock: bool,
    pub answer: Option<ServerAnswer<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct ServerAnswer<'a> {
    /// Its interval includes the server's precision.
    pub reading: &'a Sample,
    pub filter: &'a Filter,
    pub claims: Claims,
    /// The largest that it has admitted to since `reading`.
    pub root_distance: Nanos,
}

/// One configured name of the tier.
#[derive(Debug)]
pub struct NameEvidence<'a> {
    pub name: &'a Target,
    /// Never empty.
    pub servers: Vec<ServerEvidence<'a>>,
    pub requests: u64,
    pub failures: &'a Tally<Failure>,
}

/// Counts and events that need no judging.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Activity {
    pub probe_failures: Tally<Failure>,
    pub ignored_replies: Tally<Ignored>,
    pub clock: ClockReport,
    /// The latest clock events, oldest first.
    pub events: Vec<ClockEvent>,
}
