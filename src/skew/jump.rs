//! Notices when a skew moves by more than drift can explain.

use std::collections::VecDeque;

use super::{Filter, Interval, Nanos, Rate, Sample, Uptime};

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

    /// Whether another peer's skew went the same way meanwhile, though too little to count alone.
    /// Readings less than `round` apart are taken as simultaneous.
    pub fn is_echoed_in(&self, other: &Filter, round: Nanos) -> bool {
        let mut readings = other.newest_first();
        let after = readings.next().filter(|after| after.at >= self.seen);
        let before = readings.find(|before| before.at < self.before.at + round);
        after.zip(before).is_some_and(|(after, before)| {
            let (moved, size) = (after.skew - before.skew, self.size());
            moved.sign() == size.sign() && moved.at_most() >= size.at_least() * 3 / 4
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct JumpDetector {
    /// The reading that says most about the present. A wide one cannot hide a jump behind it.
    anchor: Option<Sample>,
    first_reading: Option<Uptime>,
    /// The sign of the last reading's move, if that was faster than drift.
    moving: Option<i64>,
    /// That move already belongs to a jump. A fast slew is one jump, not many.
    counted: bool,
    steady_since: Uptime,
    /// Jumps that nobody has been blamed for yet, oldest first.
    open: VecDeque<Jump>,
}

impl JumpDetector {
    pub fn observe(&mut self, reading: Sample) {
        self.first_reading.get_or_insert(reading.at);
        let anchor = *self.anchor.get_or_insert(reading);
        let expected = anchor.aged(reading.at, FASTEST_DRIFT);
        let moved = reading.skew - expected;
        // A reading that spans the start of a freeze proves only a sliver of it.
        let vague = expected.width() < reading.skew.width() && moved.at_least() <= SMALLEST_JUMP;
        if vague || anchor.outlives(&reading, FASTEST_DRIFT) {
            return;
        }
        self.anchor = Some(reading);

        self.counted &= moved.sign() == self.moving;
        self.moving = moved.sign();
        if !self.counted && moved.at_least() > SMALLEST_JUMP {
            self.counted = true;
            self.steady_since = reading.at;
            self.open.push_back(Jump {
                before: anchor,
                seen: reading.at,
                after: reading,
            });
        } else if let Some(jump) = self.open.back_mut() {
            // The first reading after a freeze is wide, because its request waited out the freeze.
            if self.counted || reading.skew.width() * 2 < jump.after.skew.width() {
                jump.after = reading;
            }
        }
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
        // A frozen clock gives both ends of a jump the same time, and it must still match itself.
        self.open
            .front()
            .filter(|&jump| jump == other || jump.before.at < other.seen)?;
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

    /// This host's clock is known to have moved at `moment`, so the peer must not be blamed for it.
    pub fn excuse(&mut self, moment: Uptime) {
        if !self.has_looked_since(moment) {
            // A peer that was silent meanwhile would show the same jump on its return.
            (self.anchor, self.first_reading, self.moving) = (None, None, None);
        }
        self.counted = self.moving.is_some();
        self.steady_since = self.steady_since.max(moment);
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
    fn a_jump_between_two_readings_of_one_instant_can_be_taken() {
        let mut detector = JumpDetector::default();
        detector.observe(sample(1.0, 0.0, 0.1));
        detector.observe(sample(1.0, 50.0, 0.1));
        let jump = *detector.oldest_open().unwrap();
        assert_eq!(detector.take_alongside(&jump), Some(jump));
        assert_eq!(detector.oldest_open(), None);
    }

    /// Has seen one reading a second, from 0, of these skews.
    fn detector(skews: &[f64], error: f64) -> JumpDetector {
        let mut detector = JumpDetector::default();
        for (round, &skew) in skews.iter().enumerate() {
            detector.observe(sample(round as f64, skew, error));
        }
        detector
    }

    #[test]
    fn only_a_jump_that_began_before_another_was_seen_goes_alongside_it() {
        let first = *detector(&[0.0, 50.0], 0.1).oldest_open().unwrap();
        assert!(detector(&[9.0, 70.0], 0.1).take_alongside(&first).is_some());
        assert!(
            detector(&[0.0, 0.0, 50.0], 0.1)
                .take_alongside(&first)
                .is_none()
        );
    }

    #[test]
    fn only_sharp_readings_would_have_seen_a_jump() {
        let jump = *detector(&[0.0, 50.0], 0.0).oldest_open().unwrap();
        let seen = |error| detector(&[0.0, 0.0], error).would_have_seen(&jump);
        assert_eq!([12.0, 13.0].map(seen), [true, false]);
    }

    #[test]
    fn an_echo_goes_the_same_way_and_most_of_the_distance() {
        let jump = *detector(&[0.0, 4.0], 0.0).oldest_open().unwrap();
        let echoes = |moved| {
            let mut other = Filter::default();
            for reading in [sample(0.0, 0.0, 0.0), sample(1.0, moved, 0.0)] {
                other.offer(reading);
                other.commit(Nanos::ZERO);
            }
            jump.is_echoed_in(&other, ms(500.0))
        };
        assert_eq!([3.0, 2.9, -4.0].map(echoes), [true, false, false]);
    }

    #[test]
    fn a_wide_reading_that_just_misses_the_last_one_hides_no_jump() {
        assert_eq!(
            jumps(&[(0.0, 0.1), (-251.5, 250.0), (-500.0, 0.1)]),
            [ms(-500.0)]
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
