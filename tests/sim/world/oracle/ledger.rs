//! What really happened to one process: its exchanges, in true time.

use std::collections::VecDeque;

use clockskew_exporter::model::NodeId;
use clockskew_exporter::probe::Settings;
use clockskew_exporter::skew::{Nanos, Uptime};

use crate::world::Address;

/// One packet's way from one process to another.
#[derive(Clone, Copy, Debug)]
pub struct Trip {
    pub written: Nanos,
    pub left: Nanos,
    pub arrived: Nanos,
    pub read: Nanos,
}

impl Trip {
    pub fn on_wire(&self) -> Nanos {
        self.arrived - self.left
    }

    pub fn in_all(&self) -> Nanos {
        self.read - self.written
    }
}

/// A request and its reply.
#[derive(Clone, Copy, Debug)]
pub struct Exchange {
    pub address: Address,
    /// What answered, and its id if it was an exporter.
    pub machine: usize,
    pub id: Option<NodeId>,
    /// When the reply was stamped, by the client's clock.
    pub at: Uptime,
    pub out: Trip,
    pub back: Trip,
    /// No earlier round of late was anywhere near as fast, so this one may show an old jump.
    pub is_first_sharp: bool,
}

impl Exchange {
    pub fn began(&self) -> Nanos {
        self.out.written
    }

    pub fn ended(&self) -> Nanos {
        self.back.read
    }

    pub fn length(&self) -> Nanos {
        self.ended() - self.began()
    }

    /// Whether both read one process at one address.
    pub fn continues(&self, other: &Self) -> bool {
        (self.address, self.id) == (other.address, other.id)
    }

    pub fn is_balanced(&self) -> bool {
        matches!(self.address, Address::Balancer(_))
    }
}

/// The dealings with one other machine. Every list is oldest first.
#[derive(Debug)]
pub struct Path {
    pub machine: usize,
    pub exchanges: VecDeque<Exchange>,
    /// Exchanges of the last hour that no later one has beaten, so the first is the fastest.
    pub fastest: VecDeque<Exchange>,
    /// When each round began that had an answer in time.
    pub answered_rounds: Vec<Nanos>,
    /// No measured round trip can ever have been shorter.
    pub least_on_wire: Nanos,
    /// The exchanges behind the readings that were scraped in the last minute, and one before.
    pub scraped: VecDeque<Exchange>,
    /// When the first reading of that process was made.
    pub read_since: Nanos,
}

impl Path {
    pub fn note_scraped(&mut self, source: Exchange) {
        match self.scraped.back() {
            Some(last) if last.at == source.at => return,
            Some(last) if last.continues(&source) => {}
            _ => (self.scraped, self.read_since) = (VecDeque::new(), source.back.left),
        }
        self.scraped.push_back(source);
    }
}

#[derive(Debug)]
pub struct Ledger {
    pub paths: Vec<Path>,
    /// The last step of its clock, or else its start.
    pub stepped: Nanos,
    /// The same, for a step that is large enough to be noticed.
    pub noticeably_stepped: Nanos,
    /// When it last changed whom it probes.
    pub reassigned: Nanos,
    timeout: Nanos,
    round: Nanos,
}

impl Ledger {
    pub fn new(now: Nanos, settings: &Settings) -> Self {
        Self {
            paths: Vec::new(),
            stepped: now,
            noticeably_stepped: now,
            reassigned: now,
            timeout: settings.timeout,
            round: settings.interval,
        }
    }

    pub fn path(&self, machine: usize) -> Option<&Path> {
        self.paths.iter().find(|path| path.machine == machine)
    }

    pub fn path_mut(&mut self, machine: usize) -> &mut Path {
        let known = self.paths.iter().position(|path| path.machine == machine);
        let index = known.unwrap_or_else(|| {
            self.paths.push(Path {
                machine,
                exchanges: VecDeque::new(),
                fastest: VecDeque::new(),
                answered_rounds: Vec::new(),
                least_on_wire: Nanos::MAX,
                scraped: VecDeque::new(),
                read_since: Nanos::MAX,
            });
            self.paths.len() - 1
        });
        &mut self.paths[index]
    }

    /// Newest first.
    pub fn exchanges_with(&self, machine: usize) -> impl Iterator<Item = &Exchange> + Clone {
        let path = self.path(machine).into_iter();
        path.flat_map(|path| path.exchanges.iter().rev())
    }

    /// Whether the process was still waiting for this reply, even if its clock ran fast.
    pub fn is_timely(&self, exchange: &Exchange) -> bool {
        exchange.length() < self.timeout * 9 / 10 && exchange.began() > self.stepped
    }

    /// `ticked` is its length by this host's clock, which a freeze cuts short.
    pub fn enter(&mut self, ticked: Nanos, mut exchange: Exchange) {
        let round_began = exchange.began() - self.round / 2;
        let counts = self.is_timely(&exchange) && !exchange.is_balanced();
        let path = self.path_mut(exchange.machine);
        let mut earlier = path
            .exchanges
            .iter()
            .rev()
            .filter(|it| it.ended() < round_began);
        exchange.is_first_sharp = earlier.all(|it| it.length() > exchange.length() * 2);
        path.exchanges.push_back(exchange);
        let on_wire = exchange.out.on_wire() + exchange.back.on_wire();
        path.least_on_wire = (path.least_on_wire).min(on_wire - (exchange.length() - ticked));
        if counts {
            let beaten = |earlier: &Exchange| earlier.length() >= exchange.length();
            while path.fastest.back().is_some_and(beaten) {
                path.fastest.pop_back();
            }
            path.fastest.push_back(exchange);
            if path.answered_rounds.last() < Some(&round_began) {
                path.answered_rounds.push(exchange.began());
            }
        }
    }
}

pub fn forget_before(exchanges: &mut VecDeque<Exchange>, horizon: Uptime) {
    while exchanges.front().is_some_and(|first| first.at < horizon) {
        exchanges.pop_front();
    }
}
