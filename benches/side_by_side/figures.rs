//! Percentiles, durations and targets.

use std::env;
use std::time::Duration;

/// `BENCH_SECONDS` shortens a run while tuning.
pub fn duration(default_seconds: u64) -> Duration {
    let chosen = env::var("BENCH_SECONDS").map(|text| text.parse().expect("whole seconds"));
    Duration::from_secs(chosen.unwrap_or(default_seconds))
}

/// Magnitudes, smallest first.
pub struct Samples(Vec<f64>);

impl Samples {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// By nearest rank.
    pub fn percentile(&self, percent: usize) -> f64 {
        self.0[(self.len() * percent).div_ceil(100) - 1]
    }
}

impl FromIterator<f64> for Samples {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut magnitudes: Vec<_> = values.into_iter().map(f64::abs).collect();
        assert!(!magnitudes.is_empty(), "nothing was measured");
        magnitudes.sort_by(f64::total_cmp);
        Self(magnitudes)
    }
}

pub fn at_most(what: &str, ratio: f64, target: f64) {
    report(what, ratio, "at most", target, ratio <= target);
}

pub fn at_least(what: &str, ratio: f64, target: f64) {
    report(what, ratio, "at least", target, ratio >= target);
}

fn report(what: &str, ratio: f64, relation: &str, target: f64, met: bool) {
    let outcome = if met { "met" } else { "MISSED" };
    println!("- {what}: {ratio:.2}; target {relation} {target:.2}: {outcome}");
}
