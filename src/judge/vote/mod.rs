//! Names the culprit, or nobody.

use super::cluster::{Cluster, Peer};
use super::is_over;
use super::tier::TierTime;
use crate::model::{Culprit, NodeId, Target};
use crate::skew::{FASTEST_SLEW, Interval, Member, Nanos, Spread, Verdict};

const QUORUM: usize = 3;
/// How long this clock must have held still before it compares others.
const STEADY_ROUNDS: i64 = 3;

/// The outliers among this host and its peers. Each clock is judged by those near it: the near
/// peers with the help of this host's servers, and each distant zone by itself.
pub fn culprits<'a>(
    cluster: &Cluster<'a>,
    near: &Cluster<'a>,
    spread: Option<Spread>,
    tier: Option<TierTime>,
) -> Vec<Culprit> {
    let (own, budget) = (cluster.clocks.id, cluster.clocks.budget);
    if spread.is_none_or(|spread| spread.verdict(budget) != Verdict::Over) {
        return Vec::new();
    }
    let steady_tier = tier.filter(|tier| !near.has_shifted_since(tier.since));
    let this_host = Voter {
        peer: None,
        id: own,
        clock: Member::OWN,
        since_poll: Some(Interval::ZERO),
    };
    let voter = |peer: &Peer<'a>| {
        let ((id, clock), history) = (peer.witness()?, peer.evidence.history);
        let under_tier = steady_tier
            .filter(|_| cluster.other_zone(peer).is_none() && near.contains(&history.target));
        Some(Voter {
            peer: Some(&history.target),
            id,
            clock,
            since_poll: under_tier
                .and_then(|tier| history.filter.range_since(tier.since, FASTEST_SLEW)),
        })
    };
    let everyone = cluster.peers.iter().filter_map(voter);
    let everyone: Vec<_> = [this_host].into_iter().chain(everyone).collect();
    let vote = |group: &Cluster, with_this_host: bool, tier| {
        let belongs = |voter: &&Voter| voter.peer.map_or(with_this_host, |it| group.contains(it));
        let (voters, distant) = everyone.iter().partition(belongs);
        let size = group.peers.len() + usize::from(with_this_host);
        let vote = Vote {
            voters,
            size,
            distant,
            everyone: cluster
                .peers
                .iter()
                .filter(|it| !it.is_ntp_server())
                .count()
                + 1,
            tier,
            budget,
        };
        vote.culprits()
    };

    let mut culprits = vote(near, true, tier);
    for zone in cluster.other_zones() {
        let there = cluster.only(|peer| peer.zone() == Some(zone) && !peer.is_ntp_server());
        if !(there.peers.iter()).any(|peer| near.contains(&peer.evidence.history.target)) {
            culprits.extend(vote(&there, false, None));
        }
    }
    // This host is judged by single exchanges, which no move of its own can spoil.
    let round = near.peers.iter().map(|peer| peer.evidence.period).min();
    if near.has_shifted_since(cluster.clocks.now.uptime - round.unwrap_or_default() * STEADY_ROUNDS)
    {
        culprits.retain(|culprit| culprit.peer.is_none());
    }
    culprits
}

#[derive(Clone, Copy, Debug)]
struct Voter<'a> {
    /// Absent for this host.
    peer: Option<&'a Target>,
    id: NodeId,
    clock: Member,
    /// Everywhere that it has been since the servers were polled, if they may judge it.
    since_poll: Option<Interval>,
}

/// One group of clocks that are near each other.
struct Vote<'a> {
    /// The measured ones.
    voters: Vec<&'a Voter<'a>>,
    /// With the others, which accuse nobody.
    size: usize,
    /// The measured clocks outside the group.
    distant: Vec<&'a Voter<'a>>,
    /// How many clocks there are in all, measured or not.
    everyone: usize,
    tier: Option<TierTime>,
    budget: Nanos,
}

impl Vote<'_> {
    fn culprits(&self) -> Vec<Culprit> {
        let culprit = |suspect: &&Voter| {
            let outvoted = || {
                [1, -1]
                    .into_iter()
                    .find_map(|side| self.outvoted(suspect, side))
            };
            Some(Culprit {
                peer: suspect.peer.cloned(),
                offset: self.named_by_tier(suspect).or_else(outvoted)?,
            })
        };
        self.voters.iter().filter_map(culprit).collect()
    }

    /// The tier only takes sides in a quarrel: a group that is wrong together has no outlier.
    fn named_by_tier(&self, suspect: &Voter) -> Option<Nanos> {
        let (tier, clock) = (self.tier?, &suspect.clock);
        let quarrels = |other: &&&Voter| self.apart(clock, &other.clock);
        // A host with no neighbour can only quarrel with distant ones.
        let (others, size) = match self.size {
            1 => (&self.distant, self.everyone),
            size => (&self.voters, size),
        };
        let wronged = (others.iter().filter(quarrels)).any(|other| !self.off_tier(&other.clock));
        let may_have_majority = others.iter().filter(quarrels).count() * 2 < size;
        let off_throughout = is_over(
            suspect.since_poll?.hull(clock.current) - tier.beside_peers,
            self.budget,
        );
        (off_throughout && wronged && !(tier.lone && may_have_majority))
            .then(|| (clock.measured - tier.offset).estimate())
    }

    /// The suspect's median lead, if a majority prove it over budget, all ahead of them (1) or all
    /// behind (-1).
    fn outvoted(&self, suspect: &Voter, side: i64) -> Option<Nanos> {
        let lead = |voter: &Voter| suspect.clock.minus(&voter.clock);
        let accuses = |voter: &&Voter| {
            self.apart(&suspect.clock, &voter.clock)
                && lead(voter).sign() == Some(side)
                && !self.overruled(&voter.clock, &suspect.clock)
        };
        let mut accusers: Vec<_> = self.voters.iter().copied().filter(accuses).collect();
        // Two names for one clock look like two clocks while it moves.
        accusers.sort_unstable_by_key(|voter| voter.id);
        accusers.dedup_by_key(|voter| voter.id);
        if self.size < QUORUM || accusers.len() * 2 <= self.size || self.vetoed(suspect, &accusers)
        {
            return None;
        }
        let measured = |voter: &&Voter| (suspect.clock.measured - voter.clock.measured).estimate();
        let mut leads: Vec<_> = accusers.iter().map(measured).collect();
        leads.sort_unstable();
        Some(leads[leads.len() / 2])
    }

    /// Whether a distant clock proves most of the accusers wrong, and not the suspect.
    fn vetoed(&self, suspect: &Voter, accusers: &[&Voter]) -> bool {
        self.distant.iter().any(|far| {
            // A veto only withholds a name, so the latest readings are proof enough.
            let disputes =
                |other: &Voter| is_over(far.clock.current - other.clock.current, self.budget);
            let disputed = accusers.iter().filter(|accuser| disputes(accuser)).count();
            disputed * 2 > accusers.len() && !disputes(suspect)
        })
    }

    /// The tier silences a voter that it proves wrong, in favour of any clock nearer to it.
    fn overruled(&self, voter: &Member, suspect: &Member) -> bool {
        self.tier.is_some_and(|tier| {
            let distance = |clock: &Member| (clock.measured - tier.offset).estimate().abs();
            self.off_tier(voter) && distance(suspect) < distance(voter)
        })
    }

    fn off_tier(&self, clock: &Member) -> bool {
        (self.tier).is_some_and(|tier| is_over(clock.current - tier.offset, self.budget))
    }

    fn apart(&self, a: &Member, b: &Member) -> bool {
        is_over(a.minus(b), self.budget)
    }
}

#[cfg(test)]
mod tests;
