//! Finding this node's own entry in the peer list without probing it, to learn its zone.

use std::net::{IpAddr, SocketAddr};

use super::{Member, Target, Zone};

#[derive(Debug)]
pub struct Identity {
    host_name: String,
    addresses: Vec<IpAddr>,
    port: u16,
}

impl Identity {
    pub fn of_this_host(listen: SocketAddr) -> Self {
        let host_name = nix::unistd::gethostname().unwrap_or_default();
        Self {
            host_name: host_name.to_string_lossy().to_ascii_lowercase(),
            addresses: match listen.ip() {
                ip if ip.is_unspecified() => interface_addresses(),
                ip => vec![ip],
            },
            port: listen.port(),
        }
    }

    /// `None` also if entries of different zones look like this node.
    pub fn zone_in(&self, members: &[Member]) -> Option<Zone> {
        let own = members
            .iter()
            .filter(|m| m.zone.is_some() && self.is(&m.target));
        let mut zones = own.filter_map(|member| member.zone.as_ref());
        let zone = zones.next()?;
        zones.all(|other| other == zone).then(|| zone.clone())
    }

    fn is(&self, target: &Target) -> bool {
        let shortens = |long: &str, short| long.split('.').next() == Some(short);
        let (listed, own) = (target.host(), self.host_name.as_str());
        let same_host = match target.address() {
            Some(address) => self.addresses.contains(&address.ip()),
            None => listed == own || shortens(listed, own) || shortens(own, listed),
        };
        same_host && target.port() == self.port
    }
}

/// Empty where a sandbox forbids netlink.
pub fn interface_addresses() -> Vec<IpAddr> {
    let interfaces = nix::ifaddrs::getifaddrs().into_iter().flatten();
    let addresses = interfaces.filter_map(|interface| {
        let address = interface.address?;
        let v4 = address.as_sockaddr_in().map(|v4| v4.ip().into());
        v4.or(address.as_sockaddr_in6().map(|v6| v6.ip().into()))
    });
    addresses.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn zone(host_name: &str, list: &[(&str, &str)]) -> Option<Zone> {
        let identity = Identity {
            host_name: host_name.into(),
            addresses: vec![[10, 0, 0, 1].into()],
            port: 10123,
        };
        let members = list.iter().map(|(target, zone)| Member {
            target: Target::parse(target, 10123).unwrap(),
            zone: Zone::new(zone),
        });
        identity.zone_in(&members.collect::<Vec<_>>())
    }

    #[test]
    fn the_own_entry_is_found_by_short_name_full_name_or_address() {
        let eu = Zone::new("eu");
        assert_eq!(zone("db-1", &[("db-10", "us"), ("db-1.example", "eu")]), eu);
        assert_eq!(zone("db-1.example", &[("db-1", "eu")]), eu);
        assert_eq!(zone("db-1.eu", &[("db-1.us", "us"), ("db-1.eu", "eu")]), eu);
        assert_eq!(zone("x", &[("10.0.0.1:9", "us"), ("10.0.0.1", "eu")]), eu);
    }

    #[test]
    fn a_name_that_fits_two_zones_gives_neither() {
        assert_eq!(zone("db-1", &[("db-1.us", "us"), ("db-1.eu", "eu")]), None);
    }
}
