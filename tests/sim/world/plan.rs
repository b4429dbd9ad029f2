//! A cluster before it starts.

use std::collections::BTreeMap;
use std::slice;

use clockskew_exporter::config::Settings;
use clockskew_exporter::model::{Target, Zone};
use clockskew_exporter::skew::{Nanos, WallTime};

use super::{Address, Network, Server, World, ms, name};

/// How the sites of the network are declared as zones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zones {
    Undeclared,
    /// Only in the peer list, where each host must find its own entry.
    Listed,
    /// In the list, and in each host's `peers.zone`.
    Configured,
}

/// One address in front of several hosts.
#[derive(Clone, Debug)]
pub struct Balancer {
    pub hosts: Vec<usize>,
    pub turns: Turns,
}

#[derive(Clone, Copy, Debug)]
pub enum Turns {
    PerRequest,
    /// Each host gets all requests for this long.
    Timed(Nanos),
    PerSourcePort,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub seed: u64,
    /// How far each host's clock is ahead of true time.
    pub hosts: Vec<Nanos>,
    pub servers: Vec<Server>,
    /// The peer list that all hosts share: the configured part, and the part that is discovered.
    pub peers: Vec<Target>,
    pub discovered: Vec<Target>,
    /// The NTP servers that hosts list.
    pub tier: Vec<Target>,
    /// Each host lists only the servers of its own site.
    pub tier_by_site: bool,
    pub zones: Zones,
    pub dns: BTreeMap<Target, Vec<Address>>,
    pub balancers: Vec<Balancer>,
    /// The first host starts as a copy of the second one's memory, and so has its id.
    pub clones: Vec<(usize, usize)>,
    /// Hosts whose kernel gives no timestamps.
    pub unstamped: Vec<usize>,
    /// Hosts on which discovery fails.
    pub undiscovering: Vec<usize>,
    pub network: Network,
    pub settings: Settings,
    /// True time at the start.
    pub epoch: WallTime,
}

impl Plan {
    /// Hosts that are ahead by these many milliseconds, on one quiet LAN, with default settings.
    pub fn of(offsets: &[f64]) -> Self {
        Self {
            seed: 0,
            hosts: offsets.iter().copied().map(ms).collect(),
            servers: Vec::new(),
            peers: (0..offsets.len()).map(name).collect(),
            discovered: Vec::new(),
            tier: Vec::new(),
            tier_by_site: false,
            zones: Zones::Undeclared,
            dns: BTreeMap::new(),
            balancers: Vec::new(),
            clones: Vec::new(),
            unstamped: Vec::new(),
            undiscovering: Vec::new(),
            network: Network::default(),
            settings: Settings::default(),
            epoch: WallTime(Nanos::from_secs(1_800_000_000)),
        }
    }

    /// Adds servers that are ahead by these many milliseconds, and claim to be exact.
    pub fn with_tier(self, offsets: &[f64]) -> Self {
        self.with_servers(offsets.iter().copied().map(Server::ahead_by))
    }

    pub fn with_servers(mut self, servers: impl IntoIterator<Item = Server>) -> Self {
        for server in servers {
            self.tier.push(name(self.machines()));
            self.servers.push(server);
        }
        self
    }

    /// Puts the machines, hosts first, into sites that are this round trip apart.
    pub fn in_sites(mut self, sites: &[usize], round_trip: f64, zones: Zones) -> Self {
        (self.network.sites, self.network.far) = (sites.into(), ms(round_trip / 2.0));
        Self { zones, ..self }
    }

    /// Enters a name in the DNS.
    pub fn register(&mut self, host_name: &str, addresses: &[Address]) -> Target {
        let target = Target::parse(host_name, 10123).unwrap();
        self.dns.insert(target.clone(), addresses.into());
        target
    }

    pub fn balance(&mut self, hosts: &[usize], turns: Turns) -> Target {
        let hosts = hosts.into();
        self.balancers.push(Balancer { hosts, turns });
        Address::Balancer(self.balancers.len() - 1).target()
    }

    /// Starts the cluster and runs it for a while.
    pub fn run(self, seconds: f64) -> World {
        let mut world = World::new(self);
        world.run(seconds);
        world
    }

    pub fn machines(&self) -> usize {
        self.hosts.len() + self.servers.len()
    }

    pub fn listed(&self) -> impl Iterator<Item = &Target> {
        self.peers.iter().chain(&self.discovered)
    }

    pub fn resolve(&self, target: &Target) -> Vec<Address> {
        match target.address() {
            Some(address) => vec![address.into()],
            None => self.dns.get(target).cloned().unwrap_or_default(),
        }
    }

    /// The machines that may answer when `host` asks this address.
    pub fn behind<'a>(&'a self, address: &'a Address, host: &'a usize) -> &'a [usize] {
        match address {
            Address::Machine(machine, _) => slice::from_ref(machine),
            Address::Balancer(index) => &self.balancers[*index].hosts,
            Address::Loopback => slice::from_ref(host),
        }
    }

    /// The first machine behind a name.
    pub fn machine_named(&self, target: &Target, host: usize) -> usize {
        self.behind(&self.resolve(target)[0], &host)[0]
    }

    pub fn servers_of(&self, host: usize) -> Vec<Target> {
        let site = |machine| self.network.site(machine);
        let local = |target: &&Target| site(self.machine_named(target, host)) == site(host);
        let tier = self.tier.iter();
        let listed = tier.filter(|target| !self.tier_by_site || local(target));
        listed.cloned().collect()
    }

    pub fn zone(&self, machine: usize) -> Option<Zone> {
        let name = format!("site-{}", self.network.site(machine));
        Zone::new(&name).filter(|_| self.zones != Zones::Undeclared)
    }
}
