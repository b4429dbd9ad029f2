//! Reads the host's clocks.

use std::os::fd::{AsFd, BorrowedFd};

use nix::sys::time::TimeSpec;
use nix::sys::timerfd::{self, Expiration, TimerFd, TimerFlags, TimerSetTimeFlags};
use nix::time::ClockId;

use super::Reading;
use crate::model::{Now, Steered};
use crate::skew::{Interval, Nanos, Uptime, WallTime};

/// The system clock, shifted by `--simulate-offset`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    pub simulated_offset: Nanos,
}

impl Clock {
    pub fn wall(self) -> WallTime {
        self.shift(WallTime(read(ClockId::CLOCK_REALTIME)))
    }

    pub fn uptime(self) -> Uptime {
        Uptime(read(ClockId::CLOCK_BOOTTIME))
    }

    pub fn now(self) -> Now {
        Now {
            wall: self.wall(),
            uptime: self.uptime(),
        }
    }

    /// Applies the simulated offset to a time that the kernel or a library read.
    pub fn shift(self, time: WallTime) -> WallTime {
        time + self.simulated_offset
    }

    pub fn resolution(self) -> Nanos {
        ClockId::CLOCK_REALTIME.res().map_or(Nanos(1), to_nanos)
    }

    /// Reads the clocks together. Being preempted in between only widens the result, but a wide
    /// one would blur the size of a step, so it is taken again.
    pub fn reading(self) -> Reading {
        let mut reading = self.bracketed();
        for _ in 0..2 {
            if reading.boot_time.width() > Nanos::from_micros(20) {
                reading = self.bracketed();
            }
        }
        reading
    }

    fn bracketed(self) -> Reading {
        let before = self.uptime();
        let awake = read(ClockId::CLOCK_MONOTONIC);
        let now = self.now();
        let uptime = Interval::between(before.0, now.uptime.0);
        Reading {
            now,
            boot_time: Interval::exactly(now.wall.0) - uptime,
            suspended: uptime - Interval::exactly(awake),
        }
    }
}

pub(super) fn steered() -> Steered {
    let raw = read(ClockId::CLOCK_MONOTONIC_RAW);
    let steered = Interval::exactly(read(ClockId::CLOCK_MONOTONIC));
    Steered {
        raw,
        lead: steered - Interval::between(raw, read(ClockId::CLOCK_MONOTONIC_RAW)),
        by_kernel: false,
    }
}

fn read(clock: ClockId) -> Nanos {
    to_nanos(clock.now().expect("Linux has this clock"))
}

fn to_nanos(time: TimeSpec) -> Nanos {
    Nanos::from_secs(time.tv_sec()) + Nanos(time.tv_nsec())
}

/// Becomes readable as soon as the clock is stepped.
#[derive(Debug)]
pub struct StepAlarm(TimerFd);

impl StepAlarm {
    pub fn new() -> nix::Result<Self> {
        let flags = TimerFlags::TFD_NONBLOCK | TimerFlags::TFD_CLOEXEC;
        let alarm = Self(TimerFd::new(timerfd::ClockId::CLOCK_REALTIME, flags)?);
        alarm.rearm();
        Ok(alarm)
    }

    /// Sets a timer that never expires, for the kernel to cancel at the next step.
    pub fn rearm(&self) {
        let never = Expiration::OneShot(TimeSpec::new(Nanos::MAX.0 / 1_000_000_000, 0));
        let flags =
            TimerSetTimeFlags::TFD_TIMER_ABSTIME | TimerSetTimeFlags::TFD_TIMER_CANCEL_ON_SET;
        // After a step this reports ECANCELED and is armed all the same. Where a sandbox refuses
        // it, the regular tick finds steps.
        let _ = self.0.set(never, flags);
    }
}

impl AsFd for StepAlarm {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
