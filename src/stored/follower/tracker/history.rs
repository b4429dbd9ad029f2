//! Holds an update against the earlier writes to its cells.

use super::memory::{Memory, Place};
use super::ranges::Ranges;
use super::sighting::Sighting;
use crate::model::{Lead, Timestamp, Yardstick};
use crate::skew::{Nanos, Uptime, WallTime};
use crate::stored::commit_log::{Change, Layout, Update};
use crate::stored::follower::Allowance;

/// The writes of an update are compared before any is recorded, so many at a time.
const BATCH: usize = 1_024;

pub struct History {
    /// Of the sampled partitions, without their future writes.
    cells: Memory<Timestamp>,
    futures: Memory<Sighting>,
    ranges: Ranges,
    /// Each with the future range that covers it.
    batch: Vec<(Place, Option<Sighting>)>,
}

/// The circumstances of one update.
pub struct Arrival<'a> {
    pub partition: u64,
    pub layout: Option<&'a Layout>,
    pub is_sampled: bool,
    /// No future write to the table has had a higher timestamp.
    pub ceiling: Option<Timestamp>,
    pub unseen: Option<Uptime>,
    pub seen: Uptime,
    /// The latest that trusted time can be when it is seen.
    pub now: WallTime,
    pub yardstick: &'a Yardstick,
}

#[derive(Default)]
pub struct Outcome {
    /// The future write that it lost to.
    pub shadow: Option<(Lead, Sighting)>,
    /// Whether some cell of it is stamped below an earlier write.
    pub is_superseded: bool,
    /// The least of its cells'.
    pub gap: Option<Nanos>,
    /// How many scopes it added to the memory of cells.
    pub scopes: u64,
    /// Whether it crowded out a future write whose time is still to come.
    pub has_evicted: bool,
}

impl Arrival<'_> {
    /// In the backlog, only a write that is stamped from now on is known to have come later.
    pub fn sighting(&self, timestamp: Timestamp) -> Sighting {
        Sighting {
            timestamp,
            unseen: self.unseen.unwrap_or(self.seen),
            seen: self.seen,
        }
    }

    pub fn is_future(&self, timestamp: Timestamp) -> bool {
        (timestamp.lead_over(self.now)).exceeds(self.yardstick.tolerance)
    }

    fn may_be_covered(&self, timestamp: Timestamp) -> bool {
        Some(timestamp) < self.ceiling
    }
}

impl History {
    pub fn new(allowance: Allowance) -> Self {
        Self {
            cells: Memory::new(allowance.cell_bytes()),
            futures: Memory::new(allowance.future_bytes()),
            ranges: Ranges::default(),
            batch: Vec::new(),
        }
    }

    pub fn scopes(&self) -> usize {
        self.cells.scopes()
    }

    pub fn handle(&mut self, update: &Update, arrival: &Arrival) -> Outcome {
        let (mut outcome, partition) = (Outcome::default(), arrival.partition);
        update.writes(|write| {
            if let Change::RangeDelete { start, end } = write.change
                && arrival.is_future(write.timestamp)
            {
                let sighting = arrival.sighting(write.timestamp);
                let evicted = self.ranges.add(partition, [start, end], sighting);
                outcome.has_evicted |= evicted.is_some_and(|it| arrival.is_future(it));
            }
            let row = (write.change.row()).filter(|_| arrival.may_be_covered(write.timestamp));
            let range = row.and_then(|row| self.ranges.over(partition, row, arrival.layout?));
            self.batch.push((Place::of(partition, &write), range));
            if self.batch.len() == BATCH {
                self.settle(arrival, &mut outcome);
            }
        });
        self.settle(arrival, &mut outcome);
        outcome
    }

    fn settle(&mut self, arrival: &Arrival, outcome: &mut Outcome) {
        let is_new = arrival.unseen.is_some();
        for (place, range) in self.batch.iter().filter(|_| is_new) {
            self.compare(place, *range, arrival, outcome);
        }
        // A shadowed write is kept in any partition, so that its copies are known.
        let is_kept = is_new && (arrival.is_sampled || outcome.shadow.is_some());
        for (place, _) in self.batch.drain(..) {
            if arrival.is_future(place.timestamp) {
                let evicted = |timestamp| outcome.has_evicted |= arrival.is_future(timestamp);
                (self.futures).record(&place, arrival.sighting(place.timestamp), evicted);
            } else if is_kept {
                (self.cells).record(&place, place.timestamp, |_| outcome.scopes += 1);
            }
        }
    }

    fn compare(
        &self,
        place: &Place,
        range: Option<Sighting>,
        arrival: &Arrival,
        outcome: &mut Outcome,
    ) {
        let (timestamp, is_future) = (place.timestamp, arrival.is_future(place.timestamp));
        // A copy of a future write may come after its time has passed.
        let may_be_future_copy = Some(timestamp) <= arrival.ceiling;
        if self.cells.is_copy(place) || may_be_future_copy && self.futures.is_copy(place) {
            return;
        }
        let mut is_covered = false;
        if arrival.may_be_covered(timestamp) {
            let rivals = self.futures.rivals(place).chain(range);
            for rival in rivals.filter(|rival| rival.timestamp > timestamp) {
                is_covered = true;
                let lead = rival.shadows(timestamp, arrival.yardstick);
                if !is_future && lead > outcome.shadow.map(|(lead, _)| lead) {
                    outcome.shadow = lead.map(|lead| (lead, rival));
                }
            }
        }
        outcome.is_superseded |= is_covered;
        if is_covered || is_future {
            return;
        }
        if let Some(previous) = self.cells.rivals(place).max().filter(|&it| it != timestamp) {
            outcome.is_superseded |= previous > timestamp;
            let gap = Nanos::from_micros(timestamp.0.saturating_sub(previous.0)).abs();
            outcome.gap = Some(outcome.gap.map_or(gap, |least| least.min(gap)));
        }
    }
}
