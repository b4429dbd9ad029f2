//! What the state machines that send requests share: sockets by name, and when silence means down.

use std::net::SocketAddr;

use super::Datagram;
use crate::skew::{Nanos, Uptime};

/// Names a socket that leads to one address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Link(pub u64);

/// Hands out each link once.
#[derive(Debug, Default)]
pub struct Links(u64);

impl Links {
    pub fn open(&mut self) -> Link {
        self.0 += 1;
        Link(self.0)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Transmit {
    pub link: Link,
    pub to: SocketAddr,
    pub datagram: Datagram,
}

/// A target is down after three missed rounds, allowing for jitter.
pub fn stale_after(period: Nanos) -> Nanos {
    period * 7 / 2
}

/// When a target last answered, and how often it was being asked.
#[derive(Clone, Copy, Debug)]
pub struct Heard {
    at: Uptime,
    period: Nanos,
}

impl Heard {
    pub fn new(at: Uptime, period: Nanos) -> Self {
        Self { at, period }
    }

    /// Asking less often since, for whatever reason, does not make the answer last longer.
    pub fn is_fresh(self, now: Uptime, period: Nanos) -> bool {
        now - self.at <= stale_after(self.period.min(period))
    }
}
