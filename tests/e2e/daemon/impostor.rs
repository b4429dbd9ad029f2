//! An NTP server that misbehaves in ways that no real one can be told to.

use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use clockskew_exporter::clock::Clock;
use clockskew_exporter::probe::{Mode, NtpTime, Packet};

use crate::support::{ANY_PORT, Worker};

pub struct Impostor {
    pub address: SocketAddr,
    requests: Arc<AtomicUsize>,
    _worker: Worker,
}

impl Impostor {
    /// `answer` turns the honest reply to each request into the packets that are sent.
    pub fn start(mut answer: impl FnMut(Packet) -> Vec<Vec<u8>> + Send + 'static) -> Self {
        let socket = UdpSocket::bind(ANY_PORT).unwrap();
        socket.set_nonblocking(true).unwrap();
        let requests = Arc::new(AtomicUsize::new(0));
        Self {
            address: socket.local_addr().unwrap(),
            requests: requests.clone(),
            _worker: Worker::spawn(async move {
                let socket = tokio::net::UdpSocket::from_std(socket).unwrap();
                let mut buffer = [0; 128];
                while let Ok((len, client)) = socket.recv_from(&mut buffer).await {
                    requests.fetch_add(1, Ordering::Relaxed);
                    let request = Packet::parse(&buffer[..len]).unwrap();
                    for packet in answer(honest_reply(&request)) {
                        socket.send_to(&packet, client).await.unwrap();
                    }
                }
            }),
        }
    }

    pub fn silent() -> Self {
        Self::start(|_| Vec::new())
    }

    /// Its timestamps look usable, so a client that overlooked the kiss would show an offset.
    pub fn kissing(code: [u8; 4]) -> Self {
        Self::start(move |reply| {
            vec![bytes(Packet {
                stratum: 0,
                reference_id: code,
                ..reply
            })]
        })
    }

    pub fn requests(&self) -> usize {
        self.requests.load(Ordering::Relaxed)
    }
}

pub fn bytes(packet: Packet) -> Vec<u8> {
    packet.encode(None).to_vec()
}

fn honest_reply(request: &Packet) -> Packet {
    let now = NtpTime::from(Clock::default().wall());
    Packet {
        version: 4,
        mode: Mode::Server,
        stratum: 1,
        precision: -20,
        reference_id: *b"TEST",
        reference: now.0,
        origin: request.transmit,
        receive: now,
        transmit: now,
        ..Packet::default()
    }
}
