//! Moves that show only from outside, and whose clock they are blamed on.

use clockskew_exporter::skew::Verdict;

use crate::look::{NOBODY, assert_about};
use crate::world::{Plan, World, ms};

#[track_caller]
fn assert_all_blame(world: &World, culprit: usize, millis: f64) {
    for host in world.hosts() {
        let jumps = world.jumps_seen_by(host);
        let [(blamed, size)] = jumps[..] else {
            panic!("host {host} saw {jumps:?}");
        };
        assert_eq!(blamed, culprit, "host {host}");
        // A slew back may begin before the jump is seen.
        assert!((size - ms(millis)).abs() < ms(1.5), "host {host}: {size}");
    }
}

#[test]
fn a_paused_guest_jumps_once_and_is_over_budget_until_it_has_slewed_back() {
    let mut world = Plan::of(&[0.0; 3]).run(3.0);
    world.freeze(1, ms(100.0));
    world.run(0.1);
    world.slew(1, ms(100.0), 500.0);
    world.run(2.0);
    world.each_second(185, |world| world.assert_all_say(Verdict::Over, &[1]));
    world.run(6.0);
    world.assert_all_say(Verdict::Within, &NOBODY);

    assert_all_blame(&world, 1, -100.0);
    let (guest, seen) = (world.report(1), world.peer(0, 1));
    assert_eq!((guest.cluster.node_jumps.count, seen.jumps.count), (1, 1));
    assert_eq!(guest.activity.clock.last_step, None);
}

#[test]
fn a_pause_of_any_length_in_mid_exchange_is_blamed_on_the_guest() {
    for length in [8.0, 300.0, 2_500.0, 30_000.0] {
        for prober in [0, 1] {
            let mut world = Plan::of(&[0.0; 4]).run(3.0);
            world.run_until_request(prober);
            world.freeze(1, ms(length));
            world.run(length / 1e3 + 6.0);
            assert_all_blame(&world, 1, -length);
        }
    }
}

#[test]
fn a_pause_between_the_first_readings_of_two_peers_is_no_gap_between_them() {
    let mut plan = Plan::of(&[5_000.0, 0.0, 0.0]);
    plan.network.cuts = vec![(0, 2)];
    let mut world = plan.run(0.5);
    world.network.cuts = vec![(0, 1)];
    world.freeze(0, ms(10_000.0));
    world.run(12.0);
    assert_about(world.skew(0, 1).estimate(), -5_000.0);
    assert_about(world.skew(0, 2).estimate(), 5_000.0);
    assert_about(world.report(0).cluster.spread_peak.unwrap(), 5_000.0);
}

#[test]
fn gauges_show_a_jump_within_two_rounds() {
    for seed in 0..10 {
        let mut world = Plan {
            seed,
            ..Plan::of(&[0.0; 3])
        }
        .run(2.0 + seed as f64 / 10.0);
        world.freeze(1, ms(100.0));
        world.run(2.0);
        assert_about(world.skew(0, 1).estimate(), -100.0);
        world.assert_all_see_spread(100.0);
        // The vote needs both rounds, which begin after the pause and may each be 10% late.
        world.run(0.31);
        world.assert_all_say(Verdict::Over, &[1]);
    }
}

#[test]
fn a_pause_that_only_some_peers_can_resolve_is_not_blamed_on_them() {
    let mut noticed = 0;
    for tenths in 18..40 {
        let mut plan = Plan::of(&[0.0; 4]);
        plan.network.uplinks = [0.0, 0.0, 0.2, 0.5].map(ms).into();
        let mut world = plan.run(3.0);
        world.freeze(0, ms(f64::from(tenths) / 10.0));
        world.run(6.0);
        let jumps = world.jumps_seen_by(0);
        assert!(jumps.iter().all(|&(blamed, _)| blamed == 0), "{jumps:?}");
        noticed += jumps.len();
    }
    assert!(noticed >= 15, "{noticed}");
}

#[test]
fn two_guests_paused_together_are_not_mistaken_for_the_observer() {
    let mut world = Plan::of(&[0.0; 5]).run(3.0);
    world.freeze(1, ms(100.0));
    world.freeze(2, ms(100.0));
    world.run(6.0);
    let blamed: Vec<_> = world.jumps_seen_by(0).iter().map(|jump| jump.0).collect();
    assert_eq!(blamed, [1, 2]);
    world.assert_all_say(Verdict::Over, &[1, 2]);
}

#[test]
fn a_peer_that_was_cut_off_during_our_pause_is_not_blamed_on_its_return() {
    let mut world = Plan::of(&[0.0; 4]).run(3.0);
    world.network.partition(&[0], &[3]);
    world.freeze(0, ms(500.0));
    world.run(10.0);
    world.network.cuts.clear();
    world.run(8.0);
    assert_all_blame(&world, 0, -500.0);
}

#[test]
fn a_fast_slew_is_one_jump_at_most() {
    for ppm in [1_900.0, 2_100.0, 2_200.0, 5_000.0, 83_333.0] {
        let mut world = Plan::of(&[0.0; 3]).run(3.0);
        world.drift(1, ppm);
        world.run(30.0);
        for host in world.hosts() {
            let jumps = world.jumps_seen_by(host);
            let right = matches!(jumps[..], [(1, _)]) || jumps.is_empty() && ppm < 3_000.0;
            assert!(right, "{ppm} ppm, host {host}: {jumps:?}");
        }
    }
}

#[test]
fn an_exporter_that_restarts_has_not_jumped() {
    let mut world = Plan::of(&[0.0, 50.0, 0.0]).run(3.0);
    world.restart(1);
    world.run(6.0);
    world.assert_all_say(Verdict::Over, &[1]);
    assert!(
        world
            .reports()
            .all(|report| report.activity.events.is_empty())
    );
}
