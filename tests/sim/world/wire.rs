//! Carries requests to whatever answers at an address, and the replies back.

use std::net::SocketAddr;

use clockskew_exporter::model::NodeId;
use clockskew_exporter::probe::{Datagram, Link, Stamp, Transmit};
use clockskew_exporter::skew::Nanos;
use rand::{RngExt, SeedableRng};

use super::daemon::Kind;
use super::oracle::{Exchange, Trip};
use super::{Address, Dice, Server, Turns, World};

/// The longest way between the process and the wire, which only kernel timestamps leave out.
const STACK: Nanos = Nanos::from_micros(60);

#[derive(Clone, Copy)]
pub struct Request {
    client: usize,
    address: Address,
    link: Link,
    bytes: Datagram,
    pub trip: Trip,
}

#[derive(Clone, Copy)]
pub struct Reply {
    request: Request,
    machine: usize,
    id: Option<NodeId>,
    bytes: Datagram,
    pub trip: Trip,
}

impl World {
    pub(super) fn request(&mut self, client: usize, transmit: Transmit) {
        let address = transmit.to.into();
        let machine = match address {
            Address::Machine(machine, _) => machine,
            Address::Loopback => client,
            Address::Balancer(index) => {
                let balancer = &self.plan.balancers[index];
                let turn = match balancer.turns {
                    Turns::PerRequest => self.hosts[client].balanced,
                    Turns::Timed(length) => (self.now.0 / length.0) as usize,
                    Turns::PerSourcePort => Dice::seed_from_u64(transmit.link.0).random_range(..64),
                };
                self.hosts[client].balanced += 1;
                balancer.hosts[turn % balancer.hosts.len()]
            }
        };
        self.hosts[client].requests += 1;
        self.send(client, machine, |trip| {
            Kind::Request(Request {
                client,
                address,
                link: transmit.link,
                bytes: transmit.datagram,
                trip,
            })
        });
    }

    /// Returns when the packet leaves.
    fn send(&mut self, from: usize, to: usize, packet: impl Fn(Trip) -> Kind) -> Nanos {
        let (written, left) = (self.now, self.now + STACK.scale(self.dice.random()));
        let twice = self.dice.random::<f64>() < self.network.duplication;
        for _ in 0..=u8::from(twice) {
            if let Some(delay) = self.network.carry(from, to, &mut self.dice) {
                let arrived = left + delay;
                let read = arrived + STACK.scale(self.dice.random());
                let trip = Trip {
                    written,
                    left,
                    arrived,
                    read,
                };
                self.plan_in(read - written, to, packet(trip));
            }
        }
        left
    }

    pub(super) fn answer(&mut self, machine: usize, mut request: Request) {
        request.trip.read = self.now;
        let server = match request.address {
            Address::Loopback => Some(&Server::LOCAL_CLOCK),
            _ => self.server(machine),
        };
        let (bytes, id) = match server {
            Some(server) => {
                let wall = |time| self.clocks[machine].now(time).wall;
                let (arrived, now) = (wall(request.trip.arrived), wall(self.now));
                (server.answer(&request.bytes, arrived, now), None)
            }
            None => (
                self.respond(machine, &request),
                Some(self.hosts[machine].id),
            ),
        };
        let left = self.send(machine, request.client, |trip| {
            Kind::Reply(Reply {
                request,
                machine,
                id,
                bytes,
                trip,
            })
        });
        if id.is_some() && self.hosts[machine].stamps {
            self.hosts[machine].departures.push((bytes, left));
        }
    }

    fn respond(&mut self, host: usize, request: &Request) -> Datagram {
        let (state, clock) = (&mut self.hosts[host], &self.clocks[host]);
        state.departures.retain(|(reply, left)| {
            if *left <= self.now {
                state.responder.handle_sent(reply, clock.now(*left).wall);
            }
            *left > self.now
        });
        let reading = clock.reading(self.now);
        state.responder.handle_clock(reading);
        let stamp = state.stamps.then(|| clock.now(request.trip.arrived).wall);
        let from = SocketAddr::from(Address::of(request.client)).ip();
        (state.responder)
            .handle_request(&request.bytes, from, stamp, reading.now.wall)
            .expect("every probe is answered")
    }

    pub(super) fn receive(&mut self, host: usize, reply: &Reply) {
        let (state, clock) = (&mut self.hosts[host], &self.clocks[host]);
        let (request, reading) = (&reply.request, clock.reading(self.now));
        let (stamp, at) = if state.stamps {
            let (left, arrived) = (clock.now(request.trip.left), clock.now(reply.trip.arrived));
            (state.node).handle_sent(request.link, &request.bytes, left.wall);
            (Stamp::Kernel(arrived.wall), arrived.uptime)
        } else {
            (Stamp::Userspace(reading.now.wall), reading.now.uptime)
        };
        state.node.handle_clock(reading);
        (state.node).handle_reply(request.link, &reply.bytes, stamp, reading.now.uptime);
        let ticked = reading.now.uptime - clock.now(request.trip.written).uptime;
        state.ledger.enter(
            ticked,
            Exchange {
                address: request.address,
                machine: reply.machine,
                id: reply.id,
                at,
                out: request.trip,
                back: Trip {
                    read: self.now,
                    ..reply.trip
                },
                is_first_sharp: false,
            },
        );
        self.wake(host);
    }
}
