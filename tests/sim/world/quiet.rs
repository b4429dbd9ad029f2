//! A fleet with nothing wrong: clocks that wander, exporters that restart, and some loss.

use std::f64::consts::TAU;

use rand::{RngExt, SeedableRng};

use super::replay::{Recording, SCRAPE_SECONDS};
use super::{Dice, Plan, Server, World, Zones, ms, secs};

const WANDER_MILLIS: f64 = 0.4;
const LOSS: f64 = 0.01;

pub struct Quiet {
    pub world: World,
    pub restarts: usize,
    /// The mean time between two restarts in the fleet, in seconds.
    restart_gap: f64,
    dice: Dice,
    /// How far each host has come in its swing, from 0 to 1, and that swing's period in seconds.
    swings: Vec<(f64, f64)>,
}

impl Quiet {
    /// Each zone has three hosts and three servers, and is 60 ms from the others.
    pub fn new(zones: usize, restart_gap: f64) -> Self {
        let servers = [0.1, -0.2, 0.0].map(|offset| Server::ahead_by(offset).admitting(ms(0.5)));
        let mut plan = Plan::of(&vec![0.0; zones * 3]).with_servers(servers.repeat(zones));
        if zones > 1 {
            let sites: Vec<_> = (0..zones * 6).map(|machine| machine / 3 % zones).collect();
            plan = plan.in_sites(&sites, 60.0, Zones::Listed);
        }
        (plan.network.loss, plan.network.jitter) = (LOSS, ms(0.1));
        plan.tier_by_site = true;
        Self {
            swings: vec![(1.0, 1.0); plan.hosts.len()],
            world: plan.run(3.0),
            restarts: 0,
            restart_gap,
            dice: Dice::seed_from_u64(7),
        }
    }

    pub fn record(&mut self, seconds: usize, recording: &mut Recording) {
        for _ in 0..seconds / SCRAPE_SECONDS {
            let restarts = (self.dice).random_bool(SCRAPE_SECONDS as f64 / self.restart_gap);
            self.wander();
            let mut left = SCRAPE_SECONDS as f64;
            if restarts {
                // Some scrapes find the exporter gone, and others find it just started.
                let host = self.dice.random_range(self.world.hosts());
                let before = self.dice.random_range(0.0..left);
                self.world.run(before);
                self.world
                    .stop(host, secs(self.dice.random_range(0.5..8.0)));
                self.restarts += 1;
                left -= before;
            }
            self.world.run(left);
            recording.scrape(&self.world);
        }
    }

    /// Steers each clock along a sine, whose every swing takes two to ten minutes.
    fn wander(&mut self) {
        let step = SCRAPE_SECONDS as f64;
        for (host, (phase, period)) in self.swings.iter_mut().enumerate() {
            if *phase >= 1.0 {
                (*phase, *period) = (phase.fract(), self.dice.random_range(120.0..600.0));
            }
            *phase += step / *period;
            let way = ms(WANDER_MILLIS * (*phase * TAU).sin()) - self.world.offset(host);
            self.world.drift(host, way.as_secs_f64() / step * 1e6);
        }
    }
}
