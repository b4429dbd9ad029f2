//! Whether this host may start to stamp writes, whatever is wrong with the others.

use super::cluster::{Cluster, Peer};
use super::own::Own;
use super::tier;
use crate::model::{Admission, PeerState, Share};

pub fn admission(cluster: &Cluster, own: &Own) -> Admission {
    let (near, off_tier) = (own.near, own.off_tier());
    let can_decide = |peer: &Peer| match peer.state(own.budget()) {
        PeerState::Within => true,
        PeerState::Over => peer.witness().is_some(),
        PeerState::Unknown => peer.witness().is_some() && !near.is_too_far(peer),
        PeerState::Down => false,
    };
    let count = |test: &dyn Fn(&Peer) -> bool| near.peers.iter().filter(|it| test(it)).count();
    let deciding = count(&can_decide);
    // Silent peers must not hold up a cold start. Against the tier, though, a few are not enough.
    let silent = count(&|peer| off_tier.is_some() && peer.evidence.reading.is_none());
    let within = Share {
        some: count(&|peer| peer.state(own.budget()) == PeerState::Within),
        of: deciding + silent,
    };
    let has_evidence = cluster.peers.iter().any(|it| it.evidence.reading.is_some())
        || tier::witnesses(&cluster.clocks.servers).any(|server| server.answer.is_some());

    match (own.named(), off_tier) {
        (Some(offset), _) => Admission::Named(offset),
        (_, Some(offset)) if deciding == 0 => Admission::OffTier(offset),
        _ if own.is_on_tier() => Admission::OnTier,
        _ if within.some > 0 && within.some * 2 >= within.of => {
            Admission::WithPeers { within, off_tier }
        }
        _ if has_evidence => Admission::Undecided { within, off_tier },
        _ => Admission::Alone,
    }
}
