//! Steady clocks: what is reported, and who is named.

use clockskew_exporter::model::{Failure, PeerState, Stamping, TimeSource};
use clockskew_exporter::skew::{Nanos, Verdict, WallTime};
use clockskew_exporter::view::sentence::conclusion;

use crate::look::{NOBODY, assert_about};
use crate::world::{Plan, ms, secs};

#[test]
fn equal_clocks_are_within_budget_and_interleave() {
    let world = Plan::of(&[0.0; 3]).run(2.0);
    world.assert_all_say(Verdict::Within, &NOBODY);
    assert_eq!(world.peer(0, 1).timestamping, Some(Stamping::Interleaved));
    assert!(world.skew(0, 1).error() < ms(0.075));
}

#[test]
fn a_fast_peer_is_reported_and_named_whatever_time_daemons_say() {
    let world = Plan::of(&[0.0, 200.0, 0.0]).run(2.0);
    assert_about(world.skew(0, 1).estimate(), 200.0);
    world.assert_all_say(Verdict::Over, &[1]);
    world.assert_all_see_spread(200.0);
}

#[test]
fn ahead_and_behind_are_treated_alike_with_opposite_signs() {
    for offset in [20.0, -20.0, 5.5, -5.5] {
        let world = Plan::of(&[0.0, offset, 0.0]).run(2.0);
        world.assert_all_say(Verdict::Over, &[1]);
        assert_about(world.skew(0, 1).estimate(), offset);
        assert_about(world.skew(1, 0).estimate(), -offset);
        let own = world.report(1).cluster.node_offset.unwrap();
        assert_about(own.estimate(), offset);
    }
}

#[test]
fn a_lopsided_path_between_equal_clocks_is_unknown() {
    for uplinks in [[760.0, 40.0], [40.0, 760.0], [12.0, 0.0]] {
        let mut plan = Plan::of(&[0.0, 0.0]);
        plan.network.uplinks = uplinks.map(ms).into();
        plan.run(2.0).each_second(10, |world| {
            assert!(world.skew(0, 1).contains(Nanos::ZERO));
            assert_eq!(world.peer(0, 1).state, PeerState::Unknown);
            world.assert_all_say(Verdict::Unknown, &NOBODY);
        });
    }
}

#[test]
fn a_skew_hidden_by_the_round_trip_is_unknown_not_healthy() {
    for (offset, verdict) in [
        (0.0, Verdict::Unknown),
        (20.0, Verdict::Unknown),
        (46.0, Verdict::Over),
    ] {
        let mut plan = Plan::of(&[0.0, offset]);
        plan.network.sites = vec![0, 1];
        plan.run(3.0).assert_all_say(verdict, &NOBODY);
    }
}

#[test]
fn late_replies_do_not_move_the_estimate() {
    for lateness in [100.0, 400.0, 3_000.0] {
        let mut plan = Plan::of(&[0.0, 2.0]);
        // Half of one exchange in ten, since requests are held up too.
        (plan.network.late, plan.network.lateness) = (0.05, ms(lateness));
        plan.run(3.0).each_second(100, |world| {
            assert_about(world.skew(0, 1).estimate(), 2.0);
            world.assert_all_say(Verdict::Within, &NOBODY);
        });
    }
}

#[test]
fn only_the_culprits_among_five_are_outliers() {
    for (offsets, culprits) in [
        ([0.0, 0.0, 100.0, 0.0, 0.0], &[2][..]),
        ([50.0, 0.0, 0.0, -50.0, 0.0], &[0, 3]),
    ] {
        let world = Plan::of(&offsets).run(2.0);
        world.assert_all_say(Verdict::Over, culprits);
        world.assert_all_see_spread(100.0);
    }
}

#[test]
fn a_pair_over_budget_around_a_middle_clock_has_no_outlier() {
    let world = Plan::of(&[3.0, 0.0, -3.0]).run(2.0);
    world.assert_all_say(Verdict::Over, &NOBODY);
    world.assert_all_see_spread(6.0);
}

#[test]
fn the_middle_of_three_scattered_clocks_is_not_named() {
    let world = Plan::of(&[50.0, 0.0, -50.0]).run(2.0);
    world.assert_all_say(Verdict::Over, &[0, 2]);
}

#[test]
fn a_majority_that_follows_a_bad_server_is_named() {
    let plan = Plan::of(&[0.0, 80.0, 80.0, 0.0, 80.0]);
    let world = plan.with_tier(&[0.0, 0.0, 80.0]).run(2.0);
    world.assert_all_say(Verdict::Over, &[1, 2, 4]);
    let trusted = world.report(1).cluster.trusted_time;
    assert_eq!(trusted.source, TimeSource::Tier);
    assert_about(trusted.offset.unwrap().estimate(), -80.0);
}

#[test]
fn a_wrong_clock_is_not_trusted_just_because_its_peers_fall_silent() {
    let mut world = Plan::of(&[-50.0, 0.0, 0.0]).run(3.0);
    world.network.partition(&[0], &[1, 2]);
    world.each_second(10, |world| {
        let trusted = world.report(0).cluster.trusted_time;
        assert_ne!(trusted.source, TimeSource::Local);
    });
    let source = |host| world.report(host).cluster.trusted_time.source;
    assert_eq!([0, 1].map(source), [TimeSource::None, TimeSource::Cluster]);
}

#[test]
fn a_clock_that_was_never_contradicted_is_trusted_alone() {
    let mut world = Plan::of(&[0.0, 0.0, 0.0]).run(3.0);
    world.network.partition(&[0], &[1, 2]);
    world.each_second(10, |world| {
        let trusted = world.report(0).cluster.trusted_time;
        assert_ne!(trusted.source, TimeSource::None);
    });
    let trusted = world.report(0).cluster.trusted_time;
    assert_eq!(trusted.source, TimeSource::Local);
}

#[test]
fn a_good_node_cut_off_with_two_bad_ones_is_not_named() {
    for cut_after in [0.0, 3.0] {
        let mut world = Plan::of(&[0.0, 50.0, 50.0, 0.0, 0.0, 0.0, 0.0]).run(cut_after);
        world.network.partition(&[0, 1, 2], &[3, 4, 5, 6]);
        world.each_second(6, |world| {
            assert!(world.hosts().all(|host| !world.named_by(host).contains(&0)));
        });
        let report = world.report(0);
        assert_eq!(report.verdict, Verdict::Over);
        assert_eq!(report.cluster.trusted_time.source, TimeSource::None);
    }
}

#[test]
fn application_hosts_that_list_only_the_database_are_compared_through_it() {
    let mut plan = Plan::of(&[0.0, 0.0, 0.0, 3.0, -3.0]);
    plan.peers.truncate(3);
    let world = plan.run(2.0);
    world.assert_all_say(Verdict::Within, &NOBODY);
    assert!((ms(5.7)..=ms(6.0)).contains(&world.spread_through_witnesses()));
}

#[test]
fn a_list_without_another_node_is_not_healthy() {
    for (listed, doubt) in [(0, "no peers are configured"), (1, "names only this host")] {
        let mut plan = Plan::of(&[0.0]);
        plan.peers.truncate(listed);
        let report = plan.run(2.0).report(0);
        assert_eq!(report.verdict, Verdict::Unknown);
        assert!(report.peers.is_empty() && report.cluster.spread.is_none());
        assert!(conclusion(&report).contains(doubt));
    }
}

#[test]
fn of_two_nodes_only_a_tier_can_name_one() {
    for (tier, named) in [(&[][..], &[][..]), (&[0.0], &[1]), (&[600.0; 3], &[0])] {
        let world = Plan::of(&[0.0, 600.0]).with_tier(tier).run(2.0);
        world.assert_all_say(Verdict::Over, named);
    }
}

#[test]
fn a_node_in_one_of_three_distant_sites_is_judged_by_its_near_peers() {
    let mut plan = Plan::of(&[0.0; 9]);
    plan.hosts[4] = ms(20.0);
    plan.network.sites = vec![0, 0, 0, 1, 1, 1, 2, 2, 2];
    let world = plan.run(3.0);
    for host in world.hosts() {
        let expected: &[usize] = if (3..6).contains(&host) { &[4] } else { &[] };
        assert_eq!(world.named_by(host), expected, "host {host}");
    }
}

#[test]
fn a_peer_years_off_is_reported_whole() {
    for years in [1.0, -1.0, 30.0, -56.0] {
        let offset = years * 365.0 * 86_400e3;
        let world = Plan::of(&[0.0, offset, 0.0]).run(2.0);
        assert_about(world.skew(0, 1).estimate(), offset);
        world.assert_all_say(Verdict::Over, &[1]);
    }
}

#[test]
fn nothing_happens_when_ntp_time_wraps_in_2036() {
    let mut plan = Plan::of(&[0.0, 1.0, 3_000.0]);
    plan.epoch = WallTime(Nanos::from_secs(2_085_978_496 - 6));
    let mut world = plan.run(1.0);
    world.each_second(10, |world| {
        assert_about(world.skew(0, 2).estimate(), 3_000.0);
        world.assert_all_say(Verdict::Over, &[2]);
    });
    for report in world.reports() {
        assert_eq!(report.activity.events, []);
        assert!(report.peers.iter().all(|peer| peer.probe_failures == 0));
    }
}

#[test]
fn a_silent_peer_is_down_after_three_rounds_and_back_within_two() {
    let mut world = Plan::of(&[0.0, 1.0, 0.0]).run(3.0);
    world.network.cuts.push((1, 0));
    world.run(2.0);
    assert_eq!(world.peer(0, 1).state, PeerState::Within);
    world.run(1.6);
    let peer = world.peer(0, 1);
    assert_eq!(peer.failure, Some(Failure::Timeout));
    assert!(peer.state == PeerState::Down && peer.measurement.is_none());
    assert_eq!(world.report(0).verdict, Verdict::Unknown);

    world.run(20.0);
    world.network.cuts.clear();
    world.run(2.2);
    world.assert_all_say(Verdict::Within, &NOBODY);
}

#[test]
fn a_peer_further_away_than_the_interval_is_measured_once_it_answers() {
    let mut plan = Plan::of(&[0.0, 5_000.0]);
    plan.settings.probes.timeout = secs(3.0);
    plan.network.near = secs(1.2);
    plan.network.partition(&[0], &[1]);
    let mut world = plan.run(10.0);
    world.network.cuts.clear();
    world.run(8.0);
    world.each_second(10, |world| world.assert_all_say(Verdict::Over, &NOBODY));
}
