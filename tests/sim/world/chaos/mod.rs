//! A random cluster with a random history, all decided by one seed.

mod cluster;
mod incidents;

use std::ops::Range;

use clockskew_exporter::skew::Nanos;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

pub use self::cluster::network;
use super::queue::Queue;
use super::{Dice, World, ms, secs};

/// Right clocks stay this many milliseconds from true time: just inside the budget of each other.
const RIGHT: f64 = 2.45;
/// The fastest slews of ntpd and of chrony, in ppm.
const SLEW_LIMITS: [f64; 2] = [500.0, 83_333.0];
/// Rounds between one incident and the next, and between two updates of a time daemon.
const INCIDENT_GAP: Range<f64> = 0.0..60.0;
const DAEMON_GAP: Range<f64> = 4.0..16.0;

/// Evenly spread over the orders of magnitude.
fn magnitude(dice: &mut Dice, range: Range<f64>) -> f64 {
    dice.random_range(range.start.ln()..range.end.ln()).exp()
}

fn signed(dice: &mut Dice, range: Range<f64>) -> f64 {
    magnitude(dice, range) * if dice.random() { 1.0 } else { -1.0 }
}

/// Mostly at the edges, where a false verdict is likeliest.
fn right_offset(dice: &mut Dice) -> f64 {
    dice.random_range(-2.0 * RIGHT..2.0 * RIGHT)
        .clamp(-RIGHT, RIGHT)
}

enum Turn {
    Incident,
    /// The time daemon of a host brings its clock to where it thinks it belongs.
    Daemon(usize),
    HealNetwork,
    HealDiscovery,
    /// Machines that were led astray are right again.
    Return(Vec<usize>),
}

struct TimeDaemon {
    /// How far the time that it follows is off.
    astray: Nanos,
    slew_limit: f64,
    dead_until: Nanos,
}

struct Chaos {
    world: World,
    dice: Dice,
    /// Hosts' clocks suffer every fault, but never by enough to leave the budget.
    tame: bool,
    daemons: Vec<TimeDaemon>,
    turns: Queue<Turn>,
}

/// The `peers.interval` of a seed: the default for half of them.
pub fn interval(seed: u64) -> Nanos {
    secs([1.0, 2.0, 1.0, 5.0, 1.0, 16.0][(seed / 4 % 6) as usize])
}

/// One seed in four keeps every host right throughout.
pub fn run(seed: u64, interval: Nanos, rounds: i64) -> World {
    let mut dice = Dice::seed_from_u64(seed);
    let mut plan = cluster::plan(&mut dice, interval);
    plan.seed = seed;
    // The few clusters above the default mesh limit would take most of the time.
    let end = interval * rounds / if plan.hosts.len() > 32 { 10 } else { 1 };
    let daemon = |_| TimeDaemon {
        astray: Nanos::ZERO,
        slew_limit: *SLEW_LIMITS.choose(&mut dice).unwrap(),
        dead_until: Nanos::ZERO,
    };
    let mut chaos = Chaos {
        daemons: plan.hosts.iter().map(daemon).collect(),
        world: plan.run(0.0),
        dice,
        tame: seed.is_multiple_of(4),
        turns: Queue::default(),
    };
    for turn in chaos
        .world
        .hosts()
        .map(Turn::Daemon)
        .chain([Turn::Incident])
    {
        chaos.plan_in(0.0, turn);
    }
    while let Some((time, turn)) = chaos.turns.pop_until(end) {
        chaos.world.run_until(time);
        chaos.take(turn);
    }
    chaos.world.run_until(end);
    chaos.world
}

impl Chaos {
    fn rounds(&self, rounds: f64) -> Nanos {
        self.world.plan.settings.probes.interval.scale(rounds)
    }

    fn plan_in(&mut self, rounds: f64, turn: Turn) {
        self.turns.push(self.world.now + self.rounds(rounds), turn);
    }

    fn take(&mut self, turn: Turn) {
        match turn {
            Turn::Incident => {
                self.strike();
                // Some come in quick succession.
                let haste = *[0.03, 1.0].choose(&mut self.dice).unwrap();
                let gap = self.dice.random_range(INCIDENT_GAP) * haste;
                self.plan_in(gap, turn);
            }
            Turn::Daemon(host) => {
                self.discipline(host);
                let gap = self.dice.random_range(DAEMON_GAP);
                self.plan_in(gap, turn);
            }
            Turn::HealNetwork => self.world.network = self.world.plan.network.clone(),
            Turn::HealDiscovery => self.world.mend_discovery(),
            Turn::Return(machines) => self.lead_astray(&machines, Nanos::ZERO),
        }
    }

    fn discipline(&mut self, host: usize) {
        let (daemon, round) = (&self.daemons[host], self.rounds(1.0).as_secs_f64());
        let error = self.world.plan.hosts[host] + daemon.astray - self.world.offset(host);
        match error.abs() {
            _ if !self.world.is_running(host) || self.world.now < daemon.dead_until => {}
            size if size > ms(30.0) => self.world.step(host, error),
            size if size > ms(0.01) => self.world.slew(host, error, daemon.slew_limit),
            _ => (self.world).drift(host, self.dice.random_range(-2.0..2.0) / round),
        }
    }

    /// Servers move at once, and hosts at their time daemons' next turns.
    fn lead_astray(&mut self, machines: &[usize], by: Nanos) {
        for &machine in machines {
            match self.world.server(machine).map(|server| server.offset) {
                Some(home) => (self.world).step(machine, home + by - self.world.offset(machine)),
                None if self.tame => {}
                None => self.daemons[machine].astray = by,
            }
        }
    }
}
