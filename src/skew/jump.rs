//! Notices when a skew moves by more than drift can explain.

use std::collections::VecDeque;

use super::{Interval, Nanos, Rate, Sample, Uptime};

/// Two clocks slewing in opposite directions at the 500 ppm that ntpd allows.
const FASTEST_DRIFT: Rate = Rate::from_ppm(1_000.0);
const SMALLEST_JUMP: Nanos = Nanos::from_millis(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Jump {
    pub before: Sample,
    /// When the jump was first seen.
    pub seen: Uptime,
    after: Sample,
}

impl Jump {
    pub fn size(&self) -> Interval {
        self.after.skew - self.before.skew
    }

    /// Whether one move of this host's clock could be behind both.
    pub fn resembles(&self, other: &Self) -> bool {
        let reach = |jump: &Self| jump.after.skew - jump.before.aged(jump.after.at, FASTEST_DRIFT);
        reach(self).gap(reach(other)) <= SMALLEST_JUMP
    }
}

#[derive(Clone, Debug, Default)]
pub struct JumpDetector {
    /// The reading that says most about the present. A wide one cannot hide a jump behind it.
    anchor: Option<Sample>,
    first_reading: Option<Uptime>,
    /// The sign of the last reading's move, if it was too fast. A fast slew is one jump, not many.
    moving: Option<i64>,
    steady_since: Uptime,
    /// Jumps that nobody has been blamed for yet, oldest first.
    open: VecDeque<Jump>,
}

impl JumpDetector {
    pub fn observe(&mut self, reading: Sample) {
        self.first_reading.get_or_insert(reading.at);
        let anchor = *self.anchor.get_or_insert(reading);
        if anchor.outlives(&reading, FASTEST_DRIFT) {
            return;
        }
        self.anchor = Some(reading);

        let moved = reading.skew - anchor.aged(reading.at, FASTEST_DRIFT);
        let moving = (moved.at_least() > SMALLEST_JUMP).then(|| moved.low().0.signum());
        if moving.is_some() && moving != self.moving {
            self.steady_since = reading.at;
            self.open.push_back(Jump {
                before: anchor,
                seen: reading.at,
                after: reading,
            });
        } else if let Some(jump) = self.open.back_mut() {
            // The first reading after a freeze is wide, because its request waited out the freeze.
            if moving.is_some() || reading.skew.width() * 2 < jump.after.skew.width() {
                jump.after = reading;
            }
        }
        self.moving = moving;
    }

    /// The moment from which the readings show no jump.
    pub fn steady_since(&self) -> Uptime {
        self.steady_since
    }

    pub fn oldest_open(&self) -> Option<&Jump> {
        self.open.front()
    }

    /// Takes the oldest open jump, if it can have happened at the same moment as `other`.
    pub fn take_alongside(&mut self, other: &Jump) -> Option<Jump> {
        self.open
            .front()
            .filter(|jump| jump.before.at < other.seen)?;
        self.open.pop_front()
    }

    pub fn has_looked_since(&self, moment: Uptime) -> bool {
        self.anchor.is_some_and(|anchor| anchor.at >= moment)
    }

    /// Whether these readings span `jump` and are sharp enough to have shown it.
    pub fn would_have_seen(&self, jump: &Jump) -> bool {
        let sharp = |anchor: Sample| anchor.skew.width() * 2 < jump.size().at_least();
        self.first_reading.is_some_and(|first| first < jump.seen)
            && self.has_looked_since(jump.seen)
            && self.anchor.is_some_and(sharp)
    }

    /// Forgets what the skew was, once this host's clock is known to have moved at `moment`.
    pub fn restart(&mut self, moment: Uptime) {
        self.anchor = None;
        self.first_reading = None;
        self.moving = None;
        self.steady_since = moment;
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::*;

    /// The jumps in one `(skew, error)` reading a second.
    fn jumps(readings: &[(f64, f64)]) -> Vec<Nanos> {
        let mut detector = JumpDetector::default();
        for (round, &(skew, error)) in readings.iter().enumerate() {
            detector.observe(sample(round as f64, skew, error));
        }
        detector
            .open
            .iter()
            .map(|jump| jump.size().estimate())
            .collect()
    }

    #[test]
    fn a_slew_at_500_ppm_is_no_jump() {
        assert_eq!(
            jumps(&[(0.0, 0.01), (0.5, 0.01), (1.0, 0.01), (1.5, 0.01)]),
            []
        );
    }

    #[test]
    fn a_jump_and_its_reversal_both_count() {
        assert_eq!(
            jumps(&[(0.0, 0.1), (-50.0, 0.1), (0.0, 0.1)]),
            [ms(-50.0), ms(50.0)]
        );
    }

    #[test]
    fn a_fast_slew_counts_once() {
        assert_eq!(
            jumps(&[(0.0, 0.1), (80.0, 0.1), (160.0, 0.1), (160.0, 0.1)]),
            [ms(160.0)]
        );
    }

    #[test]
    fn a_wide_reading_neither_hides_a_jump_nor_spoils_its_size() {
        assert_eq!(
            jumps(&[(0.0, 0.1), (-150.0, 160.0), (-300.0, 0.1)]),
            [ms(-300.0)]
        );
        assert_eq!(
            jumps(&[(0.0, 0.1), (-200.0, 100.0), (-300.0, 0.1)]),
            [ms(-300.0)]
        );
    }
}
