//! Which hosts `/-/gate` takes out of service. The oracle adds that it is never most of a zone.

use clockskew_exporter::model::{Gate, Reprieve};

use crate::look::NOBODY;
use crate::world::{Plan, Server, World, Zones, ms, secs};

impl World {
    fn shut(&self) -> Vec<usize> {
        let is_shut = |&host: &usize| !self.report(host).gate.is_open();
        self.hosts().filter(is_shut).collect()
    }

    #[track_caller]
    fn assert_stays_shut(&mut self, seconds: usize, hosts: &[usize]) {
        for _ in 0..seconds * 4 {
            self.run(0.25);
            assert_eq!(self.shut(), hosts, "at {}", self.now());
        }
    }
}

/// Above a mesh limit of 4, with three witnesses. Returns those too.
fn sampled(tier: &[f64]) -> (World, Vec<usize>) {
    let mut plan = Plan::of(&[0.0; 9]).with_tier(tier);
    (
        plan.settings.peers.mesh_limit,
        plan.settings.peers.witnesses,
    ) = (4, 3);
    let world = plan.run(3.0);
    let witnesses = world.measured_by(world.unwatched()[0]);
    (world, witnesses)
}

#[test]
fn a_wrong_host_is_shut_within_five_seconds_and_open_thirty_after_it_is_fixed() {
    for size in [200.0, -200.0, 6.0] {
        let mut world = Plan::of(&[0.0; 3]).run(5.0);
        world.step(2, ms(size));
        world.run(5.0);
        world.assert_stays_shut(60, &[2]);
        world.step(2, ms(-size));
        world.assert_stays_shut(28, &[2]);
        world.run(2.5);
        world.assert_stays_shut(5, &NOBODY);
    }
}

#[test]
fn a_host_that_slews_back_fast_is_held_all_the_same() {
    let mut world = Plan::of(&[0.0, 0.0, 500.0]).run(6.0);
    world.slew(2, ms(-500.0), 83_333.0);
    world.assert_stays_shut(33, &[2]);
    world.run(4.0);
    assert_eq!(world.shut(), NOBODY);
}

#[test]
fn a_blip_shuts_nothing() {
    let mut world = Plan::of(&[0.0; 3]).run(5.0);
    world.step(2, ms(4_300.0));
    world.assert_stays_shut(2, &NOBODY);
    world.step(2, ms(-4_300.0));
    world.assert_stays_shut(10, &NOBODY);
}

#[test]
fn a_clock_that_wanders_across_the_budget_does_not_flap() {
    let mut plan = Plan::of(&[0.0, 0.0, 5.5]).with_tier(&[0.2; 3]);
    plan.network.loss = 0.05;
    let mut world = plan.run(6.0);
    for swing in [-1.0, 1.0].repeat(10) {
        world.slew(2, ms(swing), 200.0);
        world.assert_stays_shut(12, &[2]);
    }
}

#[test]
fn a_partition_shuts_nobody_and_frees_a_host_that_was_shut() {
    let mut plan = Plan::of(&[0.0, 200.0, 200.0, 0.0, 0.0, 0.0, 0.0]);
    plan.network.partition(&[0, 1, 2], &[3, 4, 5, 6]);
    plan.run(0.0).assert_stays_shut(40, &NOBODY);

    let mut world = Plan::of(&[0.0, 0.0, 200.0]).run(6.0);
    assert_eq!(world.shut(), [2]);
    world.network.partition(&[0, 1], &[2]);
    world.run(8.0);
    world.assert_stays_shut(10, &NOBODY);
}

#[test]
fn an_even_split_shuts_nobody_even_where_the_tier_names_one_side() {
    let mut world = Plan::of(&[0.0, 0.0, 200.0, 200.0])
        .with_tier(&[0.0; 3])
        .run(0.0);
    world.assert_stays_shut(40, &NOBODY);
    assert_eq!(world.report(3).gate, Gate::Spared(Reprieve::NoMajority));
}

#[test]
fn clocks_that_all_disagree_shut_nobody() {
    let mut world = Plan::of(&[-100.0, -50.0, 0.0, 50.0, 100.0]).run(0.0);
    world.assert_stays_shut(20, &NOBODY);
    assert_eq!(world.named_by(0), [0, 1, 3, 4]);
}

#[test]
fn a_majority_that_follows_a_bad_server_is_named_and_shuts_nobody() {
    let plan = Plan::of(&[200.0, 200.0, 200.0, 0.0, 0.0]).with_tier(&[0.0; 3]);
    let mut world = plan.run(0.0);
    world.assert_stays_shut(40, &NOBODY);
    assert_eq!(world.named_by(3), [0, 1, 2]);
}

#[test]
fn a_right_host_that_is_outvoted_is_freed_by_the_next_poll() {
    let mut world = Plan::of(&[0.0; 3]).with_tier(&[0.0; 3]).run(2.0);
    world.step(0, ms(200.0));
    world.step(1, ms(200.0));
    world.run(19.0);
    world.assert_stays_shut(20, &NOBODY);
}

#[test]
fn a_host_that_the_tier_vouches_for_stays_open() {
    let mut world = Plan::of(&[0.0, 0.0, 8.0]).with_tier(&[4.0; 3]).run(0.0);
    world.assert_stays_shut(20, &NOBODY);
    assert_eq!(world.report(2).gate, Gate::Spared(Reprieve::TierVouches));
}

#[test]
fn a_tier_with_much_root_distance_vouches_too_but_not_after_a_pause() {
    let distant = || {
        let mut server = Server::ahead_by(0.0);
        server.root_dispersion = ms(15.0);
        server
    };
    let plan = |hosts: &[f64]| Plan::of(hosts).with_servers([distant(), distant(), distant()]);
    let mut world = plan(&[12.0, 12.0, 0.0]).run(0.0);
    world.assert_stays_shut(20, &NOBODY);
    assert_eq!(world.report(2).gate, Gate::Spared(Reprieve::TierVouches));

    let mut world = plan(&[0.0; 3]).run(3.0);
    world.freeze(2, ms(200.0));
    world.run(6.0);
    assert_eq!(world.shut(), [2]);
}

#[test]
fn a_fault_that_reaches_every_host_in_turn_never_shuts_most() {
    for (hosts, gap) in [(3, 0.0), (3, 1.0), (3, 6.0), (4, 6.0), (5, 5.0), (7, 4.0)] {
        for tier in [&[][..], &[0.0; 3]] {
            let mut world = Plan::of(&vec![0.0; hosts]).with_tier(tier).run(5.0);
            for host in 0..hosts {
                world.step(host, ms(200.0));
                for _ in 0..(gap * 10.0) as usize {
                    world.run(0.1);
                    assert!(world.shut().len() * 2 < hosts, "{:?}", world.shut());
                }
            }
            world.run(32.0);
            assert_eq!(world.shut(), NOBODY);
        }
    }
}

#[test]
fn a_fault_that_passes_from_host_to_host_never_shuts_most() {
    for hosts in [3, 5] {
        let mut world = Plan::of(&vec![0.0; hosts]).run(5.0);
        for host in 0..hosts {
            world.step(host, ms(200.0));
            for _ in 0..60 {
                world.run(0.1);
                assert!(world.shut().len() * 2 < hosts, "{:?}", world.shut());
            }
            assert!(world.shut().contains(&host));
            world.step(host, ms(-200.0));
        }
    }
}

#[test]
fn accusers_that_have_fallen_out_cannot_hold_a_gate_by_answering_in_turn() {
    let mut plan = Plan::of(&[0.0, 0.0, 200.0]);
    plan.network.loss = 0.2;
    let mut world = plan.run(10.0);
    assert_eq!(world.shut(), [2]);
    world.step(1, ms(200.0));
    // Each step discards the readings, so that one accuser is often measured alone.
    for size in [1.0, -1.0].repeat(10) {
        world.step(2, ms(size));
        for _ in 0..10 {
            world.run(0.1);
            assert!(world.shut().len() < 2, "at {}", world.now());
        }
    }
}

#[test]
fn a_zone_that_near_zones_outvote_stays_open_and_one_host_of_it_does_not() {
    let sites = [0, 0, 0, 1, 1, 1, 2, 2, 2];
    let plan = |first: [f64; 3]| {
        let offsets = [&first[..], &[0.0; 6]].concat();
        Plan::of(&offsets).in_sites(&sites, 1.0, Zones::Listed)
    };
    let mut world = plan([200.0; 3]).run(0.0);
    world.assert_stays_shut(10, &NOBODY);
    assert_eq!(world.named_by(0), [0, 1, 2]);
    assert_eq!(plan([200.0, 0.0, 0.0]).run(6.0).shut(), [0]);
}

#[test]
fn a_dead_tier_neither_shuts_a_gate_nor_holds_one_open() {
    let mut world = Plan::of(&[0.0; 3]).with_tier(&[0.0; 3]).run(5.0);
    world.network.partition(&[0, 1, 2], &[3, 4, 5]);
    world.assert_stays_shut(90, &NOBODY);
    world.freeze(1, ms(200.0));
    world.run(6.0);
    assert_eq!(world.shut(), [1]);
}

#[test]
fn a_host_that_knows_only_part_of_the_list_stays_open() {
    let mut plan = Plan::of(&[0.0, 0.0, 200.0, 0.0, 0.0]);
    (plan.discovered, plan.undiscovering) = (plan.peers.split_off(3), vec![2]);
    let mut world = plan.run(10.0);
    assert_eq!(world.report(2).gate, Gate::Spared(Reprieve::ListIncomplete));
    world.mend_discovery();
    world.run(6.0);
    assert_eq!(world.shut(), [2]);
}

#[test]
fn wrong_witnesses_shut_nobody() {
    for tier in [&[][..], &[0.0; 3]] {
        let (mut world, witnesses) = sampled(tier);
        for witness in witnesses {
            world.step(witness, ms(200.0));
        }
        world.assert_stays_shut(40, &NOBODY);
    }
}

#[test]
fn above_the_mesh_limit_the_tier_must_confirm() {
    for (tier, confirms) in [(&[][..], false), (&[0.0; 3], true)] {
        let (mut world, _) = sampled(tier);
        let host = world.unwatched()[0];
        world.step(host, secs(1.0));
        world.run(20.0);
        let spared = world.report(host).gate == Gate::Spared(Reprieve::OnlyWitnesses);
        assert_eq!((world.shut() == [host], spared), (confirms, !confirms));
    }
}
