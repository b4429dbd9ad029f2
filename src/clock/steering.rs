//! Sees the clock being steered, by comparing it with the counter that it is made from.

use crate::model::{KernelState, Steered};
use crate::skew::{Interval, Nanos, Rate, Uptime};

/// The kernel rounds the length of a tick, which moves the clock by up to half of this.
const ROUNDING: Rate = Rate::from_ppm(0.2);
const JITTER: Nanos = Nanos::from_micros(2);
/// What is allowed for rounding grows with the span that is compared.
const LONGEST_SPAN: Nanos = Nanos::from_secs(30);
/// Above what `adjtime` does, and below what peers take for a jump.
const FAST: Rate = Rate::from_ppm(600.0);

#[derive(Clone, Debug)]
pub struct Steering {
    anchor: KernelState,
    latest: Steered,
    /// When the clock was last slewed backward fast.
    pub held_back_at: Option<Uptime>,
}

impl Steering {
    pub fn new(state: KernelState) -> Self {
        Self {
            anchor: state,
            latest: state.steered,
            held_back_at: None,
        }
    }

    /// Whether some program has acted on the clock: it has set the frequency, as PTP daemons do, or
    /// has slewed on top of it, as `ntpd -x` does.
    pub fn observe(&mut self, now: Uptime, state: KernelState) -> bool {
        let since = |earlier: Steered| {
            (
                state.steered.raw - earlier.raw,
                state.steered.lead - earlier.lead,
            )
        };
        let (span, moved) = since(std::mem::replace(&mut self.latest, state.steered));
        if moved.high() < -(FAST.over(span) + JITTER) {
            self.held_back_at = Some(now);
        }

        let (span, moved) = since(self.anchor.steered);
        let slewed = moved - Interval::exactly(span.scale(self.anchor.frequency.0));
        // The kernel's own loop goes on slewing long after its daemon has died.
        let by_kernel = self.anchor.steered.by_kernel || state.steered.by_kernel;
        let acted = state.frequency != self.anchor.frequency
            || !by_kernel && slewed.at_least() > ROUNDING.over(span) + JITTER;
        if acted || by_kernel || span > LONGEST_SPAN {
            self.anchor = state;
        }
        acted
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Leap;
    use crate::skew::testing::*;

    /// Runs for a minute, with a frequency and a further slew in ppm. Returns how often it acted.
    fn run(frequency: impl Fn(f64) -> f64, slew: f64, by_kernel: bool) -> (usize, Steering) {
        let mut lead = 0.0;
        let mut states = (0..240).map(|tick| f64::from(tick) / 4.0).map(|secs| {
            let state = KernelState {
                synchronised: false,
                max_error: Nanos::from_secs(16),
                frequency: Rate::from_ppm(frequency(secs)),
                leap: Leap::None,
                tai_offset: Nanos::ZERO,
                steered: Steered {
                    raw: at(secs).0,
                    lead: near(lead, 0.000_1),
                    by_kernel,
                },
            };
            lead += (frequency(secs) + slew) / 4_000.0;
            (at(secs), state)
        });
        let mut steering = Steering::new(states.next().unwrap().1);
        let acts = states.filter(|&(now, state)| steering.observe(now, state));
        (acts.count(), steering)
    }

    #[test]
    fn a_frequency_that_was_left_behind_is_no_steering() {
        for ppm in [0.0, 17.0, -500.0, 83_333.0] {
            assert_eq!(run(|_| ppm, 0.1, false).0, 0, "{ppm}");
        }
    }

    #[test]
    fn each_new_frequency_is_steering() {
        assert_eq!(run(|secs| secs.floor() / 1e3, 0.0, false).0, 59);
    }

    #[test]
    fn a_slew_is_steering_unless_the_kernels_loop_does_it() {
        let acts = |slew, by_kernel| run(|_| 17.0, slew, by_kernel).0;
        assert_eq!([acts(1.0, false), acts(-1.0, false)], [19, 19]);
        assert_eq!(acts(1.0, true), 0);
    }

    #[test]
    fn only_a_fast_slew_backward_holds_the_clock_back() {
        let burst = |ppm| move |secs| if secs < 10.0 { ppm } else { 0.0 };
        let held = |ppm| run(burst(ppm), 0.0, false).1.held_back_at;
        assert_eq!(
            [-1_000.0, -500.0, 1_000.0].map(held),
            [Some(at(10.0)), None, None]
        );
    }
}
