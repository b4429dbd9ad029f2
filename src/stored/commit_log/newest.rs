//! Keeps the partitions with the highest timestamps, in bounded memory.
//!
//! Which of them lie in the future is judged later, once trusted time is known.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::model::{TableId, Timestamp, WriteKind};

/// How many partitions are kept, besides the newest of each named table.
const KEPT: usize = 1_000;

pub type Partition = (TableId, Vec<u8>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sighting {
    pub timestamp: Timestamp,
    pub kind: WriteKind,
    /// The index of its file.
    pub segment: usize,
}

#[derive(Default)]
pub struct NewestPartitions {
    partitions: HashMap<Partition, Sighting>,
    /// So that a flood in one table cannot hide another.
    tables: HashMap<TableId, (Sighting, Vec<u8>)>,
    /// The highest timestamp that was let go.
    omitted: Option<Timestamp>,
}

impl NewestPartitions {
    /// Only named tables are bounded in number.
    pub fn add(&mut self, table: TableId, is_named: bool, key: &[u8], sighting: Sighting) {
        if is_named && (self.tables.get(&table)).is_none_or(|(newest, _)| sighting > *newest) {
            self.tables.insert(table, (sighting, key.to_vec()));
        }
        if Some(sighting.timestamp) >= self.omitted {
            self.keep((table, key.to_vec()), sighting);
        }
        if self.partitions.len() >= 2 * KEPT {
            self.prune();
        }
    }

    /// The newest first, and the highest timestamp that may be missing from them.
    pub fn finish(mut self) -> (Vec<(Partition, Sighting)>, Option<Timestamp>) {
        self.prune();
        for (table, (sighting, key)) in std::mem::take(&mut self.tables) {
            self.keep((table, key), sighting);
        }
        (self.drain(), self.omitted)
    }

    fn keep(&mut self, partition: Partition, sighting: Sighting) {
        let kept = self.partitions.entry(partition).or_insert(sighting);
        *kept = sighting.max(*kept);
    }

    fn prune(&mut self) {
        let mut ranked = self.drain().into_iter();
        self.partitions.extend(ranked.by_ref().take(KEPT));
        let next = ranked.next().map(|(_, sighting)| sighting.timestamp);
        self.omitted = self.omitted.max(next);
    }

    fn drain(&mut self) -> Vec<(Partition, Sighting)> {
        let mut all: Vec<_> = self.partitions.drain().collect();
        all.sort_unstable_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0)));
        all
    }
}
