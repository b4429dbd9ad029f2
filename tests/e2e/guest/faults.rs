//! Steps, pauses and frequency errors of the guest's clock.

use std::time::Duration;

use super::cluster::{BUDGET, Cluster, likely_cause};
use super::machine::Guest;
use crate::support::{Estimate, Metrics, Scrape, isolated};
use crate::web::browser::Tab;

/// How far off a reported size may be, in seconds.
const TOLERANCE: f64 = 0.03;

impl Cluster {
    /// The guest's clock minus the machine's, once it is well measured and near this value.
    fn wait_for_skew(&self, expected: f64) -> Estimate {
        let close = |skew: Estimate| (skew.value - expected).abs() + skew.error < TOLERANCE;
        let seen = self.outside.each_ref().map(|node| {
            node.scrape_until(&format!("the guest is {expected} s off"), |scrape| {
                scrape.skew(self.guest.address).is_some_and(close)
            })
        });
        seen[0].skew(self.guest.address).unwrap()
    }

    fn wait_for_steps(&self, backward: u8, forward: u8) -> Scrape {
        let expected = [f64::from(backward), f64::from(forward)];
        self.guest
            .scrape_until(&format!("{expected:?} steps"), |it| steps(it) == expected)
    }

    /// Everyone names the guest, and the nodes outside see no fault in their own clock.
    fn assert_only_the_guest_is_blamed(&self, cause: &str) {
        self.guest
            .scrape_until("the guest names itself, and says why", |scrape| {
                scrape.get("clockskew_node_outlier", &[]) == Some(1.0)
                    && likely_cause(scrape) == Some(cause)
            });
        for node in &self.outside {
            let scrape = node.scrape_until("the guest is named", |scrape| {
                scrape.peer("clockskew_peer_outlier", self.guest.address) == Some(1.0)
            });
            assert_eq!(scrape.value("clockskew_node_outlier", &[]), 0.0);
            assert_eq!(scrape.value("clockskew_node_jumps_total", &[]), 0.0);
            assert_eq!(steps(&scrape), [0.0, 0.0]);
            assert_eq!(likely_cause(&scrape), None);
        }
    }

    /// The size of the guest's jump with this serial number, as each node outside saw it.
    fn wait_for_jump(&self, serial: u8) -> [f64; 2] {
        let guest = self.guest.address;
        self.outside.each_ref().map(|node| {
            let scrape = node.scrape_until("the jump is counted", |scrape| {
                scrape.peer("clockskew_peer_jumps_total", guest) == Some(serial.into())
            });
            let size = scrape.peer("clockskew_peer_last_jump_seconds", guest);
            size.unwrap()
        })
    }
}

fn steps(scrape: &Scrape) -> [f64; 2] {
    ["backward", "forward"]
        .map(|direction| scrape.value("clockskew_clock_steps_total", &[("direction", direction)]))
}

fn future(scrape: &Scrape, cause: &str) -> Option<f64> {
    scrape.get("clockskew_future_timestamp_seconds", &[("cause", cause)])
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    let miss = (actual - expected).abs();
    assert!(
        miss <= tolerance,
        "{actual} is not {expected} ± {tolerance}"
    );
}

#[test]
#[ignore = "needs QEMU; run tests/run"]
fn real_steps_are_counted_and_sized_on_the_node_that_stepped() {
    isolated(|| {
        let mut cluster = Cluster::start();
        a_backward_step_leaves_timestamps_in_the_future(&mut cluster);
        a_forward_step_puts_the_clock_ahead(&mut cluster);
        a_step_and_its_reversal_both_count(&mut cluster);
        the_status_pages_list_the_steps_and_jumps(&cluster);
    });
}

fn a_backward_step_leaves_timestamps_in_the_future(cluster: &mut Cluster) {
    cluster.guest.step(-6);
    let scrape = cluster.wait_for_steps(1, 0);
    let size = scrape.value("clockskew_clock_last_step_seconds", &[]);
    assert_near(size, -6.0, 0.001);
    let lead = future(&scrape, "step_back").unwrap();
    assert!(lead > 0.0 && lead <= 6.001, "{lead}");

    let mut previous = lead;
    cluster
        .guest
        .scrape_until("the clock catches up", |scrape| {
            let lead = future(scrape, "step_back").unwrap();
            assert!(lead < previous, "{previous} then {lead}");
            previous = lead;
            lead == 0.0
        });

    cluster.wait_for_skew(-6.0);
    for size in cluster.wait_for_jump(1) {
        assert_near(size, -6.0, BUDGET);
    }
    cluster.assert_only_the_guest_is_blamed("stepped");
}

fn a_forward_step_puts_the_clock_ahead(cluster: &mut Cluster) {
    cluster.guest.step(8);
    let scrape = cluster.wait_for_steps(1, 1);
    let size = scrape.value("clockskew_clock_last_step_seconds", &[]);
    assert_near(size, 8.0, 0.001);
    assert_eq!(future(&scrape, "step_back"), Some(0.0));

    cluster.wait_for_skew(2.0);
    cluster.guest.scrape_until("writes land 2 s ahead", |it| {
        future(it, "ahead").is_some_and(|lead| (lead - 2.0).abs() < TOLERANCE)
    });
    cluster.assert_only_the_guest_is_blamed("stepped");

    cluster.guest.step(-2);
    cluster.wait_for_steps(2, 1);
    cluster.wait_for_agreement();
}

fn a_step_and_its_reversal_both_count(cluster: &mut Cluster) {
    cluster
        .guest
        .run("adjust step -20 && sleep 1 && adjust step 20");
    cluster.wait_for_steps(3, 2);
    cluster.wait_for_agreement();
    for node in &cluster.outside {
        let peak = node
            .scrape()
            .value("clockskew_offset_spread_peak_seconds", &[]);
        assert_near(peak, 20.0, 0.5);
    }
}

fn the_status_pages_list_the_steps_and_jumps(cluster: &Cluster) {
    let mut inside = Tab::open(&cluster.guest.url("/"));
    let events = inside.text("#events dd");
    let steps = events.split("stepped by ").skip(1);
    let sizes: Vec<_> = steps.filter_map(|rest| rest.split(' ').next()).collect();
    assert_eq!(sizes, ["+20", "-20", "-2", "+8", "-6"], "{events}");
    inside.screenshot("steps");
    let jump = format!("{} jumped by -", cluster.guest.address);
    Tab::open(&cluster.outside[0].url("/")).wait_for_text("#events", &jump);
}

#[test]
#[ignore = "needs QEMU; run tests/run"]
fn a_paused_guest_learns_from_its_peers_that_it_jumped() {
    isolated(|| {
        let mut cluster = Cluster::start();
        let before = cluster.wait_for_skew(0.0);
        let (shortest, longest) = cluster.guest.pause(Duration::from_millis(500));
        let jump = -shortest.midpoint(longest);
        let tolerance = (longest - shortest) / 2.0 + before.error + BUDGET;

        for size in cluster.wait_for_jump(1) {
            assert_near(size, jump, tolerance);
        }
        let inside = cluster.guest.scrape_until("the node jumps", |scrape| {
            scrape.value("clockskew_node_jumps_total", &[]) == 1.0
        });
        let size = inside.value("clockskew_node_last_jump_seconds", &[]);
        assert_near(size, jump, tolerance);
        assert_eq!(steps(&inside), [0.0, 0.0], "its own clocks show nothing");
        assert_eq!(inside.value("clockskew_clock_suspends_total", &[]), 0.0);
        cluster.assert_only_the_guest_is_blamed("paused");
    });
}

#[test]
#[ignore = "needs QEMU; run tests/run"]
fn a_real_frequency_error_is_forecast_before_the_budget_is_crossed() {
    const DRIFT: f64 = 400e-6;
    isolated(|| {
        let mut cluster = Cluster::start();
        // 200 ppm through the length of a tick, and 200 ppm through the frequency.
        let adjust = format!("adjtimex -q -t 10002 -f {}", 200 << 16);
        cluster.guest.run(&adjust);
        let Cluster { guest, outside } = &cluster;
        let is_drift = |rate: Option<f64>| rate.is_some_and(|it| (it / DRIFT - 1.0).abs() < 0.25);

        for node in outside {
            let scrape = node.scrape_until("the peer is forecast to fail", |scrape| {
                is_drift(scrape.peer("clockskew_peer_drift_ratio", guest.address))
                    && (scrape.peer("clockskew_peer_time_to_budget_seconds", guest.address))
                        .is_some()
            });
            let left = scrape.peer("clockskew_peer_time_to_budget_seconds", guest.address);
            let expected = (BUDGET - scrape.skew(guest.address).unwrap().value) / DRIFT;
            assert_near(left.unwrap(), expected, expected / 2.0);
            assert_eq!(scrape.peers("over"), 0);
            assert_eq!(scrape.sum("clockskew_peer_jumps_total", &[]), 0.0);
            assert_eq!(
                scrape.get("clockskew_node_time_to_budget_seconds", &[]),
                None
            );
        }

        let inside = guest.scrape_until("the node is forecast to fail", |scrape| {
            is_drift(scrape.get("clockskew_node_drift_ratio", &[]))
                && scrape.get("clockskew_node_time_to_budget_seconds", &[]) > Some(0.0)
        });
        let correction = inside.value("clockskew_kernel_frequency_ratio", &[]);
        assert_near(correction, DRIFT, 1e-9);
        assert_eq!(steps(&inside), [0.0, 0.0]);
    });
}

#[test]
#[ignore = "needs QEMU; run tests/run"]
fn the_kernels_clock_state_is_exported() {
    isolated(|| {
        let mut guest = Guest::boot(&[]);
        guest.start_exporter("");
        let scrape = guest.scrape();
        let source = [("clocksource", "hpet")];
        assert_eq!(
            scrape.value("clockskew_kernel_clocksource_info", &source),
            1.0
        );
        assert_eq!(
            scrape.value("clockskew_kernel_tai_offset_seconds", &[]),
            0.0
        );

        guest.run("adjust tai 37");
        guest.scrape_until("the TAI offset is set", |scrape| {
            scrape.value("clockskew_kernel_tai_offset_seconds", &[]) == 37.0
        });
        for (status, leap) in [(libc::STA_INS, 1.0), (libc::STA_DEL, -1.0), (0, 0.0)] {
            guest.run(&format!("adjust status {status}"));
            guest.scrape_until("the leap second is announced", |scrape| {
                scrape.value("clockskew_kernel_leap_pending", &[]) == leap
                    && scrape.value("clockskew_kernel_synchronised", &[]) == 1.0
            });
        }
    });
}
