//! Which targets are this node, and which are second names for another.
//!
//! One id means one clock only while the readings agree: a cloned VM keeps its id.

use super::Node;
use super::peer::Peer;
use crate::model::{Identity, Standing};
use crate::skew::{ASSUMED_DRIFT, Nanos, Sample, Uptime, Verdict};

impl<O> Node<O> {
    pub(super) fn standing(&self, peer: &Peer, now: Uptime) -> Standing {
        let is_alias = || (self.peers.iter()).any(|other| self.stands_for(other, peer, now));
        match peer.history.identity {
            Some(Identity::NtpServer) => Standing::NtpServer,
            Some(_) if self.is_own(peer, now) => Standing::Own,
            Some(_) if is_alias() => Standing::Alias,
            _ if peer.is_up(now, &self.params) => Standing::Up,
            _ if self.is_failing(peer, now) => Standing::Down,
            _ => Standing::Untried,
        }
    }

    fn is_own(&self, peer: &Peer, now: Uptime) -> bool {
        let reads_zero = |reading: &Sample| reading.skew.contains(Nanos::ZERO);
        peer.history.identity == Some(Identity::Exporter(self.params.id))
            && !peer.senders.are_several(now)
            && !self.is_failing(peer, now)
            && !self.is_far(peer, now)
            && peer.history.filter.latest().is_none_or(reads_zero)
    }

    /// Of several names for one node, the first that answers stands for it.
    fn stands_for(&self, other: &Peer, peer: &Peer, now: Uptime) -> bool {
        let (theirs, own) = (&other.history, &peer.history);
        let is_down = |peer: &Peer| !peer.is_up(now, &self.params);
        let rank = |peer: &Peer| (is_down(peer), peer.history.filter.latest().is_none());
        theirs.identity == own.identity
            && theirs.target != own.target
            && (rank(other), &theirs.target) < (rank(peer), &own.target)
            && (is_down(other) || !self.is_failing(peer, now))
            && self.may_be_one_clock(other, peer, now)
    }

    fn may_be_one_clock(&self, first: &Peer, second: &Peer, now: Uptime) -> bool {
        let (a, b) = (&first.history, &second.history);
        let is_over = |it: &Sample| it.skew.verdict(self.params.budget) == Verdict::Over;
        // A vague reading agrees with anything, and must not hide a proof.
        let covers = |(a, b): (&Sample, &Sample)| {
            a.aged(b.at, ASSUMED_DRIFT).overlaps(b.skew) && (is_over(a) || !is_over(b))
        };
        let zones = a.zone.as_ref().zip(b.zone.as_ref());
        [first, second]
            .iter()
            .all(|it| !it.senders.are_several(now))
            && zones.is_none_or(|(a, b)| a == b)
            && (self.is_far(first, now) || !self.is_far(second, now))
            && a.filter.latest().zip(b.filter.latest()).is_none_or(covers)
    }

    /// A name that fails while its node lives on may now lead to another host.
    fn is_failing(&self, peer: &Peer, now: Uptime) -> bool {
        !peer.is_up(now, &self.params) && peer.history.failure.is_some()
    }

    /// From afar a clone that is over budget reads the same as the clock that it was cloned from.
    fn is_far(&self, peer: &Peer, now: Uptime) -> bool {
        peer.history.is_too_far(self.params.budget, now)
    }
}
