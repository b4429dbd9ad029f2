//! Obeys a server's kiss-o'-death.

use crate::model::Failure;
use crate::skew::Nanos;

/// The cap of RFC 8633, section 5.4.
const LONGEST_WAIT: Nanos = Nanos::from_secs(1 << 13);
/// A denial is not final: it is unauthenticated, and access lists get fixed.
const AFTER_DENIAL: Nanos = Nanos::from_secs(3_600);

#[derive(Clone, Copy, Debug, Default)]
pub struct Backoff {
    /// The pace that RATE kisses have asked for.
    slowed: Nanos,
    denied: bool,
}

impl Backoff {
    pub fn record(&mut self, outcome: Result<(), Failure>, period: Nanos) {
        match outcome {
            Ok(()) => {
                // Speed up slowly, or every other request would earn a kiss.
                self.slowed = self.slowed - self.slowed / 8;
                self.denied = false;
            }
            Err(Failure::Rate) => self.slowed = (self.slowed.max(period) * 2).min(LONGEST_WAIT),
            Err(Failure::Denied) => self.denied = true,
            Err(_) => {}
        }
    }

    /// The shortest time between two requests, if the server has asked for one.
    pub fn wait(self) -> Nanos {
        if self.denied {
            AFTER_DENIAL.max(self.slowed)
        } else {
            self.slowed
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PERIOD: Nanos = Nanos::from_secs(16);

    #[test]
    fn each_rate_kiss_doubles_the_wait_up_to_the_cap() {
        let mut backoff = Backoff::default();
        let waits = [(); 11].map(|()| {
            backoff.record(Err(Failure::Rate), PERIOD);
            backoff.wait()
        });
        assert_eq!(waits[..2], [PERIOD * 2, PERIOD * 4]);
        assert_eq!(waits[10], LONGEST_WAIT);
    }

    #[test]
    fn a_denial_lasts_until_an_answer() {
        let mut backoff = Backoff::default();
        backoff.record(Err(Failure::Denied), PERIOD);
        backoff.record(Err(Failure::Timeout), PERIOD);
        assert_eq!(backoff.wait(), AFTER_DENIAL);
        backoff.record(Ok(()), PERIOD);
        assert_eq!(backoff.wait(), Nanos::ZERO);
    }
}
