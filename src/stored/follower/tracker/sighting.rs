//! A future write, as it was first seen.

use super::memory::Record;
use crate::model::{Lead, Timestamp, Yardstick};
use crate::skew::{Nanos, Uptime};

/// Its moments are uptimes, so that whenever more is known of trusted time it is judged anew.
#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    pub timestamp: Timestamp,
    pub unseen: Uptime,
    pub seen: Uptime,
}

impl Sighting {
    pub fn lead(&self, yardstick: &Yardstick) -> Option<Lead> {
        yardstick.future(self.timestamp, self.seen)
    }

    /// Its lead, if a write below it was stamped after it can have arrived, and so should have won.
    pub fn shadows(&self, loser: Timestamp, yardstick: &Yardstick) -> Option<Lead> {
        let is_later = (loser.lead_over(yardstick.latest_at(self.unseen))).exceeds(Nanos::ZERO);
        self.lead(yardstick).filter(|_| is_later)
    }
}

impl Record for Sighting {
    fn blank(timestamp: Timestamp) -> Self {
        Self {
            timestamp,
            unseen: Uptime::default(),
            seen: Uptime::default(),
        }
    }

    fn timestamp(&self) -> Timestamp {
        self.timestamp
    }
}
