//! What a process that is to run for months sets up once.

use anyhow::Context;

use super::{health, stderr};
use crate::model::ProcessReport;

/// Call it before any other thread is started.
pub fn prepare() -> anyhow::Result<()> {
    bound_the_allocator();
    stderr::queue().context("cannot start a thread for the log")?;
    health::log_panics();
    Ok(())
}

pub fn report() -> ProcessReport {
    ProcessReport {
        panics: health::panics(),
        log_lines_dropped: stderr::dropped_lines(),
    }
}

/// Left alone, glibc gives each thread a heap that reserves 64 MiB of address space, and lets each
/// heap keep twice the largest block that was ever freed.
#[allow(unsafe_code)]
fn bound_the_allocator() {
    #[cfg(target_env = "gnu")]
    // SAFETY: these calls only set numbers, and no other thread is allocating.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 3);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 256 << 10);
    }
}
