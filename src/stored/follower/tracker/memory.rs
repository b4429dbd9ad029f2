//! The highest timestamps of partitions, rows and cells, in a fixed amount of memory.
//!
//! Each is a *scope*, known only by a hash. When there is no room, the lowest timestamp goes.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;

use crate::model::Timestamp;
use crate::stored::commit_log::{Change, Clustering, Write};

const WAYS: usize = 4;
const NEVER: Timestamp = Timestamp(i64::MIN);

/// The same in every process, so that all replicas sample the same partitions.
pub fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// What a write applies to.
#[derive(Clone, Copy)]
pub struct Place {
    pub timestamp: Timestamp,
    /// The partition, the row, the column and the element, as far as the write goes.
    scopes: [u64; 4],
    depth: usize,
    /// Whether it leaves something that a deletion would have to remove.
    is_live: bool,
    /// If not, only a deletion around it can supersede it.
    has_rivals: bool,
}

impl Place {
    pub fn of(partition: u64, write: &Write) -> Self {
        #[derive(Hash)]
        enum Part<'a> {
            Row(&'a [u8]),
            StaticRow,
            Named(&'a [u8]),
            Mark,
            Unknown,
        }
        let row = |row: Option<Clustering<'_>>, place: Self| match row.map(Clustering::as_bytes) {
            // The only row of its partition.
            Some([]) => place,
            bytes => place.inside(bytes.map_or(Part::StaticRow, Part::Row)),
        };
        let partition = Self {
            timestamp: write.timestamp,
            scopes: [partition; _],
            depth: 1,
            is_live: matches!(
                write.change,
                Change::Row { .. } | Change::Cell { deleted: false, .. }
            ),
            has_rivals: true,
        };
        let alone = |place| Self {
            has_rivals: false,
            ..place
        };
        match write.change {
            Change::PartitionDelete => partition,
            Change::Undecoded | Change::RangeDelete { .. } => {
                alone(partition.inside(Part::Unknown))
            }
            Change::RowDelete { row: at } => row(at, partition),
            // Two inserts of different columns lose nothing to each other.
            Change::Row { row: at } => alone(row(at, partition).inside(Part::Mark)),
            Change::ColumnDelete { row: at, column } => {
                row(at, partition).inside(Part::Named(column))
            }
            Change::Cell {
                row: at,
                column,
                path,
                ..
            } => {
                let column = row(at, partition).inside(Part::Named(column));
                path.map_or(column, |path| column.inside(Part::Named(path)))
            }
        }
    }

    fn inside(mut self, part: impl Hash) -> Self {
        self.scopes[self.depth] = hash((self.own(), part));
        self.depth += 1;
        self
    }

    fn own(&self) -> u64 {
        self.scopes[self.depth - 1]
    }

    fn around(&self) -> &[u64] {
        &self.scopes[..self.depth - 1]
    }
}

/// What is remembered of a write.
pub trait Record: Copy {
    /// Stands for no write, given the lowest timestamp.
    fn blank(timestamp: Timestamp) -> Self;

    fn timestamp(&self) -> Timestamp;
}

impl Record for Timestamp {
    fn blank(timestamp: Timestamp) -> Self {
        timestamp
    }

    fn timestamp(&self) -> Timestamp {
        *self
    }
}

#[derive(Clone, Copy)]
struct Slot<R> {
    scope: u64,
    /// The highest live write anywhere in the scope.
    live: R,
    /// The highest deletion of the whole scope.
    deleted: R,
    /// Of the last write to just this scope, whether it won or not.
    last: Timestamp,
}

impl<R: Record> Slot<R> {
    fn new(scope: u64) -> Self {
        Self {
            scope,
            live: R::blank(NEVER),
            deleted: R::blank(NEVER),
            last: NEVER,
        }
    }

    fn highest(&self) -> Timestamp {
        self.live.timestamp().max(self.deleted.timestamp())
    }

    fn raise(&mut self, is_live: bool, record: R) {
        let held = if is_live {
            &mut self.live
        } else {
            &mut self.deleted
        };
        if record.timestamp() > held.timestamp() {
            *held = record;
        }
    }
}

pub struct Memory<R> {
    buckets: Box<[[Slot<R>; WAYS]]>,
}

impl<R: Record> Memory<R> {
    pub fn new(bytes: usize) -> Self {
        let count = bytes / size_of::<[Slot<R>; WAYS]>();
        Self {
            buckets: vec![[Slot::new(0); _]; count].into(),
        }
    }

    pub fn scopes(&self) -> usize {
        self.buckets.len() * WAYS
    }

    /// Whether this write has been here before, as after a retry or a hint.
    pub fn is_copy(&self, place: &Place) -> bool {
        self.find(place.own()).is_some_and(|slot| {
            let highest = if place.is_live {
                slot.live
            } else {
                slot.deleted
            };
            [slot.last, highest.timestamp()].contains(&place.timestamp)
        })
    }

    /// The highest earlier writes of each kind to any of the same cells.
    pub fn rivals(&self, place: &Place) -> impl Iterator<Item = R> {
        let around = place.around().iter().filter_map(|&scope| self.find(scope));
        let own = self.find(place.own()).filter(|_| place.has_rivals);
        let own = own.into_iter().flat_map(|slot| [slot.live, slot.deleted]);
        let all = around.map(|slot| slot.deleted).chain(own);
        all.filter(|record| record.timestamp() > NEVER)
    }

    /// Calls `evicted` for each slot that it takes, with the highest timestamp that was in it.
    pub fn record(&mut self, place: &Place, record: R, mut evicted: impl FnMut(Timestamp)) {
        for &scope in place.around().iter().filter(|_| place.is_live) {
            self.take(scope, &mut evicted).raise(true, record);
        }
        let slot = self.take(place.own(), &mut evicted);
        slot.raise(place.is_live, record);
        slot.last = place.timestamp;
    }

    /// The high bits choose which partitions are sampled, so this takes the low ones.
    fn index(&self, scope: u64) -> usize {
        ((u64::from(scope as u32) * self.buckets.len() as u64) >> 32) as usize
    }

    fn find(&self, scope: u64) -> Option<&Slot<R>> {
        let bucket = &self.buckets[self.index(scope)];
        bucket.iter().find(|slot| slot.scope == scope)
    }

    fn take(&mut self, scope: u64, evicted: &mut impl FnMut(Timestamp)) -> &mut Slot<R> {
        let bucket = &mut self.buckets[self.index(scope)];
        let rank = |slot: &&mut Slot<R>| (slot.scope != scope, slot.highest());
        let slot = bucket
            .iter_mut()
            .min_by_key(rank)
            .expect("a bucket has slots");
        if slot.scope != scope {
            evicted(std::mem::replace(slot, Slot::new(scope)).highest());
        }
        slot
    }
}
