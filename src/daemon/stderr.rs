//! Standard error behind a queue, so that a reader who stops reading stops nothing else.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;
use std::{mem, thread};

use super::lock;

/// Holds a few lines about each peer of the largest mesh.
const MOST_BYTES: usize = 512 << 10;
/// How long an exit waits for the last lines.
const FAREWELL: Duration = Duration::from_secs(1);

/// Absent until [`queue`] is called.
static QUEUE: Mutex<Option<Queue>> = Mutex::new(None);
static CHANGED: Condvar = Condvar::new();
static DROPPED: AtomicU64 = AtomicU64::new(0);

#[derive(Default)]
struct Queue {
    lines: VecDeque<Vec<u8>>,
    /// Of those lines, and of the one that is being written.
    bytes: usize,
}

/// Each write must be whole lines, as it is kept or dropped whole.
pub struct Stderr;

impl Write for Stderr {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut state = lock(&QUEUE);
        match &mut *state {
            None => {
                drop(state);
                io::stderr().write_all(line)?;
            }
            Some(queue) if queue.bytes + line.len() <= MOST_BYTES => {
                queue.bytes += line.len();
                queue.lines.push_back(line.to_vec());
                CHANGED.notify_all();
            }
            Some(_) => drop(DROPPED.fetch_add(1, Ordering::Relaxed)),
        }
        Ok(line.len())
    }

    /// Waits a moment at most.
    fn flush(&mut self) -> io::Result<()> {
        let is_busy = |queue: &mut Option<Queue>| queue.as_ref().is_some_and(|it| it.bytes > 0);
        drop(CHANGED.wait_timeout_while(lock(&QUEUE), FAREWELL, is_busy));
        Ok(())
    }
}

/// From now on no write waits. What does not fit in the queue, or cannot be written, is dropped.
pub fn queue() -> io::Result<()> {
    thread::Builder::new().name("log".into()).spawn(drain)?;
    *lock(&QUEUE) = Some(Queue::default());
    Ok(())
}

pub fn dropped_lines() -> u64 {
    DROPPED.load(Ordering::Relaxed)
}

fn drain() {
    let mut admitted = 0;
    loop {
        let line = next_line();
        let written = io::stderr().write_all(&line).is_ok();
        DROPPED.fetch_add(u64::from(!written), Ordering::Relaxed);
        let caught_up = lock(&QUEUE).as_mut().is_some_and(|queue| {
            queue.bytes -= line.len();
            queue.bytes == 0
        });
        CHANGED.notify_all();
        let dropped = dropped_lines();
        if written && caught_up && dropped > admitted {
            let lines = dropped - mem::replace(&mut admitted, dropped);
            tracing::warn!(lines, "standard error was not taking lines; some are lost");
        }
    }
}

fn next_line() -> Vec<u8> {
    let mut state = lock(&QUEUE);
    loop {
        match state.as_mut().and_then(|queue| queue.lines.pop_front()) {
            Some(line) => return line,
            None => state = CHANGED.wait(state).unwrap_or_else(PoisonError::into_inner),
        }
    }
}
