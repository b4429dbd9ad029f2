//! Whole clusters in virtual time, on the production state machines. See `docs/simulation.md`.
//!
//! Machines are numbered: first the hosts, then the servers of the NTP tier.

mod audit;
pub mod chaos;
mod clock;
mod daemon;
mod faults;
pub mod fleet;
mod network;
mod queue;

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use clockskew_exporter::config::Settings;
use clockskew_exporter::judge::assess;
use clockskew_exporter::model::Assessment;
use clockskew_exporter::model::{ListedPeer, Target, Zone};
use clockskew_exporter::skew::{Nanos, Uptime, WallTime};
use rand::{RngExt, SeedableRng};

pub use self::audit::Checked;
use self::clock::Clock;
use self::daemon::{Event, Host};
pub use self::network::Network;
use self::queue::Queue;

pub type Dice = rand::rngs::Xoshiro256PlusPlus;

pub fn ms(millis: f64) -> Nanos {
    secs(millis / 1e3)
}

pub fn secs(secs: f64) -> Nanos {
    Nanos::from_secs_f64(secs)
}

const FIRST_ADDRESS: Ipv4Addr = Ipv4Addr::new(10, 0, 0, 1);

fn address(machine: usize) -> SocketAddr {
    let ip = Ipv4Addr::from_bits(FIRST_ADDRESS.to_bits() + machine as u32);
    (ip, 10123).into()
}

fn machine_at(address: SocketAddr) -> usize {
    match address.ip() {
        IpAddr::V4(ip) => (ip.to_bits() - FIRST_ADDRESS.to_bits()) as usize,
        IpAddr::V6(_) => unreachable!("every machine has an IPv4 address"),
    }
}

pub fn name(machine: usize) -> Target {
    address(machine).into()
}

pub fn machine_named(name: &Target) -> usize {
    machine_at(name.address().expect("every name is an address"))
}

/// A cluster before it starts.
#[derive(Clone, Debug)]
pub struct Plan {
    pub seed: u64,
    /// How far each host's clock, and each server's, is ahead of true time.
    pub hosts: Vec<Nanos>,
    pub servers: Vec<Nanos>,
    /// The common peer list is this many of the hosts, from the first.
    pub listed: usize,
    /// Hosts whose kernel gives no timestamps.
    pub unstamped: Vec<usize>,
    pub network: Network,
    pub settings: Settings,
    /// True time at the start.
    pub epoch: WallTime,
}

impl Plan {
    /// Hosts that are ahead by these many milliseconds, on one quiet LAN, with default settings.
    pub fn of(offsets: &[f64]) -> Self {
        Self {
            seed: 0,
            hosts: offsets.iter().copied().map(ms).collect(),
            servers: Vec::new(),
            listed: offsets.len(),
            unstamped: Vec::new(),
            network: Network::default(),
            settings: Settings::default(),
            epoch: WallTime(Nanos::from_secs(1_800_000_000)),
        }
    }

    pub fn with_tier(self, offsets: &[f64]) -> Self {
        let servers = offsets.iter().copied().map(ms).collect();
        Self { servers, ..self }
    }

    /// Starts the cluster and runs it for a while.
    pub fn run(self, seconds: f64) -> World {
        let mut world = World::new(self);
        world.run(seconds);
        world
    }
}

pub struct World {
    pub network: Network,
    pub checked: Checked,
    plan: Plan,
    now: Nanos,
    dice: Dice,
    clocks: Vec<Clock>,
    hosts: Vec<Host>,
    list: Vec<ListedPeer>,
    queue: Queue<Event>,
}

impl World {
    fn new(plan: Plan) -> Self {
        let mut dice = Dice::seed_from_u64(plan.seed);
        let clock = |&offset: &Nanos| {
            let uptime = Uptime(secs(dice.random_range(10.0..1e6)));
            Clock::showing(plan.epoch + offset, uptime)
        };
        let mut world = Self {
            network: plan.network.clone(),
            checked: Checked::default(),
            now: Nanos::ZERO,
            clocks: plan.hosts.iter().chain(&plan.servers).map(clock).collect(),
            dice,
            hosts: Vec::new(),
            list: Vec::new(),
            queue: Queue::default(),
            plan,
        };
        world.list = Vec::from_iter((0..world.plan.listed).map(|host| ListedPeer {
            target: name(host),
            zone: world.zone(host),
        }));
        for host in world.hosts() {
            world.boot(host);
        }
        world
    }

    fn zone(&self, host: usize) -> Option<Zone> {
        Zone::new(&self.network.sites.get(host)?.to_string())
    }

    pub fn hosts(&self) -> std::ops::Range<usize> {
        0..self.plan.hosts.len()
    }

    /// Lets time pass. Panics as soon as a host's report breaks an invariant.
    pub fn run(&mut self, seconds: f64) {
        let end = self.now + secs(seconds);
        while let Some((time, event)) = self.queue.pop_until(end) {
            self.now = time;
            self.dispatch(event);
        }
        self.now = end;
    }

    /// Runs until just after a host has sent a request.
    pub fn run_until_request(&mut self, host: usize) {
        let sent = self.hosts[host].requests;
        while self.hosts[host].requests == sent {
            let (time, event) = self.queue.pop_until(Nanos::MAX).expect("timers never end");
            self.now = time;
            self.dispatch(event);
        }
    }

    pub fn report(&self, host: usize) -> Assessment {
        let now = self.clocks[host].now(self.now);
        let node = &self.hosts[host].node;
        assess(&node.evidence(now), &node.observer())
    }

    pub fn reports(&self) -> impl Iterator<Item = Assessment> {
        self.hosts().map(|host| self.report(host))
    }

    /// How far a clock is ahead of true time.
    pub fn offset(&self, machine: usize) -> Nanos {
        self.clocks[machine].now(self.now).wall - (self.plan.epoch + self.now)
    }
}
