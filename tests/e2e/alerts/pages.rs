//! Real exporters, Prometheus and Alertmanager, on the shipped rules, routing and timings.

use std::net::SocketAddr;
use std::time::Duration;

use serde_json::{Value, json};

use super::shipped::{Monitoring, items, target};
use crate::support::{Exporter, Link, Metrics, Relay, free_address, peers_config, wait_for_within};

/// Several times what the shipped timings take.
pub const PATIENCE: Duration = Duration::from_secs(300);

/// Names the nodes `db-0`, `db-1` and so on.
fn monitor(cluster: &str, nodes: &[Exporter]) -> Monitoring {
    let targets = nodes
        .iter()
        .enumerate()
        .map(|(n, node)| target(cluster, &format!("db-{n}"), node.web));
    Monitoring::start(targets.collect())
}

impl Monitoring {
    /// The one alert in the first notification to the pager.
    #[track_caller]
    fn page(&self) -> Value {
        let notification = wait_for_within(PATIENCE, "a page", || {
            let mut notifications = self.webhook.notifications().into_iter();
            notifications.find(|it| it["receiver"] == "pager")
        });
        let [alert] = items(&notification["alerts"]) else {
            panic!("not one alert: {notification}");
        };
        assert_eq!(alert["labels"]["alertname"], "ClockSkewOverBudget");
        alert.clone()
    }

    #[track_caller]
    pub fn wait_until(&self, query: &str) {
        wait_for_within(PATIENCE, query, || self.prometheus.query(query).pop());
    }
}

/// Checks a summary of the form `<before> <size>ms <after>`, and returns the size.
#[track_caller]
pub fn milliseconds(alert: &Value, before: &str, after: &str) -> f64 {
    let summary = alert["annotations"]["summary"].as_str().unwrap();
    let size = summary
        .strip_prefix(before)
        .and_then(|rest| rest.strip_suffix(after)?.trim().strip_suffix("ms"));
    size.expect(summary).parse().unwrap()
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

    let page = monitoring.page();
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
    let targets = json!(addresses);
    let config = format!("[peers]\ntargets = {targets}\ninterval = \"3s\"\ntimeout = \"3s\"");
    let start = |(n, &address)| {
        let node = Exporter::builder().config(&config).peers_address(address);
        node.offset(if n == BAD { "-200ms" } else { "0s" }).start()
    };
    let mut nodes: Vec<_> = addresses.iter().enumerate().map(start).collect();
    let monitoring = monitor("main", &nodes);

    let page = monitoring.page();
    let size = milliseconds(&page, "db-37 is", "behind");
    assert!((199.0..201.0).contains(&size), "{size}");
    monitoring.wait_until("cluster:clockskew_coverage:ratio == 1");
    monitoring.wait_until("count(clockskew_node_outlier == 1) == 1");
    let outliers = wait_for_within(PATIENCE, "Alertmanager holds the outlier", || {
        let mut alerts = monitoring.alertmanager.alerts();
        alerts.retain(|alert| alert["labels"]["alertname"] == "ClockSkewOutlier");
        Some(alerts).filter(|alerts| !alerts.is_empty())
    });
    assert_eq!(outliers.len(), 1, "{outliers:?}");
    assert_eq!(outliers[0]["labels"]["instance"], "db-37");
    assert_eq!(outliers[0]["status"]["state"], "suppressed");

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

    let notifications = monitoring.webhook.notifications();
    assert_eq!(notifications.len(), 1, "{notifications:?}");
}

#[test]
#[ignore = "needs Prometheus and Alertmanager; run tests/run"]
fn skew_inside_a_distant_three_node_site_of_a_hundred_node_fleet_pages() {
    // The lopsided link makes each site look 15 ms off to the other.
    let [slow, quick] = [55, 25].map(|ms| Link::delayed(Duration::from_millis(ms)));
    let site = |size| (0..size).map(|_| free_address()).collect::<Vec<_>>();
    let (main, far) = (site(97), site(3));
    let behind = |site: &[SocketAddr], out, back| -> Vec<_> {
        let relay = |&address| Relay::start(address, out, back);
        site.iter().map(relay).collect()
    };
    let (to_main, to_far) = (behind(&main, quick, slow), behind(&far, slow, quick));
    let config = |own: &[SocketAddr], other: &[Relay], interval: &str| {
        let own = own.iter().map(|at| json!({"address": at, "zone": "own"}));
        let other = other.iter().map(|it| json!({"address": it.address}));
        let targets: Vec<_> = own.chain(other).collect();
        let peers = json!({"targets": targets, "zone": "own", "interval": interval});
        toml::to_string(&json!({"peers": peers})).unwrap()
    };
    let (in_main, in_far) = (config(&main, &to_far, "10s"), config(&far, &to_main, "1s"));

    let node = |config, address| Exporter::builder().config(config).peers_address(address);
    let offsets = far.iter().zip(["0s", "20ms", "0s"]);
    let far_nodes = offsets.map(|(&address, offset)| node(&in_far, address).offset(offset));
    let main_nodes = main.iter().map(|&address| node(&in_main, address));
    let nodes: Vec<_> = far_nodes.chain(main_nodes).map(|it| it.start()).collect();
    let monitoring = monitor("main", &nodes);

    let size = milliseconds(&monitoring.page(), "db-1 is", "ahead");
    assert!((19.0..21.0).contains(&size), "{size}");
    let seen_by = "max_over_time(clockskew_offset_spread_lower_bound_seconds[1h]) > 0.005";
    assert_eq!(monitoring.prometheus.query(seen_by).len(), far.len());
    assert_eq!(nodes[1].scrape().peers("over"), 2);
}
