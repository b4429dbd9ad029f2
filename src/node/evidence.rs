//! What the node has to show. Ages are taken now, so a stuck prober shows as stale data.

use super::Node;
use super::peer::Peer;
use crate::model::{Activity, Clocks, Evidence, KnownHosts, Now, PeerEvidence};
use crate::peers::Standings;
use crate::skew::Uptime;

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
