//! Waiting for a condition.

use std::thread;
use std::time::{Duration, Instant};

/// Long enough for a machine that is running many tests at once. Only a failure waits it out.
pub const PATIENCE: Duration = Duration::from_secs(60);

const PAUSE: Duration = Duration::from_millis(50);

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

/// Polls until there is a value.
#[track_caller]
pub fn wait_for<T>(what: &str, poll: impl FnMut() -> Option<T>) -> T {
    wait_for_within(PATIENCE, what, poll)
}

#[track_caller]
pub fn wait_for_within<T>(limit: Duration, what: &str, poll: impl FnMut() -> Option<T>) -> T {
    let Some(value) = poll_within(limit, poll) else {
        panic!("waited {limit:?} in vain for: {what}");
    };
    value
}

pub(super) fn poll_within<T>(limit: Duration, mut poll: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        let value = poll();
        if value.is_some() || started.elapsed() > limit {
            return value;
        }
        thread::sleep(PAUSE);
    }
}
