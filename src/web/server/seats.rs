//! Who has to leave when the server is full.
//!
//! Refusing newcomers would let stalled clients lock Prometheus out, so the quietest one goes.

use std::time::Instant;

use tokio::sync::watch;

/// When each open connection began, or last made a whole request.
#[derive(Default)]
pub struct Seats(Vec<watch::Receiver<Instant>>);

/// One connection's place, which is free again once this is dropped.
pub struct Seat(watch::Sender<Instant>);

impl Seats {
    pub fn take(&mut self) -> Seat {
        self.0.retain(|seat| seat.has_changed().is_ok());
        let (seat, last_heard) = watch::channel(Instant::now());
        self.0.push(last_heard);
        Seat(seat)
    }

    pub fn evict_quietest(&mut self) {
        let taken = (0..self.0.len()).filter(|&index| self.0[index].has_changed().is_ok());
        if let Some(quietest) = taken.min_by_key(|&index| *self.0[index].borrow()) {
            self.0.remove(quietest);
        }
    }
}

impl Seat {
    pub fn note_request(&self) {
        self.0.send_replace(Instant::now());
    }

    pub async fn evicted(&self) {
        self.0.closed().await;
    }
}
