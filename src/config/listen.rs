//! An address to listen on, which remembers where it was set.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, UdpSocket};
use std::{fmt, io};

use nix::net::if_::if_nametoindex;
use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};
use socket2::{Domain, Socket, Type};

use super::error::{Error, Origin};
use super::settings::distinct;
use crate::input::{from_text, limits};
use crate::model::DEFAULT_PORT;

const EXPECTED: &str =
    r#"an IP address and port, such as ":10123", "10.0.0.1:10123" or "[::1]:10123""#;

#[derive(Clone, Debug)]
pub struct Listen {
    pub address: SocketAddr,
    origin: Origin,
}

impl Listen {
    pub(super) fn new(address: SocketAddr, origin: Origin) -> Self {
        Self { address, origin }
    }

    /// The default, whose errors name the settings that change it.
    pub(super) fn everywhere(section: &str) -> Self {
        let origin = format!("{section}.listen or --{section}.listen-address (not set)");
        let address = (Ipv6Addr::UNSPECIFIED, DEFAULT_PORT).into();
        Self::new(address, Origin::named(origin))
    }

    /// Each address once, in the order given.
    pub(super) fn each(addresses: &[SocketAddr], origin: &Origin) -> Result<Vec<Self>, Error> {
        if addresses.is_empty() || addresses.len() > limits::WEB_ADDRESSES {
            let most = limits::WEB_ADDRESSES;
            return Err(origin.error(format!("expected 1 to {most} addresses")));
        }
        let addresses = distinct(addresses).into_iter();
        Ok(addresses.map(|&it| Self::new(it, origin.clone())).collect())
    }

    /// The listeners are in blocking mode. `[::]` leaves IPv4 to others of them on its port, and
    /// then has no listener on a host without IPv6.
    pub fn bind_tcp(all: &[Self]) -> Result<Vec<TcpListener>, Error> {
        let open = |listen: &Self| {
            let port = listen.address.port();
            let has_ipv4 = |it: &Self| it.address.is_ipv4() && it.address.port() == port;
            let socket = match port != 0 && all.iter().any(has_ipv4) {
                true => match bind(listen.address, Type::STREAM, true) {
                    Err(error) if listen.lacks_ipv6(&error) => return None,
                    socket => socket,
                },
                false => listen.bind(Type::STREAM),
            };
            let listener = socket.and_then(|socket| socket.listen(1024).map(|()| socket.into()));
            Some(listener.map_err(|error| listen.refusal("TCP", &error)))
        };
        all.iter().filter_map(open).collect()
    }

    /// The socket is in blocking mode.
    pub fn bind_udp(&self) -> Result<UdpSocket, Error> {
        let socket = self.bind(Type::DGRAM).map(Socket::into);
        socket.map_err(|error| self.refusal("UDP", &error))
    }

    fn bind(&self, kind: Type) -> io::Result<Socket> {
        let ipv4 = (Ipv4Addr::UNSPECIFIED, self.address.port()).into();
        match bind(self.address, kind, false) {
            Err(error) if self.lacks_ipv6(&error) => bind(ipv4, kind, false),
            result => result,
        }
    }

    /// Only the wildcard can do without it.
    fn lacks_ipv6(&self, error: &io::Error) -> bool {
        let code = error.raw_os_error();
        self.address.ip() == Ipv6Addr::UNSPECIFIED
            && matches!(code, Some(libc::EAFNOSUPPORT | libc::EADDRNOTAVAIL))
    }

    fn refusal(&self, protocol: &str, error: &io::Error) -> Error {
        let expected = match error.kind() {
            io::ErrorKind::AddrInUse => "a free port",
            io::ErrorKind::PermissionDenied => "a port that this user may open",
            _ => "an address of this host",
        };
        let address = self.address;
        self.origin.error(format!(
            "expected {expected}, but cannot listen on {protocol} {address}: {error}"
        ))
    }
}

fn bind(address: SocketAddr, kind: Type, only_v6: bool) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(address), kind, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(only_v6)?;
    }
    // A restart must not wait for old connections. On UDP this would let two exporters share a port.
    socket.set_reuse_address(kind == Type::STREAM)?;
    socket.bind(&address.into())?;
    Ok(socket)
}

impl From<SocketAddr> for Listen {
    fn from(address: SocketAddr) -> Self {
        Self::new(address, Origin::named("listen address"))
    }
}

impl PartialEq for Listen {
    fn eq(&self, other: &Self) -> bool {
        self.address == other.address
    }
}

pub fn parse_address(text: &str) -> Result<SocketAddr, String> {
    let text = with_numbered_zone(text.trim())?.to_ascii_lowercase();
    let text = match text.split_once(':').unwrap_or((&text, "")) {
        ("", port) if !port.contains(':') => format!("[::]:{port}"),
        ("localhost", _) => text.replacen("localhost", "127.0.0.1", 1),
        _ => text,
    };
    let host = text.trim_matches(['[', ']']);
    let address = (text.parse())
        .or_else(|_| format!("{host}:{DEFAULT_PORT}").parse())
        .or_else(|_| format!("[{host}]:{DEFAULT_PORT}").parse());
    address.map_err(|_| format!("expected {EXPECTED}"))
}

/// The standard library takes `[fe80::1%2]`, and people type `[fe80::1%eth0]`.
fn with_numbered_zone(text: &str) -> Result<String, String> {
    let Some((ip, rest)) = text.split_once('%') else {
        return Ok(text.into());
    };
    let (zone, port) = rest.split_at(rest.find(']').unwrap_or(rest.len()));
    let index = if_nametoindex(zone).or_else(|_| zone.parse());
    let index = index.map_err(|_| format!("expected an interface of this host, not {zone:?}"))?;
    Ok(format!("{ip}%{index}{port}"))
}

pub(super) struct ListenAddress(pub SocketAddr);

impl<'de> Deserialize<'de> for ListenAddress {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        from_text(deserializer, EXPECTED, parse_address).map(Self)
    }
}

/// One address, or a list of them.
pub(super) struct ListenAddresses(pub Vec<SocketAddr>);

impl<'de> Deserialize<'de> for ListenAddresses {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for ListenAddresses {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(EXPECTED)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self, E> {
        Ok(Self(vec![parse_address(text).map_err(E::custom)?]))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(ListenAddress(address)) = entries.next_element()? {
            self.0.push(address);
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpStream;

    use super::*;

    #[test]
    fn addresses_are_read_as_people_type_them() {
        for (typed, meant) in [
            (":9000", "[::]:9000"),
            (" 0.0.0.0:0 ", "0.0.0.0:0"),
            ("LocalHost:9000", "127.0.0.1:9000"),
            ("localhost", "127.0.0.1:10123"),
            ("10.0.0.1", "10.0.0.1:10123"),
            ("::", "[::]:10123"),
            ("::1", "[::1]:10123"),
            ("[FD00::1]", "[fd00::1]:10123"),
            ("[FE80::1%lo]:9000", "[fe80::1%1]:9000"),
            ("fe80::1%lo", "[fe80::1%1]:10123"),
            ("[fe80::1%7]", "[fe80::1%7]:10123"),
        ] {
            assert_eq!(parse_address(typed).unwrap().to_string(), meant);
        }
        for wrong in ["", ":", "9000", ":65536", "db-1:9000", "http://[::]:9000"] {
            assert!(parse_address(wrong).is_err(), "{wrong}");
        }
    }

    #[test]
    fn an_unknown_interface_is_named() {
        let error = parse_address("[fe80::1%Eth77]:9000").unwrap_err();
        assert_eq!(error, r#"expected an interface of this host, not "Eth77""#);
    }

    #[test]
    fn the_ipv6_wildcard_also_serves_ipv4() {
        let listen = Listen::from(parse_address(":0").unwrap());
        let listeners = Listen::bind_tcp(&[listen]).unwrap();
        let port = listeners[0].local_addr().unwrap().port();
        assert!(TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok());
    }

    #[test]
    fn a_port_in_use_names_the_setting() {
        let any = Listen::from(parse_address("127.0.0.1:0").unwrap());
        let taken = any.bind_udp().unwrap();
        let listen = Listen::new(taken.local_addr().unwrap(), Origin::named("--flag"));
        let error = listen.bind_udp().unwrap_err().to_string();
        assert!(error.starts_with("--flag: expected a free port"), "{error}");
    }
}
