//! Names the culprit, or nobody.

use super::{Interval, Member, Nanos, Verdict};

const QUORUM: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct Vote<'a> {
    /// The measured clocks, this host's included.
    pub clocks: &'a [Member],
    /// Peers that are down. They count as voters that accuse nobody.
    pub absent: usize,
    /// A healthy tier's time minus this clock.
    pub tier: Option<Interval>,
    pub budget: Nanos,
}

impl Vote<'_> {
    /// Whether the clock at this index is an outlier.
    pub fn names(&self, index: usize) -> bool {
        let suspect = &self.clocks[index];
        self.named_by_tier(suspect) || [1, -1].iter().any(|&side| self.outvoted(index, side))
    }

    /// The tier only takes sides in a quarrel: a cluster that is wrong together has no outlier.
    fn named_by_tier(&self, suspect: &Member) -> bool {
        let wronged = |other: &Member| !self.off_tier(other) && self.over(suspect.minus(other));
        self.off_tier(suspect) && self.clocks.iter().any(wronged)
    }

    /// Whether a majority prove the suspect over budget, all ahead of them (1) or all behind (-1).
    fn outvoted(&self, index: usize, side: i64) -> bool {
        let suspect = &self.clocks[index];
        let others = || self.clocks[..index].iter().chain(&self.clocks[index + 1..]);
        let accuses = |voter: &Member| {
            let lead = suspect.minus(voter);
            self.over(lead) && lead.sign() == Some(side) && !self.overruled(voter, suspect)
        };

        let mut leads: Vec<_> = others()
            .filter(|voter| accuses(voter))
            .map(|voter| suspect.minus(voter).estimate().abs())
            .collect();
        leads.sort_unstable();
        let Some(&disagreement) = leads.get(leads.len() / 2) else {
            return false;
        };

        // A distant peer cannot see a disagreement this small, and must not drown out those who can.
        let abstains = |voter: &&Member| {
            voter.measured.error() > disagreement
                && suspect.minus(voter).verdict(self.budget) == Verdict::Unknown
        };
        let voters = self.clocks.len() + self.absent - others().filter(abstains).count();
        voters >= QUORUM && leads.len() * 2 > voters
    }

    /// The tier outranks a voter that it proves wrong, in favour of any clock nearer to it.
    fn overruled(&self, voter: &Member, suspect: &Member) -> bool {
        self.tier.is_some_and(|tier| {
            let distance = |clock: &Member| (clock.measured - tier).estimate().abs();
            self.off_tier(voter) && distance(suspect) < distance(voter)
        })
    }

    fn off_tier(&self, clock: &Member) -> bool {
        self.tier
            .is_some_and(|tier| self.over(clock.current - tier))
    }

    fn over(&self, difference: Interval) -> bool {
        difference.verdict(self.budget) == Verdict::Over
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::testing::*;
    use super::*;

    /// The outliers that the first of these `(offset, error)` clocks names.
    fn outliers(hosts: &[(f64, f64)], absent: usize, tier: Option<f64>) -> Vec<usize> {
        let own = hosts[0].0;
        let peers = hosts[1..].iter();
        let peers = peers.map(|&(offset, error)| Member::steady(near(offset - own, error)));
        let clocks: Vec<_> = [Member::OWN].into_iter().chain(peers).collect();
        let vote = Vote {
            clocks: &clocks,
            absent,
            tier: tier.map(|offset| near(offset - own, 0.5)),
            budget: BUDGET,
        };
        (0..clocks.len())
            .filter(|&index| vote.names(index))
            .collect()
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
    fn distant_peers_abstain() {
        let mut hosts = close(&[20.0, 0.0, 0.0]);
        hosts.extend([(0.0, 40.0); 6]);
        assert_eq!(outliers(&hosts, 0, None), [0]);
    }

    proptest! {
        #![proptest_config(seeded())]

        /// Errors stay below the budget: beyond that, abstention lets a local majority decide.
        #[test]
        fn while_most_clocks_are_right_no_right_one_is_named(
            right in prop::collection::vec((-2.5..2.5, 0.0..5.0), 2..9),
            wrong in prop::collection::vec((-500.0..500.0, 0.0..5.0), 0..8),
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
