//! The one thread that hashes passwords, so that wrong ones get one core of the host at most.
//!
//! It belongs to the process, so what it has learnt outlasts reloads and renewed certificates.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::{io, panic, thread};

use tokio::sync::watch;

use super::checks::{Attempt, Checks, Fingerprint, Outcome};

static STATE: Mutex<State> = Mutex::new(State {
    checks: Checks::new(),
    current: None,
    started: false,
});
static QUEUED: Condvar = Condvar::new();

/// Everyone who sends the same login waits for the same answer.
type Answer = watch::Sender<Outcome>;

struct State {
    checks: Checks<Job>,
    /// The login that is being hashed.
    current: Option<(Fingerprint, Answer)>,
    started: bool,
}

struct Job {
    is_right: Box<dyn FnOnce() -> bool + Send + panic::UnwindSafe>,
    answer: Answer,
}

/// The thread is started beforehand and kept, since the host may have none to give later.
pub fn start() -> io::Result<()> {
    let mut state = state();
    if !state.started {
        thread::Builder::new().name("bcrypt".into()).spawn(work)?;
        state.started = true;
    }
    Ok(())
}

pub async fn check(
    attempt: Attempt,
    is_right: impl FnOnce() -> bool + Send + panic::UnwindSafe + 'static,
    queued: impl FnOnce(),
) -> Outcome {
    let mut answer = {
        let mut state = state();
        if let Some(outcome) = state.checks.known(attempt.login) {
            return outcome;
        }
        match (&state.current, state.checks.waiting(attempt.login)) {
            (Some((login, answer)), _) if *login == attempt.login => answer.subscribe(),
            (_, Some(job)) => job.answer.subscribe(),
            (_, None) => {
                let (answer, receiver) = watch::channel(Outcome::TurnedAway);
                let is_right = Box::new(is_right);
                state.checks.push(attempt, Job { is_right, answer });
                QUEUED.notify_one();
                queued();
                receiver
            }
        }
    };
    // A job that is dropped leaves its first answer standing.
    let _ = answer.changed().await;
    *answer.borrow()
}

fn work() {
    let mut guard = state();
    loop {
        let Some((attempt, Job { is_right, answer })) = guard.checks.pop() else {
            guard = QUEUED.wait(guard).unwrap_or_else(PoisonError::into_inner);
            continue;
        };
        guard.current = Some((attempt.login, answer.clone()));
        drop(guard);
        let outcome = match panic::catch_unwind(is_right) {
            Ok(true) => Outcome::Right,
            Ok(false) | Err(_) => Outcome::Wrong,
        };
        guard = state();
        guard.checks.record(attempt, outcome);
        guard.current = None;
        answer.send_replace(outcome);
    }
}

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}
