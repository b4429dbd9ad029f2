//! The thread that answers probes.

use std::collections::HashSet;
use std::convert::Infallible;
use std::io;
use std::net::{IpAddr, UdpSocket};
use std::sync::{Arc, Mutex};

use super::{health, lock};
use crate::clock::Clock;
use crate::config::Settings;
use crate::model::{KnownHosts, NodeId, ResponderReport};
use crate::probe::Responder;
use crate::probe::socket::{Inbox, Outbox, Queue, Socket};

const BATCH: usize = 32;

pub struct Answering(Arc<Mutex<Responder>>);

impl Answering {
    pub fn start(
        id: NodeId,
        socket: UdpSocket,
        settings: &Settings,
        clock: Clock,
    ) -> io::Result<Self> {
        let socket = Socket::listen(socket)?;
        let mut responder = Responder::new(id, clock.resolution());
        responder.handle_clock(clock.reading());
        let responder = Arc::new(Mutex::new(responder));
        let answering = Self(responder.clone());
        answering.reconfigure(settings);
        health::spawn("responder", move || serve(&socket, &responder, clock))?;
        Ok(answering)
    }

    pub fn reconfigure(&self, settings: &Settings) {
        let mut responder = lock(&self.0);
        responder.allow.networks.clone_from(&settings.probes.allow);
        responder.keys.clone_from(&settings.probes.keys);
    }

    pub fn admit(&self, known: Arc<HashSet<IpAddr>>) {
        lock(&self.0).allow.known_peers = known;
    }

    pub fn known_hosts(&self) -> KnownHosts {
        let responder = lock(&self.0);
        KnownHosts {
            listed: responder.allow.known_peers.clone(),
            callers: responder.callers.clone(),
        }
    }

    pub fn report(&self) -> ResponderReport {
        lock(&self.0).report.clone()
    }
}

fn serve(socket: &Socket, responder: &Mutex<Responder>, clock: Clock) -> io::Result<Infallible> {
    let (mut requests, mut sent, mut replies) =
        (Inbox::new(BATCH), Inbox::new(BATCH), Outbox::new(BATCH));
    loop {
        socket.receive(Queue::Wait, &mut requests)?;

        // These requests may ask when the last replies left.
        while socket.receive(Queue::Sent, &mut sent).is_ok() {
            let mut responder = lock(responder);
            for (frame, time) in sent.stamped() {
                responder.handle_sent(frame, clock.shift(time));
            }
            if !sent.is_full() {
                break;
            }
        }

        let mut state = lock(responder);
        let reading = clock.reading();
        state.handle_clock(reading);
        for request in requests.iter() {
            let stamp = request.stamp().map(|time| clock.shift(time));
            if let Some(reply) =
                state.handle_request(request.bytes(), request.sender(), stamp, reading.now.wall)
            {
                replies.push(request, &reply);
            }
        }
        drop(state);

        if let failed @ 1.. = socket.send_replies(&mut replies) {
            lock(responder).report.send_errors += failed;
        }
    }
}
