//! A peer's or server's name in its normal form.
//!
//! The normal form is hashed to choose witnesses, so it never changes between releases.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::num::NonZeroU16;
use std::sync::Arc;

use serde::{Serialize, Serializer};

/// TCP for the web server, and UDP for probes.
pub const DEFAULT_PORT: u16 = 10123;
pub const NTP_PORT: u16 = 123;

/// `host:port` in lower case. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Target {
    normal: Arc<str>,
    /// Written with a final dot. That steers the lookup, and is no part of labels, order or rank.
    absolute: bool,
}

/// Where a target leads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Addresses {
    /// The first lookup is still running.
    Pending,
    /// No lookup has succeeded yet.
    Unresolved,
    /// The last good lookup, never empty, best address first.
    Known(Vec<SocketAddr>),
}

impl Addresses {
    pub fn known(&self) -> &[SocketAddr] {
        match self {
            Self::Known(all) => all,
            Self::Pending | Self::Unresolved => &[],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseTargetError {
    #[error(r#"expected one host name or IP address, such as "db-1", "10.0.0.1:10123" or "[fd00::1]:10123""#)]
    Host,
    #[error("expected a port from 1 to 65535")]
    Port,
    #[error(r#"expected "host" or "host:port", not a URL"#)]
    Url,
    #[error("expected the address of one host, not a wildcard, broadcast or multicast address")]
    NotUnicast,
}

impl Target {
    /// Reads `host`, `host:port`, `[ipv6]:port` or a bare IPv6 address.
    pub fn parse(text: &str, default_port: u16) -> Result<Self, ParseTargetError> {
        let text = text.trim();
        if text.contains("://") {
            return Err(ParseTargetError::Url);
        }
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if host.ends_with(']') || !host.contains(':') => {
                let port = port.trim().parse().or(Err(ParseTargetError::Port))?;
                (host.trim_end(), NonZeroU16::get(port))
            }
            _ => (text, default_port),
        };
        Ok(Self {
            normal: format!("{}:{port}", normal_host(host)?).into(),
            absolute: host.ends_with('.'),
        })
    }

    pub fn is_absolute(&self) -> bool {
        self.absolute
    }

    /// The name to give a resolver, on which a final dot turns the search list off.
    pub fn lookup_name(&self) -> String {
        format!("{}{}", self.host(), if self.absolute { "." } else { "" })
    }

    pub fn as_str(&self) -> &str {
        &self.normal
    }

    /// Without the brackets of an IPv6 address.
    pub fn host(&self) -> &str {
        self.parts().0.trim_matches(['[', ']'])
    }

    pub fn port(&self) -> u16 {
        self.parts().1.parse().unwrap_or_default()
    }

    pub fn with_port(&self, port: u16) -> Self {
        Self {
            normal: format!("{}:{port}", self.parts().0).into(),
            absolute: self.absolute,
        }
    }

    /// The address, if the target is one and needs no lookup.
    pub fn address(&self) -> Option<SocketAddr> {
        self.normal.parse().ok()
    }

    fn parts(&self) -> (&str, &str) {
        self.normal.rsplit_once(':').unwrap_or_default()
    }
}

fn normal_host(host: &str) -> Result<String, ParseTargetError> {
    let bracketed = host.strip_prefix('[').and_then(|h| h.strip_suffix(']'));
    let literal = bracketed.unwrap_or(host);
    if let Ok(ip) = literal.parse::<IpAddr>() {
        return match ip.to_canonical() {
            ip if ip.is_unspecified() || ip.is_multicast() => Err(ParseTargetError::NotUnicast),
            IpAddr::V4(ip) if ip.is_broadcast() => Err(ParseTargetError::NotUnicast),
            IpAddr::V4(ip) => Ok(ip.to_string()),
            IpAddr::V6(ip) => Ok(format!("[{ip}]")),
        };
    }
    if let Some((ip, interface)) = literal.split_once('%') {
        let ip = ip.parse().ok().filter(Ipv6Addr::is_unicast_link_local);
        let ip = ip.filter(|_| interface.split('.').all(is_label));
        return ip
            .map(|ip| format!("[{ip}%{interface}]"))
            .ok_or(ParseTargetError::Host);
    }
    let name = host.strip_suffix('.').unwrap_or(host);
    // A mistyped address must not pass as a name: the C library reads 10.1 and 010.0.0.1 its own way.
    let last_label = name.rsplit('.').next().unwrap_or(name);
    let numeric = last_label.bytes().all(|b| b.is_ascii_digit());
    if name.len() > 253 || numeric || !name.split('.').all(is_label) {
        return Err(ParseTargetError::Host);
    }
    Ok(name.to_ascii_lowercase())
}

fn is_label(label: &str) -> bool {
    let allowed = |b: u8| b.is_ascii_alphanumeric() || b == b'-' || b == b'_';
    (1..=63).contains(&label.len()) && label.bytes().all(allowed)
}

impl From<SocketAddr> for Target {
    fn from(address: SocketAddr) -> Self {
        let address = match address.ip().to_canonical() {
            IpAddr::V4(ip) => (ip, address.port()).into(),
            IpAddr::V6(_) => address,
        };
        Self {
            normal: address.to_string().into(),
            absolute: false,
        }
    }
}

impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        self.normal == other.normal
    }
}

impl Eq for Target {}

impl PartialOrd for Target {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Target {
    fn cmp(&self, other: &Self) -> Ordering {
        self.normal.cmp(&other.normal)
    }
}

impl Hash for Target {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.normal.hash(state);
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.normal)
    }
}

impl Serialize for Target {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.normal)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn the_normal_form_is_fixed() {
        for (typed, normal) in [
            ("db-1", "db-1:10123"),
            (" DB-1.Example.COM. ", "db-1.example.com:10123"),
            ("db_1 : 0123", "db_1:123"),
            ("10.0.0.1:9", "10.0.0.1:9"),
            ("::1", "[::1]:10123"),
            ("[::1]", "[::1]:10123"),
            ("[FD00:0:0::01]:9", "[fd00::1]:9"),
            ("fd00::1:123", "[fd00::1:123]:10123"),
            ("::ffff:10.0.0.1", "10.0.0.1:10123"),
            ("FE80::1%enP1.7", "[fe80::1%enP1.7]:10123"),
        ] {
            assert_eq!(Target::parse(typed, 10123).unwrap().as_str(), normal);
        }
    }

    #[test]
    fn a_final_dot_reaches_the_lookup_and_nothing_else() {
        let [absolute, relative] =
            ["db-2.example.:9", "db-2.example:9"].map(|text| Target::parse(text, 1).unwrap());
        assert_eq!(absolute.with_port(7).lookup_name(), "db-2.example.");
        assert_eq!(relative.lookup_name(), "db-2.example");
        assert_eq!(absolute, relative);
    }

    #[test]
    fn a_wrong_target_is_refused_for_its_own_reason() {
        use ParseTargetError::*;
        for (typed, reason) in [
            ("", Host),
            (":10123", Host),
            ("db-1, db-2", Host),
            ("db..example", Host),
            ("10.0.0.256", Host),
            ("010.0.0.1", Host),
            ("10.0.0.0/8", Host),
            ("fd00::1:10123", Host),
            ("[db-1]:9", Host),
            ("db-1:", Port),
            ("db-1:0", Port),
            ("db-1:65536", Port),
            ("http://db-1:10123/metrics", Url),
            ("0.0.0.0", NotUnicast),
            ("[ff02::1]:123", NotUnicast),
        ] {
            assert_eq!(Target::parse(typed, 10123), Err(reason), "{typed}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn normalising_twice_changes_nothing(text in r"[ \[]?[0-9a-fA-F.:%é-]{0,9}\]?(:[0-9]{1,5})?") {
            if let Ok(target) = Target::parse(&text, 10123) {
                prop_assert_eq!(Target::parse(target.as_str(), 1), Ok(target));
            }
        }

        #[test]
        fn an_address_has_one_form_however_it_arrives(ip: IpAddr, port in 1u16..) {
            if let Ok(target) = Target::parse(&ip.to_string(), port) {
                prop_assert_eq!(target.address(), Some((ip.to_canonical(), port).into()));
                prop_assert_eq!(target, Target::from(SocketAddr::new(ip, port)));
            }
        }
    }
}
