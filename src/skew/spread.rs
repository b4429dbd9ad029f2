//! Compares clocks that were each measured against this one, at different moments.

use serde::Serialize;

use super::{ASSUMED_DRIFT, Filter, Interval, Nanos, Rate, Verdict};

/// One clock of a group, as an offset from this host's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member {
    /// As measured, which is exact against this host's clock.
    pub measured: Interval,
    /// Widened to the moment of the group's newest reading.
    pub current: Interval,
    /// Widened further to everywhere it was seen since the group's oldest reading began. A slew or
    /// a freeze between two members' readings then cannot pass for a gap between those members.
    pub settled: Interval,
    /// The same over one more reading of every member, which covers a move out and back too.
    pub confirmed: Interval,
}

impl Member {
    /// This host's clock.
    pub const OWN: Self = Self::steady(Interval::ZERO);

    pub const fn steady(skew: Interval) -> Self {
        Self {
            measured: skew,
            current: skew,
            settled: skew,
            confirmed: skew,
        }
    }

    /// One member for each filter that has a reading, in order. Before its first reading a clock
    /// may have moved at the rate `unseen`.
    pub fn group<'a>(
        filters: impl Iterator<Item = &'a Filter> + Clone,
        unseen: Rate,
    ) -> impl Iterator<Item = Self> {
        let readings = filters.clone().filter_map(Filter::latest);
        let oldest = readings.clone().map(|reading| reading.began).min();
        let newest = readings.map(|reading| reading.at).max();
        let previous = filters.clone().filter_map(|filter| filter.as_of(oldest?));
        let earlier = previous.map(|reading| reading.began).chain(oldest).min();
        filters.filter_map(move |filter| {
            let reading = filter.latest()?;
            let current = reading.aged(newest?, ASSUMED_DRIFT);
            Some(Self {
                measured: reading.skew,
                current,
                settled: current.hull(filter.range_since(oldest?, unseen)?),
                confirmed: current.hull(filter.range_since(earlier?, unseen)?),
            })
        })
    }

    /// This member's clock minus the other's.
    pub fn minus(&self, other: &Self) -> Interval {
        self.direct_lead(other)
            .unwrap_or(self.settled - other.settled)
    }

    /// The distance between the two that is safe to page on.
    fn proven_gap(&self, other: &Self) -> Nanos {
        let lead = self.direct_lead(other);
        lead.unwrap_or(self.confirmed - other.confirmed).at_least()
    }

    /// One exchange is enough if either is this host.
    fn direct_lead(&self, other: &Self) -> Option<Interval> {
        (*self == Self::OWN || *other == Self::OWN).then(|| self.measured - other.measured)
    }
}

/// The fastest minus the slowest of several clocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Spread {
    #[serde(rename = "seconds")]
    pub estimate: Nanos,
    #[serde(rename = "lower_bound_seconds")]
    pub lower: Nanos,
    #[serde(rename = "upper_bound_seconds")]
    pub upper: Nanos,
}

impl Spread {
    /// Returns `None` for fewer than two clocks.
    pub fn of(clocks: &[Member]) -> Option<Self> {
        let (mut estimate, mut lower, mut upper) = (Nanos::ZERO, Nanos::ZERO, Nanos::ZERO);
        for (index, a) in clocks.iter().enumerate() {
            for b in &clocks[..index] {
                estimate = estimate.max((a.measured.estimate() - b.measured.estimate()).abs());
                lower = lower.max(a.proven_gap(b));
                upper = upper.max((a.current - b.current).at_most());
            }
        }
        (clocks.len() >= 2).then_some(Self {
            estimate,
            lower,
            upper,
        })
    }

    pub fn verdict(self, budget: Nanos) -> Verdict {
        Interval::between(self.lower, self.upper).verdict(budget)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::testing::*;
    use super::super::{ANY_PAUSE, Sample};
    use super::*;

    fn spread_with_own_clock(peers: &[&[Sample]]) -> Spread {
        let filter = |readings: &&[Sample]| {
            let mut filter = Filter::default();
            for &reading in *readings {
                filter.offer(reading);
                filter.commit(Nanos::from_secs(1));
            }
            filter
        };
        let filters: Vec<_> = peers.iter().map(filter).collect();
        let clocks: Vec<_> = Member::group(filters.iter(), ANY_PAUSE)
            .chain([Member::OWN])
            .collect();
        Spread::of(&clocks).unwrap()
    }

    #[test]
    fn one_clock_has_no_spread() {
        assert_eq!(Spread::of(&[Member::OWN]), None);
    }

    #[test]
    fn a_clock_is_never_compared_with_itself() {
        let spread = spread_with_own_clock(&[&[sample(0.0, 0.0, 4.0)]]);
        assert_eq!(spread.upper, ms(4.0));
    }

    #[test]
    fn one_reading_proves_this_hosts_own_skew_to_a_peer() {
        let moved = [sample(0.0, 0.0, 0.1), sample(1.0, 9.0, 0.1)];
        let spread = spread_with_own_clock(&[&moved, &moved[..1]]);
        assert_eq!(spread.lower, ms(8.9));
    }

    #[test]
    fn two_peers_can_be_over_budget_while_each_is_within() {
        let thrice = |skew| [0.0, 1.0, 2.0].map(|secs| sample(secs, skew, 0.1));
        let spread = spread_with_own_clock(&[&thrice(3.0), &thrice(-3.0)]);
        assert_eq!(
            (spread.lower, spread.estimate, spread.upper),
            (ms(5.8), ms(6.0), ms(6.2))
        );
    }

    #[test]
    fn this_clock_moving_between_two_readings_is_no_gap_between_the_peers() {
        let missed_a_round = [sample(0.0, 4.0, 0.1)];
        let answered = [sample(0.0, 4.0, 0.1), sample(1.0, -4.0, 0.1)];
        let spread = spread_with_own_clock(&[&missed_a_round, &answered]);
        assert_eq!(spread.verdict(BUDGET), Verdict::Unknown);
    }

    #[test]
    fn a_pause_between_two_first_readings_is_no_gap_between_the_peers() {
        let spread = spread_with_own_clock(&[&[sample(0.0, -3.7, 0.1)], &[sample(1e-6, 3.1, 0.1)]]);
        assert_eq!(spread.verdict(BUDGET), Verdict::Unknown);
    }

    #[test]
    fn this_clock_moving_inside_a_slow_exchange_is_no_gap_between_the_peers() {
        let slow = Sample {
            began: at(1.0),
            ..sample(1.002, -4.5, 0.4)
        };
        let quick = [sample(0.0, 0.6, 0.1), sample(1.001, 1.1, 0.1)];
        let spread = spread_with_own_clock(&[&[sample(0.0, -4.2, 0.4), slow], &quick]);
        assert!(spread.lower < BUDGET, "{spread:?}");
    }

    #[test]
    fn a_move_out_and_back_that_one_peer_missed_is_no_gap_between_the_peers() {
        let history = |rounds: &[(f64, f64)]| -> Vec<_> {
            let reading = |&(round, skew)| sample(round, skew, 0.1);
            rounds.iter().map(reading).collect()
        };
        let saw_it = history(&[(0.0, 1.0), (1.0, 1.0), (2.0, 4.0), (3.0, 4.0)]);
        let missed_it = history(&[(0.0, -3.0), (1.0, -3.0), (4.0, -3.0)]);
        let spread = spread_with_own_clock(&[&saw_it, &missed_it]);
        assert_eq!(spread.verdict(BUDGET), Verdict::Unknown);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn the_bounds_hold_the_true_spread(
            peers in prop::collection::vec((-50.0..50.0, 0.0..20.0, 0.0..20.0), 1..8),
        ) {
            let measure = |&(truth, out, back): &(f64, f64, f64)| {
                Member::steady(Interval::between(ms(truth) - ms(back), ms(truth) + ms(out)))
            };
            let clocks: Vec<_> = peers.iter().map(measure).chain([Member::OWN]).collect();
            let truths = peers.iter().map(|peer| ms(peer.0)).chain([Nanos::ZERO]);
            let truth = truths.clone().max().unwrap() - truths.min().unwrap();

            let spread = Spread::of(&clocks).unwrap();
            prop_assert!((spread.lower..=spread.upper).contains(&truth));
            prop_assert!((spread.lower..=spread.upper).contains(&spread.estimate));
        }
    }
}
