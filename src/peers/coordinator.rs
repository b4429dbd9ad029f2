//! Runs the lookups that a [`Chooser`] needs, and hands its choice to the prober.

use std::collections::{HashMap, HashSet};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, watch};
use tracing::{info, warn};

use super::discovery::{self, Discovery, Source};
use super::resolver::Resolver;
use super::schedule::Schedule;
use super::{Assignee, Assignment, Chooser, Settings, Standings, ThisHost};
use crate::input::Lane;
use crate::model::{Addresses, DiscoveryProgress, DiscoveryReport, Standing, Target, Zone};
use crate::skew::Nanos;
use crate::stored::cassandra;

/// Everything that decides who is probed.
#[derive(Clone, Debug)]
pub struct Plan {
    pub settings: Settings,
    /// The names of the NTP tier.
    pub servers: Vec<Target>,
    /// The connections that may list peers.
    pub cassandra: Vec<cassandra::Settings>,
    pub listen: SocketAddr,
    /// Of probing, and so of choosing anew.
    pub interval: Nanos,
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
    plan: Arc<Plan>,
    prober: Arc<dyn Assignee>,
    refresh_interval: watch::Sender<Duration>,
    news: Arc<Notify>,
    discoveries: Vec<Discovery>,
    resolvers: HashMap<Target, Resolver>,
    chooser: Chooser,
    assigned: Option<Assignment>,
    coverage: Option<Coverage>,
}

/// Assigns what needs no lookup, so that probing waits for nothing.
pub fn assign_static_targets(plan: &Plan, prober: &dyn Assignee) -> Assignment {
    let mut chooser = Chooser::default();
    chooser.set_list(
        &plan.settings,
        &plan.servers,
        [],
        ThisHost::look_up(plan.listen),
    );
    let progress = DiscoveryProgress {
        all_tried: Source::all(&plan.settings, &plan.cassandra).is_empty(),
        unread: Vec::new(),
    };
    let assignment = chooser.choose(&Standings::default(), progress, |_, _| Addresses::Pending);
    prober.admit(Arc::new(known_addresses(&chooser, &assignment)));
    prober.assign(assignment.clone());
    assignment
}

fn known_addresses(chooser: &Chooser, assignment: &Assignment) -> HashSet<IpAddr> {
    let listed = chooser.listed().iter().filter_map(|it| it.target.address());
    let resolved = assignment.peers.iter().flat_map(|it| it.addresses.known());
    listed
        .chain(resolved.copied())
        .map(|address| address.ip().to_canonical())
        .collect()
}

impl Coordinator {
    /// `assigned` is what the prober has now, if that is known.
    pub async fn run(
        mut plans: watch::Receiver<Arc<Plan>>,
        prober: Arc<dyn Assignee>,
        assigned: Option<Assignment>,
        reports: watch::Sender<Vec<DiscoveryReport>>,
    ) {
        let plan = plans.borrow_and_update().clone();
        let mut coordinator = Self {
            refresh_interval: watch::Sender::new(plan.settings.refresh_interval.to_duration()),
            plan,
            prober,
            news: Arc::default(),
            discoveries: Vec::new(),
            resolvers: HashMap::new(),
            chooser: Chooser::default(),
            assigned,
            coverage: None,
        };
        coordinator.start_sources();
        coordinator.update(true);
        coordinator.follow(plans, reports).await;
    }

    async fn follow(
        &mut self,
        mut plans: watch::Receiver<Arc<Plan>>,
        reports: watch::Sender<Vec<DiscoveryReport>>,
    ) {
        loop {
            let mut list_changed = false;
            tokio::select! {
                Ok(()) = plans.changed() => {
                    self.plan = plans.borrow_and_update().clone();
                    self.refresh_interval.send_replace(self.plan.settings.refresh_interval.to_duration());
                    self.start_sources();
                    list_changed = true;
                }
                () = self.news.notified() => {}
                () = tokio::time::sleep(self.plan.interval.to_duration()) => {}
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
        self.discoveries = Source::all(&self.plan.settings, &self.plan.cassandra)
            .iter()
            .map(start)
            .collect();
    }

    /// Unless the list or an address has changed, the cost depends only on the probed peers.
    fn update(&mut self, list_changed: bool) {
        if list_changed {
            let Plan {
                settings,
                servers,
                listen,
                ..
            } = &*self.plan;
            let discovered = self.discoveries.iter().flat_map(Discovery::members);
            (self.chooser).set_list(settings, servers, discovered, ThisHost::look_up(*listen));
        }
        let standings = self.prober.standings();
        let assignment = self.choose(&standings);
        if assignment.list.discovery.all_tried {
            self.log_coverage(&assignment, &standings);
        }

        let changed = self.assigned.as_ref() != Some(&assignment);
        if changed || list_changed {
            self.prober
                .admit(Arc::new(known_addresses(&self.chooser, &assignment)));
        }
        if changed {
            self.prober.assign(assignment.clone());
            self.assigned = Some(assignment);
        }
    }

    /// Keeps one resolver running for each chosen name, and none for any other.
    fn choose(&mut self, standings: &Standings) -> Assignment {
        let (schedule, progress) = (self.schedule(), discovery::progress(&self.discoveries));
        let mut running = std::mem::take(&mut self.resolvers);
        self.chooser.choose(standings, progress, |target, silent| {
            let resolver = self.resolvers.entry(target.clone()).or_insert_with(|| {
                let name_server = self
                    .discoveries
                    .iter()
                    .find_map(|it| it.name_server_for(target));
                let kept = running
                    .remove(target)
                    .filter(|it| it.looks_up(target, name_server));
                kept.unwrap_or_else(|| {
                    let lane = match self.plan.servers.contains(target) {
                        true => Lane::Servers,
                        false => Lane::Peers,
                    };
                    Resolver::start(target.clone(), name_server, lane, schedule.clone())
                })
            });
            resolver.set_down(silent);
            resolver.addresses()
        })
    }

    fn log_coverage(&mut self, assignment: &Assignment, standings: &Standings) {
        let (list, listed) = (&assignment.list, assignment.list.length);
        let alone = (assignment.peers.iter()).all(|it| standings.of(&it.target) == Standing::Own);
        let coverage = match &list.zone {
            _ if alone => Coverage::NoPeers,
            _ if !list.sampled => Coverage::FullMesh,
            None if list.zones > 0 => Coverage::WitnessesOfUnknownZone,
            zone => Coverage::Witnesses(zone.clone()),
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
