//! How fast clocks are parting, and when that will cross the budget.

use super::cluster::Cluster;
use crate::model::{PeerEvidence, PeerReport};
use crate::skew::{Drift, Nanos, Rate, Trail, median_rate};

/// Wander does not grow with the budget, so a large budget need not wait for more than this.
const WIDEST_WANDER: Nanos = Nanos::from_millis(2);

pub fn drift(peer: &PeerEvidence) -> Option<Drift> {
    peer.reading?;
    let steady_since = peer.history.jump_detector.steady_since();
    Drift::of(&peer.history.filter, steady_since, peer.period)
}

/// A well-kept clock wanders, and for a while each swing looks like drift. So there is no forecast
/// until the skew has come a third of the budget from where it lately was.
pub fn time_to_budget(drift: Drift, peer: &PeerEvidence, budget: Nanos) -> Option<Nanos> {
    let reading = peer.reading?;
    let trail = peer.history.trail.since(reading.at - Trail::LENGTH)?;
    let travelled = match drift.rate.0.is_sign_positive() {
        true => reading.skew.low() - trail.low(),
        false => trail.high() - reading.skew.high(),
    };
    drift
        .time_to(budget)
        .filter(|_| travelled >= WIDEST_WANDER.min(budget / 3))
}

fn exporters(peers: &[PeerReport]) -> impl Iterator<Item = &PeerReport> {
    peers.iter().filter(|peer| peer.id.is_some())
}

pub fn node_drift(peers: &[PeerReport]) -> Option<Rate> {
    let mut rates: Vec<_> = exporters(peers).filter_map(|peer| peer.drift).collect();
    rates.first()?;
    rates.push(Rate(0.0));
    // Subtracting avoids the "-0" that negating would print.
    median_rate(rates).map(|median| Rate(0.0 - median.0))
}

/// The first crossing, if most of the near peers are leaving this clock in the same direction.
pub fn node_time_to_budget(near: &Cluster, peers: &[PeerReport]) -> Option<Nanos> {
    let voters = || exporters(peers).filter(|peer| near.contains(&peer.peer));
    [true, false].into_iter().find_map(|gaining| {
        let same_way = |rate: Rate| rate.0.is_sign_positive() == gaining;
        let leaving = || {
            let peers = voters().filter(|peer| peer.drift.is_some_and(same_way));
            peers.filter_map(|peer| peer.time_to_budget)
        };
        leaving()
            .min()
            .filter(|_| leaving().count() * 2 > voters().count())
    })
}
