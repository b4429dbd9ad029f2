//! What the node has to show. Ages are taken now, so a stuck prober shows as stale data.

use super::Node;
use super::peer::Peer;
use crate::model::{Activity, Clocks, Evidence, Identity, KnownHosts, Now, PeerEvidence, Standing};
use crate::peers::Standings;
use crate::skew::{ASSUMED_DRIFT, Nanos, Sample, Uptime, Verdict};

impl<O> Node<O> {
    /// Without stored data and known hosts, which the node does not see.
    pub fn evidence(&self, now: Now) -> Evidence<'_> {
        let mut probe_failures = self.departed_failures.clone();
        for peer in &self.peers {
            probe_failures.merge(&peer.history.failures);
        }
        Evidence {
            clocks: self.clocks(now),
            server_names: self.tier.names(now.uptime),
            node_jumps: self.own_jumps,
            activity: Activity {
                probe_failures,
                ignored_replies: self.ignored.clone(),
                clock: self.watch.report(now),
                events: self.events.iter().cloned().collect(),
            },
            stores: Vec::new(),
            known_hosts: KnownHosts::default(),
        }
    }

    pub(super) fn clocks(&self, now: Now) -> Clocks<'_> {
        let (params, uptime) = (&self.params, now.uptime);
        let peers = self.peers.iter().map(|peer| PeerEvidence {
            standing: self.standing(peer, uptime),
            reading: peer.reading(uptime, params),
            period: peer.period(params),
            several_clocks: peer.senders.are_several(uptime),
            history: &peer.history,
        });
        let all_tried = self.all_tried(uptime);
        Clocks {
            id: params.id,
            now,
            budget: params.budget,
            list: &self.list,
            peers: peers.collect(),
            servers: self.tier.servers(uptime),
            all_tried,
            ready: self.ready || all_tried,
        }
    }

    pub fn standings(&self, now: Uptime) -> Standings {
        let standing = |peer: &Peer| (peer.history.target.clone(), self.standing(peer, now));
        Standings {
            peers: self.peers.iter().map(standing).collect(),
            silent_servers: self.tier.silent_names(now),
        }
    }

    /// One id means one clock only while the readings agree: a cloned VM keeps its id.
    pub(super) fn standing(&self, peer: &Peer, now: Uptime) -> Standing {
        let is_down = |peer: &Peer| !peer.is_up(now, &self.params);
        let is_one_clock = |peer: &Peer| !peer.senders.are_several(now);
        let (history, latest) = (&peer.history, peer.history.filter.latest());
        // A name that fails while its node lives on may now lead to another host.
        let failing = is_down(peer) && history.failure.is_some();
        // From afar a clone that is over budget reads the same as the clock that it was cloned from.
        let is_far = |peer: &Peer| {
            (peer.history.fastest_trip(now)).is_some_and(|trip| trip > self.params.budget * 2)
        };
        let shows_own_clock =
            || latest.is_none_or(|it| it.skew.contains(Nanos::ZERO)) && !is_far(peer);
        let is_over = |it: &Sample| it.skew.verdict(self.params.budget) == Verdict::Over;
        // A vague reading agrees with anything, and must not hide a proof.
        let covers = |(a, b): (&Sample, &Sample)| {
            a.aged(b.at, ASSUMED_DRIFT).overlaps(b.skew) && (is_over(a) || !is_over(b))
        };
        // Of several names for one node, the first that answers stands for it.
        let rank = |peer: &Peer| (is_down(peer), peer.history.filter.latest().is_none());
        let stands_for_it = |other: &Peer| {
            let readings = || other.history.filter.latest().zip(latest);
            let zones = other.history.zone.as_ref().zip(history.zone.as_ref());
            other.history.identity == history.identity
                && zones.is_none_or(|(theirs, own)| theirs == own)
                && (rank(other), &other.history.target) < (rank(peer), &history.target)
                && (is_down(other) || !failing)
                && is_one_clock(other)
                && (is_far(other) || !is_far(peer))
                && readings().is_none_or(covers)
        };
        match history.identity.filter(|_| is_one_clock(peer)) {
            Some(Identity::Exporter(id))
                if id == self.params.id && !failing && shows_own_clock() =>
            {
                Standing::Own
            }
            Some(Identity::Exporter(_)) if self.peers.iter().any(stands_for_it) => Standing::Alias,
            _ if history.identity == Some(Identity::NtpServer) => Standing::NtpServer,
            _ if !is_down(peer) => Standing::Up,
            _ if failing => Standing::Down,
            _ => Standing::Untried,
        }
    }

    /// Whether every target has either a reading or a failure to show.
    fn all_tried(&self, now: Uptime) -> bool {
        let tried = |peer: &Peer| {
            peer.reading(now, &self.params).is_some() || peer.history.failure.is_some()
        };
        self.list.discovery.all_tried && self.peers.iter().all(tried) && self.tier.all_tried(now)
    }

    /// True once every target has been tried, and from then on.
    pub fn is_ready(&self, now: Uptime) -> bool {
        self.ready || self.all_tried(now)
    }
}
