//! Whether this host is fit to stamp writes, for `check`.

use std::num::NonZeroUsize;

use crate::model::{
    Assessment, Assurance, Breach, Obstacle, PeerState, Reason, Scope, ServerReport, Share,
};
use crate::skew::Verdict;

#[derive(Clone, Copy, Debug)]
pub enum Demand {
    /// The scope's verdict is good, and this host is within budget of every server.
    Everything(Scope),
    /// This many peers are within budget and none is over, whatever else is down.
    Peers(NonZeroUsize),
}

pub fn fitness(assessment: &Assessment, demand: Demand) -> Reason {
    match demand {
        Demand::Everything(scope) => everything(assessment, assessment.scopes.get(scope)),
        Demand::Peers(wanted) => enough_peers(assessment, wanted.get()),
    }
}

/// Only this host's skew to its peers counts: a quarrel among others must not keep it from starting.
fn enough_peers(assessment: &Assessment, wanted: usize) -> Reason {
    let peers = &assessment.peers;
    let count = |state| peers.iter().filter(|peer| peer.state == state).count();
    let within = Share {
        some: count(PeerState::Within),
        of: peers.len(),
    };
    if count(PeerState::Over) > 0 {
        assessment.scopes.cluster.clone()
    } else if within.some >= wanted {
        Reason::Within(Assurance::EnoughPeers(within))
    } else {
        Reason::Unknown(Obstacle::TooFewPeers { within, wanted })
    }
}

fn everything(assessment: &Assessment, peers: &Reason) -> Reason {
    let names = &assessment.tier.servers;
    let any = |test: &dyn Fn(&ServerReport) -> bool| {
        let name = names.iter().find(|name| name.addresses.iter().any(test));
        name.map(|name| name.server.clone())
    };
    let first = |verdict| any(&|server| server.verdict == Some(verdict));
    let no_peers = matches!(
        peers,
        Reason::Unknown(Obstacle::NoPeers | Obstacle::OnlyThisHost)
    );
    let tier_alone = no_peers && !names.is_empty();

    if peers.verdict() == Verdict::Over {
        peers.clone()
    } else if let Some(server) = first(Verdict::Over) {
        Reason::Over(Breach::OffServer(server))
    } else if peers.verdict() == Verdict::Unknown && !tier_alone {
        peers.clone()
    } else if let Some(name) = names.iter().find(|name| name.typical.verdict.is_none()) {
        Reason::Unknown(Obstacle::ServerUnusable(name.server.clone()))
    } else if let Some(server) = first(Verdict::Unknown) {
        Reason::Unknown(Obstacle::ServerUndecided(server))
    } else if !tier_alone {
        peers.clone()
    } else if any(&|server| server.witness == Some(true)).is_some() {
        Reason::Within(Assurance::OnTier)
    } else {
        Reason::Unknown(Obstacle::NoWitness)
    }
}
