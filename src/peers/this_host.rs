//! How this host may be written in a list.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use crate::input;
use crate::model::Target;

#[derive(Clone, Debug)]
pub struct ThisHost {
    /// In lower case.
    pub name: String,
    pub addresses: Vec<IpAddr>,
    /// Where it answers probes.
    pub listen: SocketAddr,
}

impl Default for ThisHost {
    fn default() -> Self {
        Self {
            name: String::new(),
            addresses: Vec::new(),
            listen: (Ipv4Addr::UNSPECIFIED, 0).into(),
        }
    }
}

impl ThisHost {
    pub fn look_up(listen: SocketAddr) -> Self {
        let name = nix::unistd::gethostname().unwrap_or_default();
        Self {
            name: name.to_string_lossy().to_ascii_lowercase(),
            addresses: input::interface_addresses(),
            listen,
        }
    }

    /// Whether a probe sent there would reach this host's exporter.
    pub fn listens_on(&self, address: SocketAddr) -> bool {
        let (ip, listen) = (address.ip(), self.listen.ip());
        let is_local = || ip.is_loopback() || self.addresses.contains(&ip);
        address.port() == self.listen.port()
            && (ip == listen || listen.is_unspecified() && is_local())
    }

    /// For a name this is only a guess: another site may have a host of the same short name.
    pub fn resembles(&self, target: &Target) -> bool {
        let shortens = |long: &str, short| long.split('.').next() == Some(short);
        let (listed, own) = (target.host(), self.name.as_str());
        match target.address() {
            Some(address) => self.listens_on(address),
            None if target.port() != self.listen.port() => false,
            None => listed == own || shortens(listed, own) || shortens(own, listed),
        }
    }
}
