//! What holds between this host and each peer, and each other zone.

use super::cluster::{Cluster, Peer};
use super::forecast;
use crate::model::{
    Culprit, Measurement, PeerKind, PeerReport, PeerState, Relation, Zone, ZoneReport,
};
use crate::skew::{Nanos, middle, order_margin};

pub fn reports(cluster: &Cluster, culprits: &[Culprit]) -> Vec<PeerReport> {
    let peers = cluster.peers.iter();
    peers.map(|peer| report(cluster, peer, culprits)).collect()
}

fn report<'a>(cluster: &Cluster<'a>, peer: &Peer<'a>, culprits: &[Culprit]) -> PeerReport {
    let (reading, history) = (peer.evidence.reading, peer.evidence.history);
    let (now, budget) = (cluster.clocks.now.uptime, cluster.clocks.budget);
    let id = peer.witness().map(|(id, _)| id);
    let is_named = |culprit: &Culprit| culprit.peer.as_ref() == Some(&history.target);
    let order_margin = id
        .and(cluster.other_zone(peer))
        .and_then(|_| Some(order_margin(reading?, cluster.fastest_trip(peer)?, now)));
    let drift = forecast::drift(peer.evidence);
    PeerReport {
        peer: history.target.clone(),
        zone: history.zone.clone(),
        state: peer.state(budget),
        doubt: peer.doubt(),
        kind: reading.map(|_| match peer.is_ntp_server() {
            true => PeerKind::NtpServer,
            false => PeerKind::Exporter,
        }),
        id,
        measurement: reading.map(|reading| Measurement::of(reading, now)),
        timestamping: reading.and(history.stamping),
        failure: history.failure.filter(|_| reading.is_none()),
        outlier: id.map(|_| culprits.iter().any(is_named)),
        order_margin,
        ordered: order_margin.map(|margin| margin > Nanos::ZERO),
        drift: drift.map(|drift| drift.rate),
        time_to_budget: (id.and(drift))
            .and_then(|drift| forecast::time_to_budget(drift, peer.evidence, budget)),
        jumps: history.jumps,
        probes: history.probes,
        probe_failures: history.failures.iter().map(|(_, count)| count).sum(),
    }
}

pub fn zones(cluster: &Cluster, peers: &[PeerReport]) -> Vec<ZoneReport> {
    let own_median = middle(&cluster.own_zone().offsets());
    let report = |zone: &Zone| {
        let there = || peers.iter().filter(|peer| peer.zone.as_ref() == Some(zone));
        let measured = there().filter_map(|peer| peer.id.and(peer.measurement));
        let mut trips: Vec<_> = measured.map(|measured| measured.round_trip).collect();
        trips.sort_unstable();
        let median = middle(
            &cluster
                .only(|peer| peer.zone() == Some(zone))
                .peer_offsets(),
        );
        ZoneReport {
            zone: zone.clone(),
            relation: there().map(relation).fold(Relation::Within, Relation::max),
            order_margin: there().filter_map(|peer| peer.order_margin).min(),
            skew: median.zip(own_median).map(|(there, here)| there - here),
            round_trip: trips.get(trips.len() / 2).copied(),
        }
    };
    cluster.other_zones().into_iter().map(report).collect()
}

fn relation(peer: &PeerReport) -> Relation {
    match (peer.state, peer.ordered) {
        (PeerState::Within, _) => Relation::Within,
        (PeerState::Over, _) => Relation::Over,
        (_, Some(true)) => Relation::Ordered,
        (_, Some(false)) => Relation::Unordered,
        (_, None) => Relation::Unmeasured,
    }
}
