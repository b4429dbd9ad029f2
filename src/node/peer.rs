//! One peer: when to probe it, and what its answers have shown.

use std::net::SocketAddr;

use rand::Rng;

use super::Params;
use super::senders::Senders;
use crate::model::{Addresses, Failure, Identity, Ignored, Now, PeerHistory, Stamping, Target};
use crate::probe::{Answer, Backoff, Client, Heard, Link, Links, Stamp, Transmit};
use crate::skew::{JumpDetector, Nanos, Path, Sample, Trail, Uptime};

/// The first exchange finds the caches cold and the last is never refined, which leaves two good ones.
const BURST: u8 = 4;
/// Bounds the state kept for a timeout far longer than the interval.
const MOST_OPEN_REQUESTS: usize = 64;
/// A balancer keeps each source port on one backend, so only new ports can show that it is there.
const ROUNDS_PER_LINK: u32 = 30;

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
    pub history: PeerHistory,
    pub senders: Senders,
    /// Absent until the next request opens one.
    pub link: Option<Link>,
    pub client: Client,
    rounds_on_link: u32,
    addresses: Addresses,
    address: Option<SocketAddr>,
    link_suspect: bool,
    heard: Option<Heard>,
    backoff: Backoff,
    round: Round,
}

impl Peer {
    pub fn new(target: Target) -> Self {
        Self {
            history: PeerHistory::new(target),
            senders: Senders::default(),
            link: None,
            client: Client::default(),
            rounds_on_link: 0,
            addresses: Addresses::Pending,
            address: None,
            link_suspect: false,
            heard: None,
            backoff: Backoff::default(),
            round: Round::default(),
        }
    }

    /// Returns true if the name now leads somewhere else, and its readings are dropped.
    pub fn set_addresses(&mut self, addresses: Addresses) -> bool {
        let stays = self
            .address
            .is_some_and(|current| addresses.known().contains(&current));
        let moved = !stays && addresses != self.addresses;
        if moved {
            self.move_to(addresses.known().first().copied());
            (self.client, self.round, self.backoff) = Default::default();
            (self.heard, self.history.failure, self.link_suspect) = (None, None, false);
            (self.history.identity, self.history.path) = (None, Path::default());
        }
        self.addresses = addresses;
        moved
    }

    fn move_to(&mut self, address: Option<SocketAddr>) {
        (self.address, self.link) = (address, None);
        self.forget_clock();
    }

    /// The time between this peer's readings.
    pub fn period(&self, params: &Params) -> Nanos {
        params.interval + self.ntp_pace(params)
    }

    /// The host's own time daemon shares an NTP server's rate limit with us.
    fn ntp_pace(&self, params: &Params) -> Nanos {
        let is_server = self.history.identity == Some(Identity::NtpServer)
            || self.client.ntp_server_suspected();
        if is_server {
            params.ntp_interval
        } else {
            Nanos::ZERO
        }
    }

    pub fn is_up(&self, now: Uptime, params: &Params) -> bool {
        (self.heard).is_some_and(|heard| heard.is_fresh(now, self.period(params)))
    }

    pub fn reading(&self, now: Uptime, params: &Params) -> Option<&Sample> {
        self.history
            .filter
            .latest()
            .filter(|_| self.is_up(now, params))
    }

    /// One request is enough for an NTP server, and for this node once it has shown itself nearby.
    fn wants_burst(&self, params: &Params) -> bool {
        let is_sharp = |reading: &Sample| reading.round_trip <= params.budget;
        match self.history.identity {
            Some(Identity::Exporter(id)) => {
                id != params.id || !self.history.filter.latest().is_some_and(is_sharp)
            }
            Some(Identity::NtpServer) | None => false,
        }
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
            self.history.probes += 1;
            return self.fail(Failure::Resolve, now, params);
        }
        if self.link_suspect {
            self.relink();
        } else if self.rounds_on_link >= ROUNDS_PER_LINK && self.client.open_requests() == 0 {
            self.link = None;
        }
        self.rounds_on_link = self.rounds_on_link.saturating_add(1);
        if self.history.identity != Some(Identity::NtpServer) {
            // Refining an exchange of the last round would gain less than its age has cost.
            self.client.break_chain();
        }
        let up = self.is_up(now, params);
        self.round = Round {
            began: Some(now),
            requests_left: if up && self.wants_burst(params) {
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
            self.history.failures.count(failure);
        }
        let all = self.addresses.known();
        let following = all
            .iter()
            .skip_while(|&&address| Some(address) != self.address)
            .nth(1);
        let next = following.or(all.first()).copied();
        if next != self.address {
            self.move_to(next);
        }
        (self.link, self.link_suspect) = (None, false);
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
        links: &mut Links,
        rng: &mut impl Rng,
    ) -> Option<Transmit> {
        if !std::mem::take(&mut self.round.send_now) {
            return None;
        }
        let to = self.address?;
        let datagram = if self.round.requests_left > 0 {
            self.round.requests_left -= 1;
            self.round.overdue_at = Some(now.uptime + params.interval / (2 * i64::from(BURST)));
            self.history.probes += 1;
            self.client
                .request(now, params.timeout, params.keys.signing_key(), rng)
        } else if std::mem::take(&mut self.round.try_unsigned) {
            self.client.unsigned_request(rng)
        } else {
            return None;
        };
        let link = *self.link.get_or_insert_with(|| {
            self.rounds_on_link = 0;
            links.open()
        });
        Some(Transmit { link, to, datagram })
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
        if let Some(sender) = reply.identity {
            if self.senders.is_straggler(sender, reply.asked) {
                return Err(Ignored::Late);
            }
            self.senders.hear(sender, now);
            if self.history.identity.replace(sender) != Some(sender) {
                self.forget_clock();
            }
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
            self.history.filter.offer(sample);
        }
        if !self.wants_burst(params) {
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
            self.history.failures.count(Failure::Step);
        }
        self.client.break_chain();
        self.forget_readings();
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
        self.history.failure = None;
        self.history.stamping = self.round.best_stamping;
        let (period, history) = (self.period(params), &mut self.history);
        if let Some(reading) = history.filter.commit(period) {
            history.jump_detector.observe(reading);
            history.trail.observe(&reading);
            (history.path).observe(&history.filter, history.jump_detector.steady_since());
        }
        // A burst that spans a stall can end long after its best exchange.
        let latest = history
            .filter
            .latest()
            .map_or(answered, |reading| reading.at);
        self.heard = Some(Heard::new(answered.min(latest + period * 3 / 2), period));
    }

    fn fail(&mut self, failure: Failure, now: Uptime, params: &Params) {
        self.history.failures.count(failure);
        self.history.failure = Some(failure);
        match failure {
            Failure::Unsynchronised => self.heard = None,
            Failure::Timeout | Failure::Refused | Failure::Network => {
                self.link_suspect = !self.is_up(now, params);
            }
            _ => {}
        }
    }

    /// The trail stays, so that it spans a step of this host's clock.
    fn forget_readings(&mut self) {
        self.history.filter.clear();
        self.history.jump_detector = JumpDetector::default();
    }

    fn forget_clock(&mut self) {
        self.forget_readings();
        self.history.trail = Trail::default();
    }
}
