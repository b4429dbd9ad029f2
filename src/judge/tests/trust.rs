use super::*;
use crate::skew::{Interval, Verdict};

fn source(scene: &Scene) -> TimeSource {
    scene.assess().cluster.trusted_time.source
}

#[test]
fn trust_falls_from_cluster_to_tier_to_local_to_none() {
    for (peers, servers, expected) in [
        (&[0.0][..], &[][..], TimeSource::Cluster),
        (&[0.0], &[1.0, 1.0], TimeSource::Cluster),
        (&[0.0], &[900.0, 900.0], TimeSource::Tier),
        (&[900.0], &[900.0], TimeSource::Tier),
        (&[], &[900.0], TimeSource::Tier),
        (&[], &[], TimeSource::Local),
        (&[900.0], &[], TimeSource::None),
        (&[], &[900.0, 0.0], TimeSource::None),
    ] {
        let scene = Scene::of(peers).with_tier(servers, 0.0, 0.0);
        assert_eq!(source(&scene), expected, "{peers:?} {servers:?}");
        assert!(!scene.assess().cluster.trusted_time.disputed);
    }
}

#[test]
fn nothing_is_trusted_before_every_target_has_been_tried() {
    let [mut alone, mut agreed] = [&[][..], &[0.0]].map(Scene::of);
    (alone.all_tried, agreed.all_tried) = (false, false);
    assert_eq!(
        [&alone, &agreed].map(source),
        [TimeSource::None, TimeSource::Cluster]
    );
    agreed.ready = false;
    assert_eq!(source(&agreed), TimeSource::None);
}

#[test]
fn a_lone_server_against_the_cluster_leaves_time_in_dispute() {
    let trusted = |offset| {
        Scene::of(&[0.0])
            .with_tier(&[offset], 0.0, 0.0)
            .assess()
            .cluster
            .trusted_time
    };
    assert!(trusted(-5_000.0).disputed && !trusted(-1.0).disputed);
    assert_eq!(trusted(-5_000.0).offset, Some(near(-2_500.0, 2_500.1)));
}

#[test]
fn silent_peers_do_not_hand_trusted_time_to_a_lone_server() {
    let scene = Scene::of(&[0.0; 6]).standing(&[2, 3, 4, 5], Standing::Down);
    let trusted = scene
        .with_tier(&[1_320.0], 0.0, 0.0)
        .assess()
        .cluster
        .trusted_time;
    assert!(trusted.disputed && trusted.offset.unwrap().contains(Nanos::ZERO));
}

#[test]
fn a_slew_between_two_readings_does_not_hand_trusted_time_to_a_lone_server() {
    // This clock gains 1.5 ms a second, and one of three right peers has missed the last round.
    let mut scene = Scene::of(&[]);
    for offset in [0.0, -2.2] {
        scene.add_peer(|second| offset - second * 1.5, 0.1, "");
    }
    let filter = &mut scene.add_peer(|_| 0.0, 0.1, "").history.filter;
    filter.clear();
    for second in [7.0, 8.0, 9.0] {
        filter.offer(sample(second, 2.2 - second * 1.5, 0.1));
        filter.commit(Nanos::ZERO);
    }
    let scene = scene.with_tier(&[40.0], 0.0, 0.0);
    let trusted = scene.assess().cluster.trusted_time;
    assert!(trusted.disputed && trusted.offset.unwrap().contains(ms(-15.0)));
}

#[test]
fn a_far_site_does_not_blur_trusted_time() {
    let scene = Scene::of(&[0.0]).with(&[0.0; 5], 60.0, "");
    assert_eq!(
        scene.assess().cluster.trusted_time.offset,
        Some(near(0.0, 0.1))
    );
}

#[test]
fn a_contradiction_outlasts_silence_until_something_confirms_this_clock() {
    let mut record = Record::new(at(0.0));
    record.observe(&Scene::of(&[900.0]).evidence().clocks);
    let mut scene = Scene::of(&[900.0, 0.0, 0.0, 0.0]).standing(&[0, 1, 2, 3], Standing::Down);
    assert_eq!(source(&scene), TimeSource::Local);
    scene.record = record;
    assert_eq!(source(&scene), TimeSource::None);
    assert_eq!(
        source(&scene.standing(&[1], Standing::Up)),
        TimeSource::Local
    );
}

#[test]
fn a_zone_is_held_against_its_own_servers_with_their_root_distance() {
    let assess = |here: &[f64], off: f64| {
        let scene = Scene::of(here).in_zone("eu").with(&[-off; 4], 1.0, "us");
        scene.with_tier(&[-off; 3], 10.0, 0.0).assess()
    };
    assert_eq!(
        assess(&[], 20.0).tier.cluster_offset,
        Some(near(20.0, 10.1))
    );
    assert_eq!(
        assess(&[0.0], 20.0).warnings,
        [Warning::OffTier(near(20.0, 10.2))]
    );
    assert_eq!(assess(&[0.0], 15.0).warnings, []);
    assert_eq!(assess(&[50.0], 20.0).tier.cluster_offset, None);
    assert_eq!(
        Scene::of(&[])
            .with_tier(&[0.0], 0.0, 0.0)
            .assess()
            .tier
            .cluster_offset,
        None
    );
}

#[test]
fn an_old_poll_is_widened_by_the_assumed_drift() {
    let trusted = Scene::of(&[])
        .with_tier(&[0.0], 0.0, 8.0)
        .assess()
        .cluster
        .trusted_time;
    let expected = near(0.0, 0.9);
    assert!(
        [expected, expected.widen(Nanos(1))]
            .map(Some)
            .contains(&trusted.offset)
    );
}

#[test]
fn a_name_with_several_servers_shows_the_median_one() {
    let scene = Scene::of(&[]).with_tier(&[200.0, f64::NAN, 0.0, 1.0], 0.0, 0.0);
    let assessment = assess(&scene.under_one_name(), &scene.record);
    let tier = &assessment.tier;
    assert_eq!(
        tier.servers[0].typical.measurement.unwrap().skew,
        near(1.0, 0.1)
    );
    let states = [ServerState::Usable, ServerState::Down].map(|state| tier.states.get(state));
    assert_eq!(states, [3, 1]);
    assert_eq!(
        assessment.warnings,
        [Warning::TierSplit(tier.spread.unwrap())]
    );
}

#[test]
fn a_past_peak_and_a_step_back_are_warned_of_only_above_the_budget() {
    let mut record = Record::new(at(0.0));
    record.observe(&Scene::of(&[9.1]).evidence().clocks);
    let warnings = |offset, step_back| {
        let scene = Scene::of(&[offset]);
        let mut evidence = scene.evidence();
        evidence.activity.clock.step_back = ms(step_back);
        assess(&evidence, &record).warnings
    };
    assert_eq!(warnings(0.0, 5.0), [Warning::RecentlyOver(ms(9.0))]);
    assert_eq!(warnings(9.1, 6.0), [Warning::SteppedBack(ms(6.0))]);
}

/// The report on one table whose newest timestamp leads this clock by that much.
fn stored(mut scene: Scene, lead: f64) -> StoreReport {
    let mut scan = Scan::default();
    scan.add_table(Ok(Some(Newest {
        table: TableName::new("shop", "orders"),
        timestamp: Timestamp((WALL + ms(lead)).0.0 / 1_000),
        location: String::new(),
    })));
    scan.nodes.push(NodeClock {
        node: String::new(),
        offset: Some(Interval::exactly(ms(lead))),
        generator_lead: Some(ms(lead)),
    });
    scene.stores.push(StoreEvidence {
        source: Store::Cql,
        database: String::new(),
        interval: Nanos::from_secs(30),
        latest: Some(FinishedScan {
            scan: scan.into(),
            started: at(NOW),
            finished: at(NOW),
        }),
    });
    scene.assess().stored.sources.remove(0)
}

#[test]
fn fresh_rows_are_no_finding_under_a_slow_server_that_admits_to_it() {
    for (peers, verdict) in [(&[][..], Verdict::Unknown), (&[0.0, 0.0], Verdict::Within)] {
        let scene = Scene::of(peers).with_tier(&[-5_000.0], 10_000.0, 0.0);
        assert_eq!(stored(scene, 0.0).verdict, verdict);
    }
}

#[test]
fn data_is_not_clean_while_clocks_that_could_contradict_this_one_go_unmeasured() {
    let silent = || {
        Scene::of(&[0.0])
            .standing(&[0], Standing::Down)
            .with_tier(&[f64::NAN], 0.0, 0.0)
    };
    let unmeasured = StoreDoubt::Unmeasured(vec![target("a"), target("ntp-0")]);
    assert_eq!(stored(silent(), 0.0).failure, Some(unmeasured));
    assert_eq!(stored(silent(), 6.0).verdict, Verdict::Over);
    assert_eq!(
        stored(silent().with(&[0.0; 2], 0.2, ""), 0.0).verdict,
        Verdict::Within
    );

    let plain_ntp = Scene::of(&[-60_000.0]).standing(&[0], Standing::NtpServer);
    assert_eq!(stored(plain_ntp, -1_000.0).verdict, Verdict::Unknown);

    let mut undiscovered = Scene::of(&[0.0]);
    undiscovered.list.discovery.unread.push("peers.json".into());
    assert_eq!(stored(undiscovered, 0.0).verdict, Verdict::Unknown);
}

#[test]
fn a_database_clock_is_held_to_the_budget() {
    let judged = |lead| {
        stored(Scene::of(&[]), lead)
            .nodes
            .pop()
            .map(|it| (it.verdict, it.stamps_ahead))
    };
    assert_eq!(judged(5.0), Some((Some(Verdict::Within), false)));
    assert_eq!(judged(6.0), Some((Some(Verdict::Over), true)));
}
