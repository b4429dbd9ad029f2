//! Two zones of three hosts, 60 ms apart in round trip, each with NTP servers of its own.

use serde_json::json;

use super::engine::lag;
use super::fleet::{FIRING, Fleet, NEAR, OUTLIER, PAGE, VERDICT};
use super::model::{Exporter, Host, Link, host, off_during, off_from};

const OFF_TIER: &str = "ClockSkewZoneOffTier";
const SHIFT: &str = "ClockSkewZoneShift";
const ORDERING: &str = "cluster:clockskew_ordering_verdict:code";
const ZONES: &str = "cluster_zone:clockskew_verdict:code";
const MARGINS: &str = "round(1e3 * zone_pair:clockskew_order_margin_seconds:min)";
const A_TO_B: &str = r#"clock_zone="a", peer_zone="b""#;
const B_TO_A: &str = r#"clock_zone="b", peer_zone="a""#;

/// When things go wrong.
const FAULT: f64 = 100.0;

fn right(_: f64) -> f64 {
    0.0
}

fn zone(name: char) -> impl Iterator<Item = Host> {
    (1..=3).map(move |n| host(format!("{name}-{n}")).site(name).servers(right, 0.0))
}

/// Zone `a` is right, and the hosts of `b` are changed.
fn sites(duration: u32, change: impl FnMut(Host) -> Host) -> Fleet {
    Fleet::new(duration, zone('a').chain(zone('b').map(change))).zoned()
}

fn hosts_move(by: f64) -> impl Fn(Host) -> Host {
    move |host| host.clock(off_from(FAULT, by))
}

fn hosts_and_servers_move(by: f64) -> impl Fn(Host) -> Host {
    move |host| hosts_move(by)(host).servers(off_from(FAULT, by), 0.0)
}

impl Fleet {
    /// The verdicts at the end: of the cluster, of ordering, and of zones `a` and `b`.
    fn verdicts(self, [cluster, ordering, a, b]: [u8; 4]) -> Self {
        let zones = [
            (r#"clock_zone="a""#, a.into()),
            (r#"clock_zone="b""#, b.into()),
        ];
        self.ends(VERDICT, &[("", cluster.into())])
            .ends(ORDERING, &[("", ordering.into())])
            .ends(ZONES, &zones)
    }

    fn pages_zones(self, zones: &[&str]) -> Self {
        let page = format!(r#"ALERTS{{alertstate="firing", alertname="{OFF_TIER}"}}"#);
        let labels: Vec<_> = zones
            .iter()
            .map(|it| format!("clock_zone={it:?}"))
            .collect();
        let standing: Vec<_> = labels.iter().map(|it| (it.as_str(), 1.0)).collect();
        self.ever(&page, "clock_zone", zones)
            .ends(&format!("group by (clock_zone) ({page})"), &standing)
    }
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn right_zones_are_each_within_and_ordered_and_raise_nothing() {
    for exporter in [Exporter::Current, Exporter::Lean] {
        let hosts = zone('a').chain(zone('b')).map(|it| it.exporter(exporter));
        Fleet::new(700, hosts)
            .zoned()
            .raises(&[])
            .verdicts([1, 0, 0, 0])
            .ends(MARGINS, &[(A_TO_B, 30.0), (B_TO_A, 30.0)])
            .check();
    }
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn a_zone_of_one_host_is_ordered_and_not_blind() {
    Fleet::new(400, zone('a').chain(zone('b').take(1)))
        .zoned()
        .raises(&[])
        .verdicts([1, 0, 0, 1])
        .check();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn near_zones_need_no_margin_once_they_are_within_budget() {
    sites(150, |host| host.offset(0.002))
        .link(|_| Some([0.000_5; 2]))
        .raises(&[])
        .verdicts([0, 0, 0, 0])
        .check();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn one_fast_host_is_paged_for_and_the_other_zone_stays_within() {
    sites(400, |host| match host.name.as_str() {
        "b-3" => hosts_move(0.02)(host).outlier(),
        _ => host,
    })
    .pages("b-3 is 20ms ahead", "19.9ms")
    .notifies_once(&[PAGE, OUTLIER, NEAR])
    .verdicts([2, 2, 0, 2])
    .check();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn a_zone_off_its_servers_pages_within_90_seconds_whenever_it_starts() {
    const GROUP_WAIT: u32 = 10;
    // Just after a poll, against each phase of the scrapes.
    for start in [17, 33, 49, 65, 81] {
        let fast = |host: Host| host.clock(off_from(start.into(), 0.02));
        sites(start + 90 - GROUP_WAIT + 10 * lag(3), fast)
            .pages_zones(&["b"])
            .check();
    }
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn a_zone_off_its_servers_is_named_once_in_either_direction() {
    let description =
        "If each zone's servers are as good as they claim, it is over budget against another zone.";
    for (by, summary) in [
        (0.02, "Zone b is at least 19.8ms ahead of its NTP servers"),
        (-0.02, "Zone b is at least 19.8ms behind its NTP servers"),
    ] {
        let labels = json!({"severity": "critical", "clock_zone": "b"});
        sites(820 + 10 * lag(3), hosts_move(by))
            .stands(OFF_TIER, &[(labels, summary)], description)
            .raises(&[OFF_TIER])
            .check();
    }
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn a_zone_that_is_put_right_leaves_no_warning() {
    sites(600, |host| host.clock(off_during(FAULT..300.0, 0.02)))
        .raises(&[OFF_TIER])
        .ends(FIRING, &[])
        .check();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn a_zone_that_moves_with_its_servers_stays_ordered_and_warns_of_the_shift() {
    sites(330, hosts_and_servers_move(0.02))
        .raises(&[SHIFT])
        .verdicts([1, 0, 0, 0])
        .ends(MARGINS, &[(A_TO_B, 10.0), (B_TO_A, 10.0)])
        .check();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn a_shift_shows_after_a_passing_queue_and_a_small_or_brief_one_does_not() {
    sites(480, |host| {
        let late = off_from(250.0, 0.02);
        host.clock(late.clone()).servers(late, 0.0)
    })
    .link(|time| Some([if (60..180).contains(&time) { 0.2 } else { 0.03 }, 0.03]))
    .raises(&[SHIFT])
    .check();

    for clock in [
        off_during(FAULT..f64::MAX, 0.004_9),
        off_during(FAULT..130.0, 0.02),
    ] {
        sites(330, |host| {
            host.clock(clock.clone()).servers(clock.clone(), 0.0)
        })
        .raises(&[])
        .check();
    }
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn another_route_or_a_queue_in_one_direction_is_no_shift() {
    let links: [Link; 3] = [
        |time| Some(if time < 100 { [0.03; 2] } else { [0.07, 0.03] }),
        |time| Some(if time < 100 { [0.03; 2] } else { [0.06, 0.02] }),
        |time| Some(if time < 100 { [0.06, 0.02] } else { [0.03; 2] }),
    ];
    for link in links {
        sites(330, |host| host).link(link).raises(&[]).check();
    }
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn a_zone_just_past_the_one_way_delay_is_neither_ordered_nor_over() {
    sites(330, hosts_and_servers_move(0.033))
        .raises(&[SHIFT])
        .verdicts([1, 1, 0, 0])
        .check();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn zones_page_for_their_distance_from_each_other_not_from_their_servers() {
    let off = |duration, a, b| {
        let hosts = (zone('a').map(|it| it.offset(a))).chain(zone('b').map(|it| it.offset(b)));
        Fleet::new(duration, hosts).zoned()
    };
    off(700, 0.005_1, 0.004_9).raises(&[]).check();
    off(700, 0.02, 0.02)
        .raises(&["ClockSkewClusterOffTier"])
        .check();
    off(120, 0.02, 0.01).pages_zones(&["a"]).check();
    off(120, 0.005, -0.02).pages_zones(&["b"]).check();
    // Over a longer link, so that no probe proves it.
    off(120, 0.02, -0.02)
        .link(|_| Some([0.05; 2]))
        .pages_zones(&["a", "b"])
        .raises(&[OFF_TIER])
        .check();
    off(150, 0.02, -0.02)
        .notifies_once(&[PAGE, OFF_TIER, NEAR])
        .check();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn servers_are_trusted_only_beyond_their_root_distance() {
    let coarse = |duration, offset| {
        let hosts = zone('a').chain(zone('b').map(|it| it.offset(offset)));
        Fleet::new(duration, hosts.map(|it| it.servers(right, 0.01))).zoned()
    };
    coarse(700, 0.02).raises(&[]).check();
    coarse(80 + 10 * lag(3), 0.028).pages_zones(&["b"]).check();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn one_host_with_a_wrong_server_does_not_put_its_zone_off_the_tier() {
    sites(700, |host| match host.name.as_str() {
        "b-2" => host.servers(|_| -0.2, 0.0),
        _ => host,
    })
    .raises(&[])
    .check();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn a_zone_100_ms_fast_gives_one_notification_that_names_no_host() {
    let summary = "Zone b is at least 99.8ms ahead of its NTP servers";
    sites(420 + 10 * lag(4), hosts_move(0.1))
        .pages(summary, "70ms")
        .notifies_once(&[PAGE, OFF_TIER, NEAR])
        .check();
    sites(420, hosts_and_servers_move(0.1))
        .pages("Zone b is at least 69.9ms ahead of zone a", "70ms")
        .notifies_once(&[PAGE, NEAR])
        .check();
    for (scrapes, evaluations) in [(10, 10), (60, 10), (60, 60)] {
        sites(900, |host| host.clock(off_during(FAULT..500.0, 0.1)))
            .scraped_every(scrapes)
            .evaluated_every(evaluations)
            .notifies_once(&[PAGE, OFF_TIER, NEAR])
            .check();
    }
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn a_queue_does_not_make_zones_ordered() {
    sites(330, |host| host.offset(0.004))
        .link(|time| Some([if time < 100 { 0.001 } else { 0.201 }; 2]))
        .raises(&[])
        .verdicts([1, 1, 0, 0])
        .check();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn a_cut_link_leaves_each_zone_its_verdict() {
    sites(480, |host| host)
        .link(|time| (time < 100).then_some([0.03; 2]))
        .raises(&["ClockSkewPeerDown"])
        .verdicts([1, 1, 0, 0])
        .check();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn without_declared_zones_distance_is_unknown_and_raises_nothing() {
    for offset in [0.0, 0.02] {
        Fleet::new(700, zone('a').chain(zone('b').map(|it| it.offset(offset))))
            .raises(&[])
            .ends(VERDICT, &[("", 1.0)])
            .ends(ORDERING, &[("", 1.0)])
            .ends(ZONES, &[])
            .check();
    }
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn without_declared_zones_a_host_alone_at_its_site_is_blind() {
    Fleet::new(400, zone('a').chain(zone('b').take(1)))
        .raises(&["ClockSkewNodeBlind"])
        .ever(FIRING, "instance", &["b-1"])
        .check();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn an_older_exporter_leaves_every_verdict_unknown() {
    sites(150, |host| match host.name.as_str() {
        "b-3" => host.exporter(Exporter::Old),
        _ => host,
    })
    .raises(&[])
    .verdicts([1, 1, 1, 1])
    .check();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn replicas_change_no_verdict_and_no_alert() {
    sites(330, hosts_and_servers_move(0.02))
        .replicated()
        .raises(&[SHIFT])
        .verdicts([1, 0, 0, 0])
        .check();
    sites(240, hosts_move(0.02))
        .replicated()
        .pages_zones(&["b"])
        .check();
}
