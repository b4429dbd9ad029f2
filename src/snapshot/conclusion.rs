//! The verdict as one plain sentence.

use super::{NodeReport, PeerKind, PeerReport, PeerState};
use crate::skew::{Nanos, Spread, Verdict};

impl NodeReport {
    pub fn conclusion(&self) -> String {
        let budget = self.budget;
        match (self.verdict, self.cluster.spread) {
            (Verdict::Over, Some(spread)) => format!(
                "Over budget: clocks differ by {}, more than the {budget} allowed; {}.",
                spread.estimate,
                self.blame()
            ),
            (Verdict::Within, Some(spread)) => format!(
                "Within budget: this host and {} differ by at most {}, inside the {budget} allowed.",
                counted(self.peers.len()),
                spread.upper
            ),
            (_, spread) => format!("Cannot tell: {}.", self.doubt(spread)),
        }
    }

    fn blame(&self) -> String {
        let own = self.cluster.node_outlier.then(|| "this host".to_owned());
        let named = self.peers.iter().filter(|peer| peer.outlier == Some(true));
        let culprits: Vec<_> = own
            .into_iter()
            .chain(named.map(|peer| peer.peer.to_string()))
            .collect();
        match culprits.as_slice() {
            [] => "no single host can be blamed".to_owned(),
            [one] => format!("{one} is {}", self.side_of_lone_outlier()),
            [rest @ .., last] if rest.len() < 4 => {
                format!("{} and {last} are the outliers", rest.join(", "))
            }
            many => format!("{} hosts are outliers", many.len()),
        }
    }

    fn side_of_lone_outlier(&self) -> &'static str {
        let skew = |peer: &PeerReport| Some(peer.measurement?.skew.estimate());
        let exporters = || self.peers.iter().filter(|peer| peer.outlier.is_some());
        let culprit = exporters().find(|peer| peer.outlier == Some(true));
        let culprit = culprit.and_then(skew).unwrap_or_default();
        let clocks = exporters().filter_map(skew).chain([Nanos::ZERO]);
        let lead: i64 = clocks.map(|other| (culprit - other).0.signum()).sum();
        if lead > 0 { "ahead" } else { "behind" }
    }

    fn doubt(&self, spread: Option<Spread>) -> String {
        let count = |test: fn(&PeerReport) -> bool| self.peers.iter().filter(|p| test(p)).count();
        let of_all = |some: usize| match (some, self.peers.len()) {
            (1, 1) => "the only peer is".to_owned(),
            (1, all) => format!("1 of {all} peers is"),
            (some, all) if some == all => format!("all {all} peers are"),
            (some, all) => format!("{some} of {all} peers are"),
        };
        let down = count(|peer| peer.state == PeerState::Down);
        let servers = count(|peer| peer.kind == Some(PeerKind::NtpServer));
        match spread {
            _ if down > 0 => format!("{} not answering", of_all(down)),
            _ if servers > 0 => format!(
                "{} plain NTP, which may not show a host's system clock",
                of_all(servers)
            ),
            Some(spread) => format!(
                "clocks differ by between {} and {}, which neither proves nor rules out the {} budget",
                spread.lower, spread.upper, self.budget
            ),
            None if self.peer_targets == 0 => "no peers are configured".to_owned(),
            None => "the peer list names only this host".to_owned(),
        }
    }
}

fn counted(peers: usize) -> String {
    match peers {
        1 => "1 peer".to_owned(),
        _ => format!("{peers} peers"),
    }
}
