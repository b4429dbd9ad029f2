//! A database server's clock as an interval, from a burst of queries that each return its time.

use crate::clock::Clock;
use crate::skew::{Interval, Nanos, Rate, Uptime, WallTime};

pub const BURST: usize = 8;
/// How fast the two clocks may move apart during a burst: each slewing at the kernel's limit.
const DRIFT: Rate = Rate::from_ppm(1_000.0);

/// When a query was sent and answered.
#[derive(Clone, Copy, Debug)]
pub struct TimedQuery {
    sent: WallTime,
    started: Uptime,
    finished: Uptime,
}

impl TimedQuery {
    pub async fn time<T>(clock: Clock, query: impl Future<Output = T>) -> (Self, T) {
        // In this order, a pause between two readings can only widen the interval.
        let started = clock.uptime();
        let sent = clock.wall();
        let answer = query.await;
        let exchange = Self {
            sent,
            started,
            finished: clock.uptime(),
        };
        (exchange, answer)
    }
}

/// The server's clock minus this one, narrowed by each exchange.
#[derive(Debug, Default)]
pub struct ServerClock(Option<(Interval, Uptime)>);

impl ServerClock {
    /// The server showed `shown`, having rounded its time down by less than `resolution`.
    pub fn add(&mut self, exchange: TimedQuery, shown: WallTime, resolution: Nanos) {
        // The round trip comes from uptime, so a step of this clock cannot shorten it.
        let received = exchange.sent + (exchange.finished - exchange.started);
        let latest = Interval::between(shown - received, shown - exchange.sent + resolution);
        let earlier = self
            .0
            .map(|(offset, since)| offset.widen(DRIFT.over(exchange.finished - since)));
        let both = earlier.and_then(|earlier| earlier.intersect(latest));
        self.0 = Some((both.unwrap_or(latest), exchange.started));
    }

    pub fn offset(&self) -> Option<Interval> {
        self.0.map(|(offset, _)| offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each reading is the time sent, the time shown and the time received, in microseconds.
    fn offset(readings: &[(i64, i64, i64)]) -> Interval {
        let mut clock = ServerClock::default();
        for &(sent, shown, received) in readings {
            let [sent, shown, received] = [sent, shown, received].map(Nanos::from_micros);
            let exchange = TimedQuery {
                sent: WallTime(sent),
                started: Uptime(sent),
                finished: Uptime(received),
            };
            clock.add(exchange, WallTime(shown), Nanos::from_millis(1));
        }
        clock.offset().unwrap()
    }

    fn micros(low: i64, high: i64) -> Interval {
        Interval::between(Nanos::from_micros(low), Nanos::from_micros(high))
    }

    #[test]
    fn one_reading_is_as_wide_as_its_round_trip_and_resolution() {
        assert_eq!(offset(&[(0, 200_000, 300)]), micros(199_700, 201_000));
    }

    #[test]
    fn a_slow_reply_adds_only_drift() {
        let readings = [(0, 200_000, 300), (300, 250_000, 100_000)];
        assert_eq!(offset(&readings), micros(199_600, 201_100));
    }

    #[test]
    fn a_reading_that_contradicts_the_earlier_ones_wins() {
        let readings = [(0, 200_000, 300), (300, 0, 600)];
        assert_eq!(offset(&readings), micros(-600, 700));
    }
}
