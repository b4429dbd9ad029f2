//! Events in order of time, and those of one moment in the order they were planned.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use clockskew_exporter::skew::Nanos;

/// The events stay in their slots, so that the heap moves only small keys.
pub struct Queue<E> {
    order: BinaryHeap<Reverse<(Nanos, u64, usize)>>,
    slots: Vec<Option<E>>,
    free: Vec<usize>,
    planned: u64,
}

impl<E> Default for Queue<E> {
    fn default() -> Self {
        Self {
            order: BinaryHeap::new(),
            slots: Vec::new(),
            free: Vec::new(),
            planned: 0,
        }
    }
}

impl<E> Queue<E> {
    pub fn push(&mut self, time: Nanos, event: E) {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() - 1
        });
        self.slots[slot] = Some(event);
        self.planned += 1;
        self.order.push(Reverse((time, self.planned, slot)));
    }

    pub fn pop_until(&mut self, end: Nanos) -> Option<(Nanos, E)> {
        let &Reverse((time, _, slot)) = self.order.peek().filter(|next| next.0.0 <= end)?;
        self.order.pop();
        self.free.push(slot);
        Some((time, self.slots[slot].take()?))
    }
}
