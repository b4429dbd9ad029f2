//! Drives each host's state machines in the order that the daemon's threads do.

use std::net::SocketAddr;

use clockskew_exporter::clock::TICK;
use clockskew_exporter::judge::Record;
use clockskew_exporter::model::{Addresses, DiscoveryProgress, ListedPeer, NodeId, Target};
use clockskew_exporter::node::Node;
use clockskew_exporter::peers::{Assignment, Chooser, Settings, ThisHost};
use clockskew_exporter::probe::{Datagram, Responder};
use clockskew_exporter::skew::Nanos;
use rand::RngExt;

use super::oracle::{Ledger, Scraped};
use super::wire::{Reply, Request};
use super::{Address, World, Zones};

const RESOLUTION: Nanos = Nanos(1);

pub struct Host {
    pub id: NodeId,
    pub node: Node<Record>,
    pub responder: Responder,
    pub ledger: Ledger,
    pub scraped: Scraped,
    pub requests: u64,
    /// How many of them went to a balancer.
    pub balanced: usize,
    /// The process does not run until then.
    pub paused_until: Nanos,
    /// Packets that arrive before then are lost.
    pub deaf_until: Nanos,
    pub stamps: bool,
    /// Replies whose time of departure the responder has yet to read.
    pub departures: Vec<(Datagram, Nanos)>,
    chooser: Chooser,
    /// Discovery has given its list, which the process then keeps.
    has_whole_list: bool,
    assigned: Option<Assignment>,
    alarm: Nanos,
}

#[derive(Clone, Copy)]
pub struct Event {
    machine: usize,
    kind: Kind,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Alarm,
    Request(Request),
    Reply(Reply),
    ChoosePeers,
    Scrape,
    Restart,
}

impl World {
    pub(super) fn boot(&mut self, host: usize) {
        let clone = self.plan.clones.iter().find(|pair| pair.0 == host);
        let id = clone.map_or(NodeId(self.dice.random()), |pair| self.hosts[pair.1].id);
        let process = self.new_process(host, id);
        self.hosts.push(process);
        let phase = self.plan.settings.probes.interval.scale(self.dice.random());
        self.plan_in(phase / 10, host, Kind::ChoosePeers);
        self.plan_in(phase, host, Kind::Scrape);
    }

    /// Replaces the exporter's process, which forgets everything and takes a new id.
    pub fn restart(&mut self, host: usize) {
        let id = NodeId(self.dice.random());
        self.hosts[host] = self.new_process(host, id);
        self.restarts.push((host, self.now));
        self.choose_peers(host);
    }

    fn new_process(&mut self, host: usize, id: NodeId) -> Host {
        let (reading, settings) = (self.clocks[host].reading(self.now), &self.plan.settings);
        let (params, uptime) = (settings.params(id, RESOLUTION), reading.now.uptime);
        let mut node = Node::new(params, Record::new(uptime), uptime, &mut self.dice);
        node.handle_clock(reading);
        let mut responder = Responder::new(id, RESOLUTION);
        responder.handle_clock(reading);
        Host {
            id,
            node,
            responder,
            ledger: Ledger::new(self.now, &settings.probes),
            scraped: Scraped::new(uptime),
            requests: 0,
            balanced: 0,
            paused_until: self.now,
            deaf_until: self.now,
            stamps: !self.plan.unstamped.contains(&host),
            departures: Vec::new(),
            chooser: Chooser::default(),
            has_whole_list: false,
            assigned: None,
            alarm: Nanos::MAX,
        }
    }

    pub(super) fn plan_in(&mut self, delay: Nanos, machine: usize, kind: Kind) {
        self.queue.push(self.now + delay, Event { machine, kind });
    }

    pub(super) fn dispatch(&mut self, event: Event) {
        let (machine, interval) = (event.machine, self.plan.settings.probes.interval);
        let outage = |host: &Host| (host.deaf_until, host.paused_until);
        let (deaf_until, paused_until) = self.hosts.get(machine).map(outage).unwrap_or_default();
        match &event.kind {
            Kind::Request(Request { trip, .. }) | Kind::Reply(Reply { trip, .. })
                if trip.arrived < deaf_until => {}
            _ if self.now < paused_until => self.queue.push(paused_until, event),
            Kind::Alarm if self.now < self.hosts[machine].alarm => {}
            Kind::Alarm => {
                self.hosts[machine].alarm = Nanos::MAX;
                self.wake(machine);
            }
            Kind::Request(request) => self.answer(machine, *request),
            Kind::Reply(reply) => self.receive(machine, reply),
            Kind::ChoosePeers => {
                self.choose_peers(machine);
                self.plan_in(interval, machine, Kind::ChoosePeers);
            }
            Kind::Restart => self.restart(machine),
            Kind::Scrape => {
                self.audit(machine);
                self.plan_in(interval, machine, Kind::Scrape);
            }
        }
    }

    /// One turn of the prober's loop.
    pub(super) fn wake(&mut self, host: usize) {
        let reading = self.clocks[host].reading(self.now);
        self.hosts[host].node.handle_clock(reading);
        self.hosts[host].node.handle_timeout(reading.now);
        while let Some(transmit) = self.hosts[host].node.poll_transmit(reading.now) {
            self.request(host, transmit);
        }

        let wait = (self.hosts[host].node.poll_timeout() - reading.now.uptime).min(TICK);
        assert!(wait > Nanos::ZERO, "host {host} would spin");
        // Like epoll, this oversleeps by up to a millisecond.
        let wait = Nanos::from_millis(wait.0 / 1_000_000 + 1);
        if self.now + wait < self.hosts[host].alarm {
            self.hosts[host].alarm = self.now + wait;
            self.plan_in(wait, host, Kind::Alarm);
        }
    }

    /// One turn of the coordinator's loop, with the plan in place of discovery and the DNS.
    fn choose_peers(&mut self, host: usize) {
        let can_discover =
            self.plan.discovered.is_empty() || !self.plan.undiscovering.contains(&host);
        let state = &self.hosts[host];
        if state.assigned.is_none() || can_discover && !state.has_whole_list {
            self.set_list(host, can_discover);
        }
        let (state, uptime) = (
            &mut self.hosts[host],
            self.clocks[host].now(self.now).uptime,
        );
        let discovery = DiscoveryProgress {
            all_tried: true,
            unread: Vec::from_iter((!state.has_whole_list).then(|| "peers.example".into())),
        };
        let resolve = |name: &Target, _| {
            Addresses::Known(self.addresses[name].iter().map(|&it| it.into()).collect())
        };
        let standings = state.node.standings(uptime);
        let assignment = state.chooser.choose(&standings, discovery, resolve);
        if state.assigned.as_ref() != Some(&assignment) {
            state.node.assign(assignment.clone(), uptime);
            (state.assigned, state.ledger.reassigned) = (Some(assignment), self.now);
            self.wake(host);
        }
    }

    fn set_list(&mut self, host: usize, with_discovered: bool) {
        let plan = &self.plan;
        let entry = |target: &Target| ListedPeer {
            target: target.clone(),
            zone: plan.zone(plan.machine_named(target, host)),
        };
        let settings = Settings {
            targets: plan.peers.iter().map(entry).collect(),
            zone: plan.zone(host).filter(|_| plan.zones == Zones::Configured),
            ..plan.settings.peers.clone()
        };
        let discovered = plan.discovered.iter().filter(|_| with_discovered);
        let listen = SocketAddr::from(Address::of(host));
        let this_host = ThisHost {
            name: format!("host-{host}"),
            addresses: vec![listen.ip()],
            listen,
        };
        let (state, servers) = (&mut self.hosts[host], plan.servers_of(host));
        (state.chooser).set_list(&settings, &servers, discovered.map(entry), this_host);
        state.has_whole_list = with_discovered;
    }
}
