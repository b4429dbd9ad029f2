//! No fault shuts the gates of most of a zone.

use super::{Claim, Exemption, Finding, Scrape, Tally};
use crate::world::Address;

impl Scrape<'_> {
    pub(super) fn check_gates(&self, tally: &mut Tally) {
        if !self.report.gate.is_open() {
            tally.count(Claim::Gate, self.leaves_half_of_the_zone_open());
        }
    }

    fn leaves_half_of_the_zone_open(&self) -> Finding {
        let world = self.world;
        let zone = || (world.hosts()).filter(|&it| world.zones[it] == world.zones[self.host]);
        // Asking a host is dear, so only those that were shut at their last scrape are asked. The
        // last host to shut sees them all.
        let suspects = || zone().filter(|&it| it == self.host || world.hosts[it].scraped.shut);
        let is_shut = |&it: &usize| world.is_running(it) && !world.report(it).gate.is_open();
        let is_most = |hosts: usize| hosts * 2 > zone().count();
        if !is_most(suspects().count()) || !is_most(suspects().filter(is_shut).count()) {
            return Ok(());
        }

        let is_listed = |host: usize| {
            let mut addresses = world.plan.listed().flat_map(|it| world.resolve(it));
            addresses.any(|it| matches!(it, Address::Machine(machine, _) if *machine == host))
        };
        let is_clone = |host: usize| {
            let same_id = world
                .hosts
                .iter()
                .filter(|it| it.id == world.hosts[host].id);
            same_id.count() > 1
        };
        Err(if !zone().all(is_listed) {
            Exemption::HostsNotListed
        } else if self.report.sampled {
            Exemption::WitnessesAndTierAgree
        } else if zone().any(is_clone) {
            Exemption::CloneLooksAlike
        } else {
            let shut: Vec<_> = suspects().filter(is_shut).collect();
            self.breach(Claim::Gate, format!("{shut:?} are all shut"))
        })
    }
}
