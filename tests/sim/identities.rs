//! Which clock stands behind a target: balancers, clones, second names and a host's own entry.

use clockskew_exporter::model::{Doubt, Obstacle, Reason};
use clockskew_exporter::skew::{Nanos, Verdict};

use crate::look::{NOBODY, assert_about};
use crate::world::{Address, Claim, Plan, Turns, Zones, ms, name, secs};

#[test]
fn an_address_that_answers_from_two_clocks_is_never_within_once_both_have_shown() {
    for (turns, shown_after) in [
        (Turns::PerRequest, 2.0),
        (Turns::Timed(secs(10.0)), 22.0),
        (Turns::PerSourcePort, 300.0),
    ] {
        for offset in [200.0, 0.0] {
            let mut plan = Plan::of(&[0.0, 0.0, offset]);
            plan.peers = vec![plan.balance(&[1, 2], turns)];
            let cause = Obstacle::SeveralClocks(plan.peers[0].clone());
            plan.run(shown_after).each_second(40, |world| {
                let report = world.report(0);
                assert_eq!(
                    report.peers[0].doubt,
                    Some(Doubt::SeveralClocks),
                    "{turns:?}"
                );
                if offset == 0.0 || report.verdict != Verdict::Over {
                    assert_eq!(report.scopes.cluster, Reason::Unknown(cause.clone()));
                }
                assert_eq!(world.named_by(0), NOBODY);
            });
        }
    }
}

#[test]
fn a_balancer_that_leads_to_this_host_among_others_is_not_its_own_entry() {
    let mut plan = Plan::of(&[0.0, 0.0, 200.0]);
    plan.peers = vec![name(1), plan.balance(&[0, 2], Turns::PerRequest)];
    plan.run(4.0).each_second(20, |world| {
        assert_ne!(world.report(0).verdict, Verdict::Within);
    });
}

#[test]
fn a_peer_that_keeps_restarting_is_one_clock() {
    for seed in 0..4 {
        let mut plan = Plan {
            seed,
            ..Plan::of(&[0.0; 2])
        };
        // Replies of the old process then arrive after those of the new.
        (plan.network.late, plan.network.lateness) = (0.2, ms(600.0));
        let mut world = plan.run(2.0);
        for _ in 0..15 {
            world.run_until_request(0);
            world.run(0.001);
            world.restart(1);
            world.run(1.5);
            assert_eq!(world.peer(0, 1).doubt, None);
        }
    }
}

#[test]
fn an_ordinary_ntp_server_in_the_peer_list_is_within_in_no_scope() {
    let mut plan = Plan::of(&[0.0; 2]).with_tier(&[0.0]);
    plan.peers.append(&mut plan.tier);
    plan.zones = Zones::Listed;
    plan.run(2.0).each_second(40, |world| {
        world.assert_scopes(0..2, [Verdict::Unknown; 3]);
        assert_eq!(world.peer(0, 2).doubt, Some(Doubt::NtpServer));
    });
}

#[test]
fn a_clone_is_seen_by_everyone_once_its_clock_parts_from_its_twins() {
    for moved in [1, 2] {
        let mut plan = Plan::of(&[0.0; 4]);
        plan.clones = vec![(2, 1)];
        let mut world = plan.run(3.0);
        world.assert_all_say(Verdict::Within, &NOBODY);
        assert_eq!(world.report(0).peers.len(), 2);
        world.step(moved, ms(200.0));
        world.run(5.0);
        world.assert_all_say(Verdict::Over, &[moved]);
        assert!(world.reports().all(|report| report.peers.len() == 3));
    }
}

#[test]
fn a_clone_in_another_zone_does_not_stand_for_its_twin_in_this_one() {
    let mut plan = Plan::of(&[0.0; 4]).in_sites(&[0, 1, 0, 0], 1.0, Zones::Listed);
    plan.clones = vec![(3, 1)];
    let mut world = plan.run(3.0);
    world.network.partition(&[0], &[1, 3]);
    world.run(5.0);
    world.assert_scopes(0..1, [Verdict::Unknown; 3]);
}

#[test]
fn a_vague_reading_of_one_clone_does_not_hide_that_the_other_is_over_budget() {
    let mut plan = Plan::of(&[0.0, 0.0, 6.0]);
    plan.clones = vec![(2, 1)];
    let mut world = plan.run(10.0);
    // Host 1 is still known to be near, and now reads as anything within 20 ms.
    world.network.sites = vec![0, 1, 0];
    world.network.far = ms(20.0);
    world.run(4.0);
    assert_eq!(world.report(0).verdict, Verdict::Over);
}

#[test]
fn after_a_step_whichever_address_of_a_peer_answers_first_stands_for_it() {
    let mut plan = Plan::of(&[0.0; 2]);
    plan.peers = vec![name(1), Address::Machine(1, 1).target()];
    plan.network.loss = 0.3;
    let mut world = plan.run(5.0);
    // The oracle demands every proof, whichever address it came through.
    for _ in 0..60 {
        world.step(0, ms(100.0));
        world.run(2.5);
    }
    assert!(world.tally.held(Claim::Excursion) > 100);
}

#[test]
fn a_second_address_gives_a_host_no_second_vote() {
    let mut plan = Plan::of(&[0.0, 200.0]);
    (plan.peers).extend([1, 2].map(|which| Address::Machine(1, which).target()));
    let mut world = plan.run(3.0);
    // While its clock moves, the readings of its addresses disagree.
    world.drift(1, 50_000.0);
    world.each_second(20, |world| world.assert_all_say(Verdict::Over, &NOBODY));
}

#[test]
fn a_host_finds_its_zone_by_its_address_its_name_or_its_own_answer() {
    for stem in [None, Some("host"), Some("db")] {
        let mut plan = Plan::of(&[0.0; 4]).in_sites(&[0, 0, 1, 1], 60.0, Zones::Listed);
        if let Some(stem) = stem {
            let named =
                |host| plan.register(&format!("{stem}-{host}.example"), &[Address::of(host)]);
            plan.peers = (0..4).map(named).collect();
        }
        let zones: Vec<_> = (0..4).map(|host| plan.zone(host)).collect();
        let found: Vec<_> = plan.run(3.0).reports().map(|it| it.zone).collect();
        assert_eq!(found, zones, "{stem:?}");
    }
}

#[test]
fn a_namesake_in_another_zone_does_not_lend_a_host_its_zone() {
    let mut plan = Plan::of(&[0.0; 3]).in_sites(&[0, 1, 1], 60.0, Zones::Listed);
    plan.peers = vec![
        plan.register("host-0.far.example", &[Address::of(1)]),
        name(2),
    ];
    let mut world = plan.run(0.0);
    world.each_second(5, |world| assert_eq!(world.report(0).zone, None));
}

#[test]
fn a_host_whose_discovery_has_never_worked_cannot_tell() {
    for configured in [0, 2] {
        let mut plan = Plan::of(&[0.0; 3]);
        plan.discovered = plan.peers.split_off(configured);
        plan.undiscovering = vec![0];
        let mut world = plan.run(5.0);
        world.assert_scopes(0..1, [Verdict::Unknown; 3]);
        world.assert_scopes(1..3, [Verdict::Within; 3]);
        world.mend_discovery();
        world.run(3.0);
        world.assert_all_say(Verdict::Within, &NOBODY);
    }
}

#[test]
fn the_offset_between_two_equal_groups_covers_both() {
    let world = Plan::of(&[0.0, 0.0, 80.0, 80.0]).run(3.0);
    world.assert_all_say(Verdict::Over, &NOBODY);
    let offset = world.report(2).cluster.node_offset.unwrap();
    assert!(offset.contains(Nanos::ZERO));
    assert_about(offset.high(), 80.0);
}
