//! Keeps every configured source scanning, and holds the latest scan of each.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::watch;

use super::follower::{self, Follower, SimulatedClients, Simulation, Trust};
use super::{Settings, cassandra, postgres, sstable};
use crate::clock::Clock;
use crate::label::Label;
use crate::model::{FinishedScan, Scan, ScanFailure, ScanReason, Store, StoreEvidence};
use crate::skew::Nanos;
use crate::task::{Fault, Task};

pub struct Monitor {
    clock: Clock,
    trust: Trust,
    workers: Mutex<Vec<Worker>>,
}

impl Monitor {
    /// Must be called inside a Tokio runtime.
    pub fn start(settings: &Settings, clock: Clock, trust: Trust) -> Self {
        let monitor = Self {
            clock,
            trust,
            workers: Mutex::default(),
        };
        monitor.reconfigure(settings);
        monitor
    }

    /// Sources whose settings are unchanged keep their results, caches and connections.
    pub fn reconfigure(&self, settings: &Settings) {
        let mut workers = self.workers();
        let mut previous = std::mem::take(&mut *workers);
        for job in Job::all(settings) {
            let unchanged = previous.iter().position(|worker| worker.job == job);
            workers.push(match unchanged {
                Some(index) => previous.swap_remove(index),
                None => Worker::start(job, self.clock, self.trust.clone()),
            });
        }
    }

    pub fn evidence(&self) -> Vec<StoreEvidence> {
        let evidence = |worker: &Worker| {
            let (source, database, interval) = worker.job.describe();
            StoreEvidence {
                source,
                database: database.to_owned(),
                interval,
                latest: worker.latest.borrow().clone(),
            }
        };
        self.workers().iter().map(evidence).collect()
    }

    fn workers(&self) -> MutexGuard<'_, Vec<Worker>> {
        self.workers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Clone, PartialEq)]
enum Job {
    Sstables(sstable::Settings),
    CommitLog(follower::Plan),
    SimulatedWrites,
    SimulatedClients,
    Cassandra(cassandra::Settings),
    Postgres(postgres::Settings),
}

impl Job {
    fn all(settings: &Settings) -> impl Iterator<Item = Self> {
        let Settings {
            sstables,
            commit_log,
            simulate_writes,
            cassandra,
            postgres,
        } = settings.clone();
        let commit_log = commit_log.map(|section| follower::Plan {
            settings: section,
            exclude: settings.excluded_from_log(),
            data_directories: sstables.directories.clone(),
            connection: cassandra.first().cloned(),
        });
        let sstables = Some(sstables).filter(|settings| !settings.directories.is_empty());
        (sstables.into_iter().map(Self::Sstables))
            .chain(commit_log.map(Self::CommitLog))
            .chain(simulate_writes.then_some(Self::SimulatedWrites))
            .chain(simulate_writes.then_some(Self::SimulatedClients))
            .chain(cassandra.into_iter().map(Self::Cassandra))
            .chain(postgres.into_iter().map(Self::Postgres))
    }

    /// The source, the connection's name and the interval.
    fn describe(&self) -> (Store, &str, Nanos) {
        match self {
            Self::Sstables(it) => (Store::Sstable, "", it.interval.0),
            Self::CommitLog(_) | Self::SimulatedWrites => {
                (Store::CommitLog, "", follower::INTERVAL)
            }
            Self::SimulatedClients => (Store::Cql, "shop", follower::INTERVAL),
            Self::Cassandra(it) => (Store::Cql, it.name.as_str(), it.interval.0),
            Self::Postgres(it) => (Store::Postgres, it.name.as_str(), it.interval.0),
        }
    }

    async fn run(self, clock: Clock, trust: Trust, results: watch::Sender<Option<FinishedScan>>) {
        match &self {
            Self::Sstables(settings) => {
                let scanner = sstable::Watcher::new(settings);
                self.repeat(scanner, clock, results).await;
            }
            Self::CommitLog(plan) => {
                let follower = Follower::new(plan.clone(), clock, trust);
                self.repeat(follower, clock, results).await;
            }
            Self::SimulatedWrites => {
                let simulation = Simulation::new(clock, trust);
                self.repeat(simulation, clock, results).await;
            }
            Self::SimulatedClients => self.repeat(SimulatedClients, clock, results).await,
            Self::Cassandra(settings) => {
                let scanner = cassandra::Watcher::new(settings, clock);
                self.repeat(scanner, clock, results).await;
            }
            Self::Postgres(settings) => {
                let scanner = postgres::Watcher::new(settings, clock);
                self.repeat(scanner, clock, results).await;
            }
        }
    }

    async fn repeat(
        &self,
        mut watcher: impl Watch,
        clock: Clock,
        results: watch::Sender<Option<FinishedScan>>,
    ) {
        let (.., interval) = self.describe();
        loop {
            let started = clock.uptime();
            let scan = watcher.scan().await.ranked();
            results.send_replace(Some(FinishedScan {
                scan: Arc::new(scan),
                started,
                finished: clock.uptime(),
            }));
            watcher.rest(interval).await;
        }
    }
}

/// A source that can be scanned again and again.
pub(super) trait Watch {
    fn scan(&mut self) -> impl Future<Output = Scan> + Send;

    /// Passes the time between two scans.
    fn rest(&mut self, interval: Nanos) -> impl Future<Output = ()> + Send {
        tokio::time::sleep(interval.to_duration())
    }
}

struct Worker {
    job: Job,
    latest: watch::Receiver<Option<FinishedScan>>,
    _task: Task,
}

impl Worker {
    fn start(job: Job, clock: Clock, trust: Trust) -> Self {
        let (results, latest) = watch::channel(None);
        let (own_job, failures) = (job.clone(), results.clone());
        let work = move || own_job.clone().run(clock, trust.clone(), results.clone());
        let report = move |fault: &Fault| {
            let now = clock.uptime();
            failures.send_replace(Some(FinishedScan {
                scan: Arc::new(Scan::failed(ScanFailure::new(ScanReason::Internal, fault))),
                started: now,
                finished: now,
            }));
        };
        Self {
            _task: Task::supervised_apart(job.describe().0.as_str(), work, report),
            job,
            latest,
        }
    }
}
