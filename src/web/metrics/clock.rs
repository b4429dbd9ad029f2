//! This host's own clock.

use super::Exposition;
use crate::model::{ClockReport, KernelState, Leap};

pub fn write(out: &mut Exposition, clock: &ClockReport) {
    out.tally(
        "clockskew_clock_steps_total",
        "Steps of this host's clock.",
        "direction",
        &clock.steps,
    );
    out.single(
        "clockskew_clock_last_step_seconds",
        "Size of the last step. Positive: the clock stepped forward.",
        clock.last_step,
    );
    out.single(
        "clockskew_clock_last_step_timestamp_seconds",
        "The Unix time that the clock showed after its last step.",
        clock.last_step_time,
    );
    out.single(
        "clockskew_clock_suspends_total",
        "Times that this host was suspended.",
        clock.suspends,
    );
    out.single(
        "clockskew_stalls_total",
        "Times that this process did not run for over a second.",
        clock.stalls,
    );
    if let Some(kernel) = clock.kernel {
        write_kernel(out, kernel);
    }
    out.family(
        "clockskew_kernel_clocksource_info",
        "The kernel's clock source.",
        ["clocksource"],
        clock.clocksource.as_deref().map(|name| ([name], true)),
    );
    out.single(
        "clockskew_time_daemon_up",
        "1 while a time daemon keeps resetting the kernel's maximum error, 0 once it has stopped.",
        clock.time_daemon.map(|daemon| daemon.up),
    );
    out.single(
        "clockskew_time_daemon_silence_seconds",
        "Time since the kernel's maximum error was last reset, or since start-up.",
        clock.time_daemon.map(|daemon| daemon.silence),
    );
}

fn write_kernel(out: &mut Exposition, kernel: KernelState) {
    out.single(
        "clockskew_kernel_synchronised",
        "1 if the kernel's flag says synchronised. chrony sets it only with rtcsync.",
        kernel.synchronised,
    );
    out.single(
        "clockskew_kernel_max_error_seconds",
        "The time daemon's claim: true time is within this distance of the clock.",
        kernel.max_error,
    );
    out.single(
        "clockskew_kernel_frequency_ratio",
        "Rate correction applied to the clock, in seconds per second. Positive: it is sped up.",
        kernel.frequency,
    );
    out.single(
        "clockskew_kernel_leap_pending",
        "1 if a second will be inserted at midnight UTC, -1 if deleted, else 0.",
        match kernel.leap {
            Leap::Insert => 1.0,
            Leap::Delete => -1.0,
            Leap::None | Leap::Unsynchronised => 0.0,
        },
    );
    out.single(
        "clockskew_kernel_tai_offset_seconds",
        "TAI minus UTC; 0 if no daemon has set it.",
        kernel.tai_offset,
    );
}
