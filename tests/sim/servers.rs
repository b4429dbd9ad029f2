//! NTP servers that mislead: vague, coarse, aliased, or nothing but the host's own clock.

use clockskew_exporter::model::{ServerState, TimeSource};
use clockskew_exporter::skew::{Nanos, Verdict};

use crate::look::{NOBODY, assert_about};
use crate::world::{Address, Plan, Server, World, ms, secs};

/// Whether rows that a right client stamps now could pass for future data on this host.
fn doubts_true_time(world: &World, host: usize) -> bool {
    let trusted = world.report(host).cluster.trusted_time.offset.unwrap();
    world.offset(host) + trusted.high() < Nanos::ZERO
}

#[test]
fn a_fast_server_that_admits_it_may_be_does_not_turn_the_blame_on_the_right_hosts() {
    let vague = Server::ahead_by(200.0).admitting(secs(10.0));
    let far = Server {
        root_delay: secs(1.0),
        ..Server::ahead_by(200.0)
    };
    for servers in [vec![vague], vec![far], vec![vague, far, vague]] {
        let mut world = Plan::of(&[0.0, 200.0, 0.0]).with_servers(servers).run(3.0);
        world.each_second(20, |world| world.assert_all_say(Verdict::Over, &[1]));
    }
}

#[test]
fn a_lone_slow_server_does_not_make_fresh_rows_look_like_the_future() {
    for admitted in [10.0, 0.0] {
        let server = Server::ahead_by(-5_000.0).admitting(secs(admitted));
        let world = Plan::of(&[0.0; 3]).with_servers([server]).run(3.0);
        world.assert_all_say(Verdict::Within, &NOBODY);
        assert!(!world.hosts().any(|host| doubts_true_time(&world, host)));
    }
}

#[test]
fn a_vague_server_lends_no_weight_to_a_sharp_wrong_one() {
    let servers = [
        Server::ahead_by(200.0),
        Server::ahead_by(0.0).admitting(secs(1.0)),
    ];
    let world = Plan::of(&[0.0, 200.0, 0.0]).with_servers(servers).run(3.0);
    world.assert_all_say(Verdict::Over, &[1]);
}

#[test]
fn a_right_server_with_a_coarse_tick_is_never_over() {
    for precision in [-6, -4, 0] {
        let coarse = Server::ahead_by(0.0).with_precision(precision);
        let mut plan = Plan::of(&[0.0; 2]).with_servers([coarse]);
        plan.settings.ntp.interval = secs(1.003);
        plan.run(2.0).each_second(40, |world| {
            let server = &world.report(0).tier.servers[0].typical;
            let skew = server.measurement.unwrap().skew;
            assert!(skew.contains(Nanos::ZERO), "{skew}");
            assert!(skew.error() >= secs(2_f64.powi(precision.into())), "{skew}");
            assert_eq!(server.verdict, Some(Verdict::Unknown));
        });
    }
}

#[test]
fn every_address_of_a_name_is_a_server() {
    // Without the tier, two hosts could name nobody.
    for hosts in [&[0.0, 200.0, 0.0][..], &[0.0, 200.0]] {
        let mut plan = Plan::of(hosts).with_tier(&[200.0, 0.0, 0.0]);
        let addresses: Vec<_> = (hosts.len()..plan.machines()).map(Address::of).collect();
        plan.tier = vec![plan.register("pool.example", &addresses)];
        let world = plan.run(3.0);
        world.assert_all_say(Verdict::Over, &[1]);
        assert_eq!(world.report(0).tier.states.get(ServerState::Usable), 3);
    }
}

#[test]
fn several_names_for_one_address_are_one_server() {
    let mut plan = Plan::of(&[0.0, 200.0]).with_tier(&[200.0, 0.0, 0.0]);
    for alias in ["a.example", "b.example", "c.example"] {
        let alias = plan.register(alias, &[Address::of(2)]);
        plan.tier.push(alias);
    }
    let world = plan.run(3.0);
    world.assert_all_say(Verdict::Over, &[1]);
    assert_eq!(world.report(0).tier.states.get(ServerState::Usable), 3);
}

#[test]
fn a_daemon_that_follows_its_own_clock_vouches_for_nothing() {
    let mut plan = Plan::of(&[0.0, 60_000.0, 0.0]);
    plan.tier = vec![Address::Loopback.target()];
    let world = plan.run(3.0);
    world.assert_all_say(Verdict::Over, &[1]);
    let fast = world.report(1);
    assert_eq!(fast.tier.servers[0].typical.witness, Some(false));
    assert_eq!(fast.cluster.trusted_time.source, TimeSource::Cluster);
    assert_about(
        fast.cluster.trusted_time.offset.unwrap().estimate(),
        -60_000.0,
    );
}

#[test]
fn such_a_daemon_breaks_no_tie_and_does_not_hinder_a_server_that_can() {
    for (tier, named) in [(&[][..], &[][..]), (&[0.0], &[1])] {
        let mut plan = Plan::of(&[0.0, 60_000.0]).with_tier(tier);
        plan.tier.push(Address::Loopback.target());
        plan.run(3.0).assert_all_say(Verdict::Over, named);
    }
}

#[test]
fn a_lone_server_against_a_majority_names_nobody_and_two_outrank_it() {
    for hosts in [&[0.0, 200.0, 0.0][..], &[0.0, 200.0, 0.0, 200.0, 0.0]] {
        let world = Plan::of(hosts).with_tier(&[200.0]).run(3.0);
        world.assert_all_say(Verdict::Over, &NOBODY);
    }
    let world = Plan::of(&[200.0, 0.0, 200.0]).with_tier(&[0.0; 2]).run(3.0);
    world.assert_all_say(Verdict::Over, &[0, 2]);
}

#[test]
fn a_lone_server_does_not_win_because_the_majority_has_gone_silent() {
    let mut world = Plan::of(&[0.0, 200.0, 0.0]).with_tier(&[200.0]).run(3.0);
    world.suspend(2, secs(30.0));
    world.each_second(20, |world| {
        assert_eq!([world.named_by(0), world.named_by(1)], [NOBODY; 2]);
    });
}

#[test]
fn a_lone_server_breaks_a_tie_only_by_more_than_its_root_distance() {
    for (admitted, named) in [(1.0, &[2, 3][..]), (20.0, &[])] {
        let server = Server::ahead_by(0.0).admitting(ms(admitted));
        let plan = Plan::of(&[0.0, 0.0, 20.0, 20.0]).with_servers([server]);
        plan.run(3.0).assert_all_say(Verdict::Over, named);
    }
}
