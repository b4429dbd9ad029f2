//! Whole clusters in virtual time, on the production state machines. See `docs/simulation.md`.
//!
//! Machines are numbered: first the hosts, then the NTP servers.

mod address;
pub mod chaos;
mod clock;
mod daemon;
mod faults;
pub mod fleet;
mod network;
mod oracle;
mod plan;
mod queue;
pub mod quiet;
pub mod replay;
mod server;
mod wire;

use std::collections::HashMap;

use clockskew_exporter::judge;
use clockskew_exporter::model::{Assessment, Snapshot, Target, Zone};
use clockskew_exporter::skew::{Nanos, Uptime};
use clockskew_exporter::web::metrics;
use rand::{RngExt, SeedableRng};

pub use self::address::{Address, name};
use self::clock::Clock;
use self::daemon::{Event, Host};
pub use self::network::Network;
use self::oracle::Published;
pub use self::oracle::{Claim, Tally};
pub use self::plan::{Plan, Turns, Zones};
use self::queue::Queue;
pub use self::server::Server;

pub type Dice = rand::rngs::Xoshiro256PlusPlus;

pub fn ms(millis: f64) -> Nanos {
    secs(millis / 1e3)
}

pub fn secs(secs: f64) -> Nanos {
    Nanos::from_secs_f64(secs)
}

pub struct World {
    pub network: Network,
    pub tally: Tally,
    plan: Plan,
    now: Nanos,
    dice: Dice,
    true_time: Clock,
    clocks: Vec<Clock>,
    hosts: Vec<Host>,
    addresses: HashMap<Target, Vec<Address>>,
    zones: Vec<Option<Zone>>,
    /// Each host whose exporter was replaced, and when.
    restarts: Vec<(usize, Nanos)>,
    published: Vec<Published>,
    queue: Queue<Event>,
}

impl World {
    fn new(plan: Plan) -> Self {
        let mut dice = Dice::seed_from_u64(plan.seed);
        let clock = |&offset: &Nanos| {
            let uptime = Uptime(secs(dice.random_range(10.0..1e6)));
            Clock::showing(plan.epoch + offset, uptime)
        };
        let servers = plan.servers.iter().map(|server| &server.offset);
        let resolved = |target: &Target| (target.clone(), plan.resolve(target));
        let mut world = Self {
            network: plan.network.clone(),
            tally: Tally::default(),
            now: Nanos::ZERO,
            true_time: Clock::showing(plan.epoch, Uptime::default()),
            clocks: plan.hosts.iter().chain(servers).map(clock).collect(),
            dice,
            hosts: Vec::new(),
            addresses: plan.listed().chain(&plan.tier).map(resolved).collect(),
            zones: (0..plan.machines()).map(|it| plan.zone(it)).collect(),
            restarts: Vec::new(),
            published: vec![Published::default(); plan.hosts.len()],
            queue: Queue::default(),
            plan,
        };
        for host in world.hosts() {
            world.boot(host);
        }
        world
    }

    fn resolve(&self, target: &Target) -> &[Address] {
        &self.addresses[target]
    }

    /// The first machine behind a listed name.
    pub fn machine_named(&self, target: &Target) -> usize {
        self.plan.behind(&self.resolve(target)[0], &0)[0]
    }

    fn server(&self, machine: usize) -> Option<&Server> {
        self.plan
            .servers
            .get(machine.checked_sub(self.hosts().end)?)
    }

    /// True time since the start.
    pub fn now(&self) -> Nanos {
        self.now
    }

    pub fn hosts(&self) -> std::ops::Range<usize> {
        0..self.plan.hosts.len()
    }

    /// Lets time pass. Panics as soon as a host's report breaches the oracle.
    pub fn run(&mut self, seconds: f64) {
        self.run_until(self.now + secs(seconds));
    }

    fn run_until(&mut self, end: Nanos) {
        while let Some((time, event)) = self.queue.pop_until(end) {
            self.now = time;
            self.dispatch(event);
        }
        self.now = self.now.max(end);
    }

    /// Runs until just after a host has sent a request, or for two rounds if it sends none.
    pub fn run_until_request(&mut self, host: usize) {
        let sent = self.hosts[host].requests;
        let end = self.now + self.plan.settings.probes.interval * 2;
        while self.hosts[host].requests == sent
            && let Some((time, event)) = self.queue.pop_until(end)
        {
            self.now = time;
            self.dispatch(event);
        }
    }

    pub fn report(&self, host: usize) -> Assessment {
        let now = self.clocks[host].now(self.now);
        let node = &self.hosts[host].node;
        judge::assess(&node.evidence(now), &node.observer())
    }

    /// The body of a host's `/metrics`.
    pub fn metrics(&self, host: usize) -> String {
        let snapshot = Snapshot {
            version: "simulated",
            simulated_offset: Nanos::ZERO,
            node: self.report(host),
            responder: self.hosts[host].responder.report.clone(),
            discovery: Vec::new(),
            process: Default::default(),
            last_reload_successful: true,
        };
        metrics::render(&snapshot, self.plan.settings.metrics).expect("a snapshot renders")
    }

    pub fn reports(&self) -> impl Iterator<Item = Assessment> {
        self.hosts().map(|host| self.report(host))
    }

    /// How far a clock is ahead of true time.
    pub fn offset(&self, machine: usize) -> Nanos {
        self.clocks[machine].lead(&self.true_time, self.now)
    }
}
