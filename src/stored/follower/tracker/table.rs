//! What has happened to one table.

use std::cmp::Reverse;

use super::sampling::Share;
use super::sighting::Sighting;
use crate::model::{
    Gaps, LASTING_LEAD, Lead, Newest, PartitionWrite, TableName, TableWrites, Timestamp, Yardstick,
};
use crate::skew::{Nanos, Uptime};
use crate::stored::follower::SegmentName;
use crate::stored::follower::peak::Peak;

/// More than a table takes with its lists full.
pub const TABLE_BYTES: usize = 4 << 10;
const MAX_AHEAD: usize = 8;
const MAX_LOST: usize = 4;
const PEAK_PERIOD: Nanos = Nanos::from_secs(150);

/// A write, and the hash of its partition.
pub type Example = (u64, PartitionWrite);

pub struct Table {
    pub name: TableName,
    /// Whether a later write to a cell is meant to replace an earlier one.
    pub has_overwrites: bool,
    pub written: Uptime,
    pub share: Share,
    pub late: u64,
    pub gaps: Gaps,
    /// A part of each partition's hash, so that what was truncated is out of reach.
    pub generation: u32,
    pub truncated_in: SegmentName,
    /// The highest timestamp of a future write, and the latest segment with one.
    pub ceiling: Option<Timestamp>,
    future_in: SegmentName,
    lasting: Option<(Timestamp, SegmentName)>,
    ahead: Vec<Example>,
    lost: Vec<Example>,
    future: u64,
    shadowed: u64,
    lead_peak: Peak<Lead>,
    /// What is still being added to, and what awaits a later reading of trusted time.
    open: Claims,
    sealed: Option<Claims>,
}

/// Had this clock just been paused, every write would look future until its peers are next read.
/// So nothing is counted until a later reading bears it out.
#[derive(Default)]
struct Claims {
    latest: Uptime,
    future: Claim,
    shadowed: Claim,
    lost: Vec<Example>,
}

#[derive(Default)]
struct Claim {
    count: u64,
    /// The future write with the highest lead, which stands for all.
    best: Option<(Lead, Sighting)>,
}

impl Claim {
    fn add(&mut self, lead: Lead, sighting: Sighting) {
        self.count += 1;
        if self.best.is_none_or(|(best, _)| lead > best) {
            self.best = Some((lead, sighting));
        }
    }

    fn confirmed(&self, yardstick: &Yardstick) -> Option<Lead> {
        let (lead, sighting) = self.best?;
        sighting.lead(yardstick).map(|_| lead)
    }
}

impl Table {
    pub fn new(name: TableName, has_overwrites: bool) -> Self {
        Self {
            name,
            has_overwrites,
            written: Uptime::default(),
            share: Share::default(),
            late: 0,
            gaps: Gaps::default(),
            generation: 0,
            truncated_in: SegmentName::default(),
            ceiling: None,
            future_in: SegmentName::default(),
            lasting: None,
            ahead: Vec::new(),
            lost: Vec::new(),
            future: 0,
            shadowed: 0,
            lead_peak: Peak::new(PEAK_PERIOD),
            open: Claims::default(),
            sealed: None,
        }
    }

    /// Remembers a future write until its time. This needs no confirming: it is judged afresh.
    pub fn note_future(&mut self, (partition, write): Example, segment: SegmentName) {
        self.ceiling = self.ceiling.max(Some(write.timestamp));
        self.future_in = self.future_in.max(segment);
        if write.lead.exceeds(LASTING_LEAD) {
            self.lasting = self.lasting.max(Some((write.timestamp, segment)));
        }
        (self.ahead).retain(|(other, it)| *other != partition || it.timestamp >= write.timestamp);
        if self.ahead.iter().all(|&(other, _)| other != partition) {
            let rank = (self.ahead).partition_point(|(_, it)| it.timestamp >= write.timestamp);
            if rank < MAX_AHEAD {
                self.ahead.truncate(MAX_AHEAD - 1);
                self.ahead.insert(rank, (partition, write));
            }
        }
    }

    pub fn claim_future(&mut self, lead: Lead, sighting: Sighting) {
        self.open.latest = sighting.seen;
        self.open.future.add(lead, sighting);
    }

    pub fn claim_shadowed(&mut self, loser: Example, winner: Sighting, now: Uptime) {
        self.open.latest = now;
        self.open.shadowed.add(loser.1.lead, winner);
        put_first(&mut self.open.lost, loser);
    }

    /// The backlog is read from its end, so the future writes that are known may be the newer.
    pub fn truncate(&mut self, segment: SegmentName) {
        self.truncated_in = self.truncated_in.max(segment);
        if self.future_in <= segment {
            self.generation = self.generation.wrapping_add(1);
            (self.ceiling, self.lasting) = (None, None);
            self.ahead.clear();
        }
    }

    pub fn handle_tick(&mut self, yardstick: &Yardstick) {
        if let Some(claims) = self.sealed.take_if(|it| it.latest < yardstick.measured) {
            if let Some(lead) = claims.future.confirmed(yardstick) {
                self.future += claims.future.count;
                self.lead_peak.add(lead, yardstick.made);
            }
            if let Some(lead) = claims.shadowed.confirmed(yardstick) {
                self.shadowed += claims.shadowed.count;
                self.lead_peak.add(lead, yardstick.made);
                (claims.lost.into_iter().rev()).for_each(|it| put_first(&mut self.lost, it));
            }
        }
        if self.sealed.is_none() && self.open.future.count + self.open.shadowed.count > 0 {
            self.sealed = Some(std::mem::take(&mut self.open));
        }
    }

    pub fn has_findings(&self) -> bool {
        self.ceiling.is_some() || self.future > 0
    }

    /// The worst table has the least.
    pub fn rank(&self) -> impl Ord + use<'_> {
        let (has_losses, has_gaps) = (self.shadowed > 0, self.gaps.count() > 0);
        let lasting = self.lasting.map(|(timestamp, _)| timestamp);
        let faults = (
            has_losses,
            lasting,
            self.future > 0,
            self.late > 0,
            has_gaps,
        );
        (Reverse(faults), &self.name)
    }

    pub fn lasting(&self) -> Option<Newest> {
        self.lasting.map(|(timestamp, segment)| Newest {
            table: self.name.clone(),
            timestamp,
            location: segment.to_string(),
        })
    }

    pub fn report(&self, now: Uptime) -> TableWrites {
        let writes = |examples: &[Example]| examples.iter().map(|(_, it)| it.clone()).collect();
        TableWrites {
            name: self.name.clone(),
            future: self.future,
            shadowed: self.shadowed,
            late: self.late,
            lead_peak: self.lead_peak.get(now),
            sampled: self.share.ratio(),
            gaps: self.gaps.clone(),
            ahead: writes(&self.ahead),
            lost: writes(&self.lost),
        }
    }
}

fn put_first(examples: &mut Vec<Example>, example: Example) {
    examples.retain(|&(partition, _)| partition != example.0);
    examples.truncate(MAX_LOST - 1);
    examples.insert(0, example);
}
