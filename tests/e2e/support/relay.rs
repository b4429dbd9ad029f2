//! A UDP relay that delays and drops packets, for kernels without netem, or balances them.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use tokio::net::UdpSocket;
use tokio::sync::watch;

use super::ports::ANY_PORT;
use super::worker::Worker;

/// One direction of the path.
#[derive(Clone, Copy, Debug, Default)]
pub struct Link {
    pub delay: Duration,
    /// The share of packets that is dropped, evenly spaced.
    pub loss: f64,
}

impl Link {
    pub const CUT: Self = Self {
        delay: Duration::ZERO,
        loss: 1.0,
    };

    pub fn delayed(delay: Duration) -> Self {
        Self { delay, loss: 0.0 }
    }

    /// Whether the packet with this serial number gets through.
    fn passes(self, serial: u32) -> bool {
        let lost_before = |serial: u32| (f64::from(serial) * self.loss) as u32;
        lost_before(serial) == lost_before(serial + 1)
    }

    fn carry(self, serial: u32, packet: &[u8], socket: &Arc<UdpSocket>, to: SocketAddr) {
        if self.passes(serial) {
            let (packet, socket) = (packet.to_vec(), Arc::clone(socket));
            tokio::spawn(async move {
                tokio::time::sleep(self.delay).await;
                socket.send_to(&packet, to).await
            });
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Path {
    out: Link,
    back: Link,
}

pub struct Relay {
    /// What clients probe in place of the server.
    pub address: SocketAddr,
    path: watch::Sender<Path>,
    worker: Worker,
}

impl Relay {
    pub fn start(server: SocketAddr, out: Link, back: Link) -> Self {
        Self::routing(move |_, _| server, Path { out, back }, ANY_PORT)
    }

    /// The server sees the requests come from this address.
    pub fn sending_from(source: IpAddr, server: SocketAddr) -> Self {
        Self::routing(move |_, _| server, Path::default(), (source, 0).into())
    }

    /// Sends `turn` requests to one server, then as many to the next.
    pub fn balancing(servers: Vec<SocketAddr>, turn: u32) -> Self {
        let route = move |serial, _| servers[(serial / turn) as usize % servers.len()];
        Self::routing(route, Path::default(), ANY_PORT)
    }

    /// Keeps each source port on one server, and gives a new port the next.
    pub fn balancing_flows(servers: Vec<SocketAddr>) -> Self {
        Self::routing(
            move |_, flow| servers[flow % servers.len()],
            Path::default(),
            ANY_PORT,
        )
    }

    /// Changes the path for the packets that are yet to come.
    pub fn set(&self, out: Link, back: Link) {
        self.path.send_replace(Path { out, back });
    }

    /// `route` gives the server from the serial numbers of a request and of its source port.
    fn routing(
        route: impl Fn(u32, usize) -> SocketAddr + Send + 'static,
        path: Path,
        source: SocketAddr,
    ) -> Self {
        let front = std::net::UdpSocket::bind(ANY_PORT).unwrap();
        front.set_nonblocking(true).unwrap();
        let (path, current) = watch::channel(path);
        Self {
            address: front.local_addr().unwrap(),
            path,
            worker: Worker::spawn(async move {
                let front = Arc::new(UdpSocket::from_std(front).unwrap());
                relay_requests(front, route, current, source).await;
            }),
        }
    }
}

/// Each client gets its own socket towards the server, so that replies find their way back.
async fn relay_requests(
    front: Arc<UdpSocket>,
    route: impl Fn(u32, usize) -> SocketAddr,
    path: watch::Receiver<Path>,
    source: SocketAddr,
) {
    let mut rears = HashMap::new();
    let mut buffer = [0; 2048];
    for serial in 0.. {
        let (length, client) = front.recv_from(&mut buffer).await.unwrap();
        let flows = rears.len();
        let (rear, flow) = rears.entry(client).or_insert_with(|| {
            let rear = std::net::UdpSocket::bind(source).unwrap();
            rear.set_nonblocking(true).unwrap();
            let rear = Arc::new(UdpSocket::from_std(rear).unwrap());
            tokio::spawn(relay_replies(
                rear.clone(),
                front.clone(),
                client,
                path.clone(),
            ));
            (rear, flows)
        });
        let out = path.borrow().out;
        out.carry(serial, &buffer[..length], rear, route(serial, *flow));
    }
}

async fn relay_replies(
    rear: Arc<UdpSocket>,
    front: Arc<UdpSocket>,
    client: SocketAddr,
    path: watch::Receiver<Path>,
) {
    let mut buffer = [0; 2048];
    for serial in 0.. {
        let length = rear.recv(&mut buffer).await.unwrap();
        let back = path.borrow().back;
        back.carry(serial, &buffer[..length], &front, client);
    }
}
