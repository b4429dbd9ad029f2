//! Drives each host's state machines in the order that the daemon's threads do.

use clockskew_exporter::clock::TICK;
use clockskew_exporter::judge::Record;
use clockskew_exporter::model::{DiscoveryProgress, NodeId};
use clockskew_exporter::node::Node;
use clockskew_exporter::peers::{Assignment, Chooser, ThisHost};
use clockskew_exporter::probe::{Datagram, Link, Mode, Packet, Responder, Stamp};
use clockskew_exporter::skew::Nanos;
use rand::RngExt;

use super::audit::{Exchange, Ledger};
use super::{World, address, machine_at, name};

const RESOLUTION: Nanos = Nanos(1);
/// The longest way between the process and the wire, which only kernel timestamps leave out.
const STACK: Nanos = Nanos::from_micros(60);

pub struct Host {
    pub node: Node<Record>,
    chooser: Chooser,
    pub responder: Responder,
    pub ledger: Ledger,
    pub requests: u64,
    /// The process does not run until then.
    pub paused_until: Nanos,
    /// Packets that arrive before then are lost.
    pub deaf_until: Nanos,
    stamps: bool,
    assigned: Option<Assignment>,
    alarm: Nanos,
    /// Replies whose time of departure the responder has yet to read.
    departures: Vec<(Datagram, Nanos)>,
}

#[derive(Clone, Copy)]
pub struct Event {
    host: usize,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Alarm,
    Request(Request),
    Reply(Reply),
    ChoosePeers,
    Scrape,
}

/// The times in this and the following are true times.
#[derive(Clone, Copy)]
struct Request {
    client: usize,
    link: Link,
    bytes: Datagram,
    written: Nanos,
    left: Nanos,
    arrived: Nanos,
}

#[derive(Clone, Copy)]
struct Reply {
    request: Request,
    server: usize,
    bytes: Datagram,
    left: Nanos,
    arrived: Nanos,
}

impl World {
    pub(super) fn boot(&mut self, host: usize) {
        let process = self.new_process(host);
        self.hosts.push(process);
        let phase = self.plan.settings.probes.interval.scale(self.dice.random());
        self.plan_in(phase / 10, host, Kind::ChoosePeers);
        self.plan_in(phase, host, Kind::Scrape);
    }

    /// Replaces the exporter's process, which forgets everything and takes a new id.
    pub fn restart(&mut self, host: usize) {
        self.hosts[host] = self.new_process(host);
        self.choose_peers(host);
    }

    fn new_process(&mut self, host: usize) -> Host {
        let (id, reading) = (
            NodeId(self.dice.random()),
            self.clocks[host].reading(self.now),
        );
        let (params, uptime) = (
            self.plan.settings.params(id, RESOLUTION),
            reading.now.uptime,
        );
        let mut node = Node::new(params, Record::new(uptime), uptime, &mut self.dice);
        let servers: Vec<_> = (self.hosts().end..self.clocks.len()).map(name).collect();
        let (mut chooser, mut settings) = (Chooser::default(), self.plan.settings.peers.clone());
        settings.zone = self.zone(host);
        chooser.set_list(
            &settings,
            &servers,
            self.list.iter().cloned(),
            ThisHost::default(),
        );
        node.handle_clock(reading);
        let mut responder = Responder::new(id, RESOLUTION);
        responder.handle_clock(reading);
        Host {
            node,
            chooser,
            responder,
            ledger: Ledger::new(self.now),
            requests: 0,
            paused_until: self.now,
            deaf_until: self.now,
            stamps: !self.plan.unstamped.contains(&host),
            assigned: None,
            alarm: Nanos::MAX,
            departures: Vec::new(),
        }
    }

    fn plan_in(&mut self, delay: Nanos, host: usize, kind: Kind) {
        self.queue.push(self.now + delay, Event { host, kind });
    }

    pub(super) fn dispatch(&mut self, event: Event) {
        if let (Kind::Request(request), false) = (event.kind, self.hosts().contains(&event.host)) {
            return self.serve(event.host, request);
        }
        let (host, state) = (event.host, &self.hosts[event.host]);
        let peers = &self.plan.settings.peers;
        let (interval, has_witnesses) = (
            self.plan.settings.probes.interval,
            self.plan.listed > peers.mesh_limit,
        );
        match event.kind {
            Kind::Request(Request { arrived, .. }) | Kind::Reply(Reply { arrived, .. })
                if arrived < state.deaf_until => {}
            _ if self.now < state.paused_until => self.queue.push(state.paused_until, event),
            Kind::Alarm if self.now < state.alarm => {}
            Kind::Alarm => {
                self.hosts[host].alarm = Nanos::MAX;
                self.wake(host);
            }
            Kind::Request(request) => self.answer(host, request),
            Kind::Reply(reply) => self.receive(host, &reply),
            Kind::ChoosePeers => {
                self.choose_peers(host);
                if has_witnesses {
                    self.plan_in(interval, host, Kind::ChoosePeers);
                }
            }
            Kind::Scrape => {
                self.audit(host);
                self.plan_in(interval, host, Kind::Scrape);
            }
        }
    }

    /// One turn of the prober's loop.
    pub(super) fn wake(&mut self, host: usize) {
        let reading = self.clocks[host].reading(self.now);
        self.hosts[host].node.handle_clock(reading);
        self.hosts[host].node.handle_timeout(reading.now);
        while let Some(transmit) = self.hosts[host].node.poll_transmit(reading.now) {
            let to_peer = self.hosts().contains(&machine_at(transmit.to));
            self.hosts[host].requests += u64::from(to_peer);
            let written = self.now;
            self.send(host, machine_at(transmit.to), |left, arrived| {
                Kind::Request(Request {
                    client: host,
                    link: transmit.link,
                    bytes: transmit.datagram,
                    written,
                    left,
                    arrived,
                })
            });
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

    /// Returns when the packet leaves. `packet` is given that and the time of its arrival.
    fn send(&mut self, from: usize, to: usize, packet: impl Fn(Nanos, Nanos) -> Kind) -> Nanos {
        let left = self.now + STACK.scale(self.dice.random());
        let twice = self.dice.random::<f64>() < self.network.duplication;
        for _ in 0..=u8::from(twice) {
            if let Some(delay) = self.network.carry(from, to, &mut self.dice) {
                let read = left + delay + STACK.scale(self.dice.random());
                self.plan_in(read - self.now, to, packet(left, left + delay));
            }
        }
        left
    }

    fn answer(&mut self, host: usize, request: Request) {
        let (state, clock) = (&mut self.hosts[host], &self.clocks[host]);
        state.departures.retain(|(reply, left)| {
            if *left <= self.now {
                state.responder.handle_sent(reply, clock.now(*left).wall);
            }
            *left > self.now
        });
        let reading = clock.reading(self.now);
        state.responder.handle_clock(reading);
        let stamp = state.stamps.then(|| clock.now(request.arrived).wall);
        let from = address(request.client).ip();
        let bytes = (state.responder)
            .handle_request(&request.bytes, from, stamp, reading.now.wall)
            .expect("every probe is answered");

        let left = self.send(host, request.client, |left, arrived| {
            Kind::Reply(Reply {
                request,
                server: host,
                bytes,
                left,
                arrived,
            })
        });
        if self.hosts[host].stamps {
            self.hosts[host].departures.push((bytes, left));
        }
    }

    fn receive(&mut self, host: usize, reply: &Reply) {
        let (state, clock) = (&mut self.hosts[host], &self.clocks[host]);
        let (request, reading) = (&reply.request, clock.reading(self.now));
        let (stamp, at) = if state.stamps {
            let (left, arrived) = (clock.now(request.left), clock.now(reply.arrived));
            (state.node).handle_sent(request.link, &request.bytes, left.wall);
            (Stamp::Kernel(arrived.wall), arrived.uptime)
        } else {
            (Stamp::Userspace(reading.now.wall), reading.now.uptime)
        };
        state.node.handle_clock(reading);
        (state.node).handle_reply(request.link, &reply.bytes, stamp, reading.now.uptime);
        if reply.server >= self.plan.hosts.len() {
            return self.wake(host);
        }
        state.ledger.exchanges.push_back(Exchange {
            peer: reply.server,
            at,
            began: request.written,
            held: (request.arrived, reply.left),
            ended: self.now,
        });
        self.wake(host);
    }

    fn choose_peers(&mut self, host: usize) {
        let (uptime, state) = (
            self.clocks[host].now(self.now).uptime,
            &mut self.hosts[host],
        );
        let standings = state.node.standings(uptime);
        let no_names = |_: &_, _| unreachable!("every name is an address");
        let assignment = state
            .chooser
            .choose(&standings, DiscoveryProgress::COMPLETE, no_names);
        if state.assigned.as_ref() != Some(&assignment) {
            state.node.assign(assignment.clone(), uptime);
            state.assigned = Some(assignment);
            self.wake(host);
        }
    }

    fn serve(&mut self, server: usize, request: Request) {
        let now = self.clocks[server].now(self.now).wall.into();
        let reply = Packet {
            version: 4,
            mode: Mode::Server,
            stratum: 2,
            precision: -25,
            origin: Packet::parse(&request.bytes).unwrap().transmit,
            receive: now,
            transmit: now,
            ..Packet::default()
        };
        let bytes = reply.encode(None);
        self.send(server, request.client, |left, arrived| {
            Kind::Reply(Reply {
                request,
                server,
                bytes,
                left,
                arrived,
            })
        });
    }
}
