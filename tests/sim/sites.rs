//! Distant groups of hosts. Unless said otherwise: two zones of three, 60 ms apart in round trip,
//! each with three servers of its own.

use clockskew_exporter::model::{Distance, Obstacle, Reason, Relation};
use clockskew_exporter::skew::Verdict::{Over, Unknown, Within};
use clockskew_exporter::skew::{Interval, Nanos};

use crate::look::{NOBODY, assert_about};
use crate::world::{Claim, Plan, Server, World, Zones, ms};

const FAR_HOSTS: [usize; 3] = [3, 4, 5];
const FAR_SITE: [usize; 6] = [3, 4, 5, 9, 10, 11];

fn two_sites(hosts: [f64; 2], server: Server, zones: Zones) -> Plan {
    let plan = Plan::of(hosts.map(|offset| [offset; 3]).as_flattened()).with_servers([server; 6]);
    Plan {
        tier_by_site: true,
        ..plan.in_sites(&[0, 0, 0, 1, 1, 1].repeat(2), 60.0, zones)
    }
}

fn right() -> Plan {
    two_sites([0.0; 2], Server::ahead_by(0.0), Zones::Listed)
}

/// Steps the machines, and runs until every host has polled its servers again.
fn shift(world: &mut World, machines: &[usize], millis: f64) {
    for &machine in machines {
        world.step(machine, ms(millis));
    }
    world.run(18.0);
}

fn margin(world: &World, host: usize) -> Nanos {
    world.report(host).zones[0].order_margin.unwrap()
}

/// What the rule for zones that are off their tier compares with the budget.
fn gap_by_the_servers(world: &World) -> Nanos {
    off_tier(world, 0).gap(off_tier(world, 3))
}

fn off_tier(world: &World, host: usize) -> Interval {
    world.report(host).tier.cluster_offset.unwrap()
}

#[test]
fn right_zones_are_each_within_and_ordered_against_each_other() {
    let world = right().run(3.0);
    world.assert_scopes(0..6, [Unknown, Within, Within]);
    for host in world.hosts() {
        assert_eq!(world.report(host).zones[0].relation, Relation::Ordered);
        assert_about(margin(&world, host), 29.9);
    }
    assert!(world.tally.held(Claim::OrderedWrite) > 0);
}

#[test]
fn one_fast_host_is_named_in_its_zone_and_the_other_zone_stays_within() {
    let mut world = right().run(3.0);
    shift(&mut world, &[4], 20.0);
    world.assert_scopes(0..3, [Unknown, Within, Within]);
    world.assert_scopes(3..6, [Over; 3]);
    assert!(FAR_HOSTS.iter().all(|&host| world.named_by(host) == [4]));
}

#[test]
fn a_zone_that_leaves_its_servers_is_off_the_tier_and_has_no_outlier() {
    let mut world = right().run(3.0);
    shift(&mut world, &FAR_HOSTS, 20.0);
    world.assert_all_say(Unknown, &NOBODY);
    assert!(off_tier(&world, 0).contains(Nanos::ZERO));
    assert_about(off_tier(&world, 3).estimate(), 20.0);
}

#[test]
fn a_zone_that_moves_with_its_servers_is_ordered_until_the_margin_is_spent() {
    let mut world = right().run(3.0);
    shift(&mut world, &FAR_SITE, 20.0);
    world.assert_scopes(0..6, [Unknown, Within, Within]);
    assert_about(margin(&world, 0), 9.9);
    assert_about(world.report(0).zones[0].skew.unwrap().estimate(), 20.0);
    assert_eq!(gap_by_the_servers(&world), Nanos::ZERO);

    shift(&mut world, &FAR_SITE, 13.0);
    world.assert_scopes(0..6, [Unknown, Within, Unknown]);
    assert_about(margin(&world, 3), -3.1);
}

#[test]
fn zones_are_apart_by_their_servers_word_only_beyond_the_budget_and_the_root_distance() {
    for (hosts, admitted, is_apart) in [
        ([5.1, 4.9], 0.0, false),
        ([20.0, -20.0], 0.0, true),
        ([0.0, 20.0], 10.0, false),
        ([0.0, 28.0], 10.0, true),
    ] {
        let server = Server::ahead_by(0.0).admitting(ms(admitted));
        let gap = gap_by_the_servers(&two_sites(hosts, server, Zones::Listed).run(3.0));
        assert_eq!(gap > ms(5.0), is_apart, "{hosts:?}: {gap}");
    }
}

#[test]
fn a_whole_site_far_over_budget_gets_no_host_named_with_zones_or_without() {
    for zones in [Zones::Listed, Zones::Undeclared] {
        for moved in [&FAR_HOSTS[..], &FAR_SITE] {
            let mut world = two_sites([0.0; 2], Server::ahead_by(0.0), zones).run(3.0);
            shift(&mut world, moved, 100.0);
            world.assert_all_say(Over, &NOBODY);
        }
    }
}

#[test]
fn a_queue_does_not_make_zones_ordered() {
    let mut plan = right();
    plan.network.far = ms(1.0);
    let mut world = plan.run(20.0);
    world.network.queued = ms(200.0);
    world.run(5.0);
    shift(&mut world, &FAR_SITE, 20.0);
    world.assert_scopes(0..6, [Unknown, Within, Unknown]);

    // Nor after a peer's restart, which says nothing about the path.
    FAR_HOSTS.iter().for_each(|&host| world.restart(host));
    world.run(10.0);
    world.assert_scopes(0..3, [Unknown, Within, Unknown]);
}

#[test]
fn with_the_link_cut_each_zone_keeps_its_verdict_and_order_is_unknown() {
    let mut world = right().run(3.0);
    world.network.partition(&[0, 1, 2], &FAR_HOSTS);
    shift(&mut world, &[4], 20.0);
    world.assert_scopes(0..3, [Unknown, Within, Unknown]);
    world.assert_scopes(3..6, [Over; 3]);
    assert!(FAR_HOSTS.iter().all(|&host| world.named_by(host) == [4]));
}

#[test]
fn without_zones_distant_sites_are_unknown_for_want_of_them() {
    let world = two_sites([0.0; 2], Server::ahead_by(0.0), Zones::Undeclared).run(3.0);
    world.assert_scopes(0..6, [Unknown; 3]);
    let Reason::Unknown(Obstacle::Undecided { distance, .. }) = world.report(0).scopes.cluster
    else {
        panic!("{:?}", world.report(0).scopes);
    };
    assert_eq!(distance, Some(Distance::Undeclared));
}

#[test]
fn a_large_wrong_site_does_not_outvote_a_small_right_one() {
    for zones in [Zones::Listed, Zones::Undeclared] {
        let plan = Plan::of(&[0.0, 0.0, 100.0, 100.0, 100.0, 100.0, 100.0]);
        let world = plan.in_sites(&[0, 0, 1, 1, 1, 1, 1], 60.0, zones).run(3.0);
        world.assert_all_say(Over, &NOBODY);
    }
}

#[test]
fn a_distant_peer_vetoes_a_name_when_it_proves_the_accusers_wrong() {
    for zones in [Zones::Listed, Zones::Undeclared] {
        // From 30 ms away, 100 ms can be seen and 20 ms cannot.
        for (accusers, named) in [(100.0, &[][..]), (20.0, &[0])] {
            let plan = Plan::of(&[0.0, accusers, accusers, 0.0]);
            let world = plan.in_sites(&[0, 0, 0, 1], 60.0, zones).run(4.0);
            assert!(
                (0..3).all(|host| world.named_by(host) == named),
                "{zones:?}"
            );
        }
    }
}

#[test]
fn near_peers_behind_a_queue_do_not_abstain() {
    let plan = Plan::of(&[0.0, 20.0, 20.0, 0.0, 0.0]);
    let mut world = plan
        .in_sites(&[0, 0, 0, 1, 1], 0.4, Zones::Undeclared)
        .run(20.0);
    world.network.queued = ms(100.0);
    world.each_second(30, |world| {
        assert!(world.hosts().all(|host| !world.named_by(host).contains(&0)));
    });
}

#[test]
fn a_hosts_servers_do_not_judge_another_zone() {
    let mut plan = right();
    plan.network.far = ms(1.0);
    let mut world = plan.run(3.0);
    shift(&mut world, &FAR_SITE, 100.0);
    world.assert_all_say(Over, &NOBODY);
}

#[test]
fn above_the_mesh_limit_a_small_zone_still_has_witnesses() {
    let sites: Vec<_> = (0..40).map(|host| usize::from(host >= 38)).collect();
    let mut plan = Plan::of(&[0.0; 40]).in_sites(&sites, 60.0, Zones::Listed);
    plan.settings.peers.witnesses = 2;
    let mut world = plan.run(3.0);
    world.assert_scopes(0..40, [Unknown, Within, Within]);
    for host in [38, 39] {
        world.step(host, ms(33.0));
    }
    world.run(3.0);
    world.assert_scopes(0..40, [Unknown, Within, Unknown]);
}
