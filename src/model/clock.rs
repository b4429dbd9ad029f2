//! The state of this host's own clock, and what has happened to clocks lately.

use serde::Serialize;

use super::{ChronyReport, Leap, Target};
use crate::label::{Tally, labels};
use crate::skew::{Interval, Nanos, Rate, Uptime, WallTime};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Now {
    pub wall: WallTime,
    pub uptime: Uptime,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct ClockReport {
    pub steps: Tally<Direction>,
    #[serde(rename = "last_step_seconds")]
    pub last_step: Option<Nanos>,
    #[serde(rename = "last_step_timestamp_seconds")]
    pub last_step_time: Option<WallTime>,
    /// How far the highest time that this clock has shown still leads it.
    #[serde(rename = "step_back_seconds")]
    pub step_back: Nanos,
    pub suspends: u64,
    pub stalls: u64,
    /// Absent, like `time_daemon`, where a sandbox refuses `adjtimex`.
    pub kernel: Option<KernelState>,
    pub clocksource: Option<String>,
    pub time_daemon: Option<TimeDaemon>,
    /// The time since the clock was last slewed backward fast enough to look like a pause.
    #[serde(skip)]
    pub held_back: Option<Nanos>,
    /// Present if `[chrony]` has an address.
    pub chrony: Option<ChronyReport>,
}

labels! {
    pub enum Direction {
        Forward = "forward",
        Backward = "backward",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct KernelState {
    pub synchronised: bool,
    #[serde(rename = "max_error_seconds")]
    pub max_error: Nanos,
    #[serde(rename = "frequency_ratio")]
    pub frequency: Rate,
    pub leap: Leap,
    #[serde(rename = "tai_offset_seconds")]
    pub tai_offset: Nanos,
    #[serde(skip)]
    pub steered: Steered,
}

/// How far the clock has been steered since boot, steps aside.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Steered {
    /// The time by the hardware's counter.
    pub raw: Nanos,
    /// What steering has added to that.
    pub lead: Interval,
    /// The kernel's own loop is slewing away an offset.
    pub by_kernel: bool,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct TimeDaemon {
    /// Absent until the daemon has been seen to act, or to stay silent for too long.
    pub up: Option<bool>,
    #[serde(rename = "silence_seconds")]
    pub silence: Nanos,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ClockEvent {
    pub kind: ClockEventKind,
    /// What this clock showed just afterwards.
    #[serde(rename = "timestamp_seconds")]
    pub time: WallTime,
    /// Signed for steps and jumps; the length of a suspend or stall.
    #[serde(rename = "seconds")]
    pub size: Nanos,
    /// Whose clock jumped, if not this one.
    pub peer: Option<Target>,
}

labels! {
    pub enum ClockEventKind {
        Step = "step",
        Suspend = "suspend",
        Stall = "stall",
        Jump = "jump",
    }
}
