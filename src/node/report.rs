//! Builds the node's part of a snapshot. Ages are taken now, so a stuck prober shows as stale data.

use super::Node;
use super::peer::Peer;
use super::view::View;
use crate::clock::Now;
use crate::peers::Standing;
use crate::probe::Identity;
use crate::skew::{Drift, Nanos, Rate, Uptime, Verdict, median_rate};
use crate::snapshot::{
    ClusterReport, Measurement, NodeReport, PeerKind, PeerReport, PeerState, TierReport,
};

impl Node {
    pub fn report(&self, now: Now) -> NodeReport {
        let (params, uptime) = (&self.params, now.uptime);
        let view = self.view(uptime);
        let (spread, cluster_time, tier_time) =
            (view.spread(), view.cluster_time(), view.tier_time());
        let spread_verdict = spread.map(|spread| spread.verdict(params.budget));
        let outliers = match spread_verdict {
            Some(Verdict::Over) => view.outliers(tier_time),
            _ => vec![false; view.measured.len() + 1],
        };
        let peers = self.peer_reports(&view, &outliers, uptime);
        let all_within = peers.iter().all(|peer| peer.state == PeerState::Within);

        let mut probe_failures = self.departed_failures.clone();
        self.peers
            .iter()
            .for_each(|peer| probe_failures.merge(&peer.failures));
        let servers = self.servers.iter();
        NodeReport {
            id: params.id,
            time: now.wall,
            budget: params.budget,
            verdict: match spread_verdict {
                Some(Verdict::Over) => Verdict::Over,
                Some(Verdict::Within) if all_within => Verdict::Within,
                _ => Verdict::Unknown,
            },
            cluster: ClusterReport {
                spread,
                spread_peak: self
                    .record
                    .peak(uptime)
                    .max(spread.map(|spread| spread.lower)),
                verdict_time: self.record.verdict_time.clone(),
                node_offset: view.node_offset(),
                node_outlier: outliers[view.measured.len()],
                node_drift: node_drift(&peers),
                node_time_to_budget: node_time_to_budget(&peers),
                node_jumps: self.own_jumps,
                trusted_time: view.trusted_time(cluster_time, tier_time),
            },
            peer_targets: self.listed,
            peers,
            probe_failures,
            ignored_replies: self.ignored.clone(),
            tier: TierReport {
                servers: servers
                    .map(|server| server.report(uptime, params.ntp_interval, params.budget))
                    .collect(),
                spread: view.tier_spread(),
                cluster_offset: cluster_time
                    .zip(tier_time)
                    .map(|(cluster, tier)| cluster - tier),
            },
            clock: self.watch.report(now),
            history: self.record.history(uptime),
            events: self.events.iter().cloned().collect(),
        }
    }

    fn peer_reports(&self, view: &View, outliers: &[bool], now: Uptime) -> Vec<PeerReport> {
        let shown =
            |peer: &&Peer| !matches!(self.standing(peer, now), Standing::Own | Standing::Alias);
        let report = |peer: &Peer| {
            let voted = view
                .measured
                .iter()
                .position(|measured| measured.link == peer.link);
            self.peer_report(peer, voted.map(|index| outliers[index]), now)
        };
        self.peers.iter().filter(shown).map(report).collect()
    }

    fn peer_report(&self, peer: &Peer, outlier: Option<bool>, now: Uptime) -> PeerReport {
        let params = &self.params;
        let reading = peer.reading(now, params);
        let (kind, id) = match reading.and(peer.identity) {
            Some(Identity::Exporter(id)) => (Some(PeerKind::Exporter), Some(id)),
            Some(Identity::NtpServer) => (Some(PeerKind::NtpServer), None),
            None => (None, None),
        };
        let steady_since = peer.jump_detector.steady_since();
        let drift =
            reading.and_then(|_| Drift::of(&peer.filter, steady_since, peer.period(params)));
        PeerReport {
            peer: peer.target.clone(),
            state: match reading.map(|reading| reading.skew.verdict(params.budget)) {
                None => PeerState::Down,
                Some(Verdict::Within) if id.is_some() => PeerState::Within,
                Some(Verdict::Over) if id.is_some() => PeerState::Over,
                Some(_) => PeerState::Unknown,
            },
            kind,
            id,
            measurement: reading.map(|reading| Measurement::of(reading, now)),
            timestamping: reading.and(peer.stamping),
            failure: peer.failure.filter(|_| reading.is_none()),
            outlier,
            drift: drift.map(|drift| drift.rate),
            time_to_budget: id.and(drift).and_then(|drift| drift.time_to(params.budget)),
            jumps: peer.jumps,
            probes: peer.probes,
            probe_failures: peer.failures.iter().map(|(_, count)| count).sum(),
        }
    }
}

fn exporters(peers: &[PeerReport]) -> impl Iterator<Item = &PeerReport> {
    peers
        .iter()
        .filter(|peer| peer.kind == Some(PeerKind::Exporter))
}

fn node_drift(peers: &[PeerReport]) -> Option<Rate> {
    let mut rates: Vec<_> = exporters(peers).filter_map(|peer| peer.drift).collect();
    rates.first()?;
    rates.push(Rate(0.0));
    // Subtracting avoids the "-0" that negating would print.
    median_rate(rates).map(|median| Rate(0.0 - median.0))
}

/// The first crossing, if most peers are leaving this clock in the same direction.
fn node_time_to_budget(peers: &[PeerReport]) -> Option<Nanos> {
    [true, false].into_iter().find_map(|gaining| {
        let leaving = || {
            let same_way = exporters(peers)
                .filter(|peer| peer.drift.is_some_and(|rate| (rate.0 > 0.0) == gaining));
            same_way.filter_map(|peer| peer.time_to_budget)
        };
        leaving()
            .min()
            .filter(|_| leaving().count() * 2 > exporters(peers).count())
    })
}
