//! How fast two clocks move apart, and when that will cross the budget.

use super::{Filter, Interval, Nanos, Rate, Sample, Uptime};

/// A rate needs readings this many rounds apart.
const SHORTEST_BASELINE: i64 = 7;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Drift {
    pub rate: Rate,
    skew: Interval,
    /// The move is proven and spread over its whole baseline, and the last round did not reverse it.
    sustained: bool,
}

impl Drift {
    /// Uses the shortest baseline over which the skew moved by three times the error, so that a
    /// change shows soon on a quiet network and a slow drift still shows on a noisy one. Older
    /// readings than `first`, such as those before a jump, are left out.
    pub fn of(filter: &Filter, first: Uptime, period: Nanos) -> Option<Self> {
        let latest = filter.latest()?;
        let moved = |earlier: &Sample| latest.skew - earlier.skew;
        let older_than = |age: Nanos| {
            let earlier = filter.newest_first().skip(1);
            let usable = earlier.take_while(move |reading| reading.at >= first);
            usable.filter(move |reading| latest.at - reading.at >= age)
        };
        let baselines = || older_than(period * SHORTEST_BASELINE);
        let base = baselines()
            .find(|reading| moved(reading).error() * 3 <= moved(reading).estimate().abs())
            .or_else(|| baselines().last())?;
        let (span, whole) = (latest.at - base.at, moved(base));

        // A correction that has ended, or only just begun, lies in one half of the baseline.
        let second_half = moved(older_than(span / 2).next()?).estimate();
        let share = second_half.as_secs_f64() / whole.estimate().as_secs_f64();
        let last_round = moved(older_than(Nanos::ZERO).next()?).sign();
        Some(Self {
            rate: Rate(whole.estimate().as_secs_f64() / span.as_secs_f64()),
            skew: latest.skew,
            sustained: whole.sign().is_some()
                && (0.25..=0.85).contains(&share)
                && (last_round.is_none() || last_round == whole.sign()),
        })
    }

    /// Zero once the budget is crossed. `None` unless the clocks are proven to be moving apart: one
    /// that is slewing back will be stopped by its daemon when it gets there.
    pub fn time_to(self, budget: Nanos) -> Option<Nanos> {
        let lead = if self.rate.0 > 0.0 {
            self.skew
        } else {
            -self.skew
        };
        let left = (budget - lead.estimate()).max(Nanos::ZERO);
        let apart = self.sustained && lead.low() > Nanos::ZERO;
        apart.then(|| left.scale(self.rate.0.abs().recip()))
    }

    /// The time until a skew that is over budget is back within it, if it is proven to be closing.
    pub fn time_back_to(self, budget: Nanos) -> Option<Nanos> {
        let excess = self.skew.estimate().abs() - budget;
        let closing = self.sustained && self.skew.estimate().as_secs_f64() * self.rate.0 < 0.0;
        (closing && excess > Nanos::ZERO).then(|| excess.scale(self.rate.0.abs().recip()))
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::*;

    /// One reading a second of a skew given in milliseconds.
    fn drift(rounds: u8, error: f64, skew: impl Fn(f64) -> f64) -> Option<Drift> {
        let (mut filter, period) = (Filter::default(), Nanos::from_secs(1));
        for secs in (0..=rounds).map(f64::from) {
            filter.offer(sample(secs, skew(secs), error));
            filter.commit(period);
        }
        Drift::of(&filter, at(0.0), period)
    }

    #[test]
    fn fifty_ppm_is_forecast_with_the_time_left_in_either_direction() {
        for sign in [1.0, -1.0] {
            let drift = drift(40, 0.05, |secs| sign * 0.05 * secs).unwrap();
            assert!((drift.rate.as_ppm() - sign * 50.0).abs() < 0.01);
            assert!((drift.time_to(BUDGET).unwrap().as_secs_f64() - 60.0).abs() < 0.1);
        }
    }

    #[test]
    fn a_few_rounds_give_no_rate() {
        assert_eq!(drift(3, 0.05, |secs| secs), None);
    }

    #[test]
    fn a_clock_slewing_back_is_not_forecast_to_fail() {
        let back = drift(40, 0.05, |secs| 100.0 - 0.5 * secs).unwrap();
        assert_eq!(back.time_to(BUDGET), None);
        assert!((back.time_back_to(BUDGET).unwrap().as_secs_f64() - 150.0).abs() < 0.1);
        let just_turned = drift(21, 0.05, |secs| 10.0 - 0.5 * (secs - 20.0).abs()).unwrap();
        assert_eq!(just_turned.time_to(BUDGET), None);
    }

    #[test]
    fn movement_inside_the_error_is_no_forecast() {
        assert_eq!(
            drift(40, 40.0, |secs| 0.05 * secs).unwrap().time_to(BUDGET),
            None
        );
    }
}
