//! Fleets too large for a full mesh, and what Prometheus would make of their scrapes.

use std::collections::HashMap;

use clockskew_exporter::model::{NodeId, PeerState, Reference};
use clockskew_exporter::skew::{Nanos, Verdict};

use super::{Plan, World, Zones, ms};

/// Right clocks in three zones of one region, with three tier servers.
pub fn plan(hosts: usize) -> Plan {
    let mut plan = Plan::of(&vec![0.0; hosts]).with_tier(&[0.0; 3]);
    plan.network.sites = (0..hosts).map(|host| host % 3).collect();
    (plan.network.far, plan.zones) = (ms(0.2), Zones::Listed);
    plan
}

/// Packets are per second.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub mean_requests: f64,
    pub most_requests: f64,
    /// What the busiest witness answers.
    pub most_replies: f64,
    pub most_peers: usize,
    pub most_series: usize,
}

impl World {
    /// The peers that a host measures now.
    pub fn measured_by(&self, host: usize) -> Vec<usize> {
        let peers = self.report(host).peers.into_iter();
        let up = peers.filter(|peer| peer.state != PeerState::Down);
        up.map(|peer| self.machine_named(&peer.peer)).collect()
    }

    /// The hosts that nobody measures.
    pub fn unwatched(&self) -> Vec<usize> {
        let mut watched = vec![false; self.hosts.len()];
        for peer in self.hosts().flat_map(|host| self.measured_by(host)) {
            watched[peer] = true;
        }
        self.hosts().filter(|&host| !watched[host]).collect()
    }

    /// The paging rule's arithmetic: the largest spread proven among hosts that share a reference.
    pub fn spread_through_witnesses(&self) -> Nanos {
        let mut extremes: HashMap<NodeId, (Nanos, Nanos)> = HashMap::new();
        for report in self.reports() {
            for Reference { id, offset: skew } in report.references {
                let (low, high) = extremes.entry(id).or_insert((skew.low(), skew.high()));
                (*low, *high) = (skew.low().max(*low), skew.high().min(*high));
            }
        }
        let spreads = extremes.into_values().map(|(low, high)| low - high);
        spreads.fold(Nanos::ZERO, Nanos::max)
    }

    /// Steps two hosts that nobody measures in opposite directions, which no single host may find
    /// over budget. Returns the spread that is then proven.
    pub fn part_two_unwatched_hosts(&mut self, each_way: Nanos) -> Nanos {
        let unwatched = self.unwatched();
        let zone = |host| self.network.site(host);
        let a = unwatched[0];
        let b = unwatched[1..].iter().find(|&&b| zone(a) == zone(b));
        let b = *b.expect("a zone has two ordinary hosts");
        for (host, size) in [(a, each_way), (b, -each_way)] {
            self.step(host, size);
            // Its bounds would otherwise cover the time before the step for another minute.
            self.restart(host);
        }
        self.run(1.0);
        assert!(self.reports().all(|report| report.verdict != Verdict::Over));
        self.spread_through_witnesses()
    }

    /// Runs on, counting packets, and then counts the series of each host's `/metrics`.
    pub fn cost(&mut self, seconds: f64) -> Cost {
        let packets = |world: &Self, host: usize| {
            let state = &world.hosts[host];
            let replies = state.responder.report.requests.iter();
            [state.requests, replies.map(|(_, count)| count).sum()].map(|count| count as f64)
        };
        let before: Vec<_> = self.hosts().map(|host| packets(self, host)).collect();
        self.run(seconds);
        let rates = |which: usize| {
            let (world, before) = (&*self, &before);
            let rate = move |host| (packets(world, host)[which] - before[host][which]) / seconds;
            self.hosts().map(rate)
        };
        let most = |count: &dyn Fn(usize) -> usize| self.hosts().map(count).max().unwrap_or(0);
        Cost {
            mean_requests: rates(0).sum::<f64>() / self.hosts.len() as f64,
            most_requests: rates(0).fold(0.0, f64::max),
            most_replies: rates(1).fold(0.0, f64::max),
            most_peers: most(&|host| self.report(host).peers.len()),
            most_series: most(&|host| self.series(host)),
        }
    }

    fn series(&self, host: usize) -> usize {
        let scrape = self.metrics(host);
        let lines = scrape.lines();
        lines.filter(|line| line.starts_with("clockskew_")).count()
    }
}
