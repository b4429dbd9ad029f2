//! Whole incidents, from the page to its end, through real exporters, Prometheus and Alertmanager.
//! Each is a cluster of its own, and they run side by side on the shipped timings.

use std::net::SocketAddr;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::pages::{PATIENCE, milliseconds};
use super::shipped::{Monitoring, items, target};
use crate::chrony::tracking::{following, server};
use crate::support::{
    Exporter, Process, exporter_command, free_address, peers_config, wait_for_within,
};

const PAGE: &str = "ClockSkewOverBudget";
const SECOND: &str = "ClockSkewSecondFault";
const WORSE: &str = "ClockSkewMuchWorse";

impl Monitoring {
    /// Each notification to the pager so far, as its alerts.
    fn pages(&self, cluster: &str) -> Vec<Vec<Value>> {
        let all = self.webhook.notifications().into_iter();
        all.filter(|it| it["receiver"] == "pager" && it["commonLabels"]["cluster"] == cluster)
            .map(|it| items(&it["alerts"]).to_vec())
            .collect()
    }

    #[track_caller]
    fn told(&self, cluster: &str, name: &str, status: &str) -> Value {
        wait_for_within(
            PATIENCE,
            &format!("{name} is {status} in {cluster}"),
            || {
                let mut alerts = self.pages(cluster).into_iter().flatten();
                alerts.find(|it| it["labels"]["alertname"] == name && it["status"] == status)
            },
        )
    }
}

/// Hosts `db-0`, `db-1` and so on, which keep their addresses when they restart.
struct Cluster {
    name: &'static str,
    peers: Vec<SocketAddr>,
    web: Vec<SocketAddr>,
    nodes: Vec<Option<Exporter>>,
    /// More settings for the hosts that start from now on.
    config: String,
}

impl Cluster {
    fn start(name: &'static str, size: usize) -> Self {
        let addresses = || (0..size).map(|_| free_address()).collect();
        let mut cluster = Self {
            name,
            peers: addresses(),
            web: addresses(),
            nodes: (0..size).map(|_| None).collect(),
            config: String::new(),
        };
        (0..size).for_each(|host| cluster.restart(host, "0s"));
        cluster
    }

    fn targets(&self) -> impl Iterator<Item = Value> {
        let hosts = self.web.iter().enumerate();
        hosts.map(|(n, &address)| target(self.name, &format!("db-{n}"), address))
    }

    fn restart(&mut self, host: usize, offset: &str) {
        self.nodes[host] = None;
        let node = Exporter::builder().config(peers_config(&self.peers) + &self.config);
        let node = node.peers_address(self.peers[host]).offset(offset);
        self.nodes[host] = Some(node.web_address(self.web[host]).start());
    }

    fn page_for_a_fast_host(&mut self, monitoring: &Monitoring) -> Value {
        self.restart(2, "200ms");
        let skewed = Instant::now();
        let page = monitoring.told(self.name, PAGE, "firing");
        // Timers decide this, not the machine's speed.
        let delay = skewed.elapsed();
        println!("paged after {delay:?}");
        assert!(delay < Duration::from_secs(60), "{delay:?}");
        let size = milliseconds(&page, "db-2 is", "ahead");
        assert!((199.0..201.0).contains(&size), "{size}");
        page
    }

    /// Only a page whose condition still holds gets a new text.
    fn lose_the_fast_host(&mut self, monitoring: &Monitoring, page: &Value) {
        self.nodes[2] = None;
        let held = wait_for_within(PATIENCE, "the page says that evidence is lost", || {
            monitoring.alertmanager.alerts().into_iter().find(|it| {
                let description = it["annotations"]["description"].as_str().unwrap();
                it["fingerprint"] == page["fingerprint"] && description.contains("evidence is lost")
            })
        });
        let after = "ahead, and has not been measured right since";
        let size = milliseconds(&held, "db-2 was", after);
        assert!((199.0..201.0).contains(&size), "{size}");
    }

    fn assert_resolves_with_no_other_notification(&self, monitoring: &Monitoring, page: &Value) {
        let resolved = monitoring.told(self.name, PAGE, "resolved");
        assert_eq!(resolved["fingerprint"], page["fingerprint"]);
        assert_eq!(monitoring.pages(self.name).concat().len(), 2);
    }
}

fn the_page_gives_the_cause_and_the_host_is_put_right(
    cluster: &mut Cluster,
    monitoring: &Monitoring,
) {
    let wrong = server(9, 0.2);
    let (_daemon, config) = following(&wrong);
    cluster.config = config;
    let page = cluster.page_for_a_fast_host(monitoring);
    let description = page["annotations"]["description"].as_str().unwrap();
    let cause = "Likely cause on db-2: its server 127.0.0.9 is wrong.";
    assert!(description.contains(cause), "{description}");

    cluster.config.clear();
    cluster.restart(2, "0s");
    cluster.assert_resolves_with_no_other_notification(monitoring, &page);
    monitoring.wait_until("cluster:clockskew_verdict:code{cluster='fixed'} == 0");
}

fn the_host_dies_and_returns_right(cluster: &mut Cluster, monitoring: &Monitoring) {
    let page = cluster.page_for_a_fast_host(monitoring);
    cluster.lose_the_fast_host(monitoring, &page);
    cluster.restart(2, "0s");
    cluster.assert_resolves_with_no_other_notification(monitoring, &page);
}

/// Prometheus keeps it as a target.
fn the_host_dies_and_leaves_the_peer_list(cluster: &mut Cluster, monitoring: &Monitoring) {
    let page = cluster.page_for_a_fast_host(monitoring);
    cluster.lose_the_fast_host(monitoring, &page);
    for node in cluster.nodes.iter().flatten() {
        node.reload(peers_config(&cluster.peers[..2]));
    }
    cluster.assert_resolves_with_no_other_notification(monitoring, &page);
}

fn the_host_stays_dead_and_another_goes_bad(cluster: &mut Cluster, monitoring: &Monitoring) {
    let page = cluster.page_for_a_fast_host(monitoring);
    cluster.lose_the_fast_host(monitoring, &page);
    // Well past the minute for which a page outlasts its proof.
    monitoring.wait_until(
        "ALERTS{cluster='dead', alertname='ClockSkewOverBudget', alertstate='firing'} \
         and on (cluster) suspect:clockskew_unsettled_offset_seconds:last offset 70s",
    );
    cluster.restart(1, "20ms");
    let second = monitoring.told(cluster.name, SECOND, "firing");
    let size = milliseconds(&second, "Other clocks are now at least", "apart");
    assert!((15.0..=20.0).contains(&size), "{size}");
    assert_eq!(monitoring.pages(cluster.name).concat().len(), 2);
}

fn a_second_host_goes_bad_and_then_much_worse(cluster: &mut Cluster, monitoring: &Monitoring) {
    cluster.page_for_a_fast_host(monitoring);
    cluster.restart(4, "-20ms");
    let second = monitoring.told(cluster.name, SECOND, "firing");
    let size = milliseconds(&second, "db-4 is now", "behind");
    assert!((19.0..21.0).contains(&size), "{size}");

    cluster.restart(4, "-3s");
    let worse = monitoring.told(cluster.name, WORSE, "firing");
    let summary = worse["annotations"]["summary"].as_str().unwrap();
    assert!(
        summary.ends_with("s, and db-4 is furthest off"),
        "{summary}"
    );
    assert_eq!(worse["labels"]["factor"], "5");
    assert_eq!(monitoring.pages(cluster.name).len(), 3);
}

/// The demo's `shop.carts` has a fast client, and its `shop.orders` a delete a day ahead.
fn assert_the_lost_writes_were_one_notification(monitoring: &Monitoring) {
    monitoring.wait_until("ALERTS{alertname='ClockSkewFutureDataFound', table='orders'} offset 1m");
    let mut pages = monitoring.pages("demo");
    pages.retain(|alerts| alerts[0]["labels"]["alertname"] != PAGE);
    let [alerts] = &mut pages[..] else {
        panic!("not one notification: {pages:?}");
    };
    alerts.sort_by_key(|it| it["labels"]["table"].to_string());
    let [carts, orders] = &alerts[..] else {
        panic!("not one alert for each table: {alerts:?}");
    };
    let lead = milliseconds(carts, "shop.carts lost writes to a writer that is", "ahead");
    assert!((5.0..=30.5).contains(&lead), "{lead}");
    assert_eq!(orders["labels"]["alertname"], "ClockSkewWritesLost");
}

#[test]
#[ignore = "needs Prometheus and Alertmanager; run tests/run"]
fn a_fast_host_is_paged_by_name_and_the_page_stays_honest_to_its_end() {
    type Story = fn(&mut Cluster, &Monitoring);
    let stories: [(_, _, Story); 5] = [
        (
            "fixed",
            3,
            the_page_gives_the_cause_and_the_host_is_put_right,
        ),
        ("returned", 3, the_host_dies_and_returns_right),
        ("retired", 3, the_host_dies_and_leaves_the_peer_list),
        ("dead", 3, the_host_stays_dead_and_another_goes_bad),
        ("worse", 5, a_second_host_goes_bad_and_then_much_worse),
    ];
    let mut clusters = stories.map(|(name, size, story)| (Cluster::start(name, size), story));
    let mut targets: Vec<_> = clusters.iter().flat_map(|it| it.0.targets()).collect();
    let demo = free_address();
    let _demo =
        Process::spawn(exporter_command().args(["demo", &format!("--web.listen-address={demo}")]));
    targets.push(target("demo", "db-0", demo));
    let all_are_scraped = format!("count(clockskew_node_info) == {}", targets.len());
    let monitoring = &Monitoring::start(targets);
    monitoring.wait_until(&all_are_scraped);
    thread::scope(|scope| {
        for (cluster, story) in &mut clusters {
            scope.spawn(move || story(cluster, monitoring));
        }
    });
    assert_the_lost_writes_were_one_notification(monitoring);
}
