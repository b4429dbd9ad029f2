//! The three verdicts. This is the one definition of *within*.

use std::cmp::Reverse;

use super::cluster::{Cluster, Peer};
use crate::model::{
    Assurance, Breach, Culprit, Distance, Doubt, Obstacle, PeerState, Reason, Relation, Scopes,
    Share, Silence, ZoneReport,
};
use crate::skew::{Nanos, Spread, Verdict};

pub fn judge(
    cluster: &Cluster,
    spread: Option<Spread>,
    zones: &[ZoneReport],
    culprits: &[Culprit],
) -> Scopes {
    let own_zone = cluster.own_zone();
    let whole = together(cluster, spread, culprits);
    let zone = match together(&own_zone, own_zone.spread(), culprits) {
        Reason::Unknown(Obstacle::OnlyThisHost) if !zones.is_empty() => {
            Reason::Unknown(Obstacle::AloneInZone)
        }
        reason => reason,
    };
    let ordering = match (&whole, &zone) {
        (Reason::Within(_) | Reason::Over(_), _) => whole.clone(),
        (_, Reason::Within(_) | Reason::Unknown(Obstacle::AloneInZone)) => ordered(cluster, zones),
        _ => zone.clone(),
    };
    Scopes {
        cluster: whole,
        zone,
        ordering,
    }
}

/// Whether every two clocks of the group are within budget. `spread` is the group's.
pub fn together(group: &Cluster, spread: Option<Spread>, culprits: &[Culprit]) -> Reason {
    let budget = group.clocks.budget;
    match (
        spread.map(|spread| (spread, spread.verdict(budget))),
        gap(group),
    ) {
        (Some((spread, Verdict::Over)), _) => Reason::Over(breach(group, spread, culprits)),
        (_, Some(obstacle)) => Reason::Unknown(obstacle),
        (Some((spread, Verdict::Within)), None) => Reason::Within(Assurance::Together {
            peers: group.peers.len(),
            at_most: spread.upper,
        }),
        (Some((spread, Verdict::Unknown)), None) => Reason::Unknown(Obstacle::Undecided {
            spread,
            distance: distance(group),
        }),
        (None, None) if group.clocks.list.length == 0 => Reason::Unknown(Obstacle::NoPeers),
        (None, None) => Reason::Unknown(Obstacle::OnlyThisHost),
    }
}

fn breach(group: &Cluster, spread: Spread, culprits: &[Culprit]) -> Breach {
    let belongs = |culprit: &&Culprit| culprit.peer.as_ref().is_none_or(|it| group.contains(it));
    let mut culprits: Vec<_> = culprits.iter().filter(belongs).cloned().collect();
    culprits.sort_by_key(|culprit| Reverse(culprit.offset.abs()));
    let peers = group.peers.iter().filter_map(|peer| {
        let target = &peer.evidence.history.target;
        Some((peer.clock?.measured.estimate(), Some(target)))
    });
    let clocks = peers.chain([(Nanos::ZERO, None)]);
    Breach::Apart {
        by: spread.estimate,
        culprits,
        ends: [clocks.clone().min(), clocks.max()].map(|end| end?.1.cloned()),
    }
}

/// Something listed that could not be measured.
fn gap(group: &Cluster) -> Option<Obstacle> {
    let (discovery, budget) = (&group.clocks.list.discovery, group.clocks.budget);
    let of = group.peers.len();
    let is_down = |peer: &&Peer| peer.state(budget) == PeerState::Down;
    let silence = |peer: &Peer| Silence {
        peer: peer.evidence.history.target.clone(),
        failure: peer.evidence.history.failure,
    };
    let silent: Vec<_> = group.peers.iter().filter(is_down).map(silence).collect();
    let servers = group.peers.iter().filter(|it| it.is_ntp_server()).count();
    let mixed = (group.peers.iter()).find(|peer| peer.doubt() == Some(Doubt::SeveralClocks));
    if !discovery.unread.is_empty() {
        Some(Obstacle::ListUnread(discovery.unread.clone()))
    } else if let Some(peer) = mixed {
        Some(Obstacle::SeveralClocks(
            peer.evidence.history.target.clone(),
        ))
    } else if !silent.is_empty() {
        Some(Obstacle::Silent { peers: silent, of })
    } else if servers > 0 {
        Some(Obstacle::PlainNtp(Share { some: servers, of }))
    } else {
        (!discovery.all_tried).then_some(Obstacle::ListPending)
    }
}

fn distance(group: &Cluster) -> Option<Distance> {
    let list = group.clocks.list;
    let far = group.only(|peer| group.is_too_far(peer));
    let undeclared = far.own_zone().peers;
    match &list.zone {
        _ if far.peers.is_empty() => None,
        _ if undeclared.is_empty() => Some(Distance::Declared),
        None if list.zones > 0 => Some(Distance::OwnZoneUnknown),
        _ => Some(Distance::Undeclared),
    }
}

fn ordered(cluster: &Cluster, zones: &[ZoneReport]) -> Reason {
    let worst = zones.iter().max_by_key(|zone| zone.relation);
    match (worst, cluster.clocks.list.unprobed_zones) {
        (Some(zone), _) if zone.relation > Relation::Ordered => {
            Reason::Unknown(Obstacle::NotOrdered(zone.zone.clone(), zone.relation))
        }
        (_, unprobed @ 1..) => Reason::Unknown(Obstacle::UnprobedZones(unprobed)),
        _ => {
            let ordered = zones
                .iter()
                .filter(|zone| zone.relation == Relation::Ordered);
            let least_margin = ordered.filter_map(|zone| zone.order_margin).min();
            Reason::Within(Assurance::Ordered { least_margin })
        }
    }
}
