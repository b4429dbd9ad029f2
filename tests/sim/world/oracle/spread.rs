//! Both bounds of the spread hold, at some moment of the readings behind them.

use clockskew_exporter::skew::{Interval, Nanos, Verdict};

use super::{
    Claim, Exchange, Exemption, FRESH_PERIODS, Finding, Reading, STATED_DRIFT, Scrape, Tally,
};

impl Scrape<'_> {
    pub(super) fn check_spread(&self, tally: &mut Tally) {
        let (report, everyone) = (self.report, |_| true);
        if let Some(spread) = report.cluster.spread {
            let claim = Claim::SpreadLowerBound;
            tally.count(claim, self.were_apart(claim, &everyone, spread.lower));
            let claim = Claim::SpreadUpperBound;
            tally.count(claim, self.were_together(claim, &everyone, spread.upper));
        }
        self.check_records(tally);
    }

    /// The time counted as over, and the peak, speak of moments between two scrapes.
    fn check_records(&self, tally: &mut Tally) {
        let (cluster, last) = (&self.report.cluster, self.world.hosts[self.host].scraped);
        let lower = cluster.spread.map(|spread| spread.lower);
        let was_over = cluster.verdict_time.get(Verdict::Over) > last.time_over
            && self.report.verdict != Verdict::Over;
        let over = was_over.then_some((Claim::Over, self.report.budget + Nanos(1)));
        let peak = (cluster.spread_peak).filter(|&peak| Some(peak) > last.peak.max(lower));
        let peak = peak.map(|peak| (Claim::SpreadLowerBound, peak));
        for (claim, gap) in over.into_iter().chain(peak) {
            let reach = self.round * (FRESH_PERIODS + 1) + self.world.plan.settings.probes.timeout;
            let since = self.clock(self.host).when(last.uptime - reach);
            let heard = self.ledger.paths.iter().map(|path| path.machine);
            let hosts = heard.filter(|machine| self.world.hosts().contains(machine));
            let hosts = hosts.chain([self.host]);
            tally.count(claim, self.were_apart_since(claim, hosts, since, gap));
        }
    }

    pub(super) fn measured<'b>(
        &'b self,
        in_scope: &'b dyn Fn(usize) -> bool,
    ) -> impl Iterator<Item = &'b Exchange> + Clone {
        let counts = |reading: &&Reading| reading.is_exporter() && in_scope(reading.machine());
        self.readings.iter().filter(counts).map(|it| it.source)
    }

    pub(super) fn were_apart(
        &self,
        claim: Claim,
        in_scope: &dyn Fn(usize) -> bool,
        gap: Nanos,
    ) -> Finding {
        let machines = self.measured(in_scope).map(|source| source.machine);
        self.were_apart_since(claim, machines.chain([self.host]), self.since, gap)
    }

    fn were_apart_since(
        &self,
        claim: Claim,
        machines: impl Iterator<Item = usize> + Clone,
        since: Nanos,
        gap: Nanos,
    ) -> Finding {
        if self.had_gap(machines.clone(), since, gap) {
            return Ok(());
        }
        // A gap between two peers rests on their earlier readings too.
        match self.a_reading_before(machines.clone(), since) {
            Some(since) if self.had_gap(machines, since, gap) => Err(Exemption::AReadingEarlier),
            _ => self.breach(claim, format!("no two clocks have been {gap} apart")),
        }
    }

    /// Whether two of the clocks were this far apart at one moment.
    fn had_gap(
        &self,
        machines: impl Iterator<Item = usize> + Clone,
        since: Nanos,
        gap: Nanos,
    ) -> bool {
        let apart = |(index, a): (usize, usize)| {
            let lead = |b| self.clock(a).lead_over(self.clock(b), since, self.now);
            (machines.clone().take(index)).any(|b| lead(b).at_most() >= gap)
        };
        self.true_spread(machines.clone(), self.now) >= gap
            || machines.clone().enumerate().any(apart)
    }

    fn true_spread(&self, machines: impl Iterator<Item = usize>, time: Nanos) -> Nanos {
        let shown = machines.map(|machine| Interval::exactly(self.clock(machine).now(time).wall.0));
        shown.reduce(Interval::hull).unwrap_or_default().width()
    }

    /// All of the clocks must really have been this close at one moment.
    pub(super) fn were_together(
        &self,
        claim: Claim,
        in_scope: &dyn Fn(usize) -> bool,
        bound: Nanos,
    ) -> Finding {
        let sources = self.measured(in_scope);
        let machines = sources.clone().map(|it| it.machine).chain([self.host]);
        let holds = |time| self.true_spread(machines.clone(), time) <= bound;
        let moments = sources
            .clone()
            .flat_map(|it| [it.out.arrived, it.back.left]);
        if holds(self.now) || moments.into_iter().any(holds) {
            return Ok(());
        }
        let newest = sources.clone().map(Exchange::ended).max();
        let newest = newest.unwrap_or(self.now);
        let outran = |source: &Exchange| {
            let (own, other) = (self.clock(self.host), self.clock(source.machine));
            other.outruns(own, source.began(), newest, STATED_DRIFT)
        };
        match sources.clone().count() {
            _ if holds(newest) => Ok(()),
            // A single reading needs no assumption.
            2.. if sources.clone().any(outran) => Err(Exemption::FasterThanDrift),
            _ => self.breach(
                claim,
                format!("never within {bound}: {:?}", Vec::from_iter(sources)),
            ),
        }
    }
}
