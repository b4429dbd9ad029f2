//! Assesses once a second, and keeps the events that come of it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::lock;
use crate::clock::Clock;
use crate::judge::{History, Journal};
use crate::task::Task;
use crate::view::events::Entry;
use crate::web::Exporter;

const INTERVAL: Duration = Duration::from_secs(1);

/// It outlives a restart of its task, so that the sequence goes on.
#[derive(Default)]
pub struct Events {
    journal: Mutex<Journal>,
    history: Mutex<History<Entry>>,
}

impl Events {
    pub fn all(&self) -> Vec<Entry> {
        lock(&self.history).iter().cloned().collect()
    }

    pub fn keep(
        self: Arc<Self>,
        exporter: Arc<dyn Exporter>,
        clock: Clock,
        log: fn(&Entry),
    ) -> Task {
        let work = move || self.clone().follow(exporter.clone(), clock, log);
        Task::supervised("journal", work, |_| {})
    }

    async fn follow(self: Arc<Self>, exporter: Arc<dyn Exporter>, clock: Clock, log: fn(&Entry)) {
        loop {
            tokio::time::sleep(INTERVAL).await;
            let assessment = exporter.snapshot().node;
            let events = lock(&self.journal).note(&assessment, clock.uptime());
            for event in events {
                let entry = Entry::new(event, &assessment);
                log(&entry);
                lock(&self.history).push(entry.event.fact.subject(), entry);
            }
        }
    }
}
