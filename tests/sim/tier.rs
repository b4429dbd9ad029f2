//! The health of the NTP tier, and its say in the vote.

use clockskew_exporter::model::{Failure, ServerState, TimeSource};
use clockskew_exporter::skew::Verdict;

use crate::look::{NOBODY, assert_about};
use crate::world::{Plan, ms, secs};

#[test]
fn a_tier_half_smearing_a_leap_second_is_split_and_skew_is_still_caught() {
    // Noon to noon, so at midnight the smearing servers are half a second behind.
    let (smearing, stepping) = ([3, 4], [0, 1, 2, 5, 6]);
    let plan = Plan::of(&[0.0; 3]).with_tier(&[-500.0, -500.0, 0.0, 0.0]);
    let mut world = plan.run(0.0);
    for server in smearing {
        world.slew(server, ms(-500.0), 1e6 / 86_400.0);
    }
    world.run(5.0);
    for machine in stepping {
        world.step(machine, secs(-1.0));
    }
    world.run(33.0);

    world.assert_all_say(Verdict::Within, &NOBODY);
    for report in world.reports() {
        assert!((ms(499.0)..ms(500.0)).contains(&report.tier.spread.unwrap().lower));
        assert_eq!(report.tier.cluster_offset, None);
        assert_eq!(report.cluster.trusted_time.source, TimeSource::Cluster);
    }
    world.step(2, ms(500.0));
    world.run(18.0);
    world.assert_all_say(Verdict::Over, &[2]);
}

#[test]
fn one_wrong_server_shows_in_the_spread_and_is_outvoted() {
    let world = Plan::of(&[0.0; 3]).with_tier(&[0.0, 70.0, 0.0]).run(2.0);
    let tier = world.report(0).tier;
    assert_about(tier.spread.unwrap().lower, 70.0);
    assert_about(tier.cluster_offset.unwrap().estimate(), 0.0);
}

#[test]
fn the_last_server_standing_does_not_outrank_the_majority() {
    let plan = Plan::of(&[0.0, 0.0, 0.0, 200.0]);
    let mut world = plan.with_tier(&[200.0, 0.0, 0.0]).run(2.0);
    world.network.partition(&[0, 1, 2, 3], &[5, 6]);
    world.run(70.0);
    world.assert_all_say(Verdict::Over, &[3]);
    let trusted = world.report(0).cluster.trusted_time;
    assert_eq!(trusted.source, TimeSource::Cluster);
}

#[test]
fn silent_servers_stop_being_usable_after_three_polls() {
    let mut world = Plan::of(&[0.0; 2]).with_tier(&[0.0; 3]).run(2.0);
    world.network.partition(&[0], &[2, 3]);
    world.run(50.0);
    assert!(world.report(0).tier.spread.is_some());
    world.run(6.0);
    let tier = world.report(0).tier;
    let states: Vec<_> = tier.servers.iter().map(|name| name.typical.state).collect();
    assert_eq!(
        states,
        [ServerState::Down, ServerState::Down, ServerState::Usable]
    );
    assert_eq!(tier.servers[0].typical.failure, Some(Failure::Timeout));
    assert_eq!(tier.spread, None);
}

#[test]
fn a_cluster_that_is_wrong_together_is_off_the_tier_and_has_no_outlier() {
    for offset in [900.0, -20.0] {
        let world = Plan::of(&[offset; 3]).with_tier(&[0.0; 3]).run(2.0);
        world.assert_all_say(Verdict::Within, &NOBODY);
        for report in world.reports() {
            assert_about(report.tier.cluster_offset.unwrap().estimate(), offset);
            assert_eq!(report.cluster.trusted_time.source, TimeSource::Tier);
        }
    }
}

#[test]
fn an_old_poll_does_not_vouch_for_a_guest_that_has_been_paused_since() {
    for hosts in [2, 3, 5] {
        let mut world = Plan::of(&vec![0.0; hosts]).with_tier(&[0.0; 3]).run(3.0);
        world.freeze(0, ms(300.0));
        for _ in 0..200 {
            world.run(0.1);
            let mut named = world.hosts().flat_map(|host| world.named_by(host));
            assert!(named.all(|host| host == 0), "{hosts} hosts");
        }
        world.assert_all_say(Verdict::Over, &[0]);
    }
}

#[test]
fn a_poll_that_spans_a_step_is_discarded() {
    let mut plan = Plan::of(&[0.0]).with_tier(&[0.0]);
    plan.network.near = ms(490.0);
    let mut world = plan.run(0.0);
    while (world.report(0).tier.servers.iter()).all(|name| name.typical.measurement.is_none()) {
        world.run(0.1);
    }
    world.run(15.5);
    world.step(0, ms(100.0));
    world.run(1.0);
    let server = &world.report(0).tier.servers[0].typical;
    assert_eq!(server.failure, Some(Failure::Step));
    assert!(server.measurement.is_none());
}

#[test]
fn a_new_poll_does_not_blame_peers_that_were_read_before_this_clock_moved() {
    let mut plan = Plan::of(&[0.0, 0.0, 0.0, 0.0, 25.0]).with_tier(&[0.0; 3]);
    plan.settings.probes.interval = secs(16.0);
    plan.settings.ntp.interval = secs(5.0);
    let mut world = plan.run(40.0);
    world.run_until_request(0);
    world.run(0.1);
    // The servers now show what only the wrong peer showed a moment ago.
    world.freeze(0, ms(25.0));
    world.each_second(80, |world| {
        let named = world.named_by(0);
        assert!(named.iter().all(|host| [0, 4].contains(host)), "{named:?}");
    });
    assert_eq!(world.named_by(0), [0, 4]);
}

#[test]
fn a_move_out_and_back_between_two_polls_does_not_blame_the_peers_that_were_read_meanwhile() {
    let mut plan = Plan::of(&[0.0; 3]).with_tier(&[0.0; 3]);
    plan.settings.ntp.interval = secs(4.0);
    for tenths in 0..40 {
        let mut world = plan.clone().run(5.0 + f64::from(tenths) / 10.0);
        world.freeze(0, ms(20.0));
        world.run(1.0);
        world.slew(0, ms(20.0), 83_333.0);
        for _ in 0..20 {
            world.run(0.1);
            assert!(world.named_by(0).iter().all(|&host| host == 0), "{tenths}");
        }
    }
}
