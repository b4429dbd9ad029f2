//! One peer: when to probe it, and what its answers have shown.

use std::net::SocketAddr;

use rand::Rng;

use super::{Link, Params, Transmit, stale_after};
use crate::clock::Now;
use crate::label::Tally;
use crate::peers::{Addresses, Target};
use crate::probe::{Answer, Backoff, Client, Identity, Stamp};
use crate::skew::{Filter, JumpDetector, Nanos, Sample, Uptime};
use crate::snapshot::{Failure, Ignored, Jumps, Stamping};

/// The first exchange finds the caches cold and the last is never refined, which leaves two good ones.
const BURST: u8 = 4;
/// Bounds the state kept for a timeout far longer than the interval.
const MOST_OPEN_REQUESTS: usize = 64;

/// The requests of one round. Each leaves when the previous one is answered, or overdue.
#[derive(Debug, Default)]
struct Round {
    began: Option<Uptime>,
    requests_left: u8,
    /// Follow an unanswered signed request with an unsigned one.
    try_unsigned: bool,
    send_now: bool,
    overdue_at: Option<Uptime>,
    /// The time of the last answer that is not yet committed.
    answered: Option<Uptime>,
    best_stamping: Option<Stamping>,
}

#[derive(Debug)]
pub struct Peer {
    pub target: Target,
    pub link: Link,
    pub client: Client,
    /// Outlasts an outage, so that a silent NTP server is still polled gently.
    pub identity: Option<Identity>,
    pub filter: Filter,
    pub jump_detector: JumpDetector,
    pub jumps: Jumps,
    pub stamping: Option<Stamping>,
    /// The last failure since the last reading.
    pub failure: Option<Failure>,
    pub probes: u64,
    pub failures: Tally<Failure>,
    addresses: Addresses,
    address: Option<SocketAddr>,
    link_suspect: bool,
    heard: Option<Uptime>,
    backoff: Backoff,
    round: Round,
}

impl Peer {
    pub fn new(target: Target, link: Link) -> Self {
        Self {
            target,
            link,
            client: Client::default(),
            identity: None,
            filter: Filter::default(),
            jump_detector: JumpDetector::default(),
            jumps: Jumps::default(),
            stamping: None,
            failure: None,
            probes: 0,
            failures: Tally::default(),
            addresses: Addresses::Pending,
            address: None,
            link_suspect: false,
            heard: None,
            backoff: Backoff::default(),
            round: Round::default(),
        }
    }

    /// Returns true if the name now leads somewhere else, and all that was known of it is dropped.
    pub fn set_addresses(&mut self, addresses: Addresses) -> bool {
        let known = known(&addresses);
        let stays = self.address.is_some_and(|current| known.contains(&current));
        let moved = !stays && addresses != self.addresses;
        if moved {
            *self = Self {
                address: known.first().copied(),
                jumps: self.jumps,
                probes: self.probes,
                failures: std::mem::take(&mut self.failures),
                ..Self::new(self.target.clone(), self.link.next())
            };
        }
        self.addresses = addresses;
        moved
    }

    /// The time between this peer's readings.
    pub fn period(&self, params: &Params) -> Nanos {
        params.interval + self.ntp_pace(params)
    }

    /// The host's own time daemon shares an NTP server's rate limit with us.
    fn ntp_pace(&self, params: &Params) -> Nanos {
        let is_server =
            self.identity == Some(Identity::NtpServer) || self.client.ntp_server_suspected();
        if is_server {
            params.ntp_interval
        } else {
            Nanos::ZERO
        }
    }

    pub fn is_up(&self, now: Uptime, params: &Params) -> bool {
        self.heard
            .is_some_and(|heard| now - heard <= stale_after(self.period(params)))
    }

    /// Keeps a peer that is down that way until it answers, whatever the settings become.
    pub fn expire(&mut self, now: Uptime, params: &Params) {
        if !self.is_up(now, params) {
            self.heard = None;
        }
    }

    pub fn reading(&self, now: Uptime, params: &Params) -> Option<&Sample> {
        self.filter.latest().filter(|_| self.is_up(now, params))
    }

    fn is_other_exporter(&self, params: &Params) -> bool {
        matches!(self.identity, Some(Identity::Exporter(id)) if id != params.id)
    }

    pub fn start_round(&mut self, now: Uptime, params: &Params) {
        let wait = self.backoff.wait().max(self.ntp_pace(params));
        if self.addresses == Addresses::Pending
            || self.round.began.is_some_and(|last| now - last < wait)
        {
            return;
        }
        self.commit(params);
        if self.addresses == Addresses::Unresolved {
            self.probes += 1;
            return self.fail(Failure::Resolve, now, params);
        }
        if self.link_suspect {
            self.relink();
        }
        if self.identity != Some(Identity::NtpServer) {
            // Refining an exchange of the last round would gain less than its age has cost.
            self.client.break_chain();
        }
        let up = self.is_up(now, params);
        self.round = Round {
            began: Some(now),
            requests_left: if up && self.is_other_exporter(params) {
                BURST
            } else {
                1
            },
            try_unsigned: !up && params.keys.signing_key().is_some(),
            send_now: true,
            ..Round::default()
        };
    }

    /// A new socket picks up a changed source address or route, and tries the name's next address.
    fn relink(&mut self) {
        while let Some(failure) = self.client.abandon_oldest() {
            self.failures.count(failure);
        }
        let all = known(&self.addresses);
        let following = all
            .iter()
            .skip_while(|&&address| Some(address) != self.address)
            .nth(1);
        let next = following.or(all.first()).copied();
        if next != self.address {
            self.address = next;
            self.forget();
        }
        self.link = self.link.next();
        self.link_suspect = false;
    }

    pub fn poll_timeout(&self) -> Option<Uptime> {
        self.round
            .overdue_at
            .into_iter()
            .chain(self.client.deadline())
            .min()
    }

    pub fn handle_timeout(&mut self, now: Uptime, params: &Params) {
        if self
            .round
            .overdue_at
            .take_if(|&mut overdue| overdue <= now)
            .is_some()
        {
            self.commit(params);
            self.round.send_now = true;
        }
        while self
            .client
            .deadline()
            .is_some_and(|deadline| deadline <= now)
            || self.client.open_requests() > MOST_OPEN_REQUESTS
        {
            if let Some(failure) = self.client.abandon_oldest() {
                self.fail(failure, now, params);
            }
        }
    }

    pub fn poll_transmit(
        &mut self,
        now: Now,
        params: &Params,
        rng: &mut impl Rng,
    ) -> Option<Transmit> {
        if !std::mem::take(&mut self.round.send_now) {
            return None;
        }
        let to = self.address?;
        let datagram = if self.round.requests_left > 0 {
            self.round.requests_left -= 1;
            self.round.overdue_at = Some(now.uptime + params.interval / (2 * i64::from(BURST)));
            self.probes += 1;
            self.client
                .request(now, params.timeout, params.keys.signing_key(), rng)
        } else if std::mem::take(&mut self.round.try_unsigned) {
            self.client.unsigned_request(rng)
        } else {
            return None;
        };
        Some(Transmit {
            link: self.link,
            to,
            datagram,
        })
    }

    pub fn handle_reply(
        &mut self,
        bytes: &[u8],
        arrived: Stamp,
        now: Uptime,
        params: &Params,
    ) -> Result<(), Ignored> {
        let reply =
            self.client
                .handle_reply(bytes, arrived, now, &params.keys, params.resolution)?;
        if reply.identity.is_some() && reply.identity != self.identity {
            self.forget();
            self.identity = reply.identity;
        }
        self.backoff
            .record(reply.outcome.map(drop), self.period(params));
        match reply.outcome {
            Ok(answer) => self.accept(answer, now, params),
            Err(failure) => {
                self.end_round(params);
                self.fail(failure, now, params);
            }
        }
        Ok(())
    }

    fn accept(&mut self, answer: Answer, now: Uptime, params: &Params) {
        for sample in answer.refined.into_iter().chain([answer.sample]) {
            self.filter.offer(sample);
        }
        if !self.is_other_exporter(params) {
            self.round.requests_left = 0;
        } else if self.round.best_stamping.is_none() && !self.is_up(now, params) {
            self.round.requests_left = BURST - 1;
        }
        self.link_suspect = false;
        self.round.answered = Some(answer.sample.at);
        self.round.best_stamping = self.round.best_stamping.max(Some(answer.stamping));
        self.round.try_unsigned = false;
        if self.round.requests_left > 0 {
            self.round.send_now = true;
        } else {
            self.end_round(params);
        }
    }

    pub fn handle_error(&mut self, failure: Failure, now: Uptime, params: &Params) {
        if self.client.abandon_newest() {
            self.end_round(params);
            self.fail(failure, now, params);
        }
    }

    pub fn handle_step(&mut self) {
        while self.client.abandon_oldest().is_some() {
            self.failures.count(Failure::Step);
        }
        self.client.break_chain();
        self.forget();
        self.round = Round {
            began: self.round.began,
            ..Round::default()
        };
    }

    fn end_round(&mut self, params: &Params) {
        self.round.requests_left = 0;
        self.round.try_unsigned = false;
        self.round.overdue_at = None;
        self.commit(params);
    }

    fn commit(&mut self, params: &Params) {
        let Some(answered) = self.round.answered.take() else {
            return;
        };
        self.heard = Some(answered);
        self.failure = None;
        self.stamping = self.round.best_stamping;
        if let Some(reading) = self.filter.commit(self.period(params)) {
            self.jump_detector.observe(reading);
        }
    }

    fn fail(&mut self, failure: Failure, now: Uptime, params: &Params) {
        self.failures.count(failure);
        self.failure = Some(failure);
        match failure {
            Failure::Unsynchronised => self.heard = None,
            Failure::Timeout | Failure::Refused | Failure::Network => {
                self.link_suspect = !self.is_up(now, params);
            }
            _ => {}
        }
    }

    fn forget(&mut self) {
        self.filter.clear();
        self.jump_detector = JumpDetector::default();
    }
}

fn known(addresses: &Addresses) -> &[SocketAddr] {
    match addresses {
        Addresses::Known(all) => all,
        Addresses::Pending | Addresses::Unresolved => &[],
    }
}
