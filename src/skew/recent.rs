//! Summaries of one target's readings that reach further back than its filter.

use std::collections::VecDeque;

use super::{ASSUMED_DRIFT, Filter, Interval, Nanos, Sample, Uptime};

/// One value for each slice of time, oldest first.
#[derive(Clone, Debug)]
struct Slices<T>(VecDeque<(Uptime, T)>);

impl<T> Default for Slices<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T: Copy> Slices<T> {
    fn add(&mut self, at: Uptime, value: T, merge: fn(T, T) -> T, slice: Nanos, kept: Nanos) {
        match self.0.back_mut() {
            Some((began, held)) if at - *began < slice => *held = merge(*held, value),
            _ => self.0.push_back((at, value)),
        }
        while self.0.get(1).is_some_and(|&(began, _)| at - began > kept) {
            self.0.pop_front();
        }
    }

    /// From the slice that `moment` falls in, or else the last one before it.
    fn since(&self, moment: Uptime) -> impl Iterator<Item = T> {
        let earlier = self.0.partition_point(|&(began, _)| began <= moment);
        let slices = self.0.range(earlier.saturating_sub(1)..);
        slices.map(|&(_, value)| value)
    }
}

/// Everywhere that a clock has been seen in the last quarter of an hour.
#[derive(Clone, Debug, Default)]
pub struct Trail {
    /// Where it was seen, and where it can have drifted between two readings.
    slices: Slices<[Interval; 2]>,
    last: Option<Sample>,
}

impl Trail {
    pub const LENGTH: Nanos = Nanos::from_secs(900);
    const SLICE: Nanos = Nanos::from_secs(15);

    pub fn observe(&mut self, reading: &Sample) {
        let (last, skew) = (
            self.last.replace(*reading).unwrap_or(*reading),
            reading.skew,
        );
        let drift = ASSUMED_DRIFT.over(reading.at - last.began);
        let possible = if last.skew.widen(drift).overlaps(skew) {
            // Whatever way it drifted out, it had to come back in time for this reading.
            let twice = (last.skew + skew).widen(drift);
            skew.hull(Interval::between(twice.low() / 2, twice.high() / 2))
        } else {
            // It jumped, and may have spent all the time drifting before that, or after.
            last.skew.hull(skew).widen(drift)
        };
        let merge = |a: [Interval; 2], b: [Interval; 2]| [a[0].hull(b[0]), a[1].hull(b[1])];
        (self.slices).add(
            reading.at,
            [skew, possible],
            merge,
            Self::SLICE,
            Self::LENGTH,
        );
    }

    /// Holds every reading since `moment` and the one before it, and up to a slice more.
    pub fn since(&self, moment: Uptime) -> Option<Interval> {
        let seen = self.slices.since(moment).map(|[seen, _]| seen);
        seen.reduce(Interval::hull)
    }

    /// Holds the moments between those readings too, at the assumed drift.
    pub fn throughout(&self, moment: Uptime) -> Option<Interval> {
        let possible = self.slices.since(moment).map(|[_, possible]| possible);
        possible.reduce(Interval::hull)
    }
}

/// The lowest round trip of the last hour.
#[derive(Clone, Debug, Default)]
pub struct Path(Slices<Nanos>);

impl Path {
    const MEMORY: Nanos = Nanos::from_secs(3_600);
    const SLICE: Nanos = Nanos::from_secs(300);
    /// A freeze inside an exchange shortens it, and is known as a jump within this many rounds.
    const PROBATION: usize = 5;

    /// Call this after each new reading. No jump has been seen after `steady_since`.
    pub fn observe(&mut self, filter: &Filter, steady_since: Uptime) {
        let proven = filter.newest_first().nth(Self::PROBATION);
        if let Some(reading) = proven.filter(|reading| reading.at > steady_since) {
            (self.0).add(
                reading.at,
                reading.round_trip,
                Nanos::min,
                Self::SLICE,
                Self::MEMORY,
            );
        }
    }

    /// Outlasts an outage of any length.
    pub fn fastest(&self, filter: &Filter, steady_since: Uptime, now: Uptime) -> Option<Nanos> {
        let on_probation = filter.newest_first().take(Self::PROBATION);
        let recent = on_probation.filter(|reading| reading.at > steady_since);
        let recent = recent.chain(filter.latest());
        let trips = recent.map(|reading| reading.round_trip);
        trips.chain(self.0.since(now - Self::MEMORY)).min()
    }
}

/// How much later, by the receiver's clock, a message arrives than it left by the sender's, in the
/// worse direction, if no message is faster than in the exchange that took `fastest`.
///
/// This is the lesser of T2 - T1 and T4 - T3, less the round trip's excess over the fastest. The
/// round trip cancels out, and the interval's outward rounding rounds the margin down.
pub fn order_margin(reading: &Sample, fastest: Nanos, now: Uptime) -> Nanos {
    fastest - reading.aged(now, ASSUMED_DRIFT).at_most()
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::*;

    #[test]
    fn a_trail_holds_a_flip_for_as_long_as_it_is_asked_to() {
        let mut trail = Trail::default();
        for second in 0..2_000 {
            let skew = if second == 1_900 { 200.0 } else { 0.0 };
            trail.observe(&sample(second.into(), skew, 0.0));
        }
        assert_eq!(trail.since(at(1_900.0)), Some(near(100.0, 100.0)));
        assert_eq!(trail.since(at(1_905.0)), Some(Interval::ZERO));
        assert_eq!(trail.slices.0.len(), 61);
    }

    #[test]
    fn between_two_readings_a_clock_can_drift_out_for_half_of_the_time() {
        let mut trail = Trail::default();
        trail.observe(&sample(0.0, 1.0, 0.0));
        trail.observe(&sample(20.0, 1.0, 0.0));
        assert_eq!(trail.since(at(0.0)), Some(near(1.0, 0.0)));
        assert_eq!(trail.throughout(at(0.0)), Some(near(1.0, 1.0)));
    }

    #[test]
    fn a_clock_that_jumped_between_two_readings_can_have_drifted_beyond_either() {
        let mut trail = Trail::default();
        trail.observe(&sample(0.0, 0.0, 0.0));
        trail.observe(&sample(300.0, 200.0, 0.0));
        assert_eq!(trail.throughout(at(240.0)), Some(near(100.0, 130.0)));
    }

    /// The fastest trip after one reading a second with these round trips, and a jump.
    fn fastest(trips: impl IntoIterator<Item = f64>, jump_at: f64) -> Option<Nanos> {
        let (mut path, mut filter, mut now) = (Path::default(), Filter::default(), 0.0);
        let steady_since = |now: f64| at(if now >= jump_at { jump_at } else { 0.0 });
        for trip in trips {
            now += 1.0;
            filter.offer(sample(now, 0.0, trip / 2.0));
            if filter.commit(Nanos::ZERO).is_some() {
                path.observe(&filter, steady_since(now));
            }
        }
        path.fastest(&filter, steady_since(now), at(now))
    }

    #[test]
    fn a_fast_exchange_is_remembered_for_an_hour() {
        let after = |seconds| fastest([2.0].into_iter().chain(vec![400.0; seconds]), 0.0);
        assert_eq!(
            [1, 3_500, 4_000].map(after),
            [2.0, 2.0, 400.0].map(|trip| Some(ms(trip)))
        );
    }

    #[test]
    fn an_exchange_that_a_freeze_shortened_is_forgotten() {
        for later in [3, 30] {
            let trips = [60.0, 1.0].into_iter().chain(vec![60.0; later]);
            assert_eq!(fastest(trips, 4.0), Some(ms(60.0)));
        }
    }

    #[test]
    fn skew_and_queues_both_use_up_the_order_margin() {
        let margin =
            |skew, trip: f64| order_margin(&sample(0.0, skew, trip / 2.0), ms(60.0), at(0.0));
        assert_eq!(margin(0.0, 60.0), ms(30.0));
        assert_eq!(margin(20.0, 60.0), ms(10.0));
        assert_eq!(margin(-33.0, 60.0), ms(-3.0));
        assert_eq!(margin(0.0, 460.0), ms(-170.0));
    }
}
