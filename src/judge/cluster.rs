//! Sorts the peers into the groups that are judged together, and compares their clocks.

use crate::model::{
    Clocks, Doubt, Identity, NodeId, PeerEvidence, PeerState, Standing, Target, Zone,
};
use crate::skew::{ANY_PAUSE, Interval, Member, Nanos, Spread, Uptime, Verdict, agreed, middle};

/// Where no peer is near enough to prove the budget, those up to this many times as far as the
/// nearest still count as near.
const NEARBY: i64 = 4;

/// This host and some of its peers, at one moment.
pub struct Cluster<'a> {
    pub clocks: &'a Clocks<'a>,
    /// In order of name, without this node and without second names.
    pub peers: Vec<Peer<'a>>,
}

#[derive(Clone, Copy)]
pub struct Peer<'a> {
    pub evidence: &'a PeerEvidence<'a>,
    /// Present while it is a measured exporter.
    pub clock: Option<Member>,
}

impl<'a> Peer<'a> {
    pub fn zone(&self) -> Option<&'a Zone> {
        self.evidence.history.zone.as_ref()
    }

    pub fn is_ntp_server(&self) -> bool {
        self.evidence.standing == Standing::NtpServer
    }

    pub fn doubt(&self) -> Option<Doubt> {
        self.evidence.reading?;
        let several = self.evidence.several_clocks.then_some(Doubt::SeveralClocks);
        several.or(self.is_ntp_server().then_some(Doubt::NtpServer))
    }

    /// Present while the peer is one exporter's clock, and measured.
    pub fn witness(&self) -> Option<(NodeId, Member)> {
        match self.evidence.history.identity? {
            Identity::Exporter(id) if !self.evidence.several_clocks => Some((id, self.clock?)),
            _ => None,
        }
    }

    pub fn state(&self, budget: Nanos) -> PeerState {
        let verdict = self.clock.map(|clock| clock.measured.verdict(budget));
        match verdict {
            _ if self.evidence.reading.is_none() => PeerState::Down,
            Some(Verdict::Over) => PeerState::Over,
            Some(Verdict::Within) if self.doubt().is_none() => PeerState::Within,
            _ => PeerState::Unknown,
        }
    }
}

impl<'a> Cluster<'a> {
    pub fn of(clocks: &'a Clocks<'a>) -> Self {
        let is_measured =
            |peer: &PeerEvidence| peer.standing == Standing::Up && peer.reading.is_some();
        let measured = clocks.peers.iter().filter(|peer| is_measured(peer));
        let mut members = Member::group(measured.map(|peer| &peer.history.filter), ANY_PAUSE);
        let counted = (clocks.peers.iter())
            .filter(|peer| !matches!(peer.standing, Standing::Own | Standing::Alias));
        let peers = counted.map(|evidence| Peer {
            evidence,
            clock: is_measured(evidence).then(|| members.next()).flatten(),
        });
        Self {
            clocks,
            peers: peers.collect(),
        }
    }

    pub fn only(&self, keep: impl Fn(&Peer<'a>) -> bool) -> Self {
        Self {
            clocks: self.clocks,
            peers: self.peers.iter().copied().filter(keep).collect(),
        }
    }

    pub fn contains(&self, target: &Target) -> bool {
        let by_name = |peer: &Peer| peer.evidence.history.target.cmp(target);
        self.peers.binary_search_by(by_name).is_ok()
    }

    /// The peer's zone, if it and this node's are both declared, and differ.
    pub fn other_zone(&self, peer: &Peer<'a>) -> Option<&'a Zone> {
        let own = self.clocks.list.zone.as_ref()?;
        peer.zone().filter(|&zone| zone != own)
    }

    /// In order of name.
    pub fn other_zones(&self) -> Vec<&'a Zone> {
        let mut zones: Vec<_> = self
            .peers
            .iter()
            .filter_map(|peer| self.other_zone(peer))
            .collect();
        zones.sort_unstable();
        zones.dedup();
        zones
    }

    pub fn own_zone(&self) -> Self {
        self.only(|peer| self.other_zone(peer).is_none())
    }

    /// The peers that have a say on this host. Distance is that of the path at its best, so that
    /// neither a queue nor an outage makes a peer abstain. One that never answered may be near.
    pub fn near(&self) -> Self {
        let exporters = self.only(|peer| !peer.is_ntp_server());
        let trips = exporters
            .peers
            .iter()
            .filter_map(|peer| self.fastest_trip(peer));
        let nearby = trips.min().unwrap_or_default() * NEARBY;
        let own_zone = self.clocks.list.zone.as_ref();
        exporters.only(|peer| {
            let undeclared_within = |trip| self.other_zone(peer).is_none() && trip <= nearby;
            let same_zone = own_zone.is_some() && peer.zone() == own_zone;
            let trip = self.fastest_trip(peer);
            same_zone || !self.is_too_far(peer) || trip.is_some_and(undeclared_within)
        })
    }

    pub fn is_too_far(&self, peer: &Peer) -> bool {
        (peer.evidence.history).is_too_far(self.clocks.budget, self.clocks.now.uptime)
    }

    pub fn fastest_trip(&self, peer: &Peer) -> Option<Nanos> {
        peer.evidence.history.fastest_trip(self.clocks.now.uptime)
    }

    /// Whether most of the measured peers have moved against this clock since `moment`. It was
    /// then probably this clock that moved, and it may have been anywhere between two readings.
    pub fn has_shifted_since(&self, moment: Uptime) -> bool {
        let moved = |peer: &Peer| {
            let (filter, (_, clock)) = (&peer.evidence.history.filter, peer.witness()?);
            let later = filter.newest_first().take_while(|it| it.at > moment);
            let mut readings = later.chain(filter.as_of(moment));
            Some(readings.any(|it| it.skew.gap(clock.measured) > self.clocks.budget / 2))
        };
        let moves: Vec<_> = self.peers.iter().filter_map(moved).collect();
        moves.iter().filter(|&&moved| moved).count() * 2 > moves.len()
    }

    pub fn spread(&self) -> Option<Spread> {
        let measured = self.peers.iter().filter_map(|peer| peer.clock);
        Spread::of(&measured.chain([Member::OWN]).collect::<Vec<_>>())
    }

    /// The offsets of the peers that are one clock each.
    pub fn peer_offsets(&self) -> Vec<Interval> {
        let witnesses = self.peers.iter().filter_map(Peer::witness);
        witnesses.map(|(_, clock)| clock.current).collect()
    }

    /// The same, and this host's.
    pub fn offsets(&self) -> Vec<Interval> {
        let mut offsets = self.peer_offsets();
        offsets.push(Interval::ZERO);
        offsets
    }

    /// This clock minus the median.
    pub fn node_offset(&self) -> Option<Interval> {
        let offsets = self.offsets();
        Some(-middle(&offsets).filter(|_| offsets.len() > 1)?)
    }

    /// The group's time minus this clock, if most of it agrees, counting the silent peers.
    pub fn agreed_time(&self) -> Option<Interval> {
        let exporters = self.peers.iter().filter(|peer| !peer.is_ntp_server());
        agreed(&self.offsets(), exporters.count() + 1, self.clocks.budget)
    }

    /// The same, if most of the group may agree: the silent peers may side with those that answer,
    /// and a move of this clock between two readings may be all that parts them.
    pub fn possible_time(&self) -> Option<Interval> {
        let witnesses = self.peers.iter().filter_map(Peer::witness);
        let places = witnesses.map(|(_, clock)| clock.settled);
        let places: Vec<_> = places.chain([Interval::ZERO]).collect();
        agreed(&places, places.len(), self.clocks.budget).filter(|_| places.len() > 1)?;
        middle(&self.offsets())
    }
}
