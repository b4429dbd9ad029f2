//! The pace of the background lookups.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, watch};

/// A lookup's link to the coordinator.
#[derive(Clone)]
pub struct Schedule {
    refresh_interval: watch::Receiver<Duration>,
    news: Arc<Notify>,
    retries: u32,
}

impl Schedule {
    pub fn new(refresh_interval: watch::Receiver<Duration>, news: Arc<Notify>) -> Self {
        Self {
            refresh_interval,
            news,
            retries: 0,
        }
    }

    pub fn refresh_interval(&self) -> Duration {
        *self.refresh_interval.borrow()
    }

    /// Tells the coordinator that there is a new result.
    pub fn announce(&self) {
        self.news.notify_one();
    }

    /// Waits until the next lookup is due, which a reload makes it at once. While in trouble the
    /// wait starts at a second and doubles up to the refresh interval.
    pub async fn wait(&mut self, in_trouble: bool) {
        let mut delay = self.refresh_interval();
        if in_trouble {
            delay = delay.min(Duration::from_secs(1 << self.retries.min(20)));
        }
        self.retries = if in_trouble {
            self.retries.saturating_add(1)
        } else {
            0
        };
        tokio::select! {
            () = tokio::time::sleep(delay) => {}
            Ok(()) = self.refresh_interval.changed() => {}
        }
    }
}
