//! Shorthand for reading reports.

use std::ops::Range;

use clockskew_exporter::model::{ClockEventKind, PeerReport};
use clockskew_exporter::skew::{Interval, Nanos, Verdict};

use crate::world::{World, ms, name};

pub const NOBODY: [usize; 0] = [];

/// Within 0.2 ms, which is what the default network allows.
#[track_caller]
pub fn assert_about(value: Nanos, millis: f64) {
    assert!(
        (value - ms(millis)).abs() <= ms(0.2),
        "{value:?} is not about {millis} ms"
    );
}

impl World {
    pub fn peer(&self, host: usize, peer: usize) -> PeerReport {
        let mut peers = self.report(host).peers.into_iter();
        peers.find(|report| report.peer == name(peer)).unwrap()
    }

    pub fn skew(&self, host: usize, peer: usize) -> Interval {
        self.peer(host, peer).measurement.unwrap().skew
    }

    /// The hosts that this one calls outliers.
    pub fn named_by(&self, host: usize) -> Vec<usize> {
        let report = self.report(host);
        let peers = report.peers.iter();
        let peers = peers.filter(|peer| peer.outlier == Some(true));
        let mut named: Vec<_> = peers.map(|peer| self.machine_named(&peer.peer)).collect();
        named.extend(report.cluster.node_outlier.then_some(host));
        named.sort_unstable();
        named
    }

    /// Whose clock each jump that this host saw was blamed on, and its size.
    pub fn jumps_seen_by(&self, host: usize) -> Vec<(usize, Nanos)> {
        let events = self.report(host).activity.events.into_iter();
        let jumps = events.filter(|event| event.kind == ClockEventKind::Jump);
        jumps
            .map(|jump| {
                (
                    jump.peer
                        .as_ref()
                        .map_or(host, |peer| self.machine_named(peer)),
                    jump.size,
                )
            })
            .collect()
    }

    #[track_caller]
    pub fn assert_all_say(&self, verdict: Verdict, outliers: &[usize]) {
        for host in self.hosts() {
            assert_eq!(self.report(host).verdict, verdict, "host {host}");
            assert_eq!(self.named_by(host), outliers, "host {host}");
        }
    }

    /// For the cluster, the zone and ordering.
    #[track_caller]
    pub fn assert_scopes(&self, hosts: Range<usize>, verdicts: [Verdict; 3]) {
        for host in hosts {
            let scopes = self.report(host).scopes;
            let said: Vec<_> = scopes.verdicts().map(|(_, verdict)| verdict).collect();
            assert_eq!(said, verdicts, "host {host}: {scopes:?}");
        }
    }

    #[track_caller]
    pub fn assert_all_see_spread(&self, millis: f64) {
        for report in self.reports() {
            assert_about(report.cluster.spread.unwrap().estimate, millis);
        }
    }

    /// Runs on, and calls `check` once a second.
    pub fn each_second(&mut self, seconds: usize, mut check: impl FnMut(&Self)) {
        for _ in 0..seconds {
            self.run(1.0);
            check(self);
        }
    }
}
