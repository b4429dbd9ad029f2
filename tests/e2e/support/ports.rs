//! Ports for servers whose address must be known before they start.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::ops::Range;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{self as unix, UnixDatagram};
use std::sync::Mutex;

/// Loopback, with the port left to the kernel.
pub const ANY_PORT: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

/// Below the ephemeral range, so the kernel never hands one of these to another socket.
const PORTS: Range<u16> = 20_000..32_000;

/// A claim is an abstract socket name: other test runs see it, and it ends with this process.
static CLAIMS: Mutex<Vec<UnixDatagram>> = Mutex::new(Vec::new());

/// A port that is free for both TCP and UDP, and that no other test will be given.
pub fn free_port() -> u16 {
    PORTS.into_iter().find(|&port| claim(port)).unwrap()
}

/// [`free_port`] on 127.0.0.1.
pub fn free_address() -> SocketAddr {
    (Ipv4Addr::LOCALHOST, free_port()).into()
}

fn claim(port: u16) -> bool {
    let name = unix::SocketAddr::from_abstract_name(format!("clockskew-test-{port}")).unwrap();
    let Ok(claim) = UnixDatagram::bind_addr(&name) else {
        return false;
    };
    CLAIMS.lock().unwrap().push(claim);
    let address = (Ipv4Addr::LOCALHOST, port);
    TcpListener::bind(address).is_ok() && UdpSocket::bind(address).is_ok()
}
