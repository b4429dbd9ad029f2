//! Peers that share one thread, so that a hundred cost little, and whose clocks can be moved.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

use clockskew_exporter::clock::Clock;
use clockskew_exporter::model::NodeId;
use clockskew_exporter::probe::Responder;
use clockskew_exporter::skew::Nanos;
use tokio::net::UdpSocket;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

use crate::support::ANY_PORT;

/// Longer than any pause within a burst, and shorter than that between two.
const BETWEEN_ROUNDS: Duration = Duration::from_millis(400);

#[derive(Default)]
struct State {
    offset_nanos: AtomicI64,
    rounds: AtomicU32,
}

/// The exporter's own responder, with stamps from userspace.
pub struct Peer {
    pub address: SocketAddr,
    state: Arc<State>,
    task: JoinHandle<()>,
}

impl Peer {
    pub fn start(runtime: &Handle) -> Self {
        let (socket, state) = (std::net::UdpSocket::bind(ANY_PORT).unwrap(), Arc::default());
        Self {
            address: socket.local_addr().unwrap(),
            task: runtime.spawn(answer(socket, Arc::clone(&state))),
            state,
        }
    }

    pub fn set_offset(&self, offset: Nanos) {
        self.state.offset_nanos.store(offset.0, Relaxed);
    }

    /// How many rounds of probes have begun.
    pub fn rounds(&self) -> u32 {
        self.state.rounds.load(Relaxed)
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn answer(socket: std::net::UdpSocket, state: Arc<State>) {
    socket.set_nonblocking(true).unwrap();
    let socket = UdpSocket::from_std(socket).unwrap();
    let mut responder = Responder::new(NodeId(rand::random()), Clock::default().resolution());
    let (mut request, mut last_heard) = ([0; 256], Instant::now());
    loop {
        let (length, sender) = socket.recv_from(&mut request).await.unwrap();
        let silence = std::mem::replace(&mut last_heard, Instant::now()).elapsed();
        state
            .rounds
            .fetch_add(u32::from(silence > BETWEEN_ROUNDS), Relaxed);
        let simulated_offset = Nanos(state.offset_nanos.load(Relaxed));
        let reading = Clock { simulated_offset }.reading();
        responder.handle_clock(reading);
        let reply =
            responder.handle_request(&request[..length], sender.ip(), None, reading.now.wall);
        if let Some(reply) = reply {
            socket.send_to(&reply, sender).await.unwrap();
        }
    }
}
