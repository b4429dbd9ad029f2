//! A cluster with one of every fault, and a Prometheus that scrapes it.
//!
//! `db-0` to `db-3` are real exporters, and `db-3` is 200 ms fast and holds a future SSTable. The
//! peer `gone` is down, and `ntp-1` is 20 ms ahead of `ntp-0`.

use std::fs;
use std::net::{SocketAddr, TcpListener};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use axum::Router;
use serde_json::json;
use tempfile::TempDir;

use crate::alerts::shipped::{RULE_FILES, prometheus_config, target};
use crate::support::{
    ANY_PORT, Chronyd, Exporter, Prometheus, Worker, free_address, peers_config, repository,
};

/// Every host is scraped twice: with a cluster label and without one.
pub const CLUSTERS: [&str; 2] = ["main", ""];

pub struct FaultyCluster {
    pub prometheus: Prometheus,
    names: Vec<(SocketAddr, &'static str)>,
    _running: ([Exporter; 4], [Chronyd; 2], Worker, TempDir),
}

impl FaultyCluster {
    pub fn start() -> Self {
        let tier = [Chronyd::local(), Chronyd::with_offset(0.02)];
        let data = future_sstable();
        let peers = ["db-0", "db-1", "db-2", "db-3", "gone"].map(|name| (free_address(), name));
        let config = format!(
            "{}[ntp]\nservers = [\"{}\", \"{}\"]\ninterval = \"500ms\"\n",
            peers_config(peers.map(|(address, _)| address)),
            tier[0].address,
            tier[1].address,
        );
        let scanning = format!(
            "{config}[sstables]\ndirectories = [{:?}]\ninterval = \"1s\"\n",
            data.path()
        );
        let nodes = std::array::from_fn(|n| {
            let node = Exporter::builder().peers_address(peers[n].0);
            match n {
                3 => node.config(&scanning).offset("200ms").start(),
                _ => node.config(&config).start(),
            }
        });
        let (vm, vm_server) = scripted_vm();

        let real = nodes
            .iter()
            .zip(peers)
            .map(|(it, (_, name))| (name, it.web));
        let targets = real
            .chain([("vm", vm)])
            .flat_map(|(name, web)| CLUSTERS.map(|cluster| target(cluster, name, web)));
        let mut config = prometheus_config(targets.collect());
        config["rule_files"] = json!(RULE_FILES.map(repository));
        config["scrape_configs"][0]["scrape_interval"] = "2s".into();

        let servers = [(tier[0].address, "ntp-0"), (tier[1].address, "ntp-1")];
        Self {
            prometheus: Prometheus::start(&config.to_string()),
            names: peers.into_iter().chain(servers).collect(),
            _running: (nodes, tier, vm_server, data),
        }
    }

    pub fn address(&self, name: &str) -> SocketAddr {
        self.names.iter().find(|it| it.1 == name).unwrap().0
    }

    /// Replaces loopback addresses with the names above.
    pub fn with_names(&self, text: &str) -> String {
        self.names
            .iter()
            .fold(text.into(), |text, (address, name)| {
                text.replace(&address.to_string(), name)
            })
    }
}

/// A data directory whose table `shop.cart` holds a timestamp a day ahead.
pub fn future_sstable() -> TempDir {
    let lead = Duration::from_secs(86_400);
    let stamp = SystemTime::now().duration_since(UNIX_EPOCH).unwrap() + lead;
    let stamp = i64::try_from(stamp.as_micros()).unwrap().to_be_bytes();
    let one_stats_section = [1_u32, 2, 12].map(u32::to_be_bytes);
    let (empty_histograms_and_position, deletion_times_and_ttls) = ([0; 20], [0; 16]);
    let file = [
        one_stats_section.as_flattened(),
        &empty_histograms_and_position,
        &stamp,
        &stamp,
        &deletion_times_and_ttls,
    ];

    let data = TempDir::new().unwrap();
    let table = data.path().join(format!("shop/cart-{:032x}", 1));
    fs::create_dir_all(&table).unwrap();
    fs::write(table.join("me-1-big-Statistics.db"), file.concat()).unwrap();
    data
}

/// The faults that need a clock of their own: this host steps, jumps, drifts and has no daemon.
fn scripted_vm() -> (SocketAddr, Worker) {
    let listener = TcpListener::bind(ANY_PORT).unwrap();
    listener.set_nonblocking(true).unwrap();
    let address = listener.local_addr().unwrap();
    let started = Instant::now();
    let router = Router::new().fallback(move || async move {
        let events = started.elapsed().as_secs();
        format!(
            "clockskew_clock_steps_total{{direction=\"backward\"}} {events}\n\
             clockskew_clock_steps_total{{direction=\"forward\"}} 0\n\
             clockskew_clock_last_step_seconds -2\n\
             clockskew_node_jumps_total {events}\n\
             clockskew_node_last_jump_seconds -0.3\n\
             clockskew_node_drift_ratio 50e-6\n\
             clockskew_peer_drift_ratio{{peer=\"db-0\"}} -50e-6\n\
             clockskew_node_time_to_budget_seconds 80\n\
             clockskew_time_daemon_up 0\n\
             clockskew_kernel_synchronised 1\n\
             clockskew_kernel_leap_pending -1\n\
             clockskew_kernel_clocksource_info{{clocksource=\"kvm-clock\"}} 1\n\
             clockskew_kernel_max_error_seconds 0.4\n\
             clockskew_kernel_frequency_ratio 12e-6\n"
        )
    });
    let server = Worker::spawn(async {
        let listener = tokio::net::TcpListener::from_std(listener).unwrap();
        axum::serve(listener, router).await.unwrap();
    });
    (address, server)
}
