//! What the kernel knows about its own clock.
#![allow(unsafe_code)]

use std::{fs, io};

use super::host::steered;
use crate::model::{KernelState, Leap, Steered};
use crate::skew::{Nanos, Rate};

/// Fails where a sandbox refuses the call.
pub fn kernel_state() -> io::Result<KernelState> {
    // SAFETY: all zeroes is a valid `timex`, and its zero `modes` makes the call a pure read.
    let (state, timex) = unsafe {
        let mut timex: libc::timex = std::mem::zeroed();
        (libc::adjtimex(&raw mut timex), timex)
    };
    if state < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(interpret(&timex, state))
}

fn interpret(timex: &libc::timex, state: libc::c_int) -> KernelState {
    /// Microseconds in a tick of the 100 Hz that userspace is shown.
    const NOMINAL_TICK: f64 = 10_000.0;
    let has = |flag| timex.status & flag != 0;
    KernelState {
        synchronised: !has(libc::STA_UNSYNC),
        max_error: Nanos::from_micros(timex.maxerror),
        // chrony steers through the tick length as well as the frequency.
        frequency: Rate(
            (timex.tick as f64 - NOMINAL_TICK) / NOMINAL_TICK
                + Rate::from_ppm(timex.freq as f64 / 65_536.0).0,
        ),
        leap: match state {
            // The leap is over, and the daemon has yet to clear its flag.
            libc::TIME_WAIT => Leap::None,
            _ if has(libc::STA_INS) => Leap::Insert,
            _ if has(libc::STA_DEL) => Leap::Delete,
            _ => Leap::None,
        },
        tai_offset: Nanos::from_secs(timex.tai.into()),
        steered: Steered {
            by_kernel: timex.offset != 0,
            ..steered()
        },
    }
}

pub fn clocksource() -> Option<String> {
    let name =
        fs::read_to_string("/sys/devices/system/clocksource/clocksource0/current_clocksource");
    Some(name.ok()?.trim().to_owned())
}
