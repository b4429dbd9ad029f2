use super::*;

fn code(scene: Scene) -> u8 {
    scene.assess().admission.verdict().code()
}

#[test]
fn another_hosts_fault_does_not_keep_this_one_from_starting() {
    assert_eq!(code(Scene::of(&[0.0, 200.0])), 0);
    assert_eq!(code(Scene::of(&[0.0, 0.0, 200.0, 200.0])), 0);
    assert_eq!(code(Scene::of(&[200.0]).with_tier(&[0.0; 3], 0.0, 0.0)), 0);
    assert_eq!(
        code(Scene::of(&[0.0; 4]).standing(&[1, 2, 3], Standing::Down)),
        0
    );
}

#[test]
fn a_named_host_does_not_start_even_with_most_peers_on_its_side() {
    assert_eq!(code(Scene::of(&[200.0, 200.0])), 2);
    let scene = Scene::of(&[0.0, 0.0, 200.0]).with_tier(&[200.0; 3], 0.0, 0.0);
    assert_eq!(code(scene), 2);
}

#[test]
fn a_tie_that_nothing_breaks_is_undecided() {
    assert_eq!(code(Scene::of(&[200.0])), 1);
    assert_eq!(code(Scene::of(&[0.0, 200.0, 200.0])), 1);
}

#[test]
fn against_the_tier_it_takes_half_of_all_near_peers() {
    let off_tier = |down: &[usize]| {
        let scene = Scene::of(&[0.0; 4]).standing(down, Standing::Down);
        code(scene.with_tier(&[200.0; 3], 0.0, 0.0))
    };
    assert_eq!(
        [&[0, 1][..], &[0, 1, 2], &[0, 1, 2, 3]].map(off_tier),
        [0, 1, 2]
    );
}

#[test]
fn distant_peers_decide_nothing() {
    let far = || Scene::of(&[]).in_zone("eu").with(&[0.0; 3], 60.0, "us");
    assert_eq!(code(far()), 1);
    assert_eq!(code(far().with(&[0.0], 0.2, "eu")), 0);
    assert_eq!(code(far().with_tier(&[0.0], 10.0, 0.0)), 0);
    assert_eq!(code(far().with_tier(&[20.0], 10.0, 0.0)), 2);
}

#[test]
fn a_host_is_alone_only_if_no_other_clock_was_read() {
    let is_alone = |scene: Scene| scene.assess().admission == Admission::Alone;
    let cold = || Scene::of(&[0.0; 2]).standing(&[0, 1], Standing::Down);
    assert!(is_alone(cold().with_tier(&[f64::NAN], 0.0, 0.0)));
    assert!(!is_alone(cold().with_tier(
        &[200.0, f64::NAN, f64::NAN],
        0.0,
        0.0
    )));
    assert!(!is_alone(cold().with(&[100.0], 60.0, "")));

    let mut own_daemon = cold().with_tier(&[0.0], 0.0, 0.0);
    own_daemon.servers[0].is_own_clock = true;
    assert!(is_alone(own_daemon));
}
