//! The addresses of a host name, and of this host.
//!
//! A lookup holds a thread and a socket until the name server answers, or the C library gives up.
//! So lookups take turns, and each kind has its own queue.

use std::io;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::time::Duration;

use hickory_resolver::Hosts;
use hickory_resolver::proto::op::Query;
use hickory_resolver::proto::rr::{Name, RecordType};

use crate::model::Target;
use crate::task::{Descriptors, Pool, Turn};

const NARROWEST: usize = 8;
static SERVERS: Pool = Pool::new("lookup", NARROWEST);
static PEERS: Pool = Pool::new("lookup", 2 * NARROWEST);
static SLOW: Pool = Pool::new("lookup", NARROWEST);
static HOSTS_FILE: Pool = Pool::new("lookup", 1);

/// A wait for a turn that is longer than this means that name servers are silent.
const LONG_WAIT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// NTP servers and databases.
    Servers,
    Peers,
    /// Names whose last lookup was slow, which would hold up the others again.
    Slow,
}

impl Lane {
    /// Where descriptors are few, so are the turns.
    pub async fn turn(self) -> Turn {
        let pool = match self {
            Self::Servers => &SERVERS,
            Self::Peers => &PEERS,
            Self::Slow => &SLOW,
        };
        let places = Descriptors::now().scarcity().min(NARROWEST);
        pool.turn(places as u32).await
    }
}

/// Looks a server's name up as every other program on this host would.
pub async fn resolve(target: &Target) -> io::Result<Vec<SocketAddr>> {
    match target.address() {
        Some(address) => Ok(vec![address]),
        None => resolve_in(Lane::Servers.turn().await, target).await,
    }
}

pub async fn resolve_in(turn: Turn, target: &Target) -> io::Result<Vec<SocketAddr>> {
    let target = target.clone();
    let ask = move || {
        // The C library does not find a name with a final dot in the hosts file.
        let listed = target.is_absolute().then(|| in_hosts_file(&target));
        match listed.flatten() {
            Some(addresses) => Ok(addresses),
            None => ((target.lookup_name(), target.port()).to_socket_addrs()).map(Vec::from_iter),
        }
    };
    turn.run(ask).await.map_err(io::Error::other)?
}

/// What the hosts file says, for a name that has been kept waiting and may need no name server.
pub async fn resolve_out_of_turn(target: &Target) -> Option<Vec<SocketAddr>> {
    tokio::time::sleep(LONG_WAIT).await;
    let target = target.clone();
    HOSTS_FILE.run(move || in_hosts_file(&target)).await.ok()?
}

fn in_hosts_file(target: &Target) -> Option<Vec<SocketAddr>> {
    let mut name = Name::from_ascii(target.lookup_name()).ok()?;
    name.set_fqdn(true);
    let (hosts, port) = (Hosts::from_system().ok()?, target.port());
    let lookups = [RecordType::A, RecordType::AAAA]
        .map(|record_type| hosts.lookup_static_host(&Query::query(name.clone(), record_type)));
    let records = lookups.iter().flatten().flat_map(|lookup| lookup.answers());
    let addresses = records.filter_map(|record| Some((record.data.ip_addr()?, port).into()));
    Some(addresses.collect::<Vec<_>>()).filter(|addresses| !addresses.is_empty())
}

/// This host's. Empty where a sandbox forbids netlink.
pub fn interface_addresses() -> Vec<IpAddr> {
    let interfaces = nix::ifaddrs::getifaddrs().into_iter().flatten();
    let addresses = interfaces.filter_map(|interface| {
        let address = interface.address?;
        let v4 = address.as_sockaddr_in().map(|v4| v4.ip().into());
        v4.or(address.as_sockaddr_in6().map(|v6| v6.ip().into()))
    });
    addresses.collect()
}
