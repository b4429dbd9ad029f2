//! From the four timestamps of an exchange to an interval.

use super::NtpTime;
use crate::skew::{FASTEST_SLEW, Interval, Nanos, Sample, Uptime, WallTime};

/// Converting to and from the wire rounds by less than this.
const ROUNDING: Nanos = Nanos(2);
/// A server makes equal receive timestamps unique by moving them later, which can put T2 past T3.
const NUDGE: Nanos = Nanos::from_micros(1);

/// When a packet left or arrived. A userspace stamp is taken before sending or after receiving, so
/// it only ever widens the interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stamp {
    Kernel(WallTime),
    Userspace(WallTime),
}

impl Stamp {
    pub fn time(self) -> WallTime {
        match self {
            Self::Kernel(time) | Self::Userspace(time) => time,
        }
    }
}

/// An exchange without its T3, which an interleaved server sends one reply later.
#[derive(Clone, Copy, Debug)]
pub struct Exchange {
    /// T1.
    pub sent: Stamp,
    /// T2, untouched, because it is also the key to the server's record of this exchange.
    pub received_there: NtpTime,
    /// T4.
    pub arrived: Stamp,
    pub at: Uptime,
}

impl Exchange {
    pub fn is_kernel_stamped(&self) -> bool {
        matches!(
            (self.sent, self.arrived),
            (Stamp::Kernel(_), Stamp::Kernel(_))
        )
    }

    /// A reply cannot arrive before it was sent, so the skew lies in [T3 - T4, T2 - T1]. Returns
    /// `None` for timestamps that no pair of running clocks could give.
    pub fn sample(&self, sent_there: NtpTime, resolution: Nanos) -> Option<Sample> {
        let (t1, t4) = (self.sent.time(), self.arrived.time());
        let (t2, t3) = (self.received_there.near(t1), sent_there.near(t1));
        let (low, high) = (t3 - t4, t2 - t1);
        let margin = resolution + ROUNDING;

        // The ends cross if a clock slews while the server holds the request. The skew then passed
        // through all the values between them.
        let possible = t1 <= t4
            && t2 - t3 <= margin * 2 + NUDGE
            && low - high <= FASTEST_SLEW.over(t4 - t1) + margin * 2;
        possible.then(|| Sample {
            began: self.at - (t4 - t1),
            at: self.at,
            skew: Interval::between(low, high).widen(margin),
            round_trip: (high - low).max(Nanos::ZERO),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::skew::testing::*;

    fn sample(millis: [f64; 4]) -> Option<Sample> {
        let [t1, t2, t3, t4] = millis.map(|time| WallTime(ms(time)));
        let exchange = Exchange {
            sent: Stamp::Kernel(t1),
            received_there: t2.into(),
            arrived: Stamp::Kernel(t4),
            at: at(0.0),
        };
        exchange.sample(t3.into(), Nanos::ZERO)
    }

    #[test]
    fn time_spent_in_the_server_is_not_error() {
        let sample = sample([0.0, 201.0, 251.0, 52.0]).unwrap();
        assert_eq!(sample.skew, near(200.0, 1.0).widen(ROUNDING));
        assert_eq!(sample.round_trip, ms(2.0));
    }

    #[test]
    fn ends_crossed_by_a_slew_still_give_an_interval() {
        assert_eq!(
            sample([0.0, 0.0, 108.0, 100.0]).unwrap().skew,
            near(4.0, 4.0).widen(ROUNDING)
        );
    }

    #[test]
    fn a_receive_time_nudged_past_the_transmit_time_only_widens_the_interval() {
        let skew = sample([0.0, 1.000_1, 1.0, 2.0]).unwrap().skew;
        assert!(skew.contains(ms(-1.0)) && skew.contains(ms(1.000_1)));
    }

    #[test]
    fn a_step_inside_the_exchange_gives_none() {
        assert_eq!(sample([0.0, 1.0, 5001.0, 2.0]), None);
        assert_eq!(sample([0.0, 1.0, -4999.0, 2.0]), None);
        assert_eq!(sample([0.0, 1.0, 1.0, -4998.0]), None);
    }
}
