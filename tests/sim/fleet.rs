//! Fleets above the mesh limit. The benchmark repeats the first two at up to 1,000 hosts.

use clockskew_exporter::skew::Verdict;

use crate::world::{Zones, fleet, ms};

#[test]
fn packets_and_series_per_host_do_not_grow_with_the_fleet() {
    let [small, large] = [40, 160].map(|hosts| fleet::plan(hosts).run(1.5).cost(2.0));
    assert!((large.mean_requests / small.mean_requests - 1.0).abs() < 0.1);
    for cost in [small, large] {
        assert!((16..=19).contains(&cost.most_peers), "{cost:?}");
        assert!(cost.most_requests <= 4.0 * 20.0 * 1.5, "{cost:?}");
    }
    assert!(large.most_series.abs_diff(small.most_series) * 10 < small.most_series);
    // Only a witness's answering grows.
    assert!(large.most_replies > small.most_replies * 3.0);
}

#[test]
fn two_hosts_that_never_probe_each_other_are_proven_apart_through_a_witness() {
    let mut world = fleet::plan(50).run(1.5);
    assert!(world.spread_through_witnesses() == ms(0.0));
    let spread = world.part_two_unwatched_hosts(ms(3.0));
    assert!((ms(5.5)..=ms(6.0)).contains(&spread), "{spread}");
}

#[test]
fn a_skew_inside_a_distant_site_of_three_is_proven() {
    let mut plan = fleet::plan(100);
    plan.network.sites = (0..100).map(|host| usize::from(host >= 97)).collect();
    (plan.network.far, plan.hosts[98]) = (ms(40.0), ms(20.0));
    let world = plan.run(2.5);
    for host in 97..100 {
        assert!(world.report(host).cluster.spread.unwrap().lower > ms(19.5));
        assert_eq!(world.named_by(host), [98]);
    }
    assert!((0..97).all(|host| world.report(host).verdict != Verdict::Over));
}

#[test]
fn witnesses_that_die_are_replaced_alike_everywhere_and_return() {
    let mut plan = fleet::plan(40);
    (plan.zones, plan.settings.peers.witnesses) = (Zones::Undeclared, 6);
    let mut world = plan.run(1.5);
    let onlookers = world.unwatched();
    let first = onlookers[0];
    let witnesses = world.measured_by(first);
    let dead = &witnesses[..4];
    for &witness in dead {
        world.suspend(witness, ms(8_000.0));
    }
    world.run(7.0);
    let stand_ins = world.measured_by(first);
    assert_eq!(stand_ins.len(), 6);
    assert!(stand_ins.iter().all(|peer| !dead.contains(peer)));
    for &host in onlookers.iter().filter(|host| !stand_ins.contains(host)) {
        assert_eq!(world.measured_by(host), stand_ins, "host {host}");
    }

    world.run(4.5);
    assert_eq!(world.measured_by(first), witnesses);
    assert_eq!(world.report(first).verdict, Verdict::Within);
}
