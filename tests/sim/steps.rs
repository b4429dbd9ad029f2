//! What a host can tell about its own clock: steps, suspends and stalls.

use clockskew_exporter::model::{ClockEventKind, Direction, Failure};
use clockskew_exporter::skew::{Nanos, Verdict};

use crate::look::{NOBODY, assert_about};
use crate::world::{Plan, World, ms, secs};

fn steps(world: &World, host: usize) -> [u64; 2] {
    let steps = world.report(host).activity.clock.steps;
    [Direction::Forward, Direction::Backward].map(|direction| steps.get(direction))
}

fn events(world: &World, host: usize) -> Vec<ClockEventKind> {
    let events = world.report(host).activity.events;
    events.iter().map(|event| event.kind).collect()
}

#[test]
fn a_step_undone_between_two_scrapes_is_counted_and_shows_in_the_peak() {
    for (size, lasts) in [
        (-5_000.0, 1.2),
        (5_000.0, 1.2),
        (-5_000.0, 0.01),
        (8.0, 5.0),
    ] {
        let mut world = Plan::of(&[0.0; 3]).run(3.0);
        world.step(1, ms(size));
        world.run(lasts);
        world.step(1, ms(-size));
        world.run(15.0);

        world.assert_all_say(Verdict::Within, &NOBODY);
        assert_eq!([steps(&world, 0), steps(&world, 1)], [[0, 0], [1, 1]]);
        assert_eq!(world.report(1).activity.clock.last_step, Some(ms(-size)));
        // Peers see only what lasts until their next round.
        for host in world.hosts().filter(|&host| host == 1 || lasts > 1.1) {
            let peak = world.report(host).cluster.spread_peak.unwrap();
            assert_about(peak, size.abs());
        }
    }
}

#[test]
fn a_blip_is_counted_and_leaves_nothing_standing() {
    let mut world = Plan::of(&[0.0; 3]).run(3.0);
    world.step(1, ms(4_300.0));
    world.run(2.0);
    world.step(1, ms(-4_300.0));
    world.run(2.2);
    world.each_second(62, |world| world.assert_all_say(Verdict::Within, &NOBODY));

    assert_eq!(world.peer(0, 1).jumps.count, 2);
    assert_about(world.peer(0, 1).jumps.last.unwrap(), -4_300.0);
    assert_eq!(world.jumps_seen_by(1), []);
    for report in world.reports() {
        let over = report.cluster.verdict_time.get(Verdict::Over);
        assert!((secs(0.5)..secs(3.5)).contains(&over), "{over}");
        assert_eq!(report.cluster.spread_peak, Some(Nanos::ZERO));
        assert_eq!(report.activity.clock.step_back, Nanos::ZERO);
    }
}

#[test]
fn an_exchange_that_spans_a_step_of_the_client_is_discarded() {
    for size in [-5_000.0, -30.0, 30.0, 5_000.0] {
        let mut plan = Plan::of(&[0.0, 0.0]);
        plan.network.near = ms(40.0);
        let mut world = plan.run(3.0);
        world.run_until_request(0);
        world.run(0.02);
        world.step(0, ms(size));

        // The old request's reply is in, and the new one's is not.
        world.run(0.07);
        assert!(world.peer(0, 1).measurement.is_none());
        assert!(world.report(0).activity.probe_failures.get(Failure::Step) >= 1);
        world.run(0.5);
        assert_about(world.skew(0, 1).estimate(), -size);
    }
}

/// The step moves through a whole burst, past every stamp and every interleaved follow-up.
#[test]
fn no_reading_mixes_the_times_before_and_after_a_step_on_either_side() {
    for (stepped, size) in [(0, 1.0), (0, -1.0), (1, 1.0), (1, -1.0)] {
        for micros in (0..900).step_by(20) {
            let mut world = Plan::of(&[0.0, 0.0]).run(0.5);
            world.run_until_request(0);
            world.run(f64::from(micros) / 1e6);
            world.step(stepped, ms(size));
            world.run(0.3);

            let (skew, after) = (world.skew(0, 1), world.offset(1) - world.offset(0));
            let before = stepped == 1 && skew.contains(Nanos::ZERO);
            assert!(before || skew.contains(after), "{skew} at {micros} µs");
            assert!(skew.error() < ms(0.2), "{skew} at {micros} µs");
            assert_eq!(
                world
                    .report(0)
                    .activity
                    .probe_failures
                    .get(Failure::Invalid),
                0
            );
        }
    }
}

#[test]
fn the_step_back_gauge_falls_as_the_clock_catches_up_and_a_restart_clears_it() {
    let mut world = Plan::of(&[0.0; 2]).run(3.0);
    let lead = |world: &World, host| world.report(host).activity.clock.step_back;
    world.step(0, secs(-5.0));
    world.step(1, secs(-60.0));
    assert_eq!(lead(&world, 0), secs(5.0));
    world.run(3.0);
    assert_eq!(lead(&world, 0), secs(2.0));
    world.step(0, secs(-1.0));
    assert_eq!(lead(&world, 0), secs(3.0));
    world.run(4.0);
    assert_eq!([lead(&world, 0), lead(&world, 1)], [secs(0.0), secs(53.0)]);
    world.restart(1);
    assert_eq!(lead(&world, 1), Nanos::ZERO);
}

#[test]
fn a_leap_second_of_either_sign_is_one_step_on_every_host() {
    for (size, counted) in [(-1.0, [0, 1]), (1.0, [1, 0])] {
        let mut world = Plan::of(&[0.0; 3]).with_tier(&[0.0; 3]).run(3.0);
        // Each kernel acts at its own next tick.
        for machine in 0..6 {
            world.step(machine, secs(size));
            world.run(0.002);
        }
        world.run(1.2);
        world.each_second(20, |world| {
            world.assert_all_say(Verdict::Within, &NOBODY);
            for report in world.reports() {
                let readings = report.peers.iter().map(|peer| peer.measurement.unwrap());
                let times = readings.flat_map(|reading| [reading.age, reading.round_trip]);
                assert!(times.min() >= Some(Nanos::ZERO));
            }
        });
        for host in world.hosts() {
            assert_eq!(steps(&world, host), counted);
            assert_about(world.report(host).tier.spread.unwrap().estimate, 0.0);
        }
    }
}

#[test]
fn a_suspend_and_a_stall_are_neither_steps_nor_jumps() {
    let mut world = Plan::of(&[0.0; 3]).run(3.0);
    world.suspend(0, secs(30.0));
    world.stall(1, secs(20.0));
    world.run(35.0);

    world.assert_all_say(Verdict::Within, &NOBODY);
    assert_eq!(events(&world, 0), [ClockEventKind::Suspend]);
    assert_eq!(events(&world, 1), [ClockEventKind::Stall]);
    assert_eq!(events(&world, 2), []);
    let unknown = world.report(1).cluster.verdict_time.get(Verdict::Unknown);
    assert!(unknown >= secs(20.0));
}

#[test]
fn a_step_during_a_stall_is_still_a_step() {
    let mut world = Plan::of(&[0.0; 3]).run(3.0);
    world.run_until_request(0);
    world.stall(0, secs(3.0));
    world.run(1.0);
    world.step(0, ms(-40.0));
    world.run(3.0);
    assert_eq!(
        events(&world, 0),
        [ClockEventKind::Stall, ClockEventKind::Step]
    );
    world.assert_all_say(Verdict::Over, &[0]);
}

#[test]
fn a_reply_that_waited_out_a_stall_is_not_taken_for_a_fresh_one() {
    let mut world = Plan::of(&[0.0; 3]).run(3.0);
    world.drift(0, 400.0);
    world.run_until_request(0);
    world.stall(0, secs(30.0));
    world.network.cuts.push((0, 1));
    world.run(30.5);
    assert!(world.peer(0, 1).measurement.is_none());
    world.network.cuts.clear();
    world.run(6.0);
    assert_eq!(world.jumps_seen_by(0), []);
}

#[test]
fn a_skew_that_ended_during_a_stall_is_not_reported_after_it() {
    let mut plan = Plan::of(&[0.0, -200.0]);
    plan.unstamped = vec![0];
    let mut world = plan.run(0.5);
    world.run_until_request(0);
    world.stall(0, secs(30.0));
    world.run(1.0);
    world.step(1, ms(200.0));
    world.network.cuts.push((0, 1));
    world.run(29.5);
    assert_eq!(world.report(0).verdict, Verdict::Unknown);
}

#[test]
fn a_burst_that_a_stall_cut_in_two_does_not_pass_for_a_fresh_reading() {
    for micros in (200..1_000).step_by(100) {
        let mut plan = Plan::of(&[0.0; 2]);
        // Without kernel stamps the reply that waited is dated when it is read.
        plan.unstamped = vec![0];
        let mut world = plan.run(0.5);
        world.run_until_request(0);
        world.run(f64::from(micros) / 1e6);
        world.stall(0, secs(30.0));
        world.network.cuts.push((0, 1));
        world.run(30.5);
        let reading = world.peer(0, 1).measurement;
        assert!(reading.is_none_or(|it| it.age < secs(5.0)), "{reading:?}");
    }
}
