//! Remembers that a thread or task has died, so that `/-/healthy` can say so.

use std::convert::Infallible;
use std::sync::OnceLock;
use std::{io, panic, thread};

static FIRST_DEATH: OnceLock<String> = OnceLock::new();

pub fn check() -> Result<(), String> {
    FIRST_DEATH.get().cloned().map_or(Ok(()), Err)
}

/// Tasks run until their owner drops them, so a panic is the only way for one to die. A hook sees
/// them all, even those that a library spawned.
pub fn watch_for_panics() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        let place = info.location().map(ToString::to_string).unwrap_or_default();
        record(format!("a task panicked at {place}"));
        print(info);
    }));
}

/// Starts a thread that should never end.
pub fn spawn(
    name: &'static str,
    work: impl FnOnce() -> io::Result<Infallible> + Send + 'static,
) -> io::Result<()> {
    let supervised = move || {
        let Err(error) = work();
        record(format!("the {name} stopped: {error}"));
    };
    thread::Builder::new()
        .name(name.into())
        .spawn(supervised)
        .map(drop)
}

fn record(cause: String) {
    FIRST_DEATH.get_or_init(|| cause.clone());
    tracing::error!(cause, "no longer healthy");
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The record belongs to the process, so one test covers its whole life.
    #[test]
    fn the_first_thread_to_die_fails_the_check_for_good() {
        assert_eq!(check(), Ok(()));
        spawn("prober", || Err(io::Error::other("no memory"))).unwrap();
        while check().is_ok() {
            thread::yield_now();
        }
        record("a later death".into());
        assert_eq!(check(), Err("the prober stopped: no memory".into()));
    }
}
