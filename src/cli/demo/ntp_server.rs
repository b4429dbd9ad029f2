//! A stand-in for the NTP tier. It claims stratum 1, so it must only ever listen on loopback.

use std::net::UdpSocket;
use std::thread;

use crate::clock::Clock;
use crate::probe::{Mode, NtpTime, Packet};

pub fn spawn(socket: UdpSocket, clock: Clock) {
    thread::spawn(move || {
        let mut buffer = [0; 128];
        while let Ok((len, client)) = socket.recv_from(&mut buffer) {
            let request = Packet::parse(&buffer[..len]);
            if let Some(request) = request.filter(|packet| packet.mode == Mode::Client) {
                // A lost reply is the client's timeout.
                let _ = socket.send_to(&reply(&request, clock.wall().into()).encode(None), client);
            }
        }
    });
}

fn reply(request: &Packet, now: NtpTime) -> Packet {
    Packet {
        version: request.version,
        mode: Mode::Server,
        stratum: 1,
        precision: -20,
        reference_id: *b"DEMO",
        reference: now.0,
        origin: request.transmit,
        receive: now,
        transmit: now,
        ..Packet::default()
    }
}
