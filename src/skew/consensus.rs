//! The middle of a group of clocks.

use super::{Interval, Nanos, Rate};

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

/// Holds the median, or both middle clocks of an even number, because either may be the right one.
pub fn middle(clocks: &[Interval]) -> Option<Interval> {
    majority_bounds(clocks, clocks.len())
}

/// The time that a strict majority of `voters` show, if they can all be within `budget` of each
/// other. It holds the truth if the intervals of a majority do.
pub fn agreed(clocks: &[Interval], voters: usize, budget: Nanos) -> Option<Interval> {
    let reaches = || clocks.iter().map(|clock| clock.widen(budget / 2));
    // Where the most intervals overlap, one of them begins.
    let agreeing = |point| reaches().filter(|reach| reach.contains(point)).count();
    let majority = reaches().any(|reach| agreeing(reach.low()) * 2 > voters);
    majority_bounds(clocks, voters).filter(|_| majority)
}

/// A majority of the voters lie above its low end, and a majority below its high end.
fn majority_bounds(clocks: &[Interval], voters: usize) -> Option<Interval> {
    let upper_end = |end: fn(Interval) -> Nanos| {
        let mut ends: Vec<_> = clocks.iter().copied().map(end).collect();
        ends.sort_unstable();
        ends.get(voters / 2).copied()
    };
    Some(Interval::between(
        -upper_end(|clock| -clock.low())?,
        upper_end(Interval::high)?,
    ))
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
        let agrees = |clocks: &[Interval], voters| agreed(clocks, voters, BUDGET).is_some();
        assert!(agrees(&clocks([0.0, 4.0, 50.0]), 3));
        assert!(!agrees(&clocks([0.0, 4.0, 50.0]), 4));
        assert!(!agrees(&clocks([0.0, 6.0, 50.0]), 3));
        assert!(!agrees(&clocks([0.0, 0.0, 50.0, 50.0]), 4));
    }

    #[test]
    fn the_middle_of_two_equal_groups_spans_both() {
        assert_eq!(
            middle(&clocks([0.0, 50.0, 0.0, 50.0])),
            Some(near(25.0, 25.1))
        );
        assert_eq!(middle(&clocks([1e9, 1.0, 0.0])), Some(near(1.0, 0.1)));
    }

    #[test]
    fn a_vague_clock_lends_no_weight_to_a_sharp_one() {
        let (sharp, vague) = (near(200.0, 0.1), near(0.0, 10_000.0));
        assert_eq!(agreed(&[sharp, vague], 2, BUDGET), Some(vague));
        let right = near(0.0, 0.1);
        assert_eq!(
            agreed(&[sharp, vague, right], 3, BUDGET),
            Some(sharp.hull(right))
        );
    }

    #[test]
    fn with_a_voter_silent_neither_of_the_other_two_is_believed_alone() {
        assert_eq!(agreed(&clocks([0.0, 4.0]), 3, BUDGET), Some(near(2.0, 2.1)));
    }
}
