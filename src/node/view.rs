//! Sorts the targets into those that count and those that do not, and compares their clocks.

use super::Node;
use super::peer::Peer;
use super::server::Server;
use crate::peers::{Standing, Target};
use crate::probe::Identity;
use crate::skew::{
    ASSUMED_DRIFT, Interval, Member, Nanos, Spread, TrustedTime, Uptime, Verdict, Vote,
    agreed_median, median,
};

/// The cluster at one moment.
pub struct View<'a> {
    node: &'a Node,
    now: Uptime,
    /// Measured exporters, each once, in order of name.
    pub measured: Vec<&'a Peer>,
    /// Their clocks in the same order, and then this host's.
    clocks: Vec<Member>,
    /// Peers that may be exporters but have no reading.
    absent: usize,
}

impl Node {
    pub fn standings(&self, now: Uptime) -> Vec<(Target, Standing)> {
        let standing = |peer: &Peer| (peer.target.clone(), self.standing(peer, now));
        self.peers.iter().map(standing).collect()
    }

    pub(super) fn standing(&self, peer: &Peer, now: Uptime) -> Standing {
        // Of several names for one node, the first that answers stands for it.
        let rank = |peer: &Peer| !peer.is_up(now, &self.params);
        // A name that fails while its node lives on may now lead to another host.
        let failing = rank(peer) && peer.failure.is_some();
        let outranks = |other: &Peer| {
            other.identity == peer.identity
                && (rank(other), &other.target) < (rank(peer), &peer.target)
                && (rank(other) || !failing)
        };
        match peer.identity {
            Some(Identity::Exporter(id)) if id == self.params.id && !failing => Standing::Own,
            Some(Identity::Exporter(_)) if self.peers.iter().any(outranks) => Standing::Alias,
            Some(Identity::NtpServer) => Standing::NtpServer,
            _ if peer.is_up(now, &self.params) => Standing::Up,
            _ if peer.failure.is_some() => Standing::Down,
            _ => Standing::Untried,
        }
    }

    /// Whether every target has either a reading or a failure to show.
    pub(super) fn all_tried(&self, now: Uptime) -> bool {
        let params = &self.params;
        let peer = |peer: &Peer| peer.reading(now, params).is_some() || peer.failure.is_some();
        let server = |server: &Server| {
            server.reading(now, params.ntp_interval).is_some() || server.failure.is_some()
        };
        self.list_complete && self.peers.iter().all(peer) && self.servers.iter().all(server)
    }

    /// True once every target has been tried, and from then on.
    pub fn is_ready(&self, now: Uptime) -> bool {
        self.ready || self.all_tried(now)
    }

    pub(super) fn view(&self, now: Uptime) -> View<'_> {
        let (mut measured, mut absent) = (Vec::with_capacity(self.peers.len()), 0);
        for peer in &self.peers {
            match self.standing(peer, now) {
                Standing::Own | Standing::Alias | Standing::NtpServer => {}
                Standing::Up if peer.filter.latest().is_some() => measured.push(peer),
                Standing::Up | Standing::Down | Standing::Untried => absent += 1,
            }
        }
        let mut clocks = Vec::with_capacity(measured.len() + 1);
        clocks.extend(Member::group(measured.iter().map(|peer| &peer.filter)));
        clocks.push(Member::OWN);
        View {
            node: self,
            now,
            measured,
            clocks,
            absent,
        }
    }
}

impl View<'_> {
    pub fn spread(&self) -> Option<Spread> {
        Spread::of(&self.clocks)
    }

    fn offsets(&self) -> Vec<Interval> {
        self.clocks.iter().map(|clock| clock.current).collect()
    }

    /// This clock minus the cluster's median.
    pub fn node_offset(&self) -> Option<Interval> {
        self.measured.first()?;
        Some(-median(&self.offsets())?)
    }

    pub fn peers_median(&self) -> Option<Nanos> {
        Some(median(&self.offsets()[..self.measured.len()])?.estimate())
    }

    /// The cluster's time minus this clock, if most of the cluster agrees.
    pub fn cluster_time(&self) -> Option<Interval> {
        self.measured.first()?;
        let voters = self.clocks.len() + self.absent;
        agreed_median(&self.offsets(), voters, self.node.params.budget)
    }

    fn usable_servers(&self) -> impl Iterator<Item = &Server> + Clone {
        let (now, period) = (self.now, self.node.params.ntp_interval);
        self.node
            .servers
            .iter()
            .filter(move |server| server.reading(now, period).is_some())
    }

    pub fn tier_spread(&self) -> Option<Spread> {
        let clocks: Vec<_> =
            Member::group(self.usable_servers().map(|server| &server.filter)).collect();
        Spread::of(&clocks)
    }

    /// The tier's time minus this clock, if most of its servers agree, counting the silent ones.
    pub fn tier_time(&self) -> Option<Interval> {
        let peers_median = self.peers_median();
        let offset = |server: &Server| {
            // The tier is polled seldom. An old reading must not vouch for a clock that has frozen since.
            let aged = server.filter.latest()?.aged(self.now, ASSUMED_DRIFT);
            Some(aged.hull(aged + Interval::exactly(server.peers_moved(peers_median))))
        };
        let mut servers: Vec<_> = self.usable_servers().collect();
        let silent = self.node.servers.len() - servers.len();
        // Two names for one server have one vote.
        servers.sort_by_key(|server| server.address());
        servers.dedup_by_key(|server| server.address());
        let offsets: Vec<_> = servers.into_iter().filter_map(offset).collect();
        agreed_median(&offsets, offsets.len() + silent, self.node.params.budget)
    }

    /// The vote on each measured peer and, last, on this host.
    pub fn outliers(&self, tier: Option<Interval>) -> Vec<bool> {
        let vote = Vote {
            clocks: &self.clocks,
            absent: self.absent,
            tier,
            budget: self.node.params.budget,
        };
        (0..self.clocks.len())
            .map(|index| vote.names(index))
            .collect()
    }

    /// Whether some clock disagrees with this one. Losing sight of that clock does not settle it.
    pub fn is_contradicted(&self) -> bool {
        let node = self.node;
        let any_is = |verdict| {
            let peers = self.measured.iter().map(|peer| &peer.filter);
            peers
                .chain(self.usable_servers().map(|server| &server.filter))
                .filter_map(|filter| filter.latest())
                .any(|reading| reading.skew.verdict(node.params.budget) == verdict)
        };
        let some_silent = || self.absent > 0 || self.usable_servers().count() < node.servers.len();
        any_is(Verdict::Over) || node.contradicted && some_silent() && !any_is(Verdict::Within)
    }

    pub fn trusted_time(&self, cluster: Option<Interval>, tier: Option<Interval>) -> TrustedTime {
        let node = self.node;
        if !node.is_ready(self.now) {
            return TrustedTime::NONE;
        }
        let local_in_doubt = self.is_contradicted() || !node.all_tried(self.now);
        TrustedTime::choose(cluster, tier, local_in_doubt, node.params.budget)
    }
}
