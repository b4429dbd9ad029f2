//! What a fleet at one site pages and warns about.

use super::engine::lag;
use super::fleet::{Fleet, OUTLIER, PAGE, VERDICT};
use super::model::{Exporter, Host, healthy, host, off_during, off_from};
use crate::alerts::shipped::{self, ROUTING, items};

const PROVEN_BY_SHARING: &str = "cluster_id:clockskew_offset_spread_seconds:lower_bound";

#[test]
#[ignore = "needs promtool; run tests/run"]
fn right_clocks_are_within_budget_and_raise_nothing() {
    for exporter in [Exporter::Current, Exporter::Lean] {
        Fleet::new(360, healthy(3).map(|host| host.exporter(exporter)))
            .raises(&[])
            .ends(VERDICT, &[("", 0.0)])
            .ends("cluster:clockskew_ordering_verdict:code", &[("", 0.0)])
            .check();
    }
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn a_sustained_200_ms_skew_pages_within_a_minute_whenever_it_starts() {
    const PROBING: u32 = 2;
    const GROUP_WAIT: u32 = 10;
    let routing = shipped::yaml(ROUTING);
    let mut routes = items(&routing["route"]["routes"]).iter();
    let route = routes.find(|it| it["matchers"][1] == r#"severity = "critical""#);
    assert_eq!(route.unwrap()["group_wait"], format!("{GROUP_WAIT}s"));

    for start in 30..40 {
        let measured = f64::from(start + PROBING);
        let bad = host("bad").clock(off_from(measured, 0.2));
        Fleet::new(
            start + 60 - GROUP_WAIT + 10 * lag(2),
            healthy(2).chain([bad.outlier()]),
        )
        .pages("bad is 200ms ahead", "199.9ms")
        .check();
    }
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn a_slow_clock_pages_like_a_fast_one() {
    for (offset, summary) in [(0.02, "bad is 20ms ahead"), (-0.02, "bad is 20ms behind")] {
        let bad = host("bad").offset(offset).outlier();
        Fleet::new(90, healthy(4).chain([bad]))
            .pages(summary, "19.9ms")
            .notifies_once(&[PAGE, OUTLIER])
            .raises(&[PAGE, OUTLIER])
            .check();
    }
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn two_culprits_are_both_named() {
    let culprits = [host("fast").offset(0.05), host("slow").offset(-0.05)];
    Fleet::new(90, healthy(3).chain(culprits.map(Host::outlier)))
        .pages("fast is 50ms ahead, slow is 50ms behind", "99.9ms")
        .check();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn without_an_outlier_the_page_names_the_extremes() {
    let extremes = [host("fast").offset(0.003), host("slow").offset(-0.003)];
    Fleet::new(90, healthy(1).chain(extremes))
        .pages("fast is at least 5.9ms ahead of slow", "5.9ms")
        .raises(&[PAGE])
        .check();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn two_nodes_page_without_blaming_either() {
    Fleet::new(90, [host("a"), host("b").offset(0.6)])
        .pages("b is at least 599.9ms ahead of a", "599.9ms")
        .raises(&[PAGE])
        .check();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn hosts_that_never_probe_each_other_page_at_any_scrape_interval() {
    for interval in [10, 30, 60] {
        let hosts = [
            host("db").exporter(Exporter::Unscraped),
            host("fast").offset(0.003).probing(["db"]),
            host("slow").offset(-0.003).probing(["db"]),
        ];
        Fleet::new(240, hosts)
            .scraped_every(interval)
            .pages("fast is at least 5.8ms ahead of slow", "5.8ms")
            .check();
    }
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn a_shared_peer_that_moves_between_scrapes_proves_nothing_about_equal_clocks() {
    let moves: [fn(f64) -> f64; 6] = [
        |time| (time / 7.0).floor() % 2.0 * 0.2,
        |time| off_from(123.0, 5.0)(time),
        |time| off_from(123.0, -5.0)(time),
        |time| off_during(125.0..129.3, 4.3)(time),
        |time| time * 500e-6,
        |time| (time - 123.0).clamp(0.0, 45.0) * -0.083,
    ];
    for (clock, interval) in moves.into_iter().flat_map(|it| [(it, 10), (it, 60)]) {
        let watchers = healthy(5).map(|host| host.probing(["shared"]));
        let shared = host("shared").clock(clock).exporter(Exporter::Unscraped);
        Fleet::new(300, watchers.chain([shared]))
            .scraped_every(interval)
            .ever(PROVEN_BY_SHARING, "id", &[])
            .check();
    }
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn a_single_blip_warns_and_does_not_page_at_any_scrape_interval() {
    for interval in [10, 60] {
        // The 4.3 s blip stays in the readings for a few more probe rounds.
        let blip = host("blip").clock(off_during(120.0..128.0, 4.3));
        Fleet::new(480, healthy(4).chain([blip.outlier()]))
            .scraped_every(interval)
            .raises(&["ClockSkewExcursion"])
            .check();
    }
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn a_paused_vm_pages_while_it_slews_back_and_leaves_no_warning() {
    let slew = |time: f64| off_during(30.0..230.0, (time - 230.0) * 500e-6)(time);
    Fleet::new(720, healthy(2).chain([host("vm").clock(slew).outlier()]))
        .notifies_once(&[PAGE, OUTLIER])
        .raises(&[PAGE, OUTLIER])
        .check();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn a_peer_that_is_not_scraped_is_named_with_the_node_that_sees_it() {
    let unscraped = host("b").offset(0.6).exporter(Exporter::Unscraped);
    Fleet::new(90, [host("a"), unscraped])
        .pages("b and a are at least 599.9ms apart", "599.9ms")
        .check();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn pages_name_the_same_hosts_without_the_series_of_each_peer() {
    let lean = |host: Host| host.exporter(Exporter::Lean);
    let bad = host("bad").offset(0.2).outlier();
    Fleet::new(90, healthy(2).chain([bad]).map(lean))
        .pages("bad is 200ms ahead", "199.9ms")
        .check();
    let extremes = [host("fast").offset(0.003), host("slow").offset(-0.003)];
    Fleet::new(90, healthy(1).chain(extremes).map(lean))
        .pages("fast is at least 5.9ms ahead of slow", "5.9ms")
        .check();
}
