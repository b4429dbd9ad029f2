//! A peer that has been over budget for three rounds is called *over*, if the packets proved it.

use clockskew_exporter::model::PeerState;
use clockskew_exporter::skew::Nanos;

use super::{Claim, Exchange, Exemption, Finding, STATED_DRIFT, Scrape, Tally};

const ROUNDS: i64 = 3;

impl Scrape<'_> {
    pub(super) fn check_excursions(&self, tally: &mut Tally) {
        let (budget, start) = (self.report.budget, self.now - self.round * ROUNDS);
        let strays = |&machine: &usize| {
            (self.clock(machine).now(self.now).wall - self.report.time).abs() > budget
        };
        let owed = self.owed().flat_map(|target| self.machines_named(target));
        for machine in owed.filter(strays) {
            let excess = self.skew(machine, start, self.now).at_least() - budget;
            if excess > Nanos::ZERO {
                tally.count(Claim::Excursion, self.is_caught(machine, excess));
            }
        }
    }

    fn is_caught(&self, machine: usize, excess: Nanos) -> Finding {
        let mut readings = self.readings.iter().filter(|it| it.machine() == machine);
        if readings.any(|reading| reading.peer.state == PeerState::Over) {
            return Ok(());
        }
        if self.world.server(machine).is_some() {
            return Err(Exemption::NotOneHost);
        }

        let exchanges = self.ledger.exchanges_with(machine);
        let recent = exchanges.take_while(|it| it.ended() > self.now - self.round * 3 / 2);
        let flaw = |exchange| match self.flaw(exchange, excess) {
            Some(flaw) => flaw,
            None if self.passes_for_its_twin(machine) => Exemption::CloneLooksAlike,
            None => self.breach(Claim::Excursion, format!("missed what {exchange:?} proved")),
        };
        let flaws = recent.filter(|it| self.is_settled(it)).map(flaw);
        Err(flaws.max().unwrap_or(Exemption::NoReply))
    }

    /// Why this exchange is no proof, unless it is one.
    fn flaw(&self, exchange: &Exchange, excess: Nanos) -> Option<Exemption> {
        let (peer, length) = (&self.world.hosts[exchange.machine], exchange.length());
        // A peer that is down must answer within the round. Jitter and a slew each cut 10% off it.
        let patience = self.round * 2 / 5;
        // A freeze inside an exchange can leave timestamps that the node must reject.
        let uptime = |time| self.clock(self.host).now(time).uptime;
        let ticked = uptime(exchange.ended()) - uptime(exchange.began());
        // One just after it keeps the rest of its burst from falling overdue.
        let burst_may_be_open = self.uptime - exchange.at < self.round * 3 / 8;
        // A slower exchange takes over once it says more about the present than the aged proof.
        let replaces = |later: &Exchange| {
            let aged = length + STATED_DRIFT.over(later.ended() - exchange.began()) * 2;
            let on_wire = later.out.on_wire() + later.back.on_wire();
            let (own, other) = (self.clock(self.host), self.clock(exchange.machine));
            let contradicts = other.outruns(own, exchange.began(), later.ended(), STATED_DRIFT);
            let stands_in = on_wire > aged && !self.is_next_but_one(exchange, later);
            later.length() >= excess && (contradicts || !stands_in)
        };
        let all = self.ledger.exchanges_with(exchange.machine);
        let mut later = all.take_while(|later| later.ended() > exchange.ended());

        Some(match () {
            () if exchange.is_balanced() => Exemption::NotOneHost,
            () if exchange.began() <= self.ledger.stepped.max(peer.ledger.stepped) => {
                Exemption::RestartOrStep
            }
            () if length >= patience || !self.ledger.is_timely(exchange) => Exemption::SlowReply,
            () if length >= excess => Exemption::RoundTripHidesIt,
            () if ticked <= length * 8 / 10 || burst_may_be_open => Exemption::FreezeInExchange,
            () if self.report.sampled && exchange.began() < self.ledger.reassigned => {
                Exemption::WitnessesChanged
            }
            () if later.any(replaces) => Exemption::ProofReplaced,
            () => return None,
        })
    }

    /// The best of a burst stands in for one poor round only.
    fn is_next_but_one(&self, exchange: &Exchange, later: &Exchange) -> bool {
        let all = self.ledger.exchanges_with(exchange.machine);
        let burst = all.take_while(|it| exchange.at - it.at <= self.round * 2 / 5);
        later.at - burst.last().unwrap_or(exchange).at > self.round * 3 / 2
    }
}
