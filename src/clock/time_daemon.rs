//! Tells whether a time daemon is still at work.
//!
//! The kernel adds 500 µs to its maximum error every second, and chrony, ntpd and systemd-timesyncd
//! all overwrite it whenever they update the clock. Any other course than the kernel's own is
//! therefore a sign of life, and the gaps between such signs show how long a silence is normal.
//!
//! `ntpd -x` and some PTP daemons leave that error alone. They are known by steering all the time.

use std::collections::VecDeque;

use crate::model::TimeDaemon;
use crate::skew::{Nanos, Uptime};

const GROWTH_PER_SECOND: Nanos = Nanos::from_micros(500);
/// Where the error stops growing, and what a daemon writes when it has no time source.
const UNSYNCHRONISED: Nanos = Nanos::from_secs(16);

const KEPT_GAPS: usize = 16;
/// Daemons double their poll interval, and skip updates after poor samples.
const MISSED_UPDATES: i64 = 4;
/// Twice the longest default poll interval, which is systemd-timesyncd's.
const LIMIT_WITHOUT_GAPS: Nanos = Nanos::from_secs(4_096);
/// The first few gaps may be those of a start-up burst, with a 64 s poll to follow.
const BURST_GAPS: usize = 5;
const LIMIT_AFTER_BURST: Nanos = Nanos::from_secs(200);
const SHORTEST_LIMIT: Nanos = Nanos::from_secs(10);

/// This many acts of steering, in this time, are more than the end of one correction.
const STEADY_ACTS: usize = 3;
const STEADY_WINDOW: Nanos = Nanos::from_secs(30);
/// Such a daemon acts about once a second.
const FIRST_ACT: Nanos = Nanos::from_secs(2);

#[derive(Clone, Debug)]
pub struct TimeDaemonWatch {
    /// When the error was last reset, or first read, and its value then.
    anchor: (Uptime, Nanos),
    latest: Nanos,
    seen_alive: bool,
    gaps: VecDeque<Nanos>,
    began: Uptime,
    /// The latest acts of steering since the error was reset, newest first.
    acts: VecDeque<Uptime>,
    /// The last of them that was part of a steady run.
    steered_at: Option<Uptime>,
}

impl TimeDaemonWatch {
    pub fn new(now: Uptime, max_error: Nanos) -> Self {
        Self {
            anchor: (now, max_error),
            latest: max_error,
            seen_alive: false,
            gaps: VecDeque::new(),
            began: now,
            acts: VecDeque::new(),
            steered_at: None,
        }
    }

    pub fn observe(&mut self, now: Uptime, max_error: Nanos) {
        let (since, start) = self.anchor;
        let grown = max_error - start;
        let seconds = Nanos::from_secs(grown.0 / GROWTH_PER_SECOND.0);
        let untouched = max_error >= self.latest
            && grown.0 % GROWTH_PER_SECOND.0 == 0
            && (seconds - (now - since)).abs() < Nanos::from_secs(2);
        self.latest = max_error;
        if untouched || max_error >= UNSYNCHRONISED {
            return;
        }
        if self.seen_alive {
            // An outage must not teach us that long silences are normal.
            let gap = (now - since).min(self.limit());
            self.gaps.truncate(KEPT_GAPS - 1);
            self.gaps.push_front(gap);
        }
        self.seen_alive = true;
        self.anchor = (now, max_error);
        self.acts.clear();
        self.steered_at = None;
    }

    pub fn observe_steering(&mut self, now: Uptime) {
        self.acts.truncate(STEADY_ACTS - 1);
        self.acts.push_front(now);
        if (self.acts.get(STEADY_ACTS - 1)).is_some_and(|&first| now - first <= STEADY_WINDOW) {
            self.steered_at = Some(now);
        }
    }

    /// Discounts time spent suspended, in which the error does not grow and no daemon runs.
    pub fn skip(&mut self, suspended: Nanos) {
        self.anchor.0 = self.anchor.0 + suspended;
        self.steered_at = self.steered_at.map(|at| at + suspended);
    }

    pub fn report(&self, now: Uptime) -> TimeDaemon {
        let since = |moment: Uptime| (now - moment).max(Nanos::ZERO);
        let is_steering = self.steered_at.is_some_and(|at| since(at) <= STEADY_WINDOW);
        let is_silent = self.latest >= UNSYNCHRONISED || since(self.anchor.0) > self.limit();
        let time_to_show = match self.acts.is_empty() {
            true => FIRST_ACT,
            false => STEADY_WINDOW,
        };
        TimeDaemon {
            up: match (is_steering, is_silent) {
                (true, _) => Some(true),
                (false, true) => (since(self.began) > time_to_show).then_some(false),
                (false, false) => self.seen_alive.then_some(true),
            },
            silence: since(self.steered_at.unwrap_or(self.anchor.0)),
        }
    }

    fn limit(&self) -> Nanos {
        let floor = if self.gaps.len() < BURST_GAPS {
            LIMIT_AFTER_BURST
        } else {
            SHORTEST_LIMIT
        };
        let longest = self.gaps.iter().max();
        longest.map_or(LIMIT_WITHOUT_GAPS, |&gap| (gap * MISSED_UPDATES).max(floor))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verdict in each second, for a daemon that writes `value` after each of `gaps` and dies.
    fn verdicts(value: Nanos, gaps: &[i64], silence: i64) -> Vec<Option<bool>> {
        let ages = gaps.iter().chain([&silence]).flat_map(|&gap| 0..gap);
        let mut watch = TimeDaemonWatch::new(Uptime::default(), value);
        ages.zip(0..)
            .map(|(age, second)| {
                let now = Uptime(Nanos::from_secs(second));
                watch.observe(now, (value + GROWTH_PER_SECOND * age).min(UNSYNCHRONISED));
                watch.report(now).up
            })
            .collect()
    }

    fn first_dead(verdicts: &[Option<bool>]) -> Option<usize> {
        verdicts.iter().position(|&up| up == Some(false))
    }

    #[test]
    fn a_dead_daemon_is_found_after_four_of_its_own_intervals() {
        let verdicts = verdicts(Nanos::from_micros(1_234), &[64; 10], 1_000);
        assert_eq!(verdicts[63..65], [None, Some(true)]);
        assert_eq!(first_dead(&verdicts), Some(640 + 257));
    }

    #[test]
    fn a_start_up_burst_and_a_growing_poll_interval_are_no_death() {
        let chrony = [2, 2, 2, 2, 64, 64, 128, 256, 512, 1_024, 2_048];
        assert_eq!(
            first_dead(&verdicts(Nanos::from_micros(777), &chrony, 1)),
            None
        );
        let timesyncd = [32, 64, 128, 256, 512, 1_024, 2_048, 2_048];
        assert_eq!(first_dead(&verdicts(Nanos::ZERO, &timesyncd, 1)), None);
    }

    #[test]
    fn a_daemon_that_writes_the_same_value_every_second_is_alive() {
        assert_eq!(verdicts(Nanos::ZERO, &[1; 60], 1).last(), Some(&Some(true)));
    }

    #[test]
    fn a_daemon_never_seen_is_unknown_until_any_would_have_polled() {
        let verdicts = verdicts(Nanos::ZERO, &[], 5_000);
        assert_eq!(verdicts[4_096..4_098], [None, Some(false)]);
    }

    /// The verdict in each second, for a daemon that only steers, at these seconds.
    fn steering_verdicts(acts: &[i64]) -> Vec<Option<bool>> {
        let mut watch = TimeDaemonWatch::new(Uptime::default(), UNSYNCHRONISED);
        let verdict = |second| {
            let now = Uptime(Nanos::from_secs(second));
            if acts.contains(&second) {
                watch.observe_steering(now);
            }
            watch.observe(now, UNSYNCHRONISED);
            watch.report(now).up
        };
        (0..200).map(verdict).collect()
    }

    #[test]
    fn a_saturated_error_is_dead_once_steering_would_have_shown() {
        assert_eq!(first_dead(&steering_verdicts(&[])), Some(3));
        assert_eq!(first_dead(&steering_verdicts(&[1])), Some(31));
    }

    #[test]
    fn a_daemon_that_only_steers_is_alive_until_it_stops() {
        let verdicts = steering_verdicts(&Vec::from_iter(1..=100));
        assert_eq!(verdicts[2..4], [None, Some(true)]);
        assert_eq!(first_dead(&verdicts), Some(131));
    }

    #[test]
    fn a_few_scattered_acts_are_no_daemon() {
        assert!(!steering_verdicts(&[20, 21, 60, 100]).contains(&Some(true)));
    }
}
