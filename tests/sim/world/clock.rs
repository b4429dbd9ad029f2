//! A machine's clock as a function of true time, which is counted from the start of the run.

use clockskew_exporter::clock::Reading;
use clockskew_exporter::model::Now;
use clockskew_exporter::skew::{Interval, Nanos, Rate, Uptime, WallTime};

const STOPPED: Rate = Rate(-1.0);

/// A stretch of true time in which the clock runs evenly.
#[derive(Clone, Copy, Debug)]
struct Stretch {
    from: Nanos,
    uptime: Uptime,
    rate: Rate,
    boot_time: Nanos,
    suspended: Nanos,
}

impl Stretch {
    fn starting_at(self, time: Nanos) -> Self {
        let elapsed = time - self.from;
        Self {
            from: time,
            uptime: self.uptime + elapsed + elapsed.scale(self.rate.0),
            ..self
        }
    }
}

/// Keeps its whole past, which is the truth that measurements are checked against.
#[derive(Debug)]
pub struct Clock(Vec<Stretch>);

impl Clock {
    pub fn showing(wall: WallTime, uptime: Uptime) -> Self {
        Self(vec![Stretch {
            from: Nanos::ZERO,
            uptime,
            rate: Rate(0.0),
            boot_time: wall.0 - uptime.0,
            suspended: Nanos::ZERO,
        }])
    }

    fn at(&self, time: Nanos) -> Stretch {
        let current = self.0.iter().rfind(|stretch| stretch.from <= time);
        current.unwrap_or(&self.0[0]).starting_at(time)
    }

    pub fn reading(&self, time: Nanos) -> Reading {
        let state = self.at(time);
        Reading {
            now: Now {
                wall: WallTime(state.boot_time + state.uptime.0),
                uptime: state.uptime,
            },
            boot_time: Interval::exactly(state.boot_time),
            suspended: Interval::exactly(state.suspended),
        }
    }

    pub fn now(&self, time: Nanos) -> Now {
        self.reading(time).now
    }

    /// The true time at which the uptime reached this.
    pub fn when(&self, uptime: Uptime) -> Nanos {
        let before = self.0.iter().rfind(|stretch| stretch.uptime < uptime);
        before.map_or(Nanos::ZERO, |stretch| {
            stretch.from + (uptime - stretch.uptime).scale(1.0 / (1.0 + stretch.rate.0))
        })
    }

    pub fn lead(&self, other: &Self, time: Nanos) -> Nanos {
        self.now(time).wall - other.now(time).wall
    }

    /// The moments after `from`, up to `to`, at which this clock steps or changes its pace.
    pub fn corners(&self, from: Nanos, to: Nanos) -> impl Iterator<Item = Nanos> {
        let changes = self.0.iter().rev().map(|stretch| stretch.from);
        let since = changes.take_while(move |&time| time > from);
        since.filter(move |&time| time <= to)
    }

    /// Every value that this clock minus `other` took between two moments.
    pub fn lead_over(&self, other: &Self, from: Nanos, to: Nanos) -> Interval {
        let lead = |time| Interval::exactly(self.lead(other, time));
        (self.corners(from, to).chain(other.corners(from, to)))
            .flat_map(|time| [time - Nanos(1), time])
            .map(lead)
            .fold(lead(from).hull(lead(to)), Interval::hull)
    }

    /// Whether the two ever stepped apart, or moved apart faster than `limit`.
    pub fn outruns(&self, other: &Self, from: Nanos, to: Nanos, limit: Rate) -> bool {
        let fast = |time| (self.at(time).rate.0 - other.at(time).rate.0).abs() > limit.0;
        let base = |time| self.at(time).boot_time - other.at(time).boot_time;
        let mut corners = self.corners(from, to).chain(other.corners(from, to));
        fast(from) || corners.any(|time| fast(time) || base(time) != base(from))
    }

    /// A change cancels whatever was planned for later.
    fn change(&mut self, time: Nanos, change: impl FnOnce(&mut Stretch)) {
        let mut next = self.at(time);
        change(&mut next);
        while self.0.last().is_some_and(|last| last.from > time) {
            self.0.pop();
        }
        self.0.push(next);
    }

    pub fn run_at(&mut self, time: Nanos, rate: Rate) {
        self.change(time, |next| next.rate = rate);
    }

    pub fn step(&mut self, time: Nanos, size: Nanos) {
        self.change(time, |next| next.boot_time += size);
    }

    pub fn freeze(&mut self, time: Nanos, length: Nanos) {
        let rate = self.at(time).rate;
        self.run_at(time, STOPPED);
        self.run_at(time + length, rate);
    }

    pub fn suspend(&mut self, time: Nanos, length: Nanos) {
        self.change(time + length, |next| next.suspended += length);
    }
}
