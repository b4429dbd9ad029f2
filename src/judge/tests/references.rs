use super::*;

/// Peer `a` has id 1, and this host 0.
fn ids(scene: &Scene) -> Vec<u64> {
    let references = scene.assess().references.into_iter();
    references.map(|reference| reference.id.0).collect()
}

fn sampled(mut scene: Scene) -> Scene {
    scene.list.sampled = true;
    scene
}

#[test]
fn the_two_highest_near_exporters_are_chosen() {
    let scene = sampled(
        Scene::of(&[])
            .with(&[0.0], 60.0, "")
            .with(&[0.0; 4], 0.2, ""),
    );
    assert_eq!(ids(&scene), [2, 3]);
    assert_eq!(ids(&scene.standing(&[2], Standing::Down)), [2, 4]);
}

#[test]
fn a_zone_adds_its_own_two_highest() {
    let scene = Scene::of(&[])
        .in_zone("eu")
        .with(&[0.0; 3], 1.0, "us")
        .with(&[0.0; 3], 0.2, "eu");
    assert_eq!(ids(&sampled(scene)), [1, 2, 4, 5]);
}

#[test]
fn this_host_is_a_reference_where_others_may_have_chosen_it() {
    let scene = || Scene::of(&[0.0; 3]);
    assert_eq!(ids(&scene().standing(&[1], Standing::Own)), [0, 1]);
    assert_eq!(ids(&scene().standing(&[2], Standing::Own)), [1, 2]);
    assert_eq!(ids(&scene()), [0, 1, 2]);
}

#[test]
fn an_id_that_two_clocks_share_is_no_reference() {
    let mut scene = Scene::of(&[0.0, 200.0, 50.0, 0.0]);
    scene.peers[1].history.identity = scene.peers[0].history.identity;
    scene.peers[2].history.identity = Some(Identity::Exporter(OWN_ID));
    assert_eq!(ids(&scene), [4]);
}

#[test]
fn the_bounds_cover_everywhere_that_a_flipping_reference_has_been() {
    let mut scene = sampled(Scene::of(&[3.0]));
    scene.add_peer(|second| if second == 2.0 { 200.0 } else { 0.0 }, 0.1, "");
    let offsets: Vec<_> = scene
        .assess()
        .references
        .iter()
        .map(|it| it.offset)
        .collect();
    // Between two readings a clock has half a second to drift out, or a whole one if it jumped.
    let flipping = near(-200.0, 0.2).hull(near(0.0, 0.2));
    assert_eq!(offsets, [near(-3.0, 0.15), flipping]);
}

#[test]
fn the_bounds_remember_a_flip_for_a_minute_and_forget_it_within_75_seconds() {
    let remembers = |age: f64| {
        let mut scene = sampled(Scene::of(&[0.0]));
        let trail = &mut scene.peers[0].history.trail;
        *trail = Default::default();
        for second in (-200..=NOW as i16).map(f64::from) {
            let offset = if second == NOW - age { 200.0 } else { 0.0 };
            trail.observe(&sample(second, offset, 0.1));
        }
        scene.assess().references[0].offset.contains(ms(-200.0))
    };
    assert_eq!([20.0, 60.0, 76.0].map(remembers), [true, true, false]);
}
