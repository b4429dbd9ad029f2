//! How far apart the timestamps of successive writes to one cell lie.

use serde::Serialize;

use crate::skew::Nanos;

/// Each bucket's highest gap: 10, 20 … 90, 100, 200 … microseconds, up to 100 seconds.
const BOUNDS: [Nanos; 64] = {
    let (mut bounds, mut index) = ([Nanos::ZERO; 64], 0);
    while index < bounds.len() {
        let (digit, decade) = (index as i64 % 9 + 1, index as u32 / 9 + 1);
        bounds[index] = Nanos::from_micros(digit * 10_i64.pow(decade));
        index += 1;
    }
    bounds
};

/// A histogram. Whatever is read from it is rounded towards more risk.
#[derive(Clone, Debug, PartialEq)]
pub struct Gaps {
    counts: [u64; BOUNDS.len() + 1],
    sum_seconds: f64,
}

impl Default for Gaps {
    fn default() -> Self {
        Self {
            counts: [0; _],
            sum_seconds: 0.0,
        }
    }
}

impl Gaps {
    pub fn add(&mut self, gap: Nanos) {
        self.counts[bucket(gap)] += 1;
        self.sum_seconds += gap.as_secs_f64();
    }

    pub fn count(&self) -> u64 {
        self.counts.iter().sum()
    }

    pub fn sum_seconds(&self) -> f64 {
        self.sum_seconds
    }

    /// How many are no longer than `limit`, rounded up to one significant digit.
    pub fn up_to(&self, limit: Nanos) -> u64 {
        self.counts[..=bucket(limit)].iter().sum()
    }

    /// The longest gap that all but `exceptions` exceed.
    pub fn floor(&self, exceptions: u64) -> Nanos {
        let exceeded = BOUNDS.partition_point(|&bound| self.up_to(bound) <= exceptions);
        BOUNDS[..exceeded].last().copied().unwrap_or_default()
    }
}

fn bucket(gap: Nanos) -> usize {
    BOUNDS.partition_point(|&bound| bound < gap)
}

/// The gaps of one table since the follower started.
#[derive(Clone, Debug, Serialize)]
pub struct GapReport {
    /// Never zero.
    pub overwrites: u64,
    /// The gap that 99.9% of them exceed.
    #[serde(rename = "floor_seconds")]
    pub floor: Nanos,
    #[serde(rename = "under_budget_ratio")]
    pub under_budget: f64,
    /// Absent while the spread is unknown.
    #[serde(rename = "under_spread_ratio")]
    pub under_spread: Option<f64>,
    #[serde(skip)]
    pub histogram: Gaps,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::skew::testing::ms;

    #[test]
    fn figures_are_rounded_towards_more_risk() {
        let mut gaps = Gaps::default();
        for gap in [0.001, 5.0, 5.1, 47.0, 1e9] {
            gaps.add(ms(gap));
        }
        let up_to = [0.0, 4.0, 4.1, 5.0, 5.01, 1e5].map(|limit| gaps.up_to(ms(limit)));
        assert_eq!(up_to, [1, 1, 2, 2, 3, 4]);
        let floors = [0, 1, 2, 3, 4].map(|exceptions| gaps.floor(exceptions));
        assert_eq!(floors, [0.0, 4.0, 5.0, 40.0, 1e5].map(ms));
    }
}
