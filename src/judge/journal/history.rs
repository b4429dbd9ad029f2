//! The events that are kept. When there is no room, whatever takes most of it gives way.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::model::Subject;

const CAPACITY: usize = 1_000;

pub struct History<T> {
    entries: Vec<(Subject, T)>,
}

impl<T> Default for History<T> {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
        }
    }
}

impl<T> History<T> {
    pub fn push(&mut self, subject: Subject, entry: T) {
        if self.entries.len() == CAPACITY
            && let Some(index) = self.least_missed()
        {
            self.entries.remove(index);
        }
        self.entries.push((subject, entry));
    }

    /// Oldest first.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.entries.iter().map(|(_, entry)| entry)
    }

    /// The oldest entry of the commonest subject of the commonest kind.
    fn least_missed(&self) -> Option<usize> {
        let subjects = || self.entries.iter().map(|(subject, _)| subject);
        let (kinds, counts) = (census(subjects().map(|it| it.kind)), census(subjects()));
        let rank = |&(_, it): &(usize, &Subject)| Reverse((kinds[&it.kind], counts[it]));
        let (index, _) = subjects().enumerate().min_by_key(rank)?;
        Some(index)
    }
}

fn census<K: Ord>(keys: impl Iterator<Item = K>) -> BTreeMap<K, usize> {
    let mut counts = BTreeMap::new();
    keys.for_each(|key| *counts.entry(key).or_default() += 1);
    counts
}
