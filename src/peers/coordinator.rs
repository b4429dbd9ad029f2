//! Turns the sources' lists and the prober's findings into the set of probed peers.

use std::collections::{HashMap, HashSet};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, watch};
use tracing::{info, warn};

use super::discovery::{self, Discovery, Source};
use super::identity::Identity;
use super::resolver::Resolver;
use super::task::Schedule;
use super::witnesses::{Policy, Roster};
use super::{Addresses, Assignment, Member, Prober, SourceReport, Standing, Target, Zone};
use crate::config::Settings;

/// The settings that decide who is probed.
pub struct Plan {
    targets: Vec<Member>,
    sources: Vec<Source>,
    policy: Policy,
    zone: Option<Zone>,
    listen: SocketAddr,
    interval: Duration,
    refresh_interval: Duration,
}

impl From<&Settings> for Plan {
    fn from(settings: &Settings) -> Self {
        let peers = &settings.peers;
        Self {
            targets: peers.targets.clone(),
            sources: Source::all(settings),
            policy: Policy {
                mesh_limit: peers.mesh_limit,
                witnesses: peers.witnesses,
            },
            zone: peers.zone.clone(),
            listen: peers.listen.address,
            interval: peers.interval.to_duration(),
            refresh_interval: peers.refresh_interval.to_duration(),
        }
    }
}

/// How much of the list this node probes. Each change is logged.
#[derive(Debug, PartialEq, Eq)]
enum Coverage {
    NoPeers,
    FullMesh,
    Witnesses(Option<Zone>),
    /// The list has zones, but this node's is not known.
    WitnessesOfUnknownZone,
}

pub struct Coordinator {
    plan: Plan,
    prober: Arc<dyn Prober>,
    refresh_interval: watch::Sender<Duration>,
    news: Arc<Notify>,
    discoveries: Vec<Discovery>,
    resolvers: HashMap<Target, Resolver>,
    roster: Roster,
    /// The zone of the entry that has this host's name or address.
    listed_zone: Option<Zone>,
    /// The entry that answered with this node's own id.
    own_entry: Option<Target>,
    assigned: Option<Assignment>,
    coverage: Option<Coverage>,
}

impl Coordinator {
    /// Makes the first assignment before it returns.
    pub fn new(plan: Plan, prober: Arc<dyn Prober>) -> Self {
        let mut coordinator = Self {
            refresh_interval: watch::Sender::new(plan.refresh_interval),
            plan,
            prober,
            news: Arc::default(),
            discoveries: Vec::new(),
            resolvers: HashMap::new(),
            roster: Roster::default(),
            listed_zone: None,
            own_entry: None,
            assigned: None,
            coverage: None,
        };
        coordinator.start_sources();
        coordinator.update(true);
        coordinator
    }

    /// Ends if one of its tasks dies, so that the health check shows it.
    pub async fn run(
        mut self,
        mut plans: tokio::sync::mpsc::UnboundedReceiver<Plan>,
        reports: watch::Sender<Vec<SourceReport>>,
    ) {
        while self.discoveries.iter().all(Discovery::is_alive)
            && self.resolvers.values().all(Resolver::is_alive)
        {
            let mut list_changed = false;
            tokio::select! {
                Some(plan) = plans.recv() => {
                    self.refresh_interval.send_replace(plan.refresh_interval);
                    self.plan = plan;
                    self.start_sources();
                    list_changed = true;
                }
                () = self.news.notified() => {}
                () = tokio::time::sleep(self.plan.interval) => {}
            }
            for discovery in &mut self.discoveries {
                list_changed |= discovery.take_change();
            }
            self.update(list_changed);
            reports.send_replace(discovery::report(&self.discoveries));
        }
    }

    fn schedule(&self) -> Schedule {
        Schedule::new(self.refresh_interval.subscribe(), self.news.clone())
    }

    /// A source that is already running goes on, with its last good list.
    fn start_sources(&mut self) {
        let mut running = std::mem::take(&mut self.discoveries);
        let start = |source: &Source| match running.iter().position(|d| d.source == *source) {
            Some(position) => running.swap_remove(position),
            None => Discovery::start(source.clone(), self.schedule()),
        };
        self.discoveries = self.plan.sources.iter().map(start).collect();
    }

    /// Unless the list or an address has changed, the cost depends only on the probed peers.
    fn update(&mut self, list_changed: bool) {
        if list_changed {
            self.merge_lists();
        }
        let standings: HashMap<Target, Standing> = self.prober.standings().into_iter().collect();
        let standing = |target: &Target| *standings.get(target).unwrap_or(&Standing::Untried);
        let own = standings
            .keys()
            .filter(|target| standing(target) == Standing::Own);
        if let Some(own) = own.max_by_key(|target| self.roster.zone_of(target)) {
            self.own_entry = Some(own.clone());
        }

        let selected = self.roster.select(self.plan.policy, self.zone(), standing);
        let selected: Vec<Target> = selected.into_iter().cloned().collect();
        let alone = selected
            .iter()
            .all(|target| standing(target) == Standing::Own);
        let assignment = Assignment {
            listed: self.roster.members().len(),
            complete: self.discoveries.iter().all(Discovery::has_answered),
            peers: self.resolve(selected, standing),
        };
        if assignment.complete {
            self.log_coverage(alone);
        }

        let changed = self.assigned.as_ref() != Some(&assignment);
        if changed || list_changed {
            self.prober
                .admit(Arc::new(self.known_addresses(&assignment)));
        }
        if changed {
            self.prober.assign(assignment.clone());
            self.assigned = Some(assignment);
        }
    }

    fn merge_lists(&mut self) {
        let discovered = self.discoveries.iter().flat_map(Discovery::members);
        self.roster = Roster::new(self.plan.targets.iter().cloned().chain(discovered));
        let needed = self.plan.zone.is_none() && self.roster.has_zones();
        let identity = needed.then(|| Identity::of_this_host(self.plan.listen));
        self.listed_zone = identity.and_then(|identity| identity.zone_in(self.roster.members()));
    }

    fn zone(&self) -> Option<&Zone> {
        let proven = || self.roster.zone_of(self.own_entry.as_ref()?);
        self.plan
            .zone
            .as_ref()
            .or_else(proven)
            .or(self.listed_zone.as_ref())
    }

    /// Keeps one resolver running for each selected name, and none for any other.
    fn resolve(
        &mut self,
        selected: Vec<Target>,
        standing: impl Fn(&Target) -> Standing,
    ) -> Vec<(Target, Addresses)> {
        let mut running = std::mem::take(&mut self.resolvers);
        let with_addresses = |target: Target| {
            if let Some(address) = target.address() {
                return (target, Addresses::Known(vec![address]));
            }
            let name_server = self
                .discoveries
                .iter()
                .find_map(|d| d.name_server_for(&target));
            let resolver = match running.remove(&target) {
                Some(resolver) if resolver.name_server == name_server => resolver,
                _ => Resolver::start(target.clone(), name_server, self.schedule()),
            };
            resolver.set_down(standing(&target) == Standing::Down);
            let addresses = resolver.addresses();
            self.resolvers.insert(target.clone(), resolver);
            (target, addresses)
        };
        selected.into_iter().map(with_addresses).collect()
    }

    fn known_addresses(&self, assignment: &Assignment) -> HashSet<IpAddr> {
        let members = self.roster.members().iter();
        let listed = members.filter_map(|member| member.target.address());
        let resolved = assignment
            .peers
            .iter()
            .flat_map(|(_, addresses)| match addresses {
                Addresses::Known(addresses) => addresses.as_slice(),
                Addresses::Pending | Addresses::Unresolved => &[],
            });
        listed
            .chain(resolved.copied())
            .map(|address| address.ip().to_canonical())
            .collect()
    }

    fn log_coverage(&mut self, alone: bool) {
        let listed = self.roster.members().len();
        let coverage = match self.zone() {
            _ if alone => Coverage::NoPeers,
            _ if listed <= self.plan.policy.mesh_limit => Coverage::FullMesh,
            None if self.roster.has_zones() => Coverage::WitnessesOfUnknownZone,
            zone => Coverage::Witnesses(zone.cloned()),
        };
        match &coverage {
            _ if self.coverage.as_ref() == Some(&coverage) => {}
            Coverage::NoPeers => warn!("the peer list names no other node, so no skew is measured"),
            Coverage::FullMesh => info!(listed, "probing every peer"),
            Coverage::Witnesses(zone) => {
                info!(
                    listed,
                    zone = zone.as_ref().map(Zone::as_str),
                    "probing witnesses"
                );
            }
            Coverage::WitnessesOfUnknownZone => {
                warn!(
                    listed,
                    "probing witnesses, but this node's zone is unknown; set peers.zone"
                );
            }
        }
        self.coverage = Some(coverage);
    }
}
