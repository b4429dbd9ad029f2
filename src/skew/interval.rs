//! A measurement as the range that must hold the truth, and its verdict against a budget.

use std::fmt;
use std::ops::{Add, Neg, Sub};

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::Nanos;
use crate::label::labels;

labels! {
    pub enum Verdict {
        /// The whole interval is inside the budget.
        Within = "within",
        /// The whole interval is outside it.
        Over = "over",
        Unknown = "unknown",
    }
}

impl Verdict {
    /// The exit code of `check` and `scan`, as Nagios plugins have it.
    pub fn code(self) -> u8 {
        match self {
            Self::Within => 0,
            Self::Unknown => 1,
            Self::Over => 2,
        }
    }
}

/// A closed, non-empty range of durations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interval {
    low: Nanos,
    high: Nanos,
}

impl Interval {
    pub const ZERO: Self = Self::exactly(Nanos::ZERO);

    /// The range between two ends, given in either order.
    pub fn between(a: Nanos, b: Nanos) -> Self {
        Self {
            low: a.min(b),
            high: a.max(b),
        }
    }

    pub const fn exactly(value: Nanos) -> Self {
        Self {
            low: value,
            high: value,
        }
    }

    pub fn around(estimate: Nanos, error: Nanos) -> Self {
        Self::exactly(estimate).widen(error)
    }

    pub fn low(self) -> Nanos {
        self.low
    }

    pub fn high(self) -> Nanos {
        self.high
    }

    pub fn width(self) -> Nanos {
        self.high - self.low
    }

    pub fn estimate(self) -> Nanos {
        Nanos(self.low.0.midpoint(self.high.0))
    }

    /// Both ends are within this distance of the estimate, even once it is rounded to an `f64`.
    pub fn error(self) -> Nanos {
        let estimate = self.estimate();
        let rounding = Nanos(estimate.abs().0 >> (f64::MANTISSA_DIGITS - 2));
        (self.high - estimate).max(estimate - self.low) + rounding
    }

    pub fn widen(self, margin: Nanos) -> Self {
        Self {
            low: self.low - margin.abs(),
            high: self.high + margin.abs(),
        }
    }

    /// The smallest interval that holds both.
    pub fn hull(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }

    pub fn intersect(self, other: Self) -> Option<Self> {
        let (low, high) = (self.low.max(other.low), self.high.min(other.high));
        (low <= high).then_some(Self { low, high })
    }

    /// How far apart the two are at their nearest; zero if they overlap.
    pub fn gap(self, other: Self) -> Nanos {
        (self - other).at_least()
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.intersect(other).is_some()
    }

    pub fn contains(self, value: Nanos) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// The magnitude that is proven: the distance from zero to the nearer end.
    pub fn at_least(self) -> Nanos {
        self.low.max(-self.high).max(Nanos::ZERO)
    }

    /// 1 or -1, if the interval lies wholly on one side of zero.
    pub fn sign(self) -> Option<i64> {
        (!self.contains(Nanos::ZERO)).then(|| self.low.0.signum())
    }

    /// The largest magnitude that is possible.
    pub fn at_most(self) -> Nanos {
        self.high.max(-self.low)
    }

    pub fn verdict(self, budget: Nanos) -> Verdict {
        if self.at_least() > budget {
            Verdict::Over
        } else if self.at_most() <= budget {
            Verdict::Within
        } else {
            Verdict::Unknown
        }
    }
}

impl Neg for Interval {
    type Output = Self;

    fn neg(self) -> Self {
        Self {
            low: -self.high,
            high: -self.low,
        }
    }
}

impl Add for Interval {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            low: self.low + other.low,
            high: self.high + other.high,
        }
    }
}

impl Sub for Interval {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:+} ± {}", self.estimate(), self.error())
    }
}

impl Serialize for Interval {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Interval", 2)?;
        fields.serialize_field("seconds", &self.estimate())?;
        fields.serialize_field("error_seconds", &self.error())?;
        fields.end()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn millis(low: i64, high: i64) -> Interval {
        Interval::between(Nanos::from_millis(low), Nanos::from_millis(high))
    }

    #[test]
    fn only_a_whole_interval_earns_a_verdict() {
        for (interval, verdict) in [
            (millis(-5, 5), Verdict::Within),
            (millis(6, 7), Verdict::Over),
            (millis(5, 7), Verdict::Unknown),
            (millis(-20, 60), Verdict::Unknown),
        ] {
            assert_eq!(interval.verdict(Nanos::from_millis(5)), verdict);
            assert_eq!((-interval).verdict(Nanos::from_millis(5)), verdict);
        }
    }

    #[test]
    fn estimate_and_error_cover_both_ends() {
        for (low, high) in [(0, 1), (-3, 0), (-7, 8), (i64::MIN + 1, i64::MAX)] {
            let interval = Interval::between(Nanos(low), Nanos(high));
            let published = Interval::around(interval.estimate(), interval.error());
            assert_eq!(published.hull(interval), published);
        }
    }

    #[test]
    fn a_difference_adds_both_errors() {
        assert_eq!(millis(10, 12) - millis(-1, 3), millis(7, 13));
    }
}
