//! The few clocks through which Prometheus compares this node with others.

use super::cluster::{Cluster, Peer};
use crate::model::{Reference, Standing};
use crate::skew::{ASSUMED_DRIFT, Interval, Nanos};

/// From the near clocks, and as many from this zone. The second serves while the first restarts.
const CHOSEN: usize = 2;
/// Two nodes that are scraped this far apart still speak of a common moment, so a reference that
/// moves in between cannot pass for a gap between them.
const WINDOW: Nanos = Nanos::from_secs(60);

/// Nodes with one list rank it alike, and so choose alike.
pub fn choose(cluster: &Cluster, near: &Cluster) -> Vec<Reference> {
    let clocks = cluster.clocks;
    let own = Reference {
        id: clocks.id,
        offset: Interval::ZERO,
    };
    let own_entries = clocks
        .peers
        .iter()
        .filter(|it| it.standing == Standing::Own);
    let own_rank = own_entries.map(|entry| entry.history.rank).min();
    // An id that a clone shares does not say which clock was read.
    let is_unique = |reference: &Reference| {
        let ids = cluster
            .peers
            .iter()
            .filter_map(Peer::witness)
            .map(|(id, _)| id);
        ids.chain([own.id]).filter(|&id| id == reference.id).count() == 1
    };
    let best = |group: &Cluster| {
        let mut ranked: Vec<_> = group
            .peers
            .iter()
            .filter_map(|peer| candidate(peer, cluster))
            .collect();
        ranked.extend(own_rank.map(|rank| (rank, own)));
        ranked.sort_unstable_by_key(|&(rank, _)| rank);
        let references = ranked.into_iter().map(|(_, reference)| reference);
        references.filter(is_unique).take(CHOSEN)
    };

    let mut chosen: Vec<_> = best(near).chain(best(&near.own_zone())).collect();
    // Hosts that each list only the others may have chosen this one.
    let unlisted = own_rank.is_none() && !clocks.list.sampled;
    chosen.extend(Some(own).filter(|own| unlisted && is_unique(own)));
    chosen.sort_unstable_by_key(|reference| reference.id);
    chosen.dedup_by_key(|reference| reference.id);
    chosen
}

fn candidate(peer: &Peer, cluster: &Cluster) -> Option<(usize, Reference)> {
    let ((id, _), history) = (peer.witness()?, peer.evidence.history);
    let now = cluster.clocks.now.uptime;
    let latest = peer.evidence.reading?.aged(now, ASSUMED_DRIFT);
    let offset = -latest.hull(history.trail.throughout(now - WINDOW)?);
    Some((history.rank, Reference { id, offset }))
}
