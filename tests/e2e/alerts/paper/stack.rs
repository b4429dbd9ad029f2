//! The ways in which users' Prometheus set-ups differ from the shipped one.

use super::fleet::{Fleet, NEAR, OUTLIER, PAGE, VERDICT};
use super::model::{Exporter, Host, healthy, host};

#[test]
#[ignore = "needs promtool; run tests/run"]
fn replicas_and_extra_target_labels_change_nothing() {
    Fleet::new(120, healthy(3))
        .replicated()
        .raises(&[])
        .ends(VERDICT, &[("", 0.0)])
        .ends("cluster:clockskew_exporters:count", &[("", 3.0)])
        .check();
    Fleet::new(120, healthy(2).chain([host("bad").offset(0.2).outlier()]))
        .replicated()
        .pages("bad is 200ms ahead", "199.9ms")
        .ends(VERDICT, &[("", 2.0)])
        .check();
    Fleet::new(660, healthy(3).map(|host| host.servers(|_| 0.02, 0.0)))
        .replicated()
        .evaluated_every(30)
        .raises(&["ClockSkewClusterOffTier"])
        .check();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn a_step_back_notifies_once_however_slow_the_scrapes_and_evaluations() {
    for (scrapes, evaluations) in [(10, 10), (60, 10), (10, 60), (60, 60)] {
        for second in [125.0, 175.0] {
            let bad = host("bad").stepped(second, -3600.0).outlier();
            Fleet::new(720, healthy(2).chain([bad]))
                .scraped_every(scrapes)
                .evaluated_every(evaluations)
                .notifies_once(&[
                    PAGE,
                    OUTLIER,
                    NEAR,
                    "ClockSkewStampingAhead",
                    "ClockSkewStep",
                ])
                .check();
        }
    }
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn a_shared_peer_that_flips_never_makes_the_page_name_two_right_hosts() {
    // In step with the scrapes, so that db-2 always sees it fast and the others never do.
    let flips = |time: f64| (time / 5.0).floor() % 2.0 * 0.2;
    let shared = host("shared").clock(flips).exporter(Exporter::Unscraped);
    let watchers = healthy(3).map(|host| host.probing(["shared"]));
    Fleet::new(300, watchers.chain([shared]))
        .ever(
            "cluster_id:clockskew_offset_spread_seconds:lower_bound",
            "id",
            &[],
        )
        .ever("suspect:clockskew_offset_seconds:proven", "suspect", &[])
        .pages("shared and db-2 are at least 199.9ms apart", "199.9ms")
        .check();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn older_exporters_are_never_within_budget_and_still_page() {
    let old = |host: Host| host.exporter(Exporter::Old);
    let never = format!("min_over_time({VERDICT}[1d])");
    for upgraded in [0, 3] {
        Fleet::new(
            120,
            healthy(upgraded).chain([host("x"), host("y")].map(old)),
        )
        .raises(&[])
        .ends(&never, &[("", 1.0)])
        .check();
    }
    let bad = host("bad").offset(0.2).outlier();
    Fleet::new(90, healthy(2).chain([bad]).map(old))
        .pages("bad is 200ms ahead", "199.9ms")
        .check();
}
