//! Real exporters, Prometheus and Alertmanager, on the shipped rules, routing and timings.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::shipped::{Monitoring, items, target};
use crate::support::{Exporter, Metrics, free_address, peers_config, wait_for_within};

/// Several times what the shipped timings take.
const PATIENCE: Duration = Duration::from_secs(300);

/// Names the nodes `db-0`, `db-1` and so on.
fn monitor(cluster: &str, nodes: &[Exporter]) -> Monitoring {
    let targets = nodes
        .iter()
        .enumerate()
        .map(|(n, node)| target(cluster, &format!("db-{n}"), node.web));
    Monitoring::start(targets.collect())
}

impl Monitoring {
    /// The one alert in the first notification to the pager that has this status.
    #[track_caller]
    fn page(&self, status: &str) -> Value {
        let notification = wait_for_within(PATIENCE, &format!("a {status} page"), || {
            let mut notifications = self.webhook.notifications().into_iter();
            notifications.find(|it| it["receiver"] == "pager" && it["status"] == status)
        });
        let [alert] = items(&notification["alerts"]) else {
            panic!("not one alert: {notification}");
        };
        assert_eq!(alert["labels"]["alertname"], "ClockSkewOverBudget");
        alert.clone()
    }

    #[track_caller]
    fn wait_until(&self, query: &str) {
        wait_for_within(PATIENCE, query, || self.prometheus.query(query).pop());
    }
}

/// Checks a summary of the form `<before> <size>ms <after>`, and returns the size.
#[track_caller]
fn milliseconds(alert: &Value, before: &str, after: &str) -> f64 {
    let summary = alert["annotations"]["summary"].as_str().unwrap();
    let size = summary
        .strip_prefix(before)
        .and_then(|rest| rest.strip_suffix(after)?.trim().strip_suffix("ms"));
    size.expect(summary).parse().unwrap()
}

#[test]
#[ignore = "needs Prometheus and Alertmanager; run tests/run"]
fn a_fast_host_is_paged_by_name_and_resolves_when_the_offset_is_gone() {
    let nodes = Exporter::mesh(["0s", "0s", "200ms"]);
    let started = Instant::now();
    let monitoring = monitor("main", &nodes);

    let page = monitoring.page("firing");
    println!("paged {:?} after monitoring started", started.elapsed());
    assert_eq!(page["labels"]["cluster"], "main");
    let size = milliseconds(&page, "db-2 is", "ahead");
    assert!((199.0..201.0).contains(&size), "{size}");

    let config = peers_config(nodes.iter().map(|node| node.peers));
    let [_first, _second, fast] = nodes;
    let (web, peers) = (fast.web, fast.peers);
    drop(fast);
    let fixed = Exporter::builder().config(config).web_address(web);
    let _fixed = fixed.peers_address(peers).start();

    let resolved = monitoring.page("resolved");
    assert_eq!(resolved["fingerprint"], page["fingerprint"]);
    monitoring.wait_until("cluster:clockskew_verdict:code == 0");
    let notifications = monitoring.webhook.notifications();
    let pages = notifications.iter().filter(|it| it["receiver"] == "pager");
    assert_eq!(pages.count(), 2, "{notifications:?}");
}

#[test]
#[ignore = "needs Prometheus and Alertmanager; run tests/run"]
fn application_hosts_that_never_probe_each_other_page_without_a_cluster_label() {
    let databases = Exporter::mesh(["0s", "0s"]);
    let config = peers_config(databases.iter().map(|node| node.peers));
    let [fast, slow] =
        ["3ms", "-3ms"].map(|it| Exporter::builder().config(&config).offset(it).start());
    let monitoring = Monitoring::start(vec![
        target("", "db-0", databases[0].web),
        target("", "db-1", databases[1].web),
        target("", "app-fast", fast.web),
        target("", "app-slow", slow.web),
    ]);

    let page = monitoring.page("firing");
    let size = milliseconds(&page, "app-fast is at least", "ahead of app-slow");
    assert!((5.0..=6.0).contains(&size), "{size}");
    let alone = "max_over_time(clockskew_offset_spread_lower_bound_seconds[1h]) > 0.005";
    assert_eq!(monitoring.prometheus.query(alone), []);
}

#[test]
#[ignore = "needs Prometheus and Alertmanager; run tests/run"]
fn one_bad_host_in_fifty_gives_one_notification_even_as_witnesses_die() {
    const BAD: usize = 37;
    let addresses: Vec<_> = (0..50).map(|_| free_address()).collect();
    let targets: Vec<_> = addresses.iter().map(ToString::to_string).collect();
    let config = format!("[peers]\ntargets = {targets:?}\ninterval = \"3s\"\ntimeout = \"3s\"");
    let start = |(n, &address)| {
        let node = Exporter::builder().config(&config).peers_address(address);
        node.offset(if n == BAD { "-200ms" } else { "0s" }).start()
    };
    let mut nodes: Vec<_> = addresses.iter().enumerate().map(start).collect();
    let monitoring = monitor("main", &nodes);

    let page = monitoring.page("firing");
    let size = milliseconds(&page, "db-37 is", "behind");
    assert!((199.0..201.0).contains(&size), "{size}");
    monitoring.wait_until("cluster:clockskew_coverage:ratio == 1");
    monitoring.wait_until("count(clockskew_node_outlier == 1) == 1");

    // Every witness that the bad host uses dies, so only replacements can keep it covered.
    let scrape = nodes[BAD].scrape();
    let probed = scrape.all("clockskew_peer_up", &[]).len();
    assert!((15..=32).contains(&probed), "{probed} peers");
    nodes.retain(|node| scrape.peer("clockskew_peer_up", node.peers).is_none());
    let left = nodes.len();
    monitoring.wait_until(&format!(
        "max by (cluster) (cluster_id:clockskew_instances:count) == {left} \
         and cluster:clockskew_exporters:count == {left} \
         and cluster:clockskew_offset_spread_seconds:lower_bound > 0.19 \
         and cluster:clockskew_offset_spread_seconds:upper_bound"
    ));

    let outliers = wait_for_within(PATIENCE, "Alertmanager holds the outlier", || {
        let mut alerts = monitoring.alertmanager.alerts();
        alerts.retain(|alert| alert["labels"]["alertname"] == "ClockSkewOutlier");
        Some(alerts).filter(|alerts| !alerts.is_empty())
    });
    assert_eq!(outliers.len(), 1, "{outliers:?}");
    assert_eq!(outliers[0]["labels"]["instance"], "db-37");
    assert_eq!(outliers[0]["status"]["state"], "suppressed");
    let notifications = monitoring.webhook.notifications();
    assert_eq!(notifications.len(), 1, "{notifications:?}");
}
