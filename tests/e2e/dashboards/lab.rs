//! Several clusters of real exporters, and one Prometheus that scrapes them all.
//!
//! The files in `expected/` describe them. All use the same servers: `ntp-0` is right, `ntp-1` is
//! 20 ms ahead, and `ntp-local` follows only its own clock.

use std::net::SocketAddr;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::props::{future_sstable, scripted_replica, scripted_vm};
use crate::alerts::shipped::{RULE_FILES, prometheus_config, target};
use crate::support::{
    Chronyd, Exporter, Link, Metrics, Prometheus, Relay, Worker, free_address, peers_config,
    repository, tier_config,
};

/// The hosts of the cluster `crowd`: more than any panel may show.
pub const CROWD: usize = 60;

const LEAN: &str = "[metrics]\nper_peer = false\n";

pub struct Lab {
    pub prometheus: Prometheus,
    hosts: Hosts,
    _running: ([Chronyd; 3], [Worker; 2], TempDir),
}

impl Lab {
    pub fn start() -> Self {
        let servers = [
            Chronyd::with_offset(0.0),
            Chronyd::with_offset(0.02),
            Chronyd::local(),
        ];
        let [right, ahead, local] = servers.each_ref().map(|it| it.address);
        let data = future_sstable();
        let (vm, vm_server) = scripted_vm();
        let (replica, replica_server) = scripted_replica();

        let mut hosts = Hosts::default();
        hosts.name(right, "ntp-0");
        hosts.name(ahead, "ntp-1");
        hosts.name(local, "ntp-local");
        let split_tier = tier_config([right, ahead]);
        let fast = hosts.faulty(&["main", ""], "db", &split_tier, &data);
        hosts.faulty(&["lean"], "lean", &(split_tier + LEAN), &data);
        hosts.plain(right);
        hosts.sites([right, ahead]);
        let lone = Exporter::start(&(peers_config([right]) + &tier_config([local])));
        hosts.add(&["lone"], "lone", lone);
        hosts
            .targets
            .extend(["main", ""].map(|it| target(it, "vm", vm)));

        hosts.writes(replica, &data);

        let mut config = prometheus_config(hosts.targets.clone());
        config["rule_files"] = json!(RULE_FILES.map(repository));
        config["scrape_configs"][0]["scrape_interval"] = "2s".into();
        config["scrape_configs"]
            .as_array_mut()
            .unwrap()
            .push(crowd(fast));
        Self {
            prometheus: Prometheus::start(&config.to_string()),
            hosts,
            _running: (servers, [vm_server, replica_server], data),
        }
    }

    pub fn address(&self, name: &str) -> &str {
        &self.hosts.names.iter().find(|it| it.1 == name).unwrap().0
    }

    /// Replaces loopback addresses and ids with the names of hosts and servers.
    pub fn with_names(&self, text: &str) -> String {
        let names = self.hosts.names.iter();
        names.fold(text.into(), |text, (alias, name)| text.replace(alias, name))
    }
}

#[derive(Default)]
struct Hosts {
    /// Each host's address comes before its id.
    names: Vec<(String, String)>,
    targets: Vec<Value>,
    exporters: Vec<Exporter>,
    relays: Vec<Relay>,
}

impl Hosts {
    fn name(&mut self, alias: impl ToString, name: &str) {
        self.names.push((alias.to_string(), name.into()));
    }

    fn add(&mut self, clusters: &[&str], name: &str, exporter: Exporter) {
        let targets = clusters.iter().map(|it| target(it, name, exporter.web));
        self.targets.extend(targets);
        self.name(exporter.peers, name);
        let scrape = exporter.scrape();
        self.name(scrape.all("clockskew_node_info", &[])[0].label("id"), name);
        self.exporters.push(exporter);
    }

    /// Returns the web address of the fast host.
    fn faulty(
        &mut self,
        clusters: &[&str],
        prefix: &str,
        more: &str,
        data: &TempDir,
    ) -> SocketAddr {
        let peers: [_; 5] = std::array::from_fn(|_| free_address());
        self.name(peers[4], "gone");
        let config = peers_config(peers) + more;
        let scanning = format!(
            "{config}[sstables]\ndirectories = [{:?}]\ninterval = \"1s\"\n",
            data.path()
        );
        for (n, &address) in peers[..4].iter().enumerate() {
            let node = Exporter::builder().peers_address(address);
            let node = match n {
                3 => node.config(&scanning).offset("200ms"),
                _ => node.config(&config),
            };
            self.add(clusters, &format!("{prefix}-{n}"), node.start());
        }
        self.exporters.last().unwrap().web
    }

    fn plain(&mut self, server: SocketAddr) {
        let peers = [free_address(), free_address()];
        let config = peers_config(peers) + &tier_config([server]);
        for (n, address) in peers.into_iter().enumerate() {
            let node = Exporter::builder().peers_address(address).config(&config);
            self.add(&["plain"], &format!("plain-{n}"), node.start());
        }
    }

    /// Two replicas of one table, and a host that has neither its server nor its peer list.
    fn writes(&mut self, replica: SocketAddr, folder: &TempDir) {
        let replicas = ["replica-0", "replica-1"].map(|name| target("writes", name, replica));
        self.targets.extend(replicas);
        let missing = folder.path().join("missing.json");
        let config = format!("peers.files = [{missing:?}]\n") + &tier_config([free_address()]);
        self.add(&["writes"], "stranded", Exporter::start(&config));
    }

    fn sites(&mut self, servers: [SocketAddr; 2]) {
        // So far apart that a busy machine's delays in the relay leave a margin.
        let link = Link::delayed(Duration::from_millis(150));
        let hosts = ["a-0", "a-1", "b-0", "b-1"].map(|name| {
            let address = free_address();
            let relay = Relay::start(address, link, link);
            let from_afar = relay.address;
            self.name(from_afar, name);
            self.relays.push(relay);
            (name, &name[..1], address, from_afar)
        });
        for (name, own_zone, address, _) in hosts {
            let list = hosts.map(|(_, zone, direct, from_afar)| {
                let address = if zone == own_zone { direct } else { from_afar };
                format!("{{ address = \"{address}\", zone = \"{zone}\" }}")
            });
            let (server, offset, more) = match own_zone {
                "a" => (servers[0], "0s", ""),
                _ => (servers[1], "20ms", LEAN),
            };
            let config = format!(
                "[peers]\ntargets = [{}]\ninterval = \"1s\"\n{}{more}",
                list.join(", "),
                tier_config([server]),
            );
            let node = Exporter::builder().peers_address(address).config(config);
            self.add(&["sites"], name, node.offset(offset).start());
        }
    }
}

/// Scrapes one exporter under many names, each with peers, servers and tables of its own.
fn crowd(exporter: SocketAddr) -> Value {
    let hosts = (0..CROWD).map(|n| {
        let mut host = target("crowd", &format!("host-{n}"), exporter);
        host["labels"]["job"] = "clockskew".into();
        host
    });
    let renamings = ["peer", "server", "table"].map(|label| {
        json!({"source_labels": [label, "instance"], "regex": "(.+;.+)", "target_label": label})
    });
    json!({
        "job_name": "crowd",
        "scrape_interval": "10s",
        "static_configs": hosts.collect::<Vec<_>>(),
        "metric_relabel_configs": renamings,
    })
}
