//! Who the responder answers.

use std::collections::HashSet;
use std::net::IpAddr;
use std::sync::Arc;

use ipnet::IpNet;

#[derive(Clone, Debug, Default)]
pub struct AllowList {
    /// If set, these alone get answers.
    pub networks: Option<Vec<IpNet>>,
    /// Answered by default, beside loopback and private ranges.
    pub known_peers: Arc<HashSet<IpAddr>>,
}

impl AllowList {
    pub fn admits(&self, address: IpAddr) -> bool {
        // A dual-stack socket shows IPv4 clients as IPv6.
        let address = address.to_canonical();
        match &self.networks {
            Some(networks) => networks.iter().any(|network| network.contains(&address)),
            None => is_private(address) || self.known_peers.contains(&address),
        }
    }
}

fn is_private(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(v4) => {
            // Kubernetes and overlay networks use the shared range of RFC 6598.
            let shared = matches!(v4.octets(), [100, 64..128, ..]);
            v4.is_loopback() || v4.is_private() || v4.is_link_local() || shared
        }
        IpAddr::V6(v6) => v6.is_loopback() || v6.is_unique_local() || v6.is_unicast_link_local(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admits(list: &AllowList, address: &str) -> bool {
        list.admits(address.parse().unwrap())
    }

    #[test]
    fn the_default_admits_private_ranges_and_known_peers_only() {
        let list = AllowList {
            networks: None,
            known_peers: Arc::new(["192.0.2.7".parse().unwrap()].into()),
        };
        for address in [
            "127.0.0.1",
            "::1",
            "10.1.2.3",
            "100.64.0.1",
            "fd00::1",
            "::ffff:192.0.2.7",
        ] {
            assert!(admits(&list, address), "{address}");
        }
        for address in [
            "192.0.2.8",
            "::ffff:192.0.2.8",
            "100.128.0.1",
            "2001:db8::1",
        ] {
            assert!(!admits(&list, address), "{address}");
        }
    }

    #[test]
    fn an_explicit_list_replaces_the_default() {
        let list = AllowList {
            networks: Some(vec!["192.0.2.0/24".parse().unwrap()]),
            known_peers: Arc::new(["10.0.0.1".parse().unwrap()].into()),
        };
        assert!(admits(&list, "::ffff:192.0.2.8"));
        assert!(!admits(&list, "10.0.0.1"));
        assert!(!admits(&list, "127.0.0.1"));
    }
}
