use super::*;
use crate::judge::{Demand, fitness};
use crate::skew::Verdict;

fn obstacle(reason: &Reason) -> &Obstacle {
    match reason {
        Reason::Unknown(obstacle) => obstacle,
        other => panic!("{other:?}"),
    }
}

fn two_sites(here: &[f64], there: &[f64]) -> Scene {
    Scene::of(here).in_zone("eu").with(there, 60.0, "us")
}

#[test]
fn without_zones_the_three_scopes_agree() {
    for (offsets, code) in [
        (&[1.0, -1.0][..], 0),
        (&[3.0, -3.0], 2),
        (&[4.95], 1),
        (&[], 1),
    ] {
        let scopes = Scene::of(offsets).assess().scopes;
        assert_eq!(scopes.cluster.verdict().code(), code, "{offsets:?}");
        assert_eq!([&scopes.zone, &scopes.ordering], [&scopes.cluster; 2]);
    }
}

#[test]
fn whatever_is_listed_and_not_measured_keeps_the_verdict_unknown() {
    let one_of_two = Share { some: 1, of: 2 };
    let spoilers: [(fn(&mut Scene), _); 5] = [
        (
            |it| it.peers[1].standing = Standing::Down,
            Obstacle::Silent {
                peers: vec![Silence {
                    peer: target("b"),
                    failure: None,
                }],
                of: 2,
            },
        ),
        (
            |it| it.peers[1].standing = Standing::NtpServer,
            Obstacle::PlainNtp(one_of_two),
        ),
        (
            |it| it.peers[1].several_clocks = true,
            Obstacle::SeveralClocks(target("b")),
        ),
        (
            |it| it.list.discovery.all_tried = false,
            Obstacle::ListPending,
        ),
        (
            |it| it.list.discovery.unread.push("x".into()),
            Obstacle::ListUnread(vec!["x".into()]),
        ),
    ];
    for (spoil, expected) in spoilers {
        let [mut healthy, mut over] = [0.0, 200.0].map(|offset| Scene::of(&[offset, 0.0]));
        spoil(&mut healthy);
        spoil(&mut over);
        assert_eq!(obstacle(&healthy.assess().scopes.cluster), &expected);
        assert_eq!((healthy.codes(), over.codes()), ([1; 3], [2; 3]));
    }
}

#[test]
fn a_peer_in_doubt_is_never_within_and_has_no_id() {
    let mut scene = Scene::of(&[0.0, 200.0, 200.0]).standing(&[2], Standing::NtpServer);
    (scene.peers[0].several_clocks, scene.peers[1].several_clocks) = (true, true);
    let peers = scene.assess().peers;
    let seen: Vec<_> = peers.iter().map(|it| (it.state, it.doubt, it.id)).collect();
    let several = Some(Doubt::SeveralClocks);
    let expected = [
        (PeerState::Unknown, several, None),
        (PeerState::Over, several, None),
        (PeerState::Unknown, Some(Doubt::NtpServer), None),
    ];
    assert_eq!(seen, expected);
}

#[test]
fn an_empty_list_and_one_of_this_host_alone_are_told_apart() {
    let alone = Scene::of(&[0.0]).standing(&[0], Standing::Own).assess();
    assert_eq!(obstacle(&alone.scopes.cluster), &Obstacle::OnlyThisHost);
    assert_eq!(
        obstacle(&Scene::of(&[]).assess().scopes.cluster),
        &Obstacle::NoPeers
    );
}

#[test]
fn the_time_under_each_verdict_follows_the_verdict_and_not_the_spread() {
    let mut scene = Scene::of(&[0.0, 0.0]).standing(&[1], Standing::Down);
    let mut record = Record::new(at(NOW));
    for second in [0.0, 1.0] {
        let mut clocks = scene.evidence().clocks;
        clocks.now.uptime = at(NOW + second);
        record.observe(&clocks);
    }
    scene.record = record;
    let time = scene.assess().cluster.verdict_time;
    assert_eq!(time.get(Verdict::Unknown), Nanos::from_secs(1));
}

#[test]
fn a_distant_zone_is_ordered_until_its_skew_uses_up_the_margin() {
    for (skew, margin, relation, codes) in [
        (0.0, 30.0, Relation::Ordered, [1, 0, 0]),
        (-20.0, 10.0, Relation::Ordered, [1, 0, 0]),
        (30.0, 0.0, Relation::Unordered, [1, 0, 1]),
        (33.0, -3.0, Relation::Unordered, [1, 0, 1]),
        (100.0, -70.0, Relation::Over, [2, 0, 2]),
    ] {
        let scene = two_sites(&[0.0, 0.0], &[skew, skew, 0.0]);
        let there = &scene.assess().zones[0];
        assert_eq!(
            (there.order_margin, there.relation),
            (Some(ms(margin)), relation)
        );
        assert_eq!(
            (there.skew, there.round_trip),
            (Some(near(skew, 30.1)), Some(ms(60.0)))
        );
        assert_eq!(scene.codes(), codes, "{skew}");
    }
}

#[test]
fn ordering_reports_the_least_margin_of_the_zones_that_need_one() {
    let scene = two_sites(&[0.0], &[20.0])
        .with(&[0.0], 100.0, "asia")
        .with(&[0.0], 1.0, "next");
    let least_margin = Some(ms(10.0));
    assert_eq!(
        scene.assess().scopes.ordering,
        Reason::Within(Assurance::Ordered { least_margin })
    );
}

#[test]
fn inside_a_zone_nothing_but_within_will_do() {
    for zone in ["eu", ""] {
        assert_eq!(
            two_sites(&[0.0], &[0.0]).with(&[0.0], 60.0, zone).codes(),
            [1; 3]
        );
    }
    assert_eq!(two_sites(&[20.0], &[0.0]).codes(), [2; 3]);
}

#[test]
fn a_cut_link_leaves_the_zone_its_verdict() {
    let scene = two_sites(&[0.0], &[0.0, 0.0]).standing(&[2], Standing::Down);
    assert_eq!(scene.codes(), [1, 0, 1]);
    let expected = Obstacle::NotOrdered(zone("us"), Relation::Unmeasured);
    assert_eq!(obstacle(&scene.assess().scopes.ordering), &expected);
}

#[test]
fn a_host_alone_in_its_zone_can_still_be_ordered_if_the_list_is_whole() {
    let mut scene = two_sites(&[], &[0.0]);
    assert_eq!(scene.codes(), [1, 1, 0]);
    scene.list.unprobed_zones = 1;
    assert_eq!(
        obstacle(&scene.assess().scopes.ordering),
        &Obstacle::UnprobedZones(1)
    );
    (scene.list.unprobed_zones, scene.list.discovery.all_tried) = (0, false);
    assert_eq!(scene.codes(), [1; 3]);
}

#[test]
fn the_advice_on_distant_peers_fits_what_is_declared() {
    let advice = |scene: Scene| match obstacle(&scene.assess().scopes.cluster) {
        Obstacle::Undecided { distance, .. } => *distance,
        other => panic!("{other:?}"),
    };
    let mut lost = two_sites(&[0.0], &[0.0]);
    lost.list.zone = None;
    assert_eq!(advice(lost), Some(Distance::OwnZoneUnknown));
    assert_eq!(advice(two_sites(&[0.0], &[0.0])), Some(Distance::Declared));
    assert_eq!(
        advice(Scene::of(&[]).with(&[0.0], 10.1, "")),
        Some(Distance::Undeclared)
    );
    assert_eq!(advice(Scene::of(&[]).with(&[1.0], 10.0, "")), None);
}

#[test]
fn check_holds_this_host_to_its_servers_as_far_as_they_deserve() {
    let check = |scene: Scene| fitness(&scene.assess(), Demand::Everything(Scope::Cluster));
    let tier =
        |peers: &[f64], offset, distance| Scene::of(peers).with_tier(&[offset], distance, 0.0);
    let (ntp, unknown) = (target("ntp-0"), Reason::Unknown);
    assert_eq!(
        check(tier(&[], 1.0, 30.0)),
        Reason::Within(Assurance::OnTier)
    );
    assert_eq!(
        check(tier(&[0.0], 40.0, 30.0)),
        Reason::Over(Breach::OffServer(ntp.clone()))
    );
    assert_eq!(
        check(tier(&[0.0], 30.0, 30.0)),
        unknown(Obstacle::ServerUndecided(ntp.clone()))
    );
    assert_eq!(
        check(tier(&[0.0], f64::NAN, 0.0)),
        unknown(Obstacle::ServerUnusable(ntp))
    );
    assert_eq!(check(Scene::of(&[])), unknown(Obstacle::NoPeers));
    for peer in [0.0, 4.95, 200.0] {
        let scene = || tier(&[peer], 0.0, 0.0);
        assert_eq!(check(scene()), scene().assess().scopes.cluster);
    }
    let mut own_daemon = tier(&[], 0.0, 0.0);
    own_daemon.servers[0].is_own_clock = true;
    assert_eq!(check(own_daemon), unknown(Obstacle::NoWitness));
}

#[test]
fn one_silent_address_of_a_name_does_not_fail_the_check() {
    let scene = Scene::of(&[]).with_tier(&[f64::NAN, 0.0], 0.0, 0.0);
    let assessment = assess(&scene.under_one_name(), &scene.record);
    let reason = fitness(&assessment, Demand::Everything(Scope::Cluster));
    assert_eq!(reason, Reason::Within(Assurance::OnTier));
}

#[test]
fn a_demand_for_some_peers_ignores_a_quarrel_among_them() {
    let check = |offsets: &[f64], wanted: usize| {
        let scene = Scene::of(offsets).standing(&[0], Standing::Down);
        fitness(&scene.assess(), Demand::Peers(wanted.try_into().unwrap())).verdict()
    };
    assert_eq!(check(&[0.0, 3.0, -3.0], 2), Verdict::Within);
    assert_eq!(check(&[0.0, 3.0, -3.0], 3), Verdict::Unknown);
    assert_eq!(check(&[0.0, 0.0, 9.0], 1), Verdict::Over);
}
