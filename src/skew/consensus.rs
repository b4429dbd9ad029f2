//! The middle of a group of clocks, and which time to trust.

use serde::Serialize;

use super::{Interval, Nanos, Rate, Verdict};
use crate::label::labels;

/// Holds the median of the true values, because a median never falls when an input rises.
pub fn median(clocks: &[Interval]) -> Option<Interval> {
    let middle = |end: fn(Interval) -> Nanos| {
        let mut ends: Vec<_> = clocks.iter().copied().map(end).collect();
        ends.sort_unstable();
        middle_two(&ends).map(|(a, b)| Interval::between(a, b))
    };
    let (low, high) = (middle(Interval::low)?, middle(Interval::high)?);
    // Halving an odd sum must round outward.
    let round = |pair: Interval| Nanos(pair.width().0 % 2);
    Some(Interval::between(
        low.estimate() - round(low),
        high.estimate() + round(high),
    ))
}

pub fn median_rate(mut rates: Vec<Rate>) -> Option<Rate> {
    rates.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    middle_two(&rates).map(|(a, b)| Rate(a.0.midpoint(b.0)))
}

fn middle_two<T: Copy>(sorted: &[T]) -> Option<(T, T)> {
    let upper = *sorted.get(sorted.len() / 2)?;
    Some((sorted[(sorted.len() - 1) / 2], upper))
}

/// The median, if a strict majority of `voters` can all be within `budget` of each other.
pub fn agreed_median(clocks: &[Interval], voters: usize, budget: Nanos) -> Option<Interval> {
    let reaches = || clocks.iter().map(|clock| clock.widen(budget / 2));
    // Where the most intervals overlap, one of them begins.
    let agreeing = |point| reaches().filter(|reach| reach.contains(point)).count();
    let majority = reaches().any(|reach| agreeing(reach.low()) * 2 > voters);
    median(clocks).filter(|_| majority)
}

labels! {
    pub enum TimeSource {
        Cluster = "cluster",
        Tier = "tier",
        Local = "local",
        None = "none",
    }
}

/// The time that stored timestamps are judged against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct TrustedTime {
    pub source: TimeSource,
    /// Trusted time minus this clock. Absent exactly when the source is `None`.
    pub offset: Option<Interval>,
}

impl TrustedTime {
    pub const NONE: Self = Self {
        source: TimeSource::None,
        offset: None,
    };
    pub const LOCAL: Self = Self::new(TimeSource::Local, Interval::ZERO);

    pub const fn new(source: TimeSource, offset: Interval) -> Self {
        Self {
            source,
            offset: Some(offset),
        }
    }

    /// Chooses among the agreed medians of the cluster and the tier, and the local clock.
    pub fn choose(
        cluster: Option<Interval>,
        tier: Option<Interval>,
        local_in_doubt: bool,
        budget: Nanos,
    ) -> Self {
        let contradicted = |cluster: Interval| {
            tier.is_some_and(|tier| (cluster - tier).verdict(budget) == Verdict::Over)
        };
        match (cluster, tier) {
            (Some(cluster), _) if !contradicted(cluster) => Self::new(TimeSource::Cluster, cluster),
            (_, Some(tier)) => Self::new(TimeSource::Tier, tier),
            _ if local_in_doubt => Self::NONE,
            _ => Self::LOCAL,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::*;

    fn clocks<const N: usize>(millis: [f64; N]) -> [Interval; N] {
        millis.map(|offset| near(offset, 0.1))
    }

    #[test]
    fn one_wild_clock_does_not_move_the_median() {
        assert_eq!(median(&clocks([1e9, 1.0, 0.0])), Some(near(1.0, 0.1)));
        assert_eq!(median(&clocks([1e9, 1.0, 0.0, 3.0])), Some(near(2.0, 0.1)));
        assert_eq!(median(&[]), None);
    }

    #[test]
    fn agreement_needs_a_strict_majority_of_all_voters() {
        let agrees = |clocks: &[Interval], voters| agreed_median(clocks, voters, BUDGET).is_some();
        assert!(agrees(&clocks([0.0, 4.0, 50.0]), 3));
        assert!(!agrees(&clocks([0.0, 4.0, 50.0]), 4));
        assert!(!agrees(&clocks([0.0, 6.0, 50.0]), 3));
        assert!(!agrees(&clocks([0.0, 0.0, 50.0, 50.0]), 4));
    }

    #[test]
    fn trust_falls_from_cluster_to_tier_to_local_to_none() {
        let (here, far) = (Some(near(0.0, 0.1)), Some(near(900.0, 1.0)));
        for (cluster, tier, in_doubt, source) in [
            (here, None, true, TimeSource::Cluster),
            (here, here, true, TimeSource::Cluster),
            (here, far, false, TimeSource::Tier),
            (None, far, true, TimeSource::Tier),
            (None, None, false, TimeSource::Local),
            (None, None, true, TimeSource::None),
        ] {
            assert_eq!(
                TrustedTime::choose(cluster, tier, in_doubt, BUDGET).source,
                source
            );
        }
    }
}
