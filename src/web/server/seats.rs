//! Who has to leave when the server is full.
//!
//! Refusing newcomers would let stalled clients lock Prometheus out, so the quietest one goes.

use std::time::Instant;

use tokio::sync::watch;

#[derive(Default)]
pub struct Seats(Vec<watch::Receiver<Claim>>);

/// One connection's place, which is free again once this is dropped.
pub struct Seat(watch::Sender<Claim>);

#[derive(Clone, Copy)]
struct Claim {
    /// When the connection began, or last made a whole request.
    heard: Instant,
    /// It is quiet only because the server has yet to check its password.
    kept_waiting: bool,
}

impl Claim {
    fn new(kept_waiting: bool) -> Self {
        Self {
            heard: Instant::now(),
            kept_waiting,
        }
    }
}

impl Seats {
    pub fn take(&mut self) -> Seat {
        self.forget_departed();
        let (seat, claim) = watch::channel(Claim::new(false));
        self.0.push(claim);
        Seat(seat)
    }

    pub fn evict_quietest(&mut self) {
        self.forget_departed();
        let claims = || self.0.iter().map(|claim| *claim.borrow());
        // If they held most seats, a newcomer would be evicted before it could ask.
        let spares_waiting = claims().filter(|it| it.kept_waiting).count() <= self.0.len() / 2;
        let standing = |(_, it): &(_, Claim)| (it.kept_waiting && spares_waiting, it.heard);
        if let Some((quietest, _)) = claims().enumerate().min_by_key(standing) {
            self.0.remove(quietest);
        }
    }

    fn forget_departed(&mut self) {
        self.0.retain(|claim| claim.has_changed().is_ok());
    }
}

impl Seat {
    pub fn note_request(&self) {
        self.0.send_replace(Claim::new(false));
    }

    /// Lasts until the next [`Self::note_request`].
    pub fn note_waiting(&self) {
        self.0.send_replace(Claim::new(true));
    }

    pub async fn evicted(&self) {
        self.0.closed().await;
    }
}
