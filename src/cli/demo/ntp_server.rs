//! A stand-in for the NTP tier. It claims stratum 1, so it must only ever listen on loopback.

use std::io;

use tokio::net::UdpSocket;

use crate::clock::Clock;
use crate::probe::{Mode, NtpTime, Packet};

pub fn spawn(socket: std::net::UdpSocket, clock: Clock) -> io::Result<()> {
    socket.set_nonblocking(true)?;
    let socket = UdpSocket::from_std(socket)?;
    tokio::spawn(async move {
        let mut buffer = [0; 128];
        while let Ok((len, client)) = socket.recv_from(&mut buffer).await {
            if let Some(request) =
                Packet::parse(&buffer[..len]).filter(|packet| packet.mode == Mode::Client)
            {
                // A lost reply is the client's timeout.
                let _ = socket
                    .send_to(&reply(&request, clock.wall().into()).encode(None), client)
                    .await;
            }
        }
    });
    Ok(())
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
