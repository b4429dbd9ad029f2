//! The highest value of the last while.

use crate::skew::{Nanos, Uptime};

/// Keeps a value for between one and two periods.
pub struct Peak<T> {
    period: Nanos,
    /// The number of a period and its highest value, for the last even and the last odd one.
    slots: [Option<(i64, T)>; 2],
}

impl<T: Copy + Ord> Peak<T> {
    pub fn new(period: Nanos) -> Self {
        Self {
            period,
            slots: [None; 2],
        }
    }

    pub fn add(&mut self, value: T, now: Uptime) {
        let number = self.number(now);
        let slot = &mut self.slots[(number & 1) as usize];
        *slot = Some((number, value)).max(*slot);
    }

    pub fn get(&self, now: Uptime) -> Option<T> {
        let slots = self.slots.into_iter().flatten();
        let recent = slots.filter(|&(number, _)| number >= self.number(now) - 1);
        recent.map(|(_, value)| value).max()
    }

    fn number(&self, Uptime(now): Uptime) -> i64 {
        now.0 / self.period.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::skew::testing::at;

    #[test]
    fn a_value_lasts_through_the_next_period() {
        let mut peak = Peak::new(Nanos::from_secs(10));
        for (value, now) in [(9, 1.0), (3, 2.0), (5, 11.0)] {
            peak.add(value, at(now));
        }
        assert_eq!(peak.get(at(19.0)), Some(9));
        peak.add(1, at(21.0));
        let later = [21.0, 31.0, 41.0].map(|now| peak.get(at(now)));
        assert_eq!(later, [Some(5), Some(1), None]);
    }
}
