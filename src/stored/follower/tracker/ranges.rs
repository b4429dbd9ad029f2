//! Ranges of rows that were deleted in the future. No hash can say which rows those cover.

use std::cmp::Ordering;

use super::sighting::Sighting;
use crate::model::Timestamp;
use crate::stored::commit_log::{Bound, Clustering, Layout};

const MAX_RANGES: usize = 256;
const MAX_BOUND_BYTES: usize = 128;

#[derive(Default)]
pub struct Ranges(Vec<Range>);

struct Range {
    partition: u64,
    start: End,
    end: End,
    sighting: Sighting,
}

struct End {
    values: Vec<Option<Vec<u8>>>,
    inclusive: bool,
}

impl Ranges {
    /// Gives the timestamp of the range that there is no room for.
    pub fn add(
        &mut self,
        partition: u64,
        ends: [Bound; 2],
        sighting: Sighting,
    ) -> Option<Timestamp> {
        if ends
            .iter()
            .any(|it| it.prefix.as_bytes().len() > MAX_BOUND_BYTES)
        {
            return Some(sighting.timestamp);
        }
        let [start, end] = ends.map(|bound| End {
            values: bound.prefix.values().map(|it| it.map(Vec::from)).collect(),
            inclusive: bound.inclusive,
        });
        let lowest = || (0..self.0.len()).min_by_key(|&index| self.0[index].sighting.timestamp);
        let evicted = (self.0.len() == MAX_RANGES).then(lowest).flatten();
        let evicted = evicted.map(|index| self.0.swap_remove(index).sighting.timestamp);
        self.0.push(Range {
            partition,
            start,
            end,
            sighting,
        });
        evicted
    }

    /// The highest that is known to cover the row.
    pub fn over(&self, partition: u64, row: Clustering, layout: &Layout) -> Option<Sighting> {
        let is_inside = |end: &End, side| {
            let bound = end.values.iter().map(Option::as_deref);
            match layout.compare(row.values().zip(bound)) {
                Some(Ordering::Equal) => end.inclusive,
                ordering => ordering == Some(side),
            }
        };
        let covering = self.0.iter().filter(|range| {
            range.partition == partition
                && is_inside(&range.start, Ordering::Greater)
                && is_inside(&range.end, Ordering::Less)
        });
        covering.map(|it| it.sighting).max_by_key(|it| it.timestamp)
    }
}
