//! Turns one target's samples into a series of readings, by selection alone.
//!
//! Nothing is averaged or intersected, so every reading is one real exchange and holds the truth
//! of its moment.

use std::collections::VecDeque;

use super::{Interval, Nanos, Rate, Uptime};

/// The relative drift allowed for wherever readings from different moments are combined.
pub const ASSUMED_DRIFT: Rate = Rate::from_ppm(100.0);
/// Two clocks slewing in opposite directions as fast as Linux allows.
pub const FASTEST_SLEW: Rate = Rate::from_ppm(200_000.0);
/// While this host is paused no time passes here, however far the other clocks run on.
pub const ANY_PAUSE: Rate = Rate(f64::INFINITY);

const KEPT_READINGS: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    /// The exchange ran from `began` to `at`, and `skew` held at some moment between.
    pub began: Uptime,
    pub at: Uptime,
    /// The other clock minus this one.
    pub skew: Interval,
    pub round_trip: Nanos,
}

impl Sample {
    /// What the sample says about another moment, if the clocks move apart no faster than `rate`.
    pub fn aged(&self, to: Uptime, rate: Rate) -> Interval {
        self.skew.widen(rate.over(to - self.at))
    }

    /// True if `newer` neither contradicts this sample nor says anything more precise.
    pub fn outlives(&self, newer: &Self, rate: Rate) -> bool {
        let aged = self.aged(newer.at, rate);
        // An exchange that began before this one ended may just remember an earlier skew.
        let contradicts = newer.began >= self.at && !aged.overlaps(newer.skew);
        aged.width() < newer.skew.width() && !contradicts
    }
}

#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// The samples since the last commit, oldest first.
    offers: Vec<Sample>,
    /// Those that lost to the reading, best first. They may stand in once it is too old to.
    runners_up: VecDeque<Sample>,
    /// Oldest first.
    readings: VecDeque<Sample>,
}

impl Filter {
    pub fn offer(&mut self, sample: Sample) {
        let place = self.offers.partition_point(|it| it.at <= sample.at);
        self.offers.insert(place, sample);
    }

    /// Makes the best offer the current reading and returns it, unless an earlier one is better.
    /// A sample stands in for one poor round at most.
    pub fn commit(&mut self, period: Nanos) -> Option<Sample> {
        self.drop_beaten_offers();
        let offer = *self.offers.first()?;
        let stands_in = |earlier: &Sample| {
            offer.at - earlier.at <= period * 3 / 2 && earlier.outlives(&offer, ASSUMED_DRIFT)
        };
        self.runners_up.retain(stands_in);
        self.runners_up.extend(self.offers.drain(..));
        if self.latest().is_some_and(stands_in) {
            return None;
        }
        let sample = self.runners_up.pop_front()?;
        self.runners_up.retain(|it| it.at >= sample.at);
        if self.readings.len() == KEPT_READINGS {
            self.readings.pop_front();
        }
        self.readings.push_back(sample);
        Some(sample)
    }

    /// Leaves the best first. An offer is beaten by any newer reading, and by a newer offer that
    /// it does not outlive.
    fn drop_beaten_offers(&mut self) {
        for index in (0..self.offers.len()).rev() {
            let (offer, newer) = (self.offers[index], &self.offers[index + 1..]);
            if self.latest().is_some_and(|held| offer.at < held.at)
                || !newer.iter().all(|it| offer.outlives(it, ASSUMED_DRIFT))
            {
                self.offers.remove(index);
            }
        }
    }

    pub fn latest(&self) -> Option<&Sample> {
        self.readings.back()
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &Sample> {
        self.readings.iter().rev()
    }

    /// The last reading that was complete at `moment`.
    pub fn as_of(&self, moment: Uptime) -> Option<&Sample> {
        self.newest_first().find(|reading| reading.at <= moment)
    }

    /// Everywhere that the clock has been seen since `moment`, counting the reading before it.
    /// If there is none, it may have come to its first reading at the rate `unseen`.
    pub fn range_since(&self, moment: Uptime, unseen: Rate) -> Option<Interval> {
        let mut range = self.latest()?.skew;
        for reading in self.newest_first() {
            range = range.hull(reading.skew);
            if reading.at <= moment {
                return Some(range);
            }
        }
        Some(range.hull(self.readings.front()?.aged(moment, unseen)))
    }

    pub fn clear(&mut self) {
        self.offers.clear();
        self.runners_up.clear();
        self.readings.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::*;

    fn after_rounds(rounds: &[&[Sample]]) -> Filter {
        let mut filter = Filter::default();
        for round in rounds {
            round.iter().for_each(|&sample| filter.offer(sample));
            filter.commit(Nanos::from_secs(1));
        }
        filter
    }

    #[test]
    fn the_narrowest_sample_of_a_burst_wins() {
        let best = sample(0.001, 2.0, 0.05);
        let filter = after_rounds(&[&[sample(0.0, 2.1, 0.3), best, sample(0.002, 52.0, 50.1)]]);
        assert_eq!(filter.latest(), Some(&best));
    }

    #[test]
    fn a_reading_stands_in_for_one_poor_round_but_not_two() {
        let (good, poor) = (sample(0.0, 2.0, 0.05), |secs| sample(secs, 52.0, 50.1));
        assert_eq!(after_rounds(&[&[good], &[poor(1.0)]]).latest(), Some(&good));
        let filter = after_rounds(&[&[good], &[poor(1.0)], &[poor(2.0)]]);
        assert_eq!(filter.latest(), Some(&poor(2.0)));
    }

    #[test]
    fn a_good_sample_that_lost_to_a_better_one_still_stands_in_for_a_poor_round() {
        let (best, good) = (sample(0.0, 6.0, 0.05), sample(1.0, 6.0, 0.3));
        let poor = |secs| sample(secs, 52.0, 50.1);
        let filter = after_rounds(&[&[best], &[good], &[poor(2.0)]]);
        assert_eq!(filter.latest(), Some(&good));
        let filter = after_rounds(&[&[best], &[good], &[poor(2.0)], &[poor(3.0)]]);
        assert_eq!(filter.latest(), Some(&poor(3.0)));
    }

    #[test]
    fn a_good_sample_stands_in_however_many_better_ones_it_lost_to() {
        let (best, better) = (sample(0.0, 6.0, 0.05), sample(0.1, 6.0, 0.1));
        let (good, late) = (sample(1.2, 6.0, 0.4), sample(1.8, -339.0, 368.0));
        let filter = after_rounds(&[&[best], &[better], &[good], &[late]]);
        assert_eq!(filter.latest(), Some(&good));
    }

    #[test]
    fn a_good_sample_that_lost_to_an_older_one_of_its_burst_stands_in_too() {
        let (reading, refined) = (sample(0.0, 28.5, 1.73), sample(0.0, 28.6, 1.71));
        let (good, late) = (sample(0.9, 28.3, 1.87), sample(1.6, -339.0, 368.0));
        let filter = after_rounds(&[&[reading], &[refined, good], &[late]]);
        assert_eq!(filter.latest(), Some(&good));
    }

    #[test]
    fn nothing_from_before_a_clearing_comes_back() {
        let mut filter = after_rounds(&[&[sample(0.0, 6.0, 0.05)], &[sample(1.0, 6.0, 0.3)]]);
        filter.offer(sample(1.5, 6.0, 0.05));
        filter.clear();
        assert_eq!(filter.latest(), None);
        let poor = sample(2.0, 52.0, 50.1);
        filter.offer(poor);
        assert_eq!(filter.commit(Nanos::from_secs(1)), Some(poor));
    }

    #[test]
    fn a_contradiction_wins_at_once_however_wide() {
        let moved = sample(1.0, 200.0, 40.0);
        let filter = after_rounds(&[&[sample(0.0, 0.0, 0.01)], &[moved]]);
        assert_eq!(filter.latest(), Some(&moved));
    }

    #[test]
    fn a_slow_exchange_cannot_contradict_a_sharp_one_that_it_spans() {
        let sharp = sample(1.1, 65.0, 0.2);
        let slow = Sample {
            began: at(1.0),
            ..sample(1.2, -46.0, 110.0)
        };
        assert_eq!(after_rounds(&[&[sharp, slow]]).latest(), Some(&sharp));
    }

    #[test]
    fn the_range_since_a_moment_brackets_it() {
        let rounds = [0.0, 1.0, 2.0].map(|secs| [sample(secs, secs * 10.0, 0.0)]);
        let filter = after_rounds(&[&rounds[0], &rounds[1], &rounds[2]]);
        let since = |secs| filter.range_since(at(secs), FASTEST_SLEW);
        assert_eq!(since(1.5), Some(near(15.0, 5.0)));
        assert_eq!(since(2.0), Some(near(20.0, 0.0)));
        assert_eq!(since(-0.5), Some(near(0.0, 100.0)));
    }
}
