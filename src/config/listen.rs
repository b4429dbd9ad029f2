//! An address to listen on, which remembers where it was set.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, UdpSocket};

use serde::{Deserialize, Deserializer};
use socket2::{Domain, Socket, Type};

use super::error::{Error, Origin};
use crate::input::from_text;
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

    /// The listener is in blocking mode.
    pub fn bind_tcp(&self) -> Result<TcpListener, Error> {
        let socket = self.bind(Type::STREAM);
        let listener = socket.and_then(|socket| socket.listen(1024).map(|()| socket.into()));
        listener.map_err(|error| self.refusal("TCP", &error))
    }

    /// The socket is in blocking mode.
    pub fn bind_udp(&self) -> Result<UdpSocket, Error> {
        let socket = self.bind(Type::DGRAM).map(Socket::into);
        socket.map_err(|error| self.refusal("UDP", &error))
    }

    fn bind(&self, kind: Type) -> io::Result<Socket> {
        let no_ipv6 = |error: &io::Error| {
            matches!(
                error.raw_os_error(),
                Some(libc::EAFNOSUPPORT | libc::EADDRNOTAVAIL)
            )
        };
        match bind(self.address, kind) {
            Err(error) if self.address.ip() == Ipv6Addr::UNSPECIFIED && no_ipv6(&error) => {
                bind((Ipv4Addr::UNSPECIFIED, self.address.port()).into(), kind)
            }
            result => result,
        }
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

fn bind(address: SocketAddr, kind: Type) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(address), kind, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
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
    let text = text.trim().to_ascii_lowercase();
    let text = match text.split_once(':').unwrap_or((&text, "")) {
        ("", port) if !port.contains(':') => format!("[::]:{port}"),
        ("localhost", _) => text.replacen("localhost", "127.0.0.1", 1),
        _ => text,
    };
    let without_port = |_| text.trim_matches(['[', ']']).parse::<IpAddr>();
    let address = text
        .parse()
        .or_else(|e| without_port(e).map(|ip| (ip, DEFAULT_PORT).into()));
    address.map_err(|_| format!("expected {EXPECTED}"))
}

pub(super) struct ListenAddress(pub SocketAddr);

impl<'de> Deserialize<'de> for ListenAddress {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        from_text(deserializer, EXPECTED, parse_address).map(Self)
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
        ] {
            assert_eq!(parse_address(typed).unwrap().to_string(), meant);
        }
        for wrong in ["", ":", "9000", ":65536", "db-1:9000", "http://[::]:9000"] {
            assert!(parse_address(wrong).is_err(), "{wrong}");
        }
    }

    #[test]
    fn the_ipv6_wildcard_also_serves_ipv4() {
        let listen = Listen::from(parse_address(":0").unwrap());
        let listener = listen.bind_tcp().unwrap();
        let port = listener.local_addr().unwrap().port();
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
