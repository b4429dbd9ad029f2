//! Drift, and the time left until it crosses the budget.

use clockskew_exporter::skew::{Nanos, Verdict};

use crate::look::NOBODY;
use crate::world::{Plan, World, ms};

fn forecasts(world: &World) -> Vec<Option<Nanos>> {
    let forecasts = world.reports();
    forecasts
        .map(|report| report.cluster.node_time_to_budget)
        .collect()
}

#[test]
fn a_drifting_clock_is_forecast_with_the_time_left_before_it_crosses_the_budget() {
    for (ppm, round_trip) in [(50.0, 0.1), (-50.0, 0.1), (50.0, 0.6), (200.0, 0.1)] {
        let mut plan = Plan::of(&[0.0; 3]);
        plan.network.near = ms(round_trip / 2.0);
        let mut world = plan.run(60.0);
        world.drift(1, ppm);
        let half_way = 2_500.0 / ppm.abs();
        world.run(half_way);

        world.assert_all_say(Verdict::Within, &NOBODY);
        let (own, seen) = (world.report(1).cluster, world.peer(0, 1));
        for rate in [own.node_drift, seen.drift] {
            let rate = rate.unwrap().as_ppm();
            assert!((rate / ppm - 1.0).abs() < 0.1, "{rate} for {ppm} ppm");
        }
        for left in [own.node_time_to_budget, seen.time_to_budget] {
            let left = left.unwrap().as_secs_f64();
            assert!(
                (left / half_way - 1.0).abs() < 0.15,
                "{left} s at {ppm} ppm"
            );
        }
        assert!(matches!(forecasts(&world)[..], [None, Some(_), None]));

        world.run(half_way * 1.4 + 2.0);
        world.assert_all_say(Verdict::Over, &[1]);
        assert_eq!(forecasts(&world), [None, Some(Nanos::ZERO), None]);
    }
}

#[test]
fn a_clock_slewing_back_is_not_forecast_on_its_way_or_once_it_is_back() {
    for (offset, ppm) in [
        (-20.0, 500.0),
        (20.0, 500.0),
        (4.0, 100.0),
        (300.0, 83_333.0),
    ] {
        let mut world = Plan::of(&[0.0, offset, 0.0]).run(10.0);
        world.slew(1, ms(-offset), ppm);
        world.each_second(80, |world| {
            assert_eq!(forecasts(world), [None; 3], "{offset} ms at {ppm} ppm");
            assert_eq!(world.peer(0, 1).time_to_budget, None);
        });
    }
}

/// The alert on a forecast waits for ten seconds.
#[test]
fn a_correction_that_has_ended_is_no_forecast() {
    for size in [0.5, 1.0, 3.0] {
        let mut world = Plan::of(&[0.0; 3]).run(30.0);
        world.slew(1, ms(size), 500.0);
        world.run(9.9);
        world.each_second(40, |world| {
            assert_eq!(forecasts(world), [None; 3], "{size} ms");
        });
    }
}

#[test]
fn a_jump_is_not_drift() {
    let mut world = Plan::of(&[0.0; 3]).run(20.0);
    world.freeze(1, ms(4.0));
    world.each_second(20, |world| assert_eq!(forecasts(world), [None; 3]));
    assert!(world.peer(0, 1).drift.unwrap().as_ppm().abs() < 5.0);
}

#[test]
fn noise_is_not_drift() {
    let mut plan = Plan::of(&[0.0, 4.0, 2.0]);
    (plan.network.jitter, plan.network.loss) = (ms(2.0), 0.1);
    let mut world = plan.run(0.0);
    world.each_second(150, |world| assert_eq!(forecasts(world), [None; 3]));
}
