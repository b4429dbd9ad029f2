//! The hosts, their servers and the link between the zones. All intervals are the defaults.

use std::net::SocketAddr;
use std::time::Duration;

use serde_json::{Value, json};

use crate::alerts::shipped::{Monitoring, target};
use crate::support::{
    Chronyd, Exporter, Finished, Link, Metrics, Relay, Scrape, exporter_command, free_address, run,
};

pub const GOOD: f64 = 0.0;
pub const UNKNOWN: f64 = 1.0;
pub const OVER: f64 = 2.0;

pub const SCOPES: [&str; 3] = ["cluster", "zone", "ordering"];

pub fn one_way(milliseconds: u64) -> Link {
    Link::delayed(Duration::from_millis(milliseconds))
}

/// How the fleet starts. The west is always right; offsets are in seconds.
#[derive(Clone, Copy)]
pub struct Plan {
    pub east_hosts: f64,
    pub east_servers: f64,
    pub link: Link,
    pub declares_zones: bool,
}

impl Default for Plan {
    fn default() -> Self {
        Self {
            east_hosts: 0.0,
            east_servers: 0.0,
            link: one_way(30),
            declares_zones: true,
        }
    }
}

impl Plan {
    pub fn start(self) -> Fleet {
        let [west, east] = ["west", "east"].map(|zone| {
            let addresses = [(); 3].map(|()| free_address());
            let relays = addresses.map(|it| Relay::start(it, self.link, self.link));
            Entrances {
                zone,
                addresses,
                relays,
            }
        });
        let lists = [self.list(&west, &east), self.list(&east, &west)];
        let [west_list, east_list] = lists;
        Fleet {
            west: Site::start(west, west_list, 0.0, 0.0),
            east: Site::start(east, east_list, self.east_hosts, self.east_servers),
        }
    }

    /// A host learns its own zone from its entry.
    fn list(self, own: &Entrances, other: &Entrances) -> Vec<Value> {
        let near = own.addresses.iter().map(|&it| (it, own.zone));
        let far = other.relays.iter().map(|it| (it.address, other.zone));
        let entry = |(address, zone)| match self.declares_zones {
            true => json!({"address": address, "zone": zone}),
            false => json!(address),
        };
        near.chain(far).map(entry).collect()
    }
}

/// Where a zone's hosts are reached from inside it, and from the other.
struct Entrances {
    zone: &'static str,
    addresses: [SocketAddr; 3],
    relays: [Relay; 3],
}

pub struct Site {
    pub hosts: Vec<Exporter>,
    entrances: Entrances,
    config: String,
    _servers: [Chronyd; 3],
}

impl Site {
    fn start(entrances: Entrances, list: Vec<Value>, hosts: f64, servers: f64) -> Self {
        let servers = [servers; 3].map(Chronyd::with_offset);
        let tier = servers.each_ref().map(|it| it.address);
        let config = json!({"peers": {"targets": list}, "ntp": {"servers": tier}});
        let mut site = Self {
            hosts: Vec::new(),
            entrances,
            config: toml::to_string(&config).unwrap(),
            _servers: servers,
        };
        site.hosts = (0..3)
            .map(|n| site.host(n, free_address(), hosts))
            .collect();
        site
    }

    fn host(&self, n: usize, web: SocketAddr, offset: f64) -> Exporter {
        let host = Exporter::builder().config(&self.config).web_address(web);
        let host = host.peers_address(self.entrances.addresses[n]);
        host.offset(&format!("{offset}s")).start()
    }

    /// A process cannot change its simulated offset, so this restarts it.
    pub fn set_clock(&mut self, n: usize, offset: f64) {
        let web = self.hosts.remove(n).web;
        self.hosts.insert(n, self.host(n, web, offset));
    }

    /// Waits until every host has measured every peer, and has these verdicts.
    #[track_caller]
    pub fn wait_for_verdicts(&self, expected: [f64; 3]) -> Vec<Scrape> {
        let what = format!("{SCOPES:?} are {expected:?} in the {}", self.entrances.zone);
        let holds =
            |it: &Scrape| it.sum("clockskew_peer_up", &[]) == 5.0 && verdicts(it) == expected;
        let hosts = self.hosts.iter();
        hosts.map(|host| host.scrape_until(&what, holds)).collect()
    }

    /// Runs `check` on the first host, with its configuration.
    pub fn check(&self, flags: &[&str]) -> Finished {
        let host = &self.hosts[0];
        let offset = host
            .scrape()
            .value("clockskew_simulated_offset_seconds", &[]);
        run(exporter_command()
            .args(["check", &format!("--simulate-offset={offset}s")])
            .arg(format!("--config.file={}", host.config_path().display()))
            .arg(format!("--peers.listen-address={}", host.peers))
            .args(flags))
    }
}

pub fn verdicts(scrape: &Scrape) -> [f64; 3] {
    SCOPES.map(|scope| scrape.value("clockskew_verdict_code", &[("scope", scope)]))
}

pub struct Fleet {
    pub west: Site,
    pub east: Site,
}

impl Fleet {
    pub fn sites(&self) -> [&Site; 2] {
        [&self.west, &self.east]
    }

    pub fn set_link(&self, link: Link) {
        let relays = self.sites().into_iter().flat_map(|it| &it.entrances.relays);
        relays.for_each(|relay| relay.set(link, link));
    }

    /// Names the hosts `db-w0` to `db-w2` and `db-e0` to `db-e2`.
    pub fn monitor(&self) -> Monitoring {
        let targets = self.sites().into_iter().flat_map(|site| {
            let initial = &site.entrances.zone[..1];
            let hosts = site.hosts.iter().enumerate();
            hosts.map(move |(n, host)| target("main", &format!("db-{initial}{n}"), host.web))
        });
        Monitoring::start(targets.collect())
    }
}
