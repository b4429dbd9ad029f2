//! One server of the NTP tier: when to poll it, and what its answers have shown.

use std::net::SocketAddr;

use rand::Rng;

use super::Pace;
use crate::model::{Claims, Failure, Identity, Now, ServerAnswer, ServerEvidence};
use crate::probe::{
    Backoff, Client, HEADER_LEN, Heard, Keyring, Link, Links, Reply, Stamp, Transmit,
};
use crate::skew::{Filter, Nanos, Sample, Uptime};

/// RFC 5905 counts a server that admits to this much as unsynchronised.
const WORST_ROOT_DISTANCE: Nanos = Nanos::from_secs(16);

#[derive(Debug)]
pub struct Server {
    pub address: SocketAddr,
    pub on_judged_host: bool,
    pub client: Client,
    /// Each poll has a new one, and so a new source port.
    pub link: Option<Link>,
    filter: Filter,
    /// The last failure since the last answer.
    failure: Option<Failure>,
    claims: Option<Claims>,
    root_distance: Nanos,
    heard: Option<Heard>,
    backoff: Backoff,
    last_poll: Option<Uptime>,
    send_now: bool,
}

impl Server {
    pub fn new(address: SocketAddr) -> Self {
        Self {
            address,
            on_judged_host: false,
            client: Client::default(),
            link: None,
            filter: Filter::default(),
            failure: None,
            claims: None,
            root_distance: Nanos::ZERO,
            heard: None,
            backoff: Backoff::default(),
            last_poll: None,
            send_now: false,
        }
    }

    /// One request at a time: the next waits until this one is answered or given up.
    pub fn poll_timeout(&self, pace: Pace) -> Uptime {
        let wait = self.backoff.wait().max(pace.interval);
        let next_poll = self.last_poll.map(|last| last + wait);
        self.client.deadline().or(next_poll).unwrap_or_default()
    }

    pub fn has_backed_off(&self) -> bool {
        self.backoff.wait() > Nanos::ZERO
    }

    pub fn is_due(&self, now: Uptime, pace: Pace) -> bool {
        self.poll_timeout(pace) <= now
    }

    pub fn handle_timeout(&mut self, now: Uptime) -> Option<Failure> {
        self.client.deadline().filter(|&deadline| deadline <= now)?;
        self.abandon(Failure::Timeout).then_some(Failure::Timeout)
    }

    /// A poll that is not `wanted` is skipped.
    pub fn start_poll(&mut self, now: Uptime, wanted: bool) {
        (self.last_poll, self.send_now) = (Some(now), wanted);
    }

    pub fn poll_transmit(
        &mut self,
        now: Now,
        pace: Pace,
        links: &mut Links,
        rng: &mut impl Rng,
    ) -> Option<Transmit> {
        std::mem::take(&mut self.send_now).then(|| {
            // Refining an exchange of the last poll would gain less than its age has cost.
            self.client.break_chain();
            Transmit {
                link: *self.link.insert(links.open()),
                to: self.address,
                datagram: self.client.request(now, pace.timeout, None, rng),
            }
        })
    }

    /// Returns the failure, if the reply ended the poll without a measurement.
    pub fn handle_reply(
        &mut self,
        bytes: &[u8],
        arrived: Stamp,
        now: Uptime,
        pace: Pace,
    ) -> Option<Failure> {
        // The request was unsigned, so whatever follows the header is of no use.
        let header = bytes.get(..HEADER_LEN)?;
        let reply =
            (self.client).handle_reply(header, arrived, now, &Keyring::default(), pace.resolution);
        let outcome = usable(&reply.ok()?);
        self.link = None;
        self.backoff.record(outcome.map(drop), pace.interval);
        self.failure = outcome.err();
        match outcome {
            Ok((sample, claims)) => self.accept(sample, claims, pace),
            Err(Failure::Unsynchronised) => self.forget(),
            Err(_) => {}
        }
        self.failure
    }

    fn accept(&mut self, sample: Sample, claims: Claims, pace: Pace) {
        self.heard = Some(Heard::new(sample.at, pace.interval));
        let before = self.claims.replace(claims).unwrap_or(claims);
        self.filter.offer(sample);
        let distance = claims.quality.root_distance();
        // The reading may be that of the poll before.
        self.root_distance = match self.filter.commit(pace.interval) {
            Some(reading) if reading == sample => distance,
            Some(_) => distance.max(before.quality.root_distance()),
            None => distance.max(self.root_distance),
        };
    }

    /// Gives up the open request. False if there is none.
    pub fn abandon(&mut self, failure: Failure) -> bool {
        let was_open = self.client.abandon_oldest().is_some();
        if was_open {
            (self.link, self.failure) = (None, Some(failure));
        }
        was_open
    }

    pub fn forget(&mut self) {
        self.filter.clear();
    }

    pub fn evidence(&self, now: Uptime, pace: Pace) -> ServerEvidence<'_> {
        let fresh = self
            .heard
            .is_some_and(|heard| heard.is_fresh(now, pace.interval));
        let answer = self.filter.latest().filter(|_| fresh).zip(self.claims);
        ServerEvidence {
            address: Some(self.address),
            failure: self.failure,
            is_own_clock: self.on_judged_host && self.claims.is_some_and(|it| it.follows_own_clock),
            answer: answer.map(|(reading, claims)| ServerAnswer {
                reading,
                filter: &self.filter,
                claims,
                root_distance: self.root_distance,
            }),
        }
    }
}

fn usable(reply: &Reply) -> Result<(Sample, Claims), Failure> {
    let (answer, claims) = (reply.outcome?, reply.header.claims());
    let has_time = reply.identity == Some(Identity::NtpServer)
        && claims.quality.root_distance() < WORST_ROOT_DISTANCE;
    has_time
        .then_some((answer.sample, claims))
        .ok_or(Failure::Unsynchronised)
}
