//! The addresses of a host name, and of this host.

use std::io;
use std::net::{IpAddr, SocketAddr};

use hickory_resolver::Hosts;
use hickory_resolver::proto::op::Query;
use hickory_resolver::proto::rr::{Name, RecordType};

use crate::model::Target;

/// Looks the name up as every other program on this host would.
pub async fn resolve(target: &Target) -> io::Result<Vec<SocketAddr>> {
    let (name, port) = (target.lookup_name(), target.port());
    if target.is_absolute() {
        // The C library does not find a name with a final dot in the hosts file.
        let name = name.clone();
        let listed = tokio::task::spawn_blocking(move || in_hosts_file(&name, port)).await?;
        if let Some(addresses) = listed {
            return Ok(addresses);
        }
    }
    Ok(tokio::net::lookup_host((name, port)).await?.collect())
}

fn in_hosts_file(name: &str, port: u16) -> Option<Vec<SocketAddr>> {
    let (hosts, name) = (Hosts::from_system().ok()?, Name::from_ascii(name).ok()?);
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
