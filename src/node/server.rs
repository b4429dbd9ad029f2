//! One server of the NTP tier, and what its polls have shown.

use std::net::SocketAddr;

use super::stale_after;
use crate::label::Tally;
use crate::peers::Target;
use crate::skew::{Filter, Interval, Nanos, Sample, Uptime};
use crate::snapshot::{Failure, Leap, Measurement, ServerReport, ServerState};

#[derive(Clone, Copy, Debug)]
pub struct Poll {
    pub sent: Uptime,
    pub outcome: Result<ServerAnswer, Failure>,
}

#[derive(Clone, Copy, Debug)]
pub struct ServerAnswer {
    pub from: SocketAddr,
    pub skew: Interval,
    pub round_trip: Nanos,
    pub stratum: u8,
    pub leap: Leap,
}

#[derive(Debug)]
pub struct Server {
    pub target: Target,
    pub filter: Filter,
    /// The last failure since the last answer.
    pub failure: Option<Failure>,
    answer: Option<(Uptime, ServerAnswer)>,
    /// Where the peers' median stood when the current reading was taken.
    peers_then: Option<Nanos>,
    requests: u64,
    failures: Tally<Failure>,
}

impl Server {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            filter: Filter::default(),
            failure: None,
            answer: None,
            peers_then: None,
            requests: 0,
            failures: Tally::default(),
        }
    }

    pub fn handle_poll(
        &mut self,
        poll: Poll,
        now: Uptime,
        period: Nanos,
        peers_median: Option<Nanos>,
    ) {
        self.requests += 1;
        self.failure = poll.outcome.err();
        match poll.outcome {
            Ok(answer) => {
                if self
                    .answer
                    .is_some_and(|(_, earlier)| earlier.from != answer.from)
                {
                    self.forget();
                }
                self.answer = Some((now, answer));
                self.filter.offer(Sample {
                    began: poll.sent,
                    at: now,
                    skew: answer.skew,
                    round_trip: answer.round_trip,
                });
                if self.filter.commit(period).is_some() {
                    self.peers_then = peers_median;
                }
            }
            Err(failure) => {
                self.failures.count(failure);
                if failure == Failure::Unsynchronised {
                    self.forget();
                }
            }
        }
    }

    pub fn forget(&mut self) {
        self.filter.clear();
        self.answer = None;
    }

    /// Where the last answer came from.
    pub fn address(&self) -> Option<SocketAddr> {
        self.answer.map(|(_, answer)| answer.from)
    }

    /// Whether the reading was taken while no peer was measured.
    pub fn is_unanchored(&self) -> bool {
        self.answer.is_some() && self.peers_then.is_none()
    }

    pub fn anchor(&mut self, peers_median: Option<Nanos>) {
        self.peers_then = self.peers_then.or(peers_median);
    }

    /// How far the peers have moved against this clock since the reading. If it was this clock that
    /// moved, the reading is out by as much.
    pub fn peers_moved(&self, peers_median: Option<Nanos>) -> Nanos {
        let both = peers_median.zip(self.peers_then);
        both.map_or(Nanos::ZERO, |(now, then)| now - then)
    }

    pub fn reading(&self, now: Uptime, period: Nanos) -> Option<&Sample> {
        self.answer
            .filter(|&(heard, _)| now - heard <= stale_after(period))?;
        self.filter.latest()
    }

    pub fn report(&self, now: Uptime, period: Nanos, budget: Nanos) -> ServerReport {
        let reading = self.reading(now, period);
        let answer = reading.and(self.answer).map(|(_, answer)| answer);
        let (state, leap) = match (answer, self.failure) {
            (Some(answer), _) => (ServerState::Usable, Some(answer.leap)),
            (None, Some(Failure::Unsynchronised)) => {
                (ServerState::Unsynchronised, Some(Leap::Unsynchronised))
            }
            (None, _) => (ServerState::Down, None),
        };
        ServerReport {
            server: self.target.clone(),
            state,
            measurement: reading.map(|reading| Measurement::of(reading, now)),
            verdict: reading.map(|reading| reading.skew.verdict(budget)),
            stratum: answer.map(|answer| answer.stratum),
            leap,
            failure: self.failure.filter(|_| reading.is_none()),
            requests: self.requests,
            failures: self.failures.clone(),
        }
    }
}
