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

    /// Every value that this clock minus `other` took between two moments.
    pub fn lead_over(&self, other: &Self, from: Nanos, to: Nanos) -> Interval {
        let lead = |time| Interval::exactly(self.now(time).wall - other.now(time).wall);
        let corners = [self, other].into_iter().flat_map(|clock| {
            let changes = clock.0.iter().rev().map(|stretch| stretch.from);
            changes.take_while(|&time| time > from)
        });
        corners
            .filter(|&time| time <= to)
            .flat_map(|time| [time - Nanos(1), time])
            .map(lead)
            .fold(lead(from).hull(lead(to)), Interval::hull)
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
