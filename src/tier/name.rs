//! One configured name, and which of its addresses count as servers.
//!
//! A dual-stack server would vote twice, so only one family counts. That is IPv4 wherever it
//! answers, so that two names for such a server arrive at the same address.

use std::net::SocketAddr;

use super::Pace;
use super::server::Server;
use crate::label::Tally;
use crate::model::{Addresses, Failure, ServerEvidence, Target};
use crate::skew::Uptime;

/// In each family.
const MOST_ADDRESSES: usize = 8;

#[derive(Debug)]
pub struct Name {
    pub target: Target,
    pub requests: u64,
    pub failures: Tally<Failure>,
    v4: Vec<SocketAddr>,
    v6: Vec<SocketAddr>,
    unresolved: bool,
    /// When the want of an address last counted as a failed poll.
    last_counted: Option<Uptime>,
}

impl Name {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            requests: 0,
            failures: Tally::default(),
            v4: Vec::new(),
            v6: Vec::new(),
            unresolved: false,
            last_counted: None,
        }
    }

    /// Keeps the lowest addresses, so that every host picks the same ones.
    pub fn set_addresses(&mut self, addresses: &Addresses, most: usize) {
        self.unresolved = *addresses == Addresses::Unresolved;
        (self.v4, self.v6) = addresses
            .known()
            .iter()
            .partition(|address| address.is_ipv4());
        for family in [&mut self.v4, &mut self.v6] {
            family.sort_unstable();
            family.dedup();
            family.truncate(MOST_ADDRESSES.min(most / 2));
        }
    }

    pub fn addresses(&self) -> impl Iterator<Item = SocketAddr> {
        self.v4.iter().chain(&self.v6).copied()
    }

    pub fn has(&self, address: SocketAddr) -> bool {
        self.addresses().any(|own| own == address)
    }

    /// Both families are asked at first, so that a silent one costs no wait.
    pub fn wants(&self, address: SocketAddr, all: &[Server], now: Uptime, pace: Pace) -> bool {
        let works = |server: ServerEvidence| match server.failure {
            // The same server must not be pestered by another way.
            Some(failure) => failure == Failure::Rate,
            None => server.answer.is_some(),
        };
        self.v4.contains(&address)
            || self.v6.contains(&address) && !evidence(&self.v4, all, now, pace).any(works)
    }

    pub fn count_if_unresolved(&mut self, now: Uptime, pace: Pace) {
        if self.unresolved
            && self
                .last_counted
                .is_none_or(|last| now - last >= pace.interval)
        {
            self.last_counted = Some(now);
            self.requests += 1;
            self.failures.count(Failure::Resolve);
        }
    }

    /// Never empty: a name without an address stands for one server that is down.
    pub fn servers<'a>(
        &'a self,
        all: &'a [Server],
        now: Uptime,
        pace: Pace,
    ) -> impl Iterator<Item = ServerEvidence<'a>> {
        let answers = |family| evidence(family, all, now, pace).any(|it| it.answer.is_some());
        let family = match self.v4.is_empty() || !answers(&self.v4) && answers(&self.v6) {
            true => &self.v6,
            false => &self.v4,
        };
        let nowhere = family.is_empty().then_some(ServerEvidence {
            address: None,
            failure: self.unresolved.then_some(Failure::Resolve),
            is_own_clock: false,
            answer: None,
        });
        evidence(family, all, now, pace).chain(nowhere)
    }

    pub fn is_tried(&self, all: &[Server], now: Uptime, pace: Pace) -> bool {
        let tried = |server: ServerEvidence| server.answer.is_some() || server.failure.is_some();
        let counted = || self.servers(all, now, pace);
        let may_fall_back = counted().all(|server| server.answer.is_none());
        counted().all(tried) && (!may_fall_back || evidence(&self.v6, all, now, pace).all(tried))
    }
}

fn evidence<'a>(
    family: &'a [SocketAddr],
    all: &'a [Server],
    now: Uptime,
    pace: Pace,
) -> impl Iterator<Item = ServerEvidence<'a>> {
    let servers = all.iter().filter(|server| family.contains(&server.address));
    servers.map(move |server| server.evidence(now, pace))
}
