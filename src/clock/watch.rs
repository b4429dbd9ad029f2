//! The record of what has happened to this host's clock.

use super::chrony::Conversation;
use super::steering::Steering;
use super::steps::Level;
use super::time_daemon::TimeDaemonWatch;
use super::{Reading, StepDetector};
use crate::model::{ClockEvent, ClockEventKind, ClockReport, Direction, KernelState, Now};
use crate::skew::{Nanos, Uptime, WallTime};

/// The clock must be read at least this often.
pub const TICK: Nanos = Nanos::from_millis(250);
const SHORTEST_STALL: Nanos = Nanos::from_secs(1);

#[derive(Clone, Debug, Default)]
pub struct Watch {
    steps: StepDetector,
    suspended: Level,
    last_read: Option<Uptime>,
    /// The highest time shown before any backward step.
    high_water: Option<WallTime>,
    time_daemon: Option<TimeDaemonWatch>,
    steering: Option<Steering>,
    chrony: Option<Conversation>,
    report: ClockReport,
}

impl Watch {
    /// What has happened since the last reading.
    pub fn observe(&mut self, reading: Reading) -> impl Iterator<Item = ClockEvent> + use<> {
        let Now { wall, uptime } = reading.now;
        let suspend = self.suspended.observe(reading.suspended);
        let unseen = uptime - self.last_read.replace(uptime).unwrap_or(uptime);
        let stall =
            Some(unseen - suspend.unwrap_or_default()).filter(|&gap| gap > SHORTEST_STALL + TICK);
        let step = self.steps.observe(reading);

        self.report.suspends += u64::from(suspend.is_some());
        self.report.stalls += u64::from(stall.is_some());
        if let (Some(length), Some(time_daemon)) = (suspend, &mut self.time_daemon) {
            time_daemon.skip(length);
        }
        if let Some(size) = step {
            self.record_step(size, wall);
        }

        let changes = [
            (ClockEventKind::Suspend, suspend),
            (ClockEventKind::Stall, stall),
            (ClockEventKind::Step, step),
        ];
        changes.into_iter().filter_map(move |(kind, size)| {
            Some(ClockEvent {
                kind,
                time: wall,
                size: size?,
                peer: None,
            })
        })
    }

    fn record_step(&mut self, size: Nanos, wall: WallTime) {
        if size < Nanos::ZERO {
            self.report.steps.count(Direction::Backward);
            self.high_water = self.high_water.max(Some(wall - size));
        } else {
            self.report.steps.count(Direction::Forward);
        }
        self.report.last_step = Some(size);
        self.report.last_step_time = Some(wall);
    }

    pub fn observe_kernel(&mut self, now: Uptime, state: KernelState) {
        self.report.kernel = Some(state);
        let steering = self.steering.get_or_insert_with(|| Steering::new(state));
        let daemon =
            (self.time_daemon).get_or_insert_with(|| TimeDaemonWatch::new(now, state.max_error));
        if steering.observe(now, state) {
            daemon.observe_steering(now);
        }
        daemon.observe(now, state.max_error);
    }

    pub fn observe_chrony(&mut self, conversation: Option<Conversation>) {
        self.chrony = conversation;
    }

    pub fn observe_clocksource(&mut self, name: Option<String>) {
        self.report.clocksource = name;
    }

    pub fn report(&self, now: Now) -> ClockReport {
        let lead = self.high_water.map(|highest| highest - now.wall);
        ClockReport {
            step_back: lead.unwrap_or_default().max(Nanos::ZERO),
            time_daemon: self
                .time_daemon
                .as_ref()
                .map(|daemon| daemon.report(now.uptime)),
            held_back: (self.steering.as_ref()).and_then(|it| Some(now.uptime - it.held_back_at?)),
            chrony: self.chrony.as_ref().map(|it| it.report(now.uptime)),
            ..self.report.clone()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::skew::Interval;
    use crate::skew::testing::*;

    /// In seconds: the uptime, the sum of all steps, and the time spent suspended.
    fn reading(uptime: f64, stepped: f64, suspended: f64) -> Reading {
        let boot_time = Nanos::from_secs(1_800_000_000) + at(stepped).0;
        Reading {
            now: Now {
                wall: WallTime(boot_time + at(uptime).0),
                uptime: at(uptime),
            },
            boot_time: Interval::exactly(boot_time),
            suspended: Interval::exactly(at(suspended).0),
        }
    }

    fn events(watch: &mut Watch, reading: Reading) -> Vec<(ClockEventKind, f64)> {
        watch
            .observe(reading)
            .map(|event| (event.kind, event.size.as_secs_f64()))
            .collect()
    }

    #[test]
    fn a_step_a_suspend_and_a_stall_are_told_apart() {
        let watch = &mut Watch::default();
        assert_eq!(events(watch, reading(100.0, 0.0, 0.0)), []);
        assert_eq!(
            events(watch, reading(100.25, -5.0, 0.0)),
            [(ClockEventKind::Step, -5.0)]
        );
        assert_eq!(
            events(watch, reading(160.5, -5.0, 60.0)),
            [(ClockEventKind::Suspend, 60.0)]
        );
        assert_eq!(
            events(watch, reading(170.5, -5.0, 60.0)),
            [(ClockEventKind::Stall, 10.0)]
        );
    }

    #[test]
    fn the_lead_after_a_backward_step_falls_as_the_clock_catches_up() {
        let watch = &mut Watch::default();
        events(watch, reading(100.0, 0.0, 0.0));
        events(watch, reading(100.25, -5.0, 0.0));
        let lead = |uptime| {
            watch
                .report(reading(uptime, -5.0, 0.0).now)
                .step_back
                .as_secs_f64()
        };
        assert_eq!([lead(100.25), lead(103.25), lead(200.0)], [5.0, 2.0, 0.0]);
    }

    #[test]
    fn undoing_a_forward_step_leaves_timestamps_in_the_future() {
        let watch = &mut Watch::default();
        for (uptime, stepped) in [(100.0, 0.0), (100.25, 3_600.0), (101.25, 0.0)] {
            events(watch, reading(uptime, stepped, 0.0));
        }
        let report = watch.report(reading(101.25, 0.0, 0.0).now);
        assert_eq!(report.step_back, Nanos::from_secs(3_600));
        assert_eq!(
            report.steps,
            [Direction::Forward, Direction::Backward]
                .into_iter()
                .collect()
        );
    }
}
