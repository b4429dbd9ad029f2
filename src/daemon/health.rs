//! The parts that the exporter cannot do without, and how their loss is noticed.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::convert::Infallible;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use std::{io, thread};

use tokio::sync::SetOnce;

/// A prober that has not gone round its loop for this long is stuck.
const STUCK: Duration = Duration::from_secs(30);

static FIRST_LOSS: SetOnce<String> = SetOnce::const_new();
static PANICS: AtomicU64 = AtomicU64::new(0);

/// Starts a thread that the process should not outlive.
pub fn spawn(
    name: &'static str,
    work: impl FnOnce() -> io::Result<Infallible> + Send + 'static,
) -> io::Result<()> {
    let vital = move || {
        let cause = match panic::catch_unwind(AssertUnwindSafe(work)) {
            Ok(Err(error)) => format!("the {name} stopped: {error}"),
            Err(_) => format!("the {name} panicked"),
        };
        let _ = FIRST_LOSS.set(cause);
    };
    let thread = thread::Builder::new().name(name.into());
    thread.spawn(vital).map(drop)
}

/// Completes, with the cause, once one of those threads has ended.
pub async fn lost() -> &'static str {
    FIRST_LOSS.wait().await
}

/// Counts every panic, even in a library's task, and sends it to the log: the usual hook would
/// write to standard error itself, and might wait there.
pub fn log_panics() {
    panic::set_hook(Box::new(|panic| {
        PANICS.fetch_add(1, Ordering::Relaxed);
        let trace = Some(Backtrace::capture());
        let trace = trace.filter(|trace| trace.status() == BacktraceStatus::Captured);
        tracing::error!(
            thread = thread::current().name(),
            cause = panic.to_string(),
            trace = trace.map(tracing::field::display),
            "a bug in the exporter",
        );
    }));
}

pub fn panics() -> u64 {
    PANICS.load(Ordering::Relaxed)
}

/// How long the prober has been silent, in milliseconds. The watcher adds up the times that it
/// meant to sleep, so a pause of the whole process or machine is not held against the prober.
pub struct Pulse(AtomicU64);

impl Pulse {
    pub const fn before_first_beat() -> Self {
        Self(AtomicU64::new(1))
    }

    pub fn beat(&self) {
        self.0.store(0, Ordering::Relaxed);
    }

    /// Whether there was a beat since the last look, which was `slept` ago.
    pub fn look(&self, slept: Duration) -> bool {
        let millis = slept.as_millis().max(1) as u64;
        self.0.fetch_add(millis, Ordering::Relaxed) == 0
    }

    pub fn check(&self) -> Result<(), String> {
        match Duration::from_millis(self.0.load(Ordering::Relaxed)) {
            silence if silence <= STUCK => Ok(()),
            silence => Err(format!(
                "the prober has been stuck for {} s",
                silence.as_secs()
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_vital_thread_that_panics_is_lost() {
        spawn("prober", || panic!("planted")).unwrap();
        assert_eq!(lost().await, "the prober panicked");
    }

    #[test]
    fn a_silent_prober_is_unhealthy_until_its_next_beat() {
        let (pulse, second) = (Pulse::before_first_beat(), Duration::from_secs(1));
        assert!(!pulse.look(second));
        pulse.beat();
        assert!(pulse.look(second));
        assert!((1..30).all(|_| !pulse.look(second) && pulse.check().is_ok()));
        pulse.look(second);
        let stuck = Err("the prober has been stuck for 31 s".into());
        assert_eq!(pulse.check(), stuck);
        pulse.beat();
        assert_eq!(pulse.check(), Ok(()));
    }
}
