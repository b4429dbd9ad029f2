//! Names the culprit, or nobody.

use super::cluster::{Cluster, Peer};
use super::is_over;
use super::tier::TierTime;
use crate::model::{Culprit, NodeId, Target};
use crate::skew::{Interval, Member, Nanos, Verdict};

const QUORUM: usize = 3;

/// The outliers among this host and its peers. Each clock is judged by those near it: the near
/// peers with the help of this host's servers, and each distant zone by itself.
pub fn culprits<'a>(
    cluster: &Cluster<'a>,
    near: &Cluster<'a>,
    tier: Option<TierTime>,
) -> Vec<Culprit> {
    let (own, budget) = (cluster.clocks.id, cluster.clocks.budget);
    if (cluster.spread()).is_none_or(|spread| spread.verdict(budget) != Verdict::Over) {
        return Vec::new();
    }
    let this_host = Voter {
        peer: None,
        id: own,
        clock: Member::OWN,
        since_poll: Some(Interval::ZERO),
    };
    let voter = |peer: &Peer<'a>| {
        let ((id, clock), history) = (peer.witness()?, peer.evidence.history);
        let under_tier =
            tier.filter(|_| cluster.other_zone(peer).is_none() && near.contains(&history.target));
        Some(Voter {
            peer: Some(&history.target),
            id,
            clock,
            since_poll: under_tier.and_then(|tier| history.filter.range_since(tier.since)),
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
        let others = if self.size == 1 {
            &self.distant
        } else {
            &self.voters
        };
        let wronged = (others.iter().filter(quarrels)).any(|other| !self.off_tier(&other.clock));
        let may_have_majority = others.iter().filter(quarrels).count() * 2 < self.size;
        let off_throughout = is_over(
            suspect.since_poll?.hull(clock.current) - tier.offset,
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
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::skew::testing::*;

    /// Hosts as `(offset, error)`, seen from the first.
    #[derive(Default)]
    struct Ballot<'a> {
        hosts: &'a [(f64, f64)],
        absent: usize,
        distant: &'a [(f64, f64)],
        /// The offset of two or more servers, or of one.
        tier: Option<f64>,
        lone: bool,
        /// Hosts that answer with the last one's id.
        clones: &'a [usize],
    }

    impl Ballot<'_> {
        fn count(&self) -> Vec<(usize, Nanos)> {
            let own = self.hosts[0].0;
            let all: Vec<_> = self.hosts.iter().chain(self.distant).collect();
            let name = |index| Target::parse("host", index as u16).unwrap();
            let names: Vec<_> = (0..all.len()).map(name).collect();
            let voter = |(index, &&(offset, error))| {
                let clock =
                    Member::steady(near(offset - own, if index == 0 { 0.0 } else { error }));
                let id = if self.clones.contains(&index) {
                    self.hosts.len() - 1
                } else {
                    index
                };
                Voter {
                    peer: Some(&names[index]),
                    id: NodeId(id as u64),
                    clock,
                    since_poll: Some(clock.measured),
                }
            };
            let voters: Vec<_> = all.iter().enumerate().map(voter).collect();
            let (voters, distant) = voters.split_at(self.hosts.len());
            let vote = Vote {
                voters: voters.iter().collect(),
                size: voters.len() + self.absent,
                distant: distant.iter().collect(),
                tier: self.tier.map(|offset| TierTime {
                    offset: near(offset - own, 0.5),
                    lone: self.lone,
                    since: at(0.0),
                }),
                budget: BUDGET,
            };
            let culprits = vote.culprits().into_iter();
            culprits
                .map(|it| (it.peer.unwrap().port().into(), it.offset))
                .collect()
        }

        fn named(&self) -> Vec<usize> {
            self.count().into_iter().map(|(index, _)| index).collect()
        }
    }

    fn outliers(hosts: &[(f64, f64)], absent: usize, tier: Option<f64>) -> Vec<usize> {
        Ballot {
            hosts,
            absent,
            tier,
            ..Ballot::default()
        }
        .named()
    }

    fn close(offsets: &[f64]) -> Vec<(f64, f64)> {
        offsets.iter().map(|&offset| (offset, 0.05)).collect()
    }

    #[test]
    fn only_the_culprits_are_named() {
        assert_eq!(outliers(&close(&[0.0, 0.0, 100.0, 0.0, 0.0]), 0, None), [2]);
        assert_eq!(
            outliers(&close(&[50.0, 0.0, 0.0, -50.0, 0.0]), 0, None),
            [0, 3]
        );
    }

    #[test]
    fn accusers_must_stand_on_one_side() {
        assert_eq!(outliers(&close(&[0.0, 50.0, -50.0]), 0, None), [1, 2]);
    }

    #[test]
    fn two_voters_or_an_even_split_blame_nobody() {
        assert!(outliers(&close(&[0.0, 600.0]), 0, None).is_empty());
        assert!(outliers(&close(&[0.0, 0.0, 600.0, 600.0]), 0, None).is_empty());
    }

    #[test]
    fn peers_that_are_down_protect_a_node_cut_off_with_bad_ones() {
        assert_eq!(outliers(&close(&[0.0, 50.0, 50.0]), 0, None), [0]);
        assert!(outliers(&close(&[0.0, 50.0, 50.0]), 4, None).is_empty());
    }

    #[test]
    fn the_tier_breaks_a_tie_and_outranks_a_majority() {
        assert_eq!(outliers(&close(&[0.0, 600.0]), 0, Some(0.0)), [1]);
        assert_eq!(outliers(&close(&[0.0, 600.0]), 0, Some(600.0)), [0]);
        assert_eq!(
            outliers(&close(&[0.0, 0.0, 80.0, 80.0, 80.0]), 0, Some(0.0)),
            [2, 3, 4]
        );
    }

    #[test]
    fn a_cluster_that_is_wrong_together_has_no_outlier() {
        assert!(outliers(&close(&[0.0, 1.0, 2.0]), 0, Some(900.0)).is_empty());
    }

    #[test]
    fn a_lone_server_breaks_a_tie_but_only_stops_a_majority() {
        let named = |offsets: &[f64], absent| {
            let hosts = &close(offsets);
            Ballot {
                hosts,
                absent,
                tier: Some(200.0),
                lone: true,
                ..Ballot::default()
            }
            .named()
        };
        assert_eq!(named(&[0.0, 200.0], 0), [0]);
        assert_eq!(named(&[0.0, 0.0, 200.0, 200.0], 0), [0, 1]);
        assert_eq!(named(&[0.0, 0.0, 200.0], 0), [0; 0]);
        assert_eq!(named(&[0.0, 200.0], 3), [0; 0]);
        assert_eq!(named(&[0.0, 200.0, 200.0], 0), [0]);
    }

    #[test]
    fn a_distant_clock_vetoes_only_by_proving_the_accusers_wrong_and_not_the_suspect() {
        let hosts = &close(&[0.0, 100.0, 100.0]);
        let named = |far| {
            Ballot {
                hosts,
                distant: &[(far, 30.0)],
                ..Ballot::default()
            }
            .named()
        };
        assert_eq!(named(0.0), [0; 0]);
        assert_eq!([100.0, 70.0, -500.0].map(named), [[0]; 3]);

        let hosts = &close(&[0.0, 20.0, 100.0]);
        let ballot = Ballot {
            hosts,
            distant: &[(0.0, 30.0)],
            ..Ballot::default()
        };
        assert_eq!(ballot.named(), [0, 2]);
    }

    #[test]
    fn only_a_host_without_neighbours_is_named_for_a_quarrel_with_a_distant_one() {
        let named = |offsets: &[f64], far| {
            let (hosts, distant) = (&close(offsets), &[(far, 30.0)]);
            Ballot {
                hosts,
                distant,
                tier: Some(0.0),
                ..Ballot::default()
            }
            .named()
        };
        assert_eq!(named(&[100.0], 0.0), [0]);
        assert_eq!(named(&[100.0], 100.0), [0; 0]);
        assert_eq!(named(&[100.0, 100.0], 0.0), [0; 0]);
    }

    #[test]
    fn one_id_accuses_once() {
        let hosts = &close(&[0.0, 50.0, 60.0]);
        assert_eq!(outliers(hosts, 0, None), [0, 2]);
        assert_eq!(
            Ballot {
                hosts,
                clones: &[1],
                ..Ballot::default()
            }
            .named(),
            [2]
        );
    }

    #[test]
    fn an_outlier_is_as_far_off_as_its_median_accuser_or_the_tier_says() {
        let hosts = &close(&[-50.0, 0.0, 2.0, 1.0]);
        let ballot = Ballot {
            hosts,
            ..Ballot::default()
        };
        assert_eq!(ballot.count(), [(0, ms(-51.0))]);
        assert_eq!(
            Ballot {
                tier: Some(3.0),
                ..ballot
            }
            .count(),
            [(0, ms(-53.0))]
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn while_most_clocks_are_right_no_right_one_is_named(
            right in prop::collection::vec((-2.5..2.5, 0.0..50.0), 2..9),
            wrong in prop::collection::vec((-500.0..500.0, 0.0..50.0), 0..8),
            observer in any::<prop::sample::Index>(),
            down in 0..4_usize,
            with_tier: bool,
        ) {
            let wrong = &wrong[..wrong.len().min(right.len() - 1)];
            let mut hosts = [&right[..], wrong].concat();
            let observer = observer.index(hosts.len());
            hosts.swap(0, observer);
            let reachable = hosts.len().saturating_sub(down).max(1);

            let tier = with_tier.then_some(0.0);
            for named in outliers(&hosts[..reachable], hosts.len() - reachable, tier) {
                prop_assert!(!right.contains(&hosts[named]));
            }
        }
    }
}
