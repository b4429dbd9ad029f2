//! Hosts 3 and 4 list only the other three, so nothing but their references compares them.

use clockskew_exporter::model::Reference;
use clockskew_exporter::skew::Nanos;

use crate::world::{Plan, World, ms};

fn application_hosts(offsets: [f64; 2]) -> World {
    let mut plan = Plan::of(&[0.0, 0.0, 0.0, offsets[0], offsets[1]]);
    plan.peers.truncate(3);
    plan.run(3.0)
}

fn proven_gap(some: &[Reference], others: &[Reference]) -> Nanos {
    let gaps = some.iter().filter_map(|one| {
        let other = others.iter().find(|other| other.id == one.id)?;
        Some(one.offset.gap(other.offset))
    });
    gaps.max().expect("they share a reference")
}

#[test]
fn a_moving_reference_proves_nothing_between_scrapes_up_to_a_minute_apart() {
    let moves: [fn(&mut World, usize, usize); 3] = [
        |world, host, turn| world.step(host, ms([200.0, -200.0][turn % 2])),
        |world, host, _| world.freeze(host, ms(200.0)),
        |world, host, _| world.drift(host, 500.0),
    ];
    for moves in moves {
        let (mut world, mut earlier) = (application_hosts([0.0; 2]), Vec::new());
        for turn in 0..15 {
            (0..3).for_each(|host| moves(&mut world, host, turn));
            world.each_second(7, |world| {
                earlier.push(world.report(3).references);
                let now = world.report(4).references;
                for then in earlier.iter().rev().take(61) {
                    assert!(proven_gap(then, &now) < ms(1.0), "{then:?} {now:?}");
                }
            });
        }
    }
}

#[test]
fn hosts_that_part_are_proven_apart_once_their_bounds_have_forgotten_the_past() {
    let mut world = application_hosts([0.0; 2]);
    world.step(3, ms(3.0));
    world.step(4, ms(-3.0));
    world.run(76.0);
    let gap = proven_gap(&world.report(3).references, &world.report(4).references);
    assert!((ms(5.4)..ms(6.0)).contains(&gap), "{gap}");
}

#[test]
fn the_second_reference_serves_while_the_first_restarts() {
    for restarted in 0..3 {
        let mut world = application_hosts([3.0, -3.0]);
        world.restart(restarted);
        for _ in 0..30 {
            world.run(0.1);
            let gap = proven_gap(&world.report(3).references, &world.report(4).references);
            assert!(gap > ms(5.4), "{gap}");
        }
    }
}

#[test]
fn an_id_that_two_different_clocks_share_is_no_reference() {
    let mut plan = Plan::of(&[0.0, 200.0, 0.0]);
    plan.clones = vec![(1, 0)];
    let world = plan.run(3.0);
    let shared = world.report(0).id;
    for report in world.reports() {
        assert!(!report.references.is_empty());
        assert!(report.references.iter().all(|it| it.id != shared));
    }
}
