//! Which time to believe.

use super::cluster::Cluster;
use super::is_over;
use super::tier::{self, TierTime};
use crate::model::{PeerState, TimeSource, TrustedTime};
use crate::skew::{Interval, Verdict};

/// `contradicted` is the latest result of [`is_contradicted`].
pub fn trusted_time(
    cluster: &Cluster,
    near: &Cluster,
    tier: Option<TierTime>,
    contradicted: bool,
) -> TrustedTime {
    let clocks = cluster.clocks;
    let disagree = |time, tier: TierTime| is_over(time - tier.offset, clocks.budget);
    match (confirmed_time(near), near.possible_time(), tier) {
        _ if !clocks.ready => TrustedTime::NONE,
        // A lone server only breaks ties.
        (_, Some(time), Some(tier)) if tier.lone && disagree(time, tier) => TrustedTime {
            disputed: true,
            ..TrustedTime::new(TimeSource::Cluster, time.hull(tier.offset))
        },
        (None, Some(time), Some(tier)) if tier.lone => {
            TrustedTime::new(TimeSource::Tier, time.hull(tier.offset))
        }
        (Some(time), _, tier) if !tier.is_some_and(|tier| disagree(time, tier)) => {
            TrustedTime::new(TimeSource::Cluster, time)
        }
        (_, _, Some(tier)) => TrustedTime::new(TimeSource::Tier, tier.offset),
        _ if !clocks.all_tried || is_contradicted(cluster, contradicted) => TrustedTime::NONE,
        _ => TrustedTime::LOCAL,
    }
}

/// The time of the hosts that this host's servers may judge, minus this clock.
pub fn zone_time(cluster: &Cluster, near: &Cluster) -> Option<Interval> {
    match cluster.other_zones().is_empty() {
        true => confirmed_time(near),
        // A host that is alone in its zone is that zone.
        false => near.own_zone().agreed_time(),
    }
}

fn confirmed_time(group: &Cluster) -> Option<Interval> {
    group.agreed_time().filter(|_| !group.peers.is_empty())
}

/// Whether some clock disagrees with this one. Losing sight of that clock does not settle it.
pub fn is_contradicted(cluster: &Cluster, was: bool) -> bool {
    let budget = cluster.clocks.budget;
    let exporters = cluster.peers.iter().filter(|peer| !peer.is_ntp_server());
    let peers = exporters.map(|peer| match peer.state(budget) {
        PeerState::Within => Some(Verdict::Within),
        PeerState::Over => Some(Verdict::Over),
        PeerState::Unknown => Some(Verdict::Unknown),
        PeerState::Down => None,
    });
    let servers = tier::witnesses(&cluster.clocks.servers);
    let servers = servers.map(|server| server.answer.map(|answer| tier::verdict(&answer, budget)));
    let (mut silent, mut confirmed) = (false, false);
    for verdict in peers.chain(servers) {
        match verdict {
            Some(Verdict::Over) => return true,
            Some(Verdict::Within) => confirmed = true,
            Some(Verdict::Unknown) => {}
            None => silent = true,
        }
    }
    was && silent && !confirmed
}
