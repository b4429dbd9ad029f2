//! The addresses of the simulated network, and what stands behind each.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use clockskew_exporter::model::Target;

const PORT: u16 = 10123;
const BALANCERS: u8 = 255;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Address {
    /// A machine answers at any number of addresses. The first is number 0.
    Machine(usize, u8),
    Balancer(usize),
    /// The time daemon of whichever host asks.
    Loopback,
}

impl From<Address> for SocketAddr {
    fn from(address: Address) -> Self {
        let numbered = |net: u8, index: usize| {
            let [high, low] = u16::try_from(index + 1).unwrap().to_be_bytes();
            (Ipv4Addr::new(10, net, high, low), PORT).into()
        };
        match address {
            Address::Machine(machine, which) => numbered(which, machine),
            Address::Balancer(index) => numbered(BALANCERS, index),
            Address::Loopback => (Ipv4Addr::LOCALHOST, 123).into(),
        }
    }
}

impl From<SocketAddr> for Address {
    fn from(address: SocketAddr) -> Self {
        let IpAddr::V4(ip) = address.ip() else {
            unreachable!("every machine has an IPv4 address")
        };
        let [_, net, high, low] = ip.octets();
        let index = usize::from(u16::from_be_bytes([high, low])) - 1;
        match net {
            _ if ip.is_loopback() => Self::Loopback,
            BALANCERS => Self::Balancer(index),
            which => Self::Machine(index, which),
        }
    }
}

impl Address {
    pub fn of(machine: usize) -> Self {
        Self::Machine(machine, 0)
    }

    pub fn target(self) -> Target {
        SocketAddr::from(self).into()
    }
}

/// How a machine is usually listed: by its first address.
pub fn name(machine: usize) -> Target {
    Address::of(machine).target()
}
