//! Writes that follow messages: one host writes and tells the other, which writes on hearing it.
//! While the pair is called *ordered*, the second write is never stamped below the first.

use clockskew_exporter::skew::Nanos;

use super::{Claim, Exchange, Exemption, Finding, STATED_DRIFT, Scrape, Tally, Trip};
use crate::world::Dice;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Way {
    Out,
    Back,
}

impl Way {
    /// This way's trip, and the other's.
    fn trips(self, exchange: &Exchange) -> (Trip, Trip) {
        match self {
            Self::Out => (exchange.out, exchange.back),
            Self::Back => (exchange.back, exchange.out),
        }
    }
}

impl Scrape<'_> {
    /// Each way, one message as the network carries it now, and one as fast as it lately has.
    pub(super) fn check_writes(&self, tally: &mut Tally, dice: &mut Dice) {
        let ordered = (self.readings.iter()).filter(|it| it.peer.ordered == Some(true));
        for source in ordered.map(|reading| reading.source) {
            let fastest = self.fastest(source, |_| true);
            for way in [Way::Out, Way::Back] {
                let (from, to) = self.ends(source, way);
                let carried = self.world.network.carry(from, to, dice);
                for delay in carried.into_iter().chain([way.trips(fastest).0.in_all()]) {
                    let finding = self.keeps_its_order(source, fastest, way, delay);
                    tally.count(Claim::OrderedWrite, finding);
                }
            }
        }
    }

    fn fastest<'b>(
        &'b self,
        source: &'b Exchange,
        counts: impl Fn(&Exchange) -> bool,
    ) -> &'b Exchange {
        let path = self.ledger.path(source.machine).unwrap();
        let mut faster = path
            .fastest
            .iter()
            .take_while(|it| it.length() < source.length());
        let known = |it: &&Exchange| it.address == source.address && self.is_settled(it);
        faster.find(|it| known(it) && counts(it)).unwrap_or(source)
    }

    fn ends(&self, source: &Exchange, way: Way) -> (usize, usize) {
        match way {
            Way::Out => (self.host, source.machine),
            Way::Back => (source.machine, self.host),
        }
    }

    /// The message arrives now, after `delay`.
    fn keeps_its_order(
        &self,
        source: &Exchange,
        fastest: &Exchange,
        way: Way,
        delay: Nanos,
    ) -> Finding {
        let (from, to) = self.ends(source, way);
        let (from, to, sent) = (self.clock(from), self.clock(to), self.now - delay);
        let below = from.now(sent).wall - to.now(self.now).wall;
        if below <= Nanos::ZERO {
            return Ok(());
        }

        // The assumption covers this message, and the half of the reading that went the other way.
        let early = |fastest| {
            let (this_way, other_way) = way.trips(fastest);
            (this_way.in_all() - delay).max(Nanos::ZERO)
                + (other_way.in_all() - way.trips(source).1.on_wire()).max(Nanos::ZERO)
        };
        let trusted = self.fastest(source, |it| !self.is_near_jump(it));
        let since = source.began().min(sent);
        let moved = from.lead_over(to, since, self.now).width()
            + from
                .lead_over(&self.world.true_time, sent, self.now)
                .width();
        Err(match () {
            () if below <= early(fastest) => Exemption::FasterThanFastest,
            () if below <= early(fastest) + moved
                && moved > STATED_DRIFT.over(self.now - since) =>
            {
                Exemption::FasterThanDrift
            }
            () if trusted.at != fastest.at && below <= early(trusted) + moved => {
                Exemption::FastestNearJump
            }
            () => self.breach(
                Claim::OrderedWrite,
                format!("{below} below, {way:?} in {delay}, by {source:?} and {fastest:?}"),
            ),
        })
    }
}
