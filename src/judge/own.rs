//! How this host's own clock stands, which the gate, `check --gate` and the likely cause all ask.

use super::cluster::Cluster;
use super::is_over;
use super::tier::{self, TierTime};
use crate::model::{Culprit, PeerState};
use crate::skew::{Nanos, median};

/// This host before its near peers and its servers. Offsets are this clock minus theirs.
#[derive(Clone, Copy)]
pub struct Own<'a> {
    pub near: &'a Cluster<'a>,
    pub tier: Option<TierTime>,
    pub culprits: &'a [Culprit],
}

#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub offset: Nanos,
    /// If false, it may be the others that are wrong.
    pub is_own: bool,
}

impl Own<'_> {
    pub fn budget(&self) -> Nanos {
        self.near.clocks.budget
    }

    /// The time between two readings of a peer.
    pub fn round(&self) -> Nanos {
        let periods = self.near.peers.iter().map(|peer| peer.evidence.period);
        periods.min().unwrap_or_default()
    }

    pub fn named(&self) -> Option<Nanos> {
        let culprit = self.culprits.iter().find(|it| it.peer.is_none());
        culprit.map(|culprit| culprit.offset)
    }

    pub fn off_tier(&self) -> Option<Nanos> {
        let tier = self.tier.filter(|tier| is_over(tier.offset, self.budget()));
        tier.map(|tier| -tier.offset.estimate())
    }

    /// Whether most of the tier, silent servers included, reads within budget of this clock.
    pub fn is_on_tier(&self) -> bool {
        let servers = || tier::witnesses(&self.near.clocks.servers);
        let answers = servers().filter_map(|server| server.answer);
        let agreeing = answers.filter(|it| tier::vouches(it, self.near));
        agreeing.count() * 2 > servers().count()
    }

    pub fn fault(&self) -> Option<Fault> {
        let fault = |is_own| move |offset| Fault { offset, is_own };
        let by_tier = self.off_tier().zip(self.tier);
        (self.named().map(fault(true)))
            .or_else(|| by_tier.map(|(offset, tier)| fault(!tier.lone)(offset)))
            .or_else(|| self.quarrel().map(fault(false)))
    }

    /// The offset from the peers that are over budget, if nobody is named for it.
    fn quarrel(&self) -> Option<Nanos> {
        let peers = self.near.peers.iter().filter(|_| self.culprits.is_empty());
        let over = peers.filter(|peer| peer.state(self.budget()) == PeerState::Over);
        let offsets: Vec<_> = over
            .filter_map(|it| Some(it.witness()?.1.measured))
            .collect();
        Some(-median(&offsets)?.estimate())
    }
}
