//! What goes wrong in a random history. Lengths are in rounds.

use clockskew_exporter::skew::Nanos;
use rand::RngExt;

use super::{Chaos, Turn, magnitude, network, right_offset, signed};
use crate::world::{Network, ms};

impl Chaos {
    pub(super) fn strike(&mut self) {
        let host = self.dice.random_range(self.world.hosts());
        if !self.world.is_running(host) {
            return;
        }
        if self.dice.random() {
            // Left to chance, a fault would seldom meet an exchange.
            self.world.run_until_request(host);
            self.world.run(magnitude(&mut self.dice, 1e-6..1e-3));
        }
        let length = magnitude(&mut self.dice, 0.1..100.0);
        match self.dice.random_range(0..14) {
            0..5 => self.strike_clock(host, length),
            5..8 => self.strike_process(host, length),
            8..12 => self.strike_network(host, length),
            _ => self.strike_group(host, length + 10.0),
        }
    }

    fn strike_clock(&mut self, host: usize, length: f64) {
        let outage_ends = self.world.now + self.rounds(length);
        let (world, dice) = (&mut self.world, &mut self.dice);
        let size = match self.tame {
            true => ms(right_offset(dice)) - world.offset(host),
            false => ms(signed(dice, 0.1..10_000.0)),
        };
        match dice.random_range(0..5) {
            0 if self.tame => {
                world.drift(host, 0.0);
                world.freeze(host, (-size).max(Nanos::ZERO));
            }
            0 => world.freeze(host, size.abs()),
            1 => world.slew(host, size, magnitude(dice, 100.0..100_000.0)),
            2 if !self.tame => {
                world.drift(host, signed(dice, 5.0..500.0));
                self.daemons[host].dead_until = outage_ends;
            }
            _ => {
                world.drift(host, 0.0);
                world.step(host, size);
            }
        }
    }

    fn strike_process(&mut self, host: usize, length: f64) {
        let outage = self.rounds(length);
        self.world.drift(host, 0.0);
        match self.dice.random_range(0..10) {
            0..3 => self.world.stall(host, outage / 5),
            3..5 => self.world.suspend(host, outage),
            5..7 => {
                self.world.plan.undiscovering.push(host);
                self.world.restart(host);
                self.plan_in(length, Turn::HealDiscovery);
            }
            7 => self.world.stop(host, outage / 5),
            _ => self.world.restart(host),
        }
    }

    fn strike_network(&mut self, host: usize, length: f64) {
        let everyone: Vec<_> = (0..self.world.plan.machines()).collect();
        let (current, dice) = (&mut self.world.network, &mut self.dice);
        match dice.random_range(0..6) {
            0 => current
                .cuts
                .push((host, dice.random_range(0..everyone.len()))),
            1 => current.partition(&[host], &everyone),
            2 => {
                let (some, others): (Vec<_>, _) = everyone.iter().partition(|_| dice.random());
                current.partition(&some, &others);
            }
            3 => current.queued = ms(magnitude(dice, 1.0..400.0)),
            _ => {
                *current = Network {
                    sites: current.sites.clone(),
                    ..network(dice, everyone.len())
                }
            }
        }
        self.plan_in(length, Turn::HealNetwork);
    }

    /// Several machines go wrong alike: a server and its followers, or a site with or without its
    /// servers.
    fn strike_group(&mut self, host: usize, length: f64) {
        let (network, dice) = (&self.world.network, &mut self.dice);
        let hosts = self.world.hosts();
        let (by_site, with_servers): (bool, bool) = dice.random();
        let mut joins = |machine: &usize| match by_site {
            true if !with_servers && !hosts.contains(machine) => false,
            true => network.site(*machine) == network.site(host),
            false => *machine == host || dice.random_bool(0.3),
        };
        let machines = 0..self.world.plan.machines();
        let group: Vec<_> = machines.filter(|machine| joins(machine)).collect();
        let size = match dice.random() {
            // Order is at stake when sites are as far apart in time as a message takes.
            true => network.far.scale(signed(dice, 0.7..1.3)),
            false => ms(signed(dice, 3.0..1_000.0)),
        };
        self.lead_astray(&group, size);
        self.plan_in(length, Turn::Return(group));
    }
}
