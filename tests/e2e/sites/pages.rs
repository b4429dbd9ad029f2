//! Through real Prometheus and Alertmanager, on the shipped rules, routing and timings.

use std::time::{Duration, Instant};

use super::fleet::{Fleet, GOOD, OVER, Plan, UNKNOWN, verdicts};
use super::pager::{assert_it_stays_the_only_one, milliseconds, page, wait_until};
use crate::alerts::shipped::Monitoring;
use crate::support::{Link, Metrics};

#[track_caller]
fn wait_for_verdicts(monitoring: &Monitoring, west: f64, east: f64, ordering: f64) {
    let zone = "cluster_zone:clockskew_verdict:code";
    wait_until(
        monitoring,
        &format!(
            "{zone}{{clock_zone='west'}} == {west} \
             and on () {zone}{{clock_zone='east'}} == {east} \
             and on () cluster:clockskew_ordering_verdict:code == {ordering}"
        ),
    );
}

fn healthy() -> (Fleet, Monitoring) {
    let fleet = Plan::default().start();
    for site in fleet.sites() {
        site.wait_for_verdicts([UNKNOWN, GOOD, GOOD]);
    }
    let monitoring = fleet.monitor();
    wait_for_verdicts(&monitoring, GOOD, GOOD, GOOD);
    (fleet, monitoring)
}

#[track_caller]
fn assert_no_host_was_ever_named(monitoring: &Monitoring, hosts: &str) {
    let named = format!("max_over_time(clockskew_node_outlier{{instance=~'{hosts}'}}[1h]) > 0");
    assert_eq!(monitoring.prometheus.query(&named), []);
}

#[test]
#[ignore = "needs chronyd, Prometheus and Alertmanager; run tests/run"]
fn right_clocks_raise_nothing_and_a_cut_link_leaves_each_zone_its_verdict() {
    let (fleet, monitoring) = healthy();
    // Pending alerts count too, as most would take minutes to fire. Every group must have run
    // since the start, and this machine need not have a time daemon.
    wait_until(
        &monitoring,
        "cluster:clockskew_ordering_verdict:code offset 30s == 0",
    );
    let raised = "ALERTS{alertname != 'ClockSkewTimeDaemonDown'}";
    wait_until(&monitoring, &format!("absent({raised})"));
    wait_until(&monitoring, "cluster:clockskew_verdict:code == 1");

    fleet.set_link(Link::CUT);
    for host in fleet.sites().into_iter().flat_map(|site| &site.hosts) {
        host.scrape_until("only the other zone is lost", |it| {
            it.peers("down") == 3 && verdicts(it) == [UNKNOWN, GOOD, UNKNOWN]
        });
    }
    assert_eq!(
        fleet.west.check(&["--scope=zone", "--wait=30s"]).code,
        Some(0)
    );
    assert_eq!(fleet.west.check(&["--scope=ordering"]).code, Some(1));
    wait_until(&monitoring, "sum(clockskew_peers{state='down'}) == 18");
    wait_for_verdicts(&monitoring, GOOD, GOOD, UNKNOWN);

    let critical = "max_over_time(ALERTS{severity='critical'}[1h])";
    assert_eq!(monitoring.prometheus.query(critical), []);
    let notifications = monitoring.webhook.notifications();
    assert!(notifications.is_empty(), "{notifications:?}");
}

#[test]
#[ignore = "needs chronyd, Prometheus and Alertmanager; run tests/run"]
fn one_fast_host_is_paged_for_while_the_other_zone_stays_within() {
    let mut fleet = Plan::default().start();
    fleet.east.set_clock(1, 0.02);
    fleet.east.wait_for_verdicts([OVER; 3]);
    fleet.west.wait_for_verdicts([UNKNOWN, GOOD, GOOD]);
    let monitoring = fleet.monitor();

    let page = page(&monitoring, "ClockSkewOverBudget");
    let size = milliseconds(&page, "db-e1 is", "ahead");
    assert!((19.0..21.0).contains(&size), "{size}");
    wait_for_verdicts(&monitoring, GOOD, OVER, OVER);
    assert_it_stays_the_only_one(&monitoring, &page);
    assert_no_host_was_ever_named(&monitoring, "db-(w.|e0|e2)");
}

#[test]
#[ignore = "needs chronyd, Prometheus and Alertmanager; run tests/run"]
fn a_zone_that_leaves_its_servers_is_paged_for_within_90_seconds() {
    let (mut fleet, monitoring) = healthy();
    let moved = Instant::now();
    (0..3).for_each(|n| fleet.east.set_clock(n, 0.02));

    let page = page(&monitoring, "ClockSkewZoneOffTier");
    // Timers decide this, not the machine's speed.
    let delay = moved.elapsed();
    println!("paged after {delay:?}");
    assert!(delay < Duration::from_secs(90), "{delay:?}");
    assert_eq!(page["labels"]["clock_zone"], "east");
    let size = milliseconds(&page, "Zone east is at least", "ahead of its NTP servers");
    assert!((5.0..=20.0).contains(&size), "{size}");
    assert_it_stays_the_only_one(&monitoring, &page);
    assert_no_host_was_ever_named(&monitoring, "db-w.");
}

/// Returns the size in the one page for an east that is 100 ms fast.
fn page_for_a_zone_far_off(east_servers: f64, ahead_of: &str) -> f64 {
    let plan = Plan {
        east_hosts: 0.1,
        east_servers,
        ..Plan::default()
    };
    let fleet = plan.start();
    let monitoring = fleet.monitor();
    let page = page(&monitoring, "ClockSkewOverBudget");
    assert_it_stays_the_only_one(&monitoring, &page);
    assert!(!page.to_string().contains("db-w"), "{page}");
    assert_no_host_was_ever_named(&monitoring, "db-w.");
    milliseconds(&page, "Zone east is at least", ahead_of)
}

#[test]
#[ignore = "needs chronyd, Prometheus and Alertmanager; run tests/run"]
fn a_zone_100_ms_from_its_right_servers_gives_one_page_that_names_it() {
    let size = page_for_a_zone_far_off(0.0, "ahead of its NTP servers");
    assert!((80.0..=100.0).contains(&size), "{size}");
}

#[test]
#[ignore = "needs chronyd, Prometheus and Alertmanager; run tests/run"]
fn a_zone_100_ms_off_with_its_servers_gives_one_page_that_names_both_zones() {
    let size = page_for_a_zone_far_off(0.1, "ahead of zone west");
    // The link hides 30 ms of it, and more when load holds the relay up.
    assert!((5.0..=70.0).contains(&size), "{size}");
}
