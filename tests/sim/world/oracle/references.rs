//! The bounds through which Prometheus compares hosts that do not probe each other.

use clockskew_exporter::model::Reference;
use clockskew_exporter::skew::Nanos;

use super::{
    Claim, Exchange, Exemption, FRESH_PERIODS, Finding, MINUTE, Reading, STATED_DRIFT, Scrape,
    Tally,
};

/// Each host is compared with this many others, so that a fleet's cost stays linear.
const COMPARED: usize = 8;

/// A scrape that a Prometheus with the longest supported interval would still be using.
#[derive(Clone, Debug, Default)]
pub struct Published {
    pub time: Nanos,
    /// When the oldest reading behind it began.
    pub since: Nanos,
    /// Each with the machine that was read.
    pub references: Vec<(Reference, usize)>,
}

impl Scrape<'_> {
    pub(super) fn check_references(&self, tally: &mut Tally) {
        let hosts = self.world.hosts().len();
        for reference in &self.report.references {
            match self.reading_of(reference) {
                Some(reading) => {
                    let finding = self.holds_throughout(reference, reading.source);
                    tally.count(Claim::ReferenceBounds, finding);
                }
                None if reference.id == self.report.id => {}
                None => self.breach(Claim::ReferenceBounds, format!("{reference:?} is unread")),
            }
            for other in (1..hosts.min(COMPARED + 1)).map(|step| (self.host + step) % hosts) {
                self.check_pair(tally, reference, other);
            }
        }
    }

    pub(super) fn publish(&self) -> Published {
        let references = self.report.references.iter();
        Published {
            time: self.now,
            since: self.since,
            references: references.map(|it| (*it, self.machine_of(it))).collect(),
        }
    }

    fn reading_of(&self, reference: &Reference) -> Option<&Reading<'_>> {
        let mut readings = self.readings.iter();
        readings.find(|reading| reading.peer.id == Some(reference.id))
    }

    fn machine_of(&self, reference: &Reference) -> usize {
        (self.reading_of(reference)).map_or(self.host, Reading::machine)
    }

    /// Over the whole of the last minute, or since this host first read that process.
    fn holds_throughout(&self, reference: &Reference, latest: &Exchange) -> Finding {
        let (path, bounds) = (self.ledger.path(latest.machine).unwrap(), -reference.offset);
        let earlier = path.scraped.iter().filter(|it| it.continues(latest));
        let first = earlier.clone().next().map(|_| path.read_since);
        let minute_ago = self.clock(self.host).when(self.uptime - MINUTE);
        let start = first.unwrap_or(latest.back.left).max(minute_ago);
        let truth = self.skew(latest.machine, start, self.now);
        if bounds.hull(truth) == bounds {
            return Ok(());
        }

        let recent = earlier.filter(|it| self.uptime - it.at <= MINUTE);
        let mut read = recent.chain([latest]);
        if let Some(missed) = read.find(|it| !self.skew_in(it).overlaps(bounds)) {
            let what = format!("{reference:?} leaves out {missed:?}");
            self.breach(Claim::ReferenceBounds, what);
        }
        let before = path.scraped.front().map_or(start, Exchange::began);
        let since = start.min(before).min(latest.began());
        let (own, other) = (self.clock(self.host), self.clock(latest.machine));
        match other.outruns(own, since, self.now, STATED_DRIFT) {
            true => Err(Exemption::FasterThanDrift),
            false => self.breach(Claim::ReferenceBounds, format!("{reference:?} for {truth}")),
        }
    }

    /// The paging rule's arithmetic: bounds that are further apart than the budget prove that
    /// their hosts are.
    fn check_pair(&self, tally: &mut Tally, own: &Reference, other: usize) {
        let theirs = &self.world.published[other];
        let mut shared = theirs.references.iter().filter(|it| it.0.id == own.id);
        let Some(&(reference, machine)) = shared.next() else {
            return;
        };
        let gap = own.offset.gap(reference.offset);
        if gap <= self.report.budget || self.now - theirs.time > MINUTE {
            return;
        }
        let since = theirs.since.min(self.since);
        let outran = |host| {
            let since = since - self.round * FRESH_PERIODS;
            (self.clock(machine)).outruns(self.clock(host), since, self.now, STATED_DRIFT)
        };
        let claim = Claim::SpreadThroughReference;
        let finding = match self.skew(other, since, self.now).at_most() >= gap {
            true => Ok(()),
            false if machine != self.machine_of(own) => Err(Exemption::CloneLooksAlike),
            false if outran(self.host) || outran(other) => Err(Exemption::FasterThanDrift),
            false if !self.has_read_since(machine, theirs.since) => Err(Exemption::NoCommonMoment),
            false => self.breach(claim, format!("{other} has never been {gap} away")),
        };
        tally.count(claim, finding);
    }

    fn has_read_since(&self, machine: usize, moment: Nanos) -> bool {
        let path = self.ledger.path(machine);
        let in_window = self.clock(self.host).when(self.uptime - MINUTE) <= moment;
        machine == self.host || in_window && path.is_some_and(|path| path.read_since <= moment)
    }
}
