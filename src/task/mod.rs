//! Work that the exporter can do without: it may panic, hang or find no thread, and must take
//! nothing else with it.

mod descriptors;
mod threads;

use std::io;
use std::time::Duration;

use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};

pub use self::descriptors::Descriptors;
pub use self::threads::{Pool, Turn, apart};

/// A read or a lookup that takes longer than this is reported as hung.
pub const PATIENCE: Duration = Duration::from_secs(10);

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// Why work ended without a result.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("it panicked, which is a bug in the exporter; the log has the place")]
    Panicked,
    #[error("it found no thread or descriptor to run on: {0}")]
    Starved(io::Error),
}

/// A task on the current runtime. Dropping this stops it, without waiting.
pub struct Task(JoinHandle<()>);

impl Task {
    /// Runs `work` until it returns. After each fault it calls `report`, so that the last results
    /// do not pass for current ones, pauses and starts afresh.
    pub fn supervised<F: Future<Output = ()> + Send + 'static>(
        name: &'static str,
        mut work: impl FnMut() -> F + Send + 'static,
        report: impl FnMut(&Fault) + Send + 'static,
    ) -> Self {
        let attempt = move || Self::spawn(work()).join();
        Self::spawn(supervise(name, attempt, report))
    }

    /// The same, for work that may block or compute at length: each attempt runs [`apart`].
    pub fn supervised_apart<F: Future<Output = ()> + Send + 'static>(
        name: &'static str,
        mut work: impl FnMut() -> F + Send + 'static,
        report: impl FnMut(&Fault) + Send + 'static,
    ) -> Self {
        Self::spawn(supervise(name, move || apart(name, work()), report))
    }

    fn spawn(work: impl Future<Output = ()> + Send + 'static) -> Self {
        Self(tokio::spawn(work))
    }

    async fn join(mut self) -> Result<(), Fault> {
        (&mut self.0).await.or(Err(Fault::Panicked))
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

async fn supervise<F: Future<Output = Result<(), Fault>>>(
    task: &'static str,
    mut attempt: impl FnMut() -> F,
    mut report: impl FnMut(&Fault),
) {
    let mut pause = FIRST_PAUSE;
    loop {
        let began = Instant::now();
        let Err(fault) = attempt().await else {
            return;
        };
        if began.elapsed() > LONGEST_PAUSE {
            pause = FIRST_PAUSE;
        }
        tracing::error!(task, %fault, "a task stopped; it restarts in {} s", pause.as_secs());
        report(&fault);
        sleep(pause).await;
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

/// Waits for `work` however long it takes, and calls `overdue` once [`PATIENCE`] has run out.
/// A blocked thread cannot be stopped, so giving up and trying again would only block another.
pub async fn watched<T>(work: impl Future<Output = T>, overdue: impl FnOnce(String)) -> T {
    let mut work = std::pin::pin!(work);
    match timeout(PATIENCE, &mut work).await {
        Ok(output) => output,
        Err(_) => {
            overdue(format!("no answer for {} s", PATIENCE.as_secs()));
            work.await
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::sync::mpsc;

    use super::*;

    /// Work that says when it starts, panics the first time, and then runs for ever.
    async fn restarts_once(on_own_thread: bool) {
        let (events, mut log) = mpsc::unbounded_channel();
        let (faults, mut attempts) = (events.clone(), 0);
        let work = move || {
            attempts += 1;
            let events = events.clone();
            async move {
                events.send("started").unwrap();
                assert!(attempts > 1, "planted");
                std::future::pending::<()>().await;
                drop(events);
            }
        };
        let report = move |fault: &Fault| {
            assert!(matches!(fault, Fault::Panicked));
            faults.send("reported").unwrap();
        };
        let task = match on_own_thread {
            true => Task::supervised_apart("test", work, report),
            false => Task::supervised("test", work, report),
        };
        for expected in ["started", "reported", "started"] {
            assert_eq!(log.recv().await, Some(expected));
        }
        drop(task);
        assert_eq!(log.recv().await, None, "the work ends with its task");
    }

    #[tokio::test]
    async fn work_that_panics_is_reported_and_restarted_until_its_task_is_dropped() {
        tokio::join!(restarts_once(false), restarts_once(true));
    }
}
