//! A token bucket, kept as the time at which it will be full again.

use crate::skew::{Nanos, Uptime};

/// A burst at once, and then one each period.
#[derive(Clone, Copy)]
pub struct Pace {
    pub burst: i64,
    pub period: Nanos,
}

impl Pace {
    pub fn refill_time(self) -> Nanos {
        self.period * self.burst
    }
}

#[derive(Default)]
pub struct Ration {
    full_at: Uptime,
}

impl Ration {
    pub fn allows(&self, pace: Pace, now: Uptime) -> bool {
        self.full_at + pace.period - now <= pace.refill_time()
    }

    pub fn spend(&mut self, pace: Pace, now: Uptime) {
        self.full_at = self.full_at.max(now) + pace.period;
    }
}
