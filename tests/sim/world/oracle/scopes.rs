//! *Over* is true and *within* is true, in each of the three scopes.

use clockskew_exporter::model::PeerState;
use clockskew_exporter::skew::{Interval, Nanos, Verdict};

use super::{Claim, Exchange, Exemption, FRESH_PERIODS, Finding, Scrape, Tally};
use crate::world::Address;

/// A balancer must be noticed once it has shown one host, another and the first again within this
/// many rounds.
const BALANCER_ROUNDS: i64 = 3;

impl Scrape<'_> {
    pub(super) fn check_scopes(&self, tally: &mut Tally) {
        let (scopes, network) = (&self.report.scopes, &self.world.plan.network);
        let cluster = scopes.cluster.verdict();
        self.check_scope(tally, Claim::Within, cluster, &|_| true);
        if self.report.verdict != cluster {
            self.breach(Claim::Within, "the verdict is not the cluster's");
        }
        let (zone, ordering) = (scopes.zone.verdict(), scopes.ordering.verdict());
        if self.report.zone.is_none() {
            if [zone, ordering] != [cluster; 2] {
                self.breach(Claim::ZoneWithin, "the scopes differ without a zone");
            }
            return;
        }

        let own_zone = self.knows_its_zone();
        tally.count(Claim::OwnZone, own_zone);
        let in_zone = |machine| network.site(machine) == network.site(self.host);
        if own_zone.is_ok() {
            self.check_scope(tally, Claim::ZoneWithin, zone, &in_zone);
        }
        if (ordering == Verdict::Over) != (cluster == Verdict::Over) {
            self.breach(
                Claim::Ordering,
                "over, and the cluster is not, or the reverse",
            );
        }
        if ordering == Verdict::Within && cluster != Verdict::Within {
            let finding = own_zone.and_then(|()| self.is_ordered(&in_zone));
            tally.count(Claim::Ordering, finding);
        }
    }

    fn knows_its_zone(&self) -> Finding {
        let is_cloned = |&(a, b): &(usize, usize)| a == self.host || b == self.host;
        match self.report.zone == self.world.zones[self.host] {
            true => Ok(()),
            false if self.world.plan.clones.iter().any(is_cloned) => {
                Err(Exemption::CloneLooksAlike)
            }
            false => self.breach(Claim::OwnZone, format!("{:?}", self.report.zone)),
        }
    }

    /// This zone is within budget, and every host of the others is within budget or ordered. The
    /// writes put each such order to the test.
    fn is_ordered(&self, in_zone: &dyn Fn(usize) -> bool) -> Finding {
        let (claim, plan) = (Claim::Ordering, &self.world.plan);
        for reading in self.readings.iter().filter(|it| !in_zone(it.machine())) {
            if reading.peer.state != PeerState::Within && reading.peer.ordered != Some(true) {
                self.breach(claim, format!("{} is not ordered", reading.peer.peer));
            }
        }
        let witnessed = |machine| {
            let site = plan.network.site(machine);
            let heard = self
                .ledger
                .paths
                .iter()
                .filter(|it| !it.exchanges.is_empty());
            heard
                .map(|path| path.machine)
                .any(|it| plan.network.site(it) == site)
        };
        let mut listed = plan.listed().flat_map(|target| self.machines_named(target));
        if let Some(machine) = listed.find(|&it| !in_zone(it) && !witnessed(it)) {
            self.breach(claim, format!("the zone of {machine} has no witness"));
        }
        let together = self.were_together(claim, in_zone, self.report.budget);
        self.nobody_is_left_out(claim, &|_| true).and(together)
    }

    fn check_scope(
        &self,
        tally: &mut Tally,
        within: Claim,
        verdict: Verdict,
        in_scope: &dyn Fn(usize) -> bool,
    ) {
        let budget = self.report.budget;
        match verdict {
            Verdict::Unknown => {}
            Verdict::Over => {
                let finding = self.were_apart(Claim::Over, in_scope, budget + Nanos(1));
                tally.count(Claim::Over, finding);
            }
            Verdict::Within => {
                let complete = self.nobody_is_left_out(within, in_scope);
                let together = self.were_together(within, in_scope, budget);
                tally.count(within, complete.and(together));
            }
        }
    }

    /// Each host in the scope must be measured, and the scope must not be empty.
    fn nobody_is_left_out(&self, claim: Claim, in_scope: &dyn Fn(usize) -> bool) -> Finding {
        if self.measured(in_scope).next().is_none() {
            self.breach(claim, "within, with nobody to compare");
        }
        let mut finding = Ok(());
        for target in self.owed() {
            let balancer = self.world.resolve(target).first().copied();
            let balancer = balancer.filter(|address| matches!(address, Address::Balancer(_)));
            for machine in self.machines_named(target).filter(|&it| in_scope(it)) {
                if balancer.is_some_and(|address| self.has_alternated(address)) {
                    self.breach(claim, format!("within, though {target} is several clocks"));
                }
                if machine != self.host && self.measured(in_scope).all(|it| it.machine != machine) {
                    finding = finding.and(self.unreported(claim, machine, balancer.is_some()));
                }
            }
        }
        finding
    }

    fn unreported(&self, claim: Claim, machine: usize, is_balanced: bool) -> Finding {
        let is_within = |skew: Interval| skew.at_least() <= self.report.budget;
        let fresh = |exchange: &&Exchange| self.uptime - exchange.at <= self.round * FRESH_PERIODS;
        let mut heard = self.ledger.exchanges_with(machine).take_while(fresh);
        match self.world.server(machine) {
            None if heard.any(|exchange| is_within(self.skew_in(exchange))) => Ok(()),
            None if is_balanced => Err(Exemption::BalancerUnseen),
            None if self.passes_for_its_twin(machine) => Err(Exemption::CloneLooksAlike),
            _ => self.breach(claim, format!("within, with no proof for {machine}")),
        }
    }

    /// Whether one process has answered here, then another, and then the first again.
    fn has_alternated(&self, address: Address) -> bool {
        let counts = |exchange: &&Exchange| {
            exchange.address == address
                && self.uptime - exchange.at <= self.round * BALANCER_ROUNDS
                && self.ledger.is_timely(exchange)
        };
        let all = self.ledger.paths.iter().flat_map(|path| &path.exchanges);
        let answers: Vec<_> = all.filter(counts).collect();
        // Clones count as one here, since only their readings could tell them apart.
        answers.iter().any(|other| {
            let rest = || answers.iter().filter(|it| it.id != other.id);
            let again = |first: &&Exchange| {
                rest().any(|it| it.id == first.id && it.began() >= other.ended())
            };
            rest().filter(|it| it.ended() < other.began()).any(again)
        })
    }
}
