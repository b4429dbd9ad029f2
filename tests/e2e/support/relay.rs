//! A UDP relay that delays and drops packets, for kernels without netem.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::UdpSocket;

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

pub struct Relay {
    /// What clients probe in place of the server.
    pub address: SocketAddr,
    worker: Worker,
}

impl Relay {
    pub fn start(server: SocketAddr, out: Link, back: Link) -> Self {
        let front = std::net::UdpSocket::bind(ANY_PORT).unwrap();
        front.set_nonblocking(true).unwrap();
        Self {
            address: front.local_addr().unwrap(),
            worker: Worker::spawn(async move {
                let front = Arc::new(UdpSocket::from_std(front).unwrap());
                relay_requests(front, server, out, back).await;
            }),
        }
    }
}

/// Each client gets its own socket towards the server, so that replies find their way back.
async fn relay_requests(front: Arc<UdpSocket>, server: SocketAddr, out: Link, back: Link) {
    let mut rears = HashMap::new();
    let mut buffer = [0; 2048];
    for serial in 0.. {
        let (length, client) = front.recv_from(&mut buffer).await.unwrap();
        let rear = rears.entry(client).or_insert_with(|| {
            let rear = std::net::UdpSocket::bind(ANY_PORT).unwrap();
            rear.set_nonblocking(true).unwrap();
            let rear = Arc::new(UdpSocket::from_std(rear).unwrap());
            tokio::spawn(relay_replies(rear.clone(), front.clone(), client, back));
            rear
        });
        out.carry(serial, &buffer[..length], rear, server);
    }
}

async fn relay_replies(
    rear: Arc<UdpSocket>,
    front: Arc<UdpSocket>,
    client: SocketAddr,
    back: Link,
) {
    let mut buffer = [0; 2048];
    for serial in 0.. {
        let length = rear.recv(&mut buffer).await.unwrap();
        back.carry(serial, &buffer[..length], &front, client);
    }
}
