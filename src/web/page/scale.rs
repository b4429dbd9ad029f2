//! The axis of every chart, on which 2 µs, a 5 ms budget and an hour all have a place.

use std::fmt;

use crate::skew::Nanos;

/// Linear up to the budget, which is halfway out, and logarithmic beyond it.
#[derive(Clone, Copy)]
pub struct Scale {
    budget: Nanos,
    /// The axis ends at the budget times ten to this power, so it seldom moves between refreshes.
    decades: i32,
}

impl Scale {
    pub fn covering(budget: Nanos, values: impl IntoIterator<Item = Nanos>) -> Self {
        let largest = values.into_iter().map(Nanos::abs).fold(budget, Nanos::max);
        let decades = (largest.as_secs_f64() / budget.as_secs_f64())
            .log10()
            .ceil() as i32;
        Self {
            budget,
            decades: decades.max(1),
        }
    }

    /// From -1 to 1.
    pub fn position(self, value: Nanos) -> f64 {
        let budgets = value.as_secs_f64() / self.budget.as_secs_f64();
        if budgets.abs() <= 1.0 {
            return budgets / 2.0;
        }
        let beyond = budgets.abs().log10() / f64::from(self.decades);
        (0.5 + beyond.min(1.0) / 2.0).copysign(budgets)
    }

    /// The values to label, with their positions, in rising order.
    pub fn ticks(self) -> [(Nanos, f64); 5] {
        let end = self.budget.scale(10_f64.powi(self.decades));
        [
            (-end, -1.0),
            (-self.budget, -0.5),
            (Nanos::ZERO, 0.0),
            (self.budget, 0.5),
            (end, 1.0),
        ]
    }
}

/// A length in SVG, given as a share of the whole.
#[derive(Clone, Copy)]
pub struct Share(pub f64);

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.2}%", self.0 * 100.0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const BUDGET: Nanos = Nanos::from_millis(5);

    #[test]
    fn the_axis_ends_at_the_next_power_of_ten_budgets() {
        for (largest, end) in [(0, 50), (49, 50), (51, 500), (-200, 500), (600, 5_000)] {
            let scale = Scale::covering(BUDGET, [Nanos::from_millis(largest)]);
            assert_eq!(scale.ticks()[4].0, Nanos::from_millis(end), "{largest} ms");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn values_keep_their_order_and_their_side_of_the_budget(a: i64, b: i64, shift in 0..63) {
            let (low, high) = (Nanos(a.min(b) >> shift), Nanos(a.max(b) >> shift));
            let scale = Scale::covering(BUDGET, [low, high]);
            prop_assert!(scale.position(low) <= scale.position(high));
            for value in [low, high] {
                let distance = scale.position(value).abs();
                prop_assert!(distance <= 1.0);
                prop_assert_eq!(distance > 0.5, value.abs() > BUDGET);
            }
        }
    }
}
