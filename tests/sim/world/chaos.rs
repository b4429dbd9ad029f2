//! A random cluster with a random history, all decided by one seed.

use std::ops::Range;

use clockskew_exporter::skew::Nanos;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::{Dice, Network, Plan, World, ms, secs};

/// Right clocks stay this many milliseconds from true time: just inside the budget of each other.
const RIGHT: f64 = 2.45;
/// The fastest slews of ntpd and of chrony, in ppm.
const SLEW_LIMITS: [f64; 2] = [500.0, 83_333.0];
/// Seconds between one incident and the next, and between two updates of a time daemon.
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

/// Anything from a quiet LAN to lossy, lopsided links between two sites.
pub fn network(dice: &mut Dice, hosts: usize) -> Network {
    let last_site = usize::from(dice.random_bool(0.3));
    Network {
        sites: (0..hosts)
            .map(|_| dice.random_range(0..=last_site))
            .collect(),
        near: ms(magnitude(dice, 0.005..0.5)),
        far: ms(magnitude(dice, 0.5..200.0)),
        uplinks: (0..hosts)
            .map(|_| ms(magnitude(dice, 0.001..2.0)))
            .collect(),
        jitter: ms(magnitude(dice, 0.001..2.0)),
        late: magnitude(dice, 0.001..0.2),
        lateness: ms(magnitude(dice, 1.0..2_000.0)),
        loss: magnitude(dice, 0.0001..0.3),
        duplication: magnitude(dice, 0.0001..0.05),
        cuts: Vec::new(),
    }
}

#[derive(Clone, Copy)]
enum Turn {
    Incident,
    /// The time daemon of a host brings its clock back.
    Daemon(usize),
    HealNetwork,
}

struct Chaos {
    world: World,
    dice: Dice,
    /// Clocks suffer every fault, but never by enough to leave the budget.
    tame: bool,
    /// Where each host's time daemon holds its clock, and how fast it may slew.
    daemons: Vec<(Nanos, f64)>,
    /// The time of each turn, in seconds: the incident's, the network's, and then each daemon's.
    turns: Vec<(f64, Turn)>,
    now: f64,
}

/// Runs a cluster of two to six hosts. One seed in four keeps all clocks within budget throughout.
pub fn run(seed: u64, interval: Nanos, seconds: f64) -> World {
    let mut dice = Dice::seed_from_u64(seed);
    let hosts = dice.random_range(2..=6);
    let homes: Vec<_> = (0..hosts).map(|_| right_offset(&mut dice)).collect();
    let mut plan = Plan::of(&homes).with_tier(&[0.0; 3][..dice.random_range(0..=3)]);
    plan.seed = seed;
    plan.network = network(&mut dice, hosts);
    plan.unstamped = (0..hosts).filter(|_| dice.random_bool(0.2)).collect();
    plan.settings.probes.interval = interval;

    let daemon = |&home| (home, *SLEW_LIMITS.choose(&mut dice).unwrap());
    let daemons = plan.hosts.iter().map(daemon).collect();
    let turns = [Turn::Incident, Turn::HealNetwork].into_iter();
    let turns = turns.chain((0..hosts).map(Turn::Daemon));
    let mut chaos = Chaos {
        world: plan.run(0.0),
        dice,
        tame: seed.is_multiple_of(4),
        daemons,
        turns: turns.map(|turn| (0.0, turn)).collect(),
        now: 0.0,
    };
    while chaos.now < seconds {
        chaos.take_turn(seconds);
    }
    chaos.world
}

impl Chaos {
    const NETWORK_TURN: usize = 1;
    const FIRST_DAEMON_TURN: usize = 2;

    fn take_turn(&mut self, end: f64) {
        let turns = self.turns.iter().copied().enumerate();
        let (index, (time, turn)) = turns.min_by(|a, b| a.1.0.total_cmp(&b.1.0)).unwrap();
        self.world.run(time.min(end) - self.now);
        self.now = time;
        let gap = match turn {
            Turn::Incident => {
                self.strike();
                // Some come in quick succession.
                let gap = self.dice.random_range(INCIDENT_GAP);
                gap * [0.03, 1.0].choose(&mut self.dice).unwrap()
            }
            Turn::Daemon(host) => {
                self.discipline(host);
                self.dice.random_range(DAEMON_GAP)
            }
            Turn::HealNetwork => {
                self.world.network = self.world.plan.network.clone();
                f64::INFINITY
            }
        };
        self.turns[index].0 = time + gap;
    }

    fn discipline(&mut self, host: usize) {
        let (home, limit) = self.daemons[host];
        let error = home - self.world.offset(host);
        match error.abs() {
            _ if !self.world.is_running(host) => {}
            size if size > ms(30.0) => self.world.step(host, error),
            size if size > ms(0.01) => self.world.slew(host, error, limit),
            _ => (self.world).drift(host, self.dice.random_range(-2.0..2.0)),
        }
    }

    fn strike(&mut self) {
        let (world, dice) = (&mut self.world, &mut self.dice);
        let host = dice.random_range(world.hosts());
        if !world.is_running(host) {
            return;
        }
        if dice.random() {
            // Left to chance, a fault would seldom meet an exchange.
            world.run_until_request(host);
            world.run(magnitude(dice, 1e-6..1e-3));
        }
        let size = match self.tame {
            true => ms(right_offset(dice)) - world.offset(host),
            false => ms(signed(dice, 0.1..10_000.0)),
        };
        let length = magnitude(dice, 0.1..100.0);
        let daemon_turn = &mut self.turns[Self::FIRST_DAEMON_TURN + host].0;
        match dice.random_range(0..10) {
            0 | 1 => {
                world.drift(host, 0.0);
                world.step(host, size);
            }
            2 if self.tame => {
                world.drift(host, 0.0);
                world.freeze(host, (-size).max(Nanos::ZERO));
            }
            2 => world.freeze(host, size.abs()),
            3 => world.slew(host, size, magnitude(dice, 100.0..100_000.0)),
            // The time daemon dies for a while.
            4 if !self.tame => {
                world.drift(host, signed(dice, 5.0..500.0));
                *daemon_turn = self.now + length;
            }
            4 | 5 => {
                world.drift(host, 0.0);
                match dice.random_bool(0.7) {
                    true => world.stall(host, secs(length / 5.0)),
                    false => world.suspend(host, secs(length)),
                }
            }
            6 => world.restart(host),
            kind => {
                let other = dice.random_range(world.hosts());
                let everyone: Vec<_> = world.hosts().collect();
                match kind {
                    7 => world.network.cuts.push((host, other)),
                    8 => world.network.partition(&[host], &everyone),
                    _ => world.network = network(dice, everyone.len()),
                }
                self.turns[Self::NETWORK_TURN].0 = self.now + length;
            }
        }
    }
}
