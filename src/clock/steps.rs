//! Finds steps by comparing the system clock with one that never steps.

use crate::model::Now;
use crate::skew::{Interval, Nanos};

/// On Linux the two clocks differ by a constant. Sandboxes that emulate them let it wander a little.
const SMALLEST_CHANGE: Nanos = Nanos::from_micros(10);

#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub now: Now,
    /// The system clock minus the uptime. Slewing and suspending move both, so only a step changes it.
    pub boot_time: Interval,
    /// All the time spent suspended since boot.
    pub suspended: Interval,
}

/// Follows a quantity that is constant apart from sudden changes, through noisy readings.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Level(Option<Interval>);

impl Level {
    /// The size of the change since the last reading, if there was one.
    pub fn observe(&mut self, reading: Interval) -> Option<Nanos> {
        let known = self.0.unwrap_or(reading);
        self.0 = Some(known.intersect(reading).unwrap_or(reading));
        (known.gap(reading) > SMALLEST_CHANGE).then(|| (reading - known).estimate())
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct StepDetector(Level);

impl StepDetector {
    /// The size of the step since the last reading, if there was one.
    pub fn observe(&mut self, reading: Reading) -> Option<Nanos> {
        self.0.observe(reading.boot_time)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::skew::testing::*;

    #[test]
    fn a_preempted_reading_is_no_change_and_hides_none() {
        let mut level = Level::default();
        assert_eq!(level.observe(near(0.0, 0.001)), None);
        assert_eq!(level.observe(near(40.0, 40.0)), None);
        assert_eq!(
            level
                .observe(near(2.0, 0.001))
                .map(|size| (size - ms(2.0)).abs() <= ms(0.001)),
            Some(true)
        );
        assert_eq!(level.observe(near(2.0, 0.001)), None);
    }
}
