//! The boundary between choosing targets and probing them.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;
use std::sync::Arc;

use crate::model::{Addresses, PeerList, Standing, Target, Zone};

/// The side that sends the probes.
pub trait Assignee: Send + Sync + 'static {
    /// Replaces the set of probed targets. Those that stay keep their history.
    fn assign(&self, assignment: Assignment);

    fn standings(&self) -> Standings;

    /// The addresses of listed peers, which the responder answers by default.
    fn admit(&self, known: Arc<HashSet<IpAddr>>);
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assignment {
    pub list: PeerList,
    /// Highest rank first.
    pub peers: Vec<Assigned>,
    /// The names of the NTP tier.
    pub servers: Vec<(Target, Addresses)>,
    /// This host's.
    pub own_addresses: Vec<IpAddr>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assigned {
    pub target: Target,
    pub zone: Option<Zone>,
    pub addresses: Addresses,
}

/// What probing has shown about the assigned targets.
#[derive(Clone, Debug, Default)]
pub struct Standings {
    pub peers: HashMap<Target, Standing>,
    pub silent_servers: Vec<Target>,
}

impl Standings {
    pub fn of(&self, peer: &Target) -> Standing {
        *self.peers.get(peer).unwrap_or(&Standing::Untried)
    }
}
