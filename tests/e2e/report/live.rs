//! An incident that is played through real exporters, a real NTP server and a real Prometheus.

use std::ops::RangeInclusive;

use super::{assert_says, json, number, only, report};
use crate::chrony::tracking::{following, server};
use crate::stored::data_directory::{DataDirectory, now_micros};
use crate::support::{
    Exporter, Metrics, Prometheus, free_address, peers_config, repository, succeed,
};

const SCRAPE: f64 = 2.0;
const OFFSET: f64 = 20.0;

fn now() -> f64 {
    now_micros() as f64 / 1e6
}

/// When a change took effect: at some moment while it was being made.
fn timed(change: impl FnOnce()) -> RangeInclusive<f64> {
    let before = now();
    change();
    before..=now()
}

#[track_caller]
fn assert_within_two_scrapes(reported: f64, truth: &RangeInclusive<f64>) {
    let allowed = truth.start() - 2.0 * SCRAPE..=truth.end() + 2.0 * SCRAPE;
    assert!(allowed.contains(&reported), "{reported} against {truth:?}");
}

#[test]
#[ignore = "needs Prometheus and chronyd"]
fn an_incident_is_reported_with_its_times_host_size_cause_and_table() {
    let (data, wrong_server) = (DataDirectory::new(), server(9, OFFSET));
    let (_daemon, chrony) = following(&wrong_server);
    data.add("shop/orders", 1, 0);
    let addresses = [(); 4].map(|()| (free_address(), free_address()));
    let peers = peers_config(addresses.map(|(_, peers)| peers));
    let start = |index: usize, config: &str, offset: f64| {
        let (web, probed) = addresses[index];
        let node = Exporter::builder().web_address(web).peers_address(probed);
        node.config(format!("{peers}{config}"))
            .offset(&format!("{offset}s"))
            .start()
    };
    let sstables = format!(
        "[sstables]\ndirectories = [{:?}]\ninterval = '200ms'\n",
        data.path()
    );
    let _right = [
        start(0, &sstables, 0.0),
        start(1, "", 0.0),
        start(2, "", 0.0),
    ];
    let mut suspect = Some(start(3, "", 0.0));
    let mut restart = |config: &str, offset| {
        timed(|| {
            drop(suspect.take());
            suspect = Some(start(3, config, offset));
        })
    };

    let prometheus = Prometheus::start(&format!(
        "rule_files: [{:?}]\nscrape_configs:\n- job_name: clockskew\n  scrape_interval: {SCRAPE}s\n  \
         static_configs: [{{targets: {:?}, labels: {{cluster: main}}}}]\n",
        repository("config/prometheus/recording.rules.yml"),
        addresses.map(|(web, _)| web.to_string()),
    ));
    let report = || report(&prometheus.url(""), &["--since", "24h"]);
    // Until every host has been scraped this many times in a row, with a value like this.
    let lasts = |metric: &str, condition: &str, scrapes: f64| {
        let range = format!("{metric}[{}s]", scrapes * SCRAPE);
        prometheus.wait_for(&format!(
            "count(min_over_time({range}) {condition} and max_over_time({range}) {condition} \
             and count_over_time({range}) >= {scrapes}) == 4"
        ));
    };
    let spread = "clockskew_offset_spread_lower_bound_seconds";

    lasts(spread, "< 0.005", 3.0);
    assert_says(
        &succeed(&mut report()),
        &["**No incidents", "no host was scraped"],
    );

    let broken = restart(&chrony, OFFSET);
    let stamped = now() + OFFSET;
    data.add("shop/carts", 1, (stamped * 1e6) as i64);
    lasts(spread, "> 1", 3.0);
    prometheus.wait_for("clockskew_likely_cause_info");
    assert_eq!(
        only(&only(&json(&mut report())["clusters"])["incidents"])["ended"],
        "window"
    );
    let fixed = restart("", 0.0);
    lasts(spread, "< 0.005", 3.0);

    let answer = json(&mut report());
    let incident = only(&only(&answer["clusters"])["incidents"]);
    assert_within_two_scrapes(number(&incident["start_timestamp_seconds"]), &broken);
    assert_within_two_scrapes(number(&incident["end_timestamp_seconds"]), &fixed);
    assert!(
        (number(&incident["size_seconds"]) - OFFSET).abs() < 0.01,
        "{incident:#}"
    );
    let (host, table) = (only(&incident["hosts"]), only(&incident["tables"]));
    assert_eq!(host["host"], addresses[3].0.to_string());
    assert!(
        (number(&host["offset_seconds"]) - OFFSET).abs() < 0.01,
        "{host}"
    );
    assert_eq!(host["likely_cause"], "server_wrong");
    assert_eq!(table["table"], "carts");
    assert!(
        (number(&table["timestamp_us"]) / 1e6 - stamped).abs() < SCRAPE,
        "{table}"
    );
    let range = ["from_us", "to_us"].map(|end| number(&incident["suspect_timestamps"][end]) / 1e6);
    assert!(
        range[0] <= *broken.end() && fixed.start() + OFFSET <= range[1],
        "{range:?}"
    );

    let host = format!(
        "`{}` was up to 20 s ahead. Likely cause: its server is wrong (`127.0.0.9`).",
        addresses[3].0
    );
    assert_says(
        &succeed(&mut report()),
        &[
            "## Cluster `main`",
            &host,
            "a drill",
            "`shop.carts`",
            "### Budget",
        ],
    );
}
