use super::*;

#[test]
fn a_large_distant_site_does_not_outvote_a_small_one() {
    let far = [100.0; 5];
    assert_eq!(Scene::of(&[0.0, 0.0]).with(&far, 60.0, "").named(), "");
    assert_eq!(
        Scene::of(&[]).in_zone("eu").with(&far, 60.0, "us").named(),
        ""
    );
}

#[test]
fn distant_peers_do_not_drown_out_the_near_ones_even_while_silent() {
    let scene = Scene::of(&[-20.0, -20.0]).with(&[-20.0; 4], 80.0, "");
    assert_eq!(scene.named(), "@");
    assert_eq!(scene.standing(&[2, 3, 4, 5], Standing::Down).named(), "@");
}

#[test]
fn who_is_near_enough_to_protect_this_host() {
    let protects = |nearest, round_trip, zone| {
        let scene = Scene::of(&[])
            .in_zone("eu")
            .with(&[500.0, 500.0], nearest, "");
        let scene = scene
            .with(&[0.0; 2], round_trip, zone)
            .standing(&[2, 3], Standing::Down);
        scene.named().is_empty()
    };
    assert!(protects(0.2, 10.0, "us") && !protects(0.2, 10.2, "us"));
    assert!(protects(20.0, 80.0, "") && !protects(20.0, 80.2, ""));
    assert!(protects(0.2, 300.0, "eu") && !protects(20.0, 20.0, "us"));

    let mut unheard = Scene::of(&[500.0; 2])
        .in_zone("eu")
        .with(&[0.0; 2], 60.0, "us");
    for peer in &mut unheard.peers[2..] {
        (peer.standing, peer.history.filter) = (Standing::Down, Filter::default());
    }
    assert_eq!(unheard.named(), "");
}

#[test]
fn near_zones_vote_together() {
    let scene = Scene::of(&[])
        .in_zone("a")
        .with(&[-20.0], 1.0, "b")
        .with(&[-20.0], 1.0, "c");
    assert_eq!(scene.named(), "@");
    assert_eq!(scene.assess().cluster.node_outlier_offset, Some(ms(20.0)));
}

#[test]
fn a_distant_zone_names_its_own_outlier_and_this_zone_keeps_its_verdict() {
    let scene = Scene::of(&[0.0])
        .in_zone("eu")
        .with(&[0.0, 200.0, 0.0], 60.0, "us");
    assert_eq!((scene.named(), scene.codes()), ("c".into(), [2, 0, 2]));

    let both = scene.with(&[0.0, -50.0], 0.2, "eu").assess().scopes;
    let culprits = |reason: Reason| reason.culprits().len();
    assert_eq!([both.cluster, both.zone].map(culprits), [2, 1]);
}

#[test]
fn this_hosts_servers_judge_only_its_own_zone() {
    let named = |zone, round_trip| {
        let scene = Scene::of(&[0.0])
            .in_zone("eu")
            .with(&[100.0; 2], round_trip, zone);
        scene.with_tier(&[0.0; 3], 0.0, 0.0).named()
    };
    assert_eq!(named("eu", 1.0), "bc");
    assert_eq!(
        [named("us", 1.0), named("us", 60.0), named("", 60.0)],
        [""; 3]
    );
}

#[test]
fn a_server_that_admits_to_seconds_of_error_blames_nobody() {
    let scene = Scene::of(&[0.0, 200.0]).with_tier(&[200.0], 10_000.0, 0.0);
    assert_eq!(scene.named(), "b");
    assert_eq!(
        scene.assess().tier.cluster_offset,
        Some(near(-199.95, 10_000.15))
    );
}

#[test]
fn two_servers_outrank_a_majority_only_if_they_are_most_of_the_tier() {
    let named = |servers: &[f64]| {
        Scene::of(&[0.0, 200.0])
            .with_tier(servers, 0.0, 0.0)
            .named()
    };
    assert_eq!(named(&[200.0, 200.0, f64::NAN]), "@a");
    assert_eq!(named(&[200.0]), "");
    assert_eq!(named(&[200.0, 200.0, f64::NAN, f64::NAN]), "b");
    assert_eq!(named(&[200.0, 0.0]), "b");
}

#[test]
fn a_lone_server_does_not_name_a_lone_host_that_most_of_a_distant_zone_may_agree_with() {
    let named = |far: &[f64]| {
        let scene = Scene::of(&[]).in_zone("eu").with(far, 40.0, "us");
        scene.with_tier(&[200.0], 0.0, 0.0).named()
    };
    assert_eq!(named(&[0.0, 0.0, 200.0]), "c");
    assert_eq!(named(&[200.0]), "@");
}

#[test]
fn a_daemon_that_follows_this_host_does_not_shield_it() {
    let mut scene = Scene::of(&[-60_000.0; 2]).with_tier(&[0.0], 0.0, 0.0);
    scene.servers[0].is_own_clock = true;
    assert_eq!(scene.named(), "@");
    assert_eq!(
        scene.assess().cluster.trusted_time.offset,
        Some(near(-60_000.0, 0.1))
    );
}

#[test]
fn a_poll_from_before_the_peers_moved_names_nobody() {
    for (age, named) in [(1.0, "a"), (6.0, "")] {
        let mut scene = Scene::of(&[]).with_tier(&[0.0; 3], 0.0, age);
        scene.add_peer(|second| if second < 5.0 { 0.0 } else { 200.0 }, 0.1, "");
        assert_eq!(scene.named(), named);
    }
}

#[test]
fn a_poll_from_before_a_freeze_does_not_vouch_for_this_host() {
    let mut scene = Scene::of(&[]).with_tier(&[0.0; 3], 0.0, 6.0);
    for _ in 0..2 {
        scene.add_peer(|second| if second < 5.0 { 0.0 } else { 200.0 }, 0.1, "");
    }
    assert_eq!(scene.named(), "@");
    assert_eq!(
        scene.assess().cluster.trusted_time.source,
        TimeSource::Cluster
    );
}

#[test]
fn a_host_that_has_just_moved_against_most_peers_names_only_itself() {
    let named = |moved_at: f64| {
        let mut scene = Scene::of(&[]);
        for offset in [0.0, 0.0, 0.0, 0.0, 50.0] {
            scene.add_peer(
                |second| offset + if second < moved_at { 0.0 } else { 600.0 },
                0.1,
                "",
            );
        }
        scene.named()
    };
    assert_eq!([7.0, 8.0].map(named), ["@e", "@"]);
}

#[test]
fn a_host_that_has_moved_since_the_poll_names_no_peer_by_it() {
    let named = |age| {
        let mut scene = Scene::of(&[]).with_tier(&[0.0; 3], 0.0, age);
        scene.add_peer(|second| if second < 5.0 { 200.0 } else { 210.0 }, 0.1, "");
        scene.named()
    };
    assert_eq!([1.0, 6.0].map(named), ["a", ""]);
}

#[test]
fn a_balancer_has_no_vote_and_an_ntp_server_is_no_voter() {
    let mut scene = Scene::of(&[200.0, 200.0]);
    scene.peers[1].several_clocks = true;
    assert_eq!(scene.named(), "");
    let scene = Scene::of(&[200.0, 200.0, 0.0, 0.0]).standing(&[2, 3], Standing::NtpServer);
    assert_eq!(scene.named(), "@");
}

#[test]
fn between_two_equal_groups_the_offset_spans_both() {
    let offset = Scene::of(&[0.0, 200.0, 200.0]).assess().cluster.node_offset;
    assert_eq!(offset, Some(near(-100.05, 100.05)));
    assert_eq!(Scene::of(&[]).assess().cluster.node_offset, None);
}

#[test]
fn drift_is_forecast_once_it_has_come_a_third_of_the_budget_from_most_near_peers() {
    let forecast = |per_second: &[f64]| {
        let mut scene = Scene::of(&[]);
        for rate in per_second {
            scene.add_peer(|second| second * rate, 0.01, "");
        }
        let cluster = scene.with(&[0.0; 4], 60.0, "").assess().cluster;
        cluster
            .node_time_to_budget
            .map(|left| left.as_secs_f64().round())
    };
    assert_eq!(
        [0.2, -0.2].map(|rate| forecast(&[rate, rate, 0.0])),
        [Some(15.0); 2]
    );
    assert_eq!([0.18, -0.18].map(|rate| forecast(&[rate; 2])), [None; 2]);
    assert_eq!([0.0, -0.2].map(|other| forecast(&[0.2, other])), [None; 2]);
}
