//! The routes of both versions, when they watch the same hosts, servers and data.

use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::json;

use super::{Version, difference, released};
use crate::stored::data_directory::{DataDirectory, now_micros};
use crate::stored::servers::Postgres;
use crate::support::{
    Chronyd, Exporter, Metrics, PATIENCE, Scrape, Signal, free_address, peers_config, repository,
    tier_config, wait_until,
};

/// Two processes are never quite in step, so a difference counts only if it lasts.
#[track_caller]
fn assert_nothing_is_lost([old, new]: &[Exporter; 2]) {
    let status = |node: &Exporter| node.get("/api/v1/status").json();
    let changed = || difference::of_series(&old.scrape(), &new.scrape());
    let (mut series, started) = (changed(), Instant::now());
    wait_until("both versions report the same", || {
        let still = changed();
        series.retain(|it| still.contains(it));
        let fields = difference::of_json(&status(old), &status(new));
        assert!(
            started.elapsed() < PATIENCE,
            "{series:#?} {fields:#?}\n{}\n{}",
            old.scrape(),
            new.scrape()
        );
        series.is_empty() && fields.is_empty()
    });
}

#[test]
#[ignore = "needs the release, chronyd and PostgreSQL; run tests/run"]
fn every_series_and_json_field_is_still_there_with_its_meaning() {
    let peers = ["0s", "0s", "0s", "0s", "200ms"].map(|it| Exporter::builder().offset(it).start());
    let mut listed = peers.each_ref().map(|it| it.peers).to_vec();
    listed.push(free_address());
    let servers = [0.0, 0.0, 0.0].map(Chronyd::with_offset);
    let unsynchronised = Chronyd::start("");
    let mut tier = servers.each_ref().map(|it| it.address).to_vec();
    tier.extend([unsynchronised.address, free_address()]);

    let data = DataDirectory::new();
    data.add("shop/orders", 1, now_micros() + 3_600_000_000);
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, json!([{"targets": [listed[0]]}]).to_string()).unwrap();
    let database = Postgres::start("CREATE TABLE orders AS SELECT now() + '1 day' AS at");
    let config = [
        peers_config(&listed),
        format!("files = [{:?}]\n", file.path()),
        tier_config(&tier),
        format!("[sstables]\ndirectories = [{:?}]\n", data.path()),
        database.config("main", &["orders.at"]),
        database.config("broken", &["missing.at"]),
    ];
    let start = |offset| {
        let nodes = Version::BOTH.map(|it| it.exporter(&config.concat()).offset(offset).start());
        nodes[0].scrape_until("the release has seen everything", |it| {
            it.sum("clockskew_peer_up", &[]) == 5.0
                && it.sum("clockskew_peer_down_info", &[]) == 1.0
                && it.sum("clockskew_ntp_up", &[]) == 3.0
                && it.sum("clockskew_stored_future_tables", &[]) == 2.0
                && it.sum("clockskew_stored_down_info", &[]) == 1.0
                && it
                    .get("clockskew_ntp_cluster_offset_seconds", &[])
                    .is_some()
        });
        nodes
    };

    assert_nothing_is_lost(&start("-400ms"));

    // A stall is the one clock event that needs no second clock.
    let nodes = start("0s");
    nodes.iter().for_each(|it| it.process.stop());
    thread::sleep(Duration::from_millis(2_500));
    for node in &nodes {
        node.signal(Signal::SIGCONT);
        node.scrape_until("the stall is counted", |it| {
            it.sum("clockskew_stalls_total", &[]) > 0.0
        });
    }
    assert_nothing_is_lost(&nodes);
}

#[test]
#[ignore = "needs the release; run tests/run"]
fn a_healthy_node_and_a_node_with_no_settings_report_as_before() {
    let peers = [(); 2].map(|()| Exporter::start(""));
    let healthy = peers_config(peers.iter().map(|it| it.peers));
    for (config, within) in [("", 0), (&healthy, peers.len())] {
        let nodes = Version::BOTH.map(|version| version.exporter(config).start());
        nodes[0].scrape_until("the peers are measured", |it| it.peers("within") == within);
        assert_nothing_is_lost(&nodes);

        for route in ["/", "/metrics", "/api/v1/status", "/-/healthy", "/-/ready"] {
            wait_until(&format!("{route} answers as before"), || {
                let [old, new] = nodes.each_ref().map(|node| node.get(route));
                [old.status, new.status] == [200; 2]
                    && old.header("content-type") == new.header("content-type")
            });
        }
    }
}

/// The golden scrape also has the metrics of steps, jumps, drift and Cassandra's clocks.
#[test]
#[ignore = "needs the release; run tests/run"]
fn the_golden_scrape_has_every_released_metric() {
    const GOLDEN: &str = "src/web/metrics/golden.prom";
    let [old, new] = [released(GOLDEN), repository(GOLDEN)]
        .map(|path| Scrape::parse(&fs::read_to_string(path).unwrap()));
    assert_eq!(difference::of_families(&old, &new), [""; 0]);
}
