//! The state of the NTP tier.

use std::net::SocketAddr;

use serde::Serialize;

use super::{Failure, Measurement, Target};
use crate::label::{Tally, labels};
use crate::skew::{Interval, Nanos, Spread, Verdict};

#[derive(Clone, Debug, Default, Serialize)]
pub struct TierReport {
    /// One for each configured name.
    pub servers: Vec<NameReport>,
    /// Each address counts once, however many names it has.
    pub states: Tally<ServerState>,
    /// Among the usable servers.
    pub spread: Option<Spread>,
    /// The time of this host's zone minus the tier's, where most of each agree. Its error includes
    /// the servers' root distance.
    pub cluster_offset: Option<Interval>,
}

#[derive(Clone, Debug, Serialize)]
pub struct NameReport {
    pub server: Target,
    /// The median one of `addresses`.
    #[serde(flatten)]
    pub typical: ServerReport,
    /// Never empty: a name without an address stands for one server that is down.
    pub addresses: Vec<ServerReport>,
    pub requests: u64,
    pub failures: Tally<Failure>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ServerReport {
    pub address: Option<SocketAddr>,
    pub state: ServerState,
    /// Present, like the fields down to `witness`, while the server is usable.
    pub measurement: Option<Measurement>,
    /// *Over* needs the root distance to be exceeded too, so that a poor server blames no one.
    pub verdict: Option<Verdict>,
    pub stratum: Option<u8>,
    pub quality: Option<Quality>,
    /// False for a server that follows only the clock of its host, if that is this one or a peer.
    pub witness: Option<bool>,
    pub leap: Option<Leap>,
    /// Why the server is not usable, once a poll has failed.
    pub failure: Option<Failure>,
}

/// What a server says of itself. None of it is measured.
#[derive(Clone, Copy, Debug)]
pub struct Claims {
    pub stratum: u8,
    pub leap: Leap,
    pub quality: Quality,
    pub follows_own_clock: bool,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Quality {
    #[serde(rename = "root_delay_seconds")]
    pub root_delay: Nanos,
    #[serde(rename = "root_dispersion_seconds")]
    pub root_dispersion: Nanos,
    #[serde(rename = "precision_seconds")]
    pub precision: Nanos,
}

impl Quality {
    /// How far the server admits that it may be from true time.
    pub fn root_distance(self) -> Nanos {
        self.root_delay / 2 + self.root_dispersion
    }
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
