//! Who is connected to the nodes.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;
use scylla::client::session::Session;
use scylla::cluster::Node;

use super::session::{DRIVER_NAME, pinned, select};
use crate::input;
use crate::model::{Client, ClientDoubt, ClientScan, ScanFailure, ScanReason};

/// Of one node.
const MAX_CONNECTIONS: usize = 100_000;
const MAX_ADDRESSES: usize = 20_000;
/// Of one address.
const MAX_DRIVERS: usize = 4;
const MAX_DRIVER_CHARS: usize = 80;

/// The address, and the driver's name and version.
type Connection = (IpAddr, Option<String>, Option<String>);

/// Each node knows only its own clients.
pub async fn read_all(session: &Session, ignore: &[IpNet]) -> ClientScan {
    let mut census = Census::new(input::interface_addresses());
    let cluster = session.get_cluster_state();
    let members = cluster.get_nodes_info();
    let enabled = members.iter().filter(|node| node.is_enabled());
    let (reached, unreached): (Vec<_>, Vec<_>) = enabled.partition(|node| node.is_connected());
    for node in reached {
        match read(session, node).await {
            Ok(connections) => census.add(node.address.ip(), connections),
            Err(failure) => census.miss(ClientDoubt::Unread(failure.about(node.address))),
        }
        // The count is lost already, and the other nodes would log the same refusal.
        if census.gap.is_some() {
            break;
        }
    }
    ClientScan {
        members: members.len(),
        members_unreached: unreached.len(),
        ..census.finish(ignore)
    }
}

async fn read(session: &Session, node: &Node) -> Result<Vec<Connection>, ScanFailure> {
    let from = |table| {
        let columns = "address, driver_name, driver_version";
        let query = format!("SELECT {columns} FROM {table} LIMIT {MAX_CONNECTIONS}");
        select(session, pinned(&query, node), ())
    };
    match from("system_views.clients").await {
        // ScyllaDB keeps the same columns elsewhere. Cassandra 3.11 has neither table.
        Err(failure) if failure.reason == ScanReason::Schema => from("system.clients").await,
        connections => connections,
    }
}

#[derive(Default)]
struct Census {
    own_addresses: Vec<IpAddr>,
    clients: BTreeMap<IpAddr, Client>,
    nodes: usize,
    on_database_host: bool,
    gap: Option<ClientDoubt>,
}

impl Census {
    fn new(own_addresses: Vec<IpAddr>) -> Self {
        Self {
            own_addresses,
            ..Self::default()
        }
    }

    fn add(&mut self, node: IpAddr, connections: Vec<Connection>) {
        self.nodes += 1;
        self.on_database_host |= node.is_loopback() || self.own_addresses.contains(&node);
        if connections.len() >= MAX_CONNECTIONS {
            self.miss(ClientDoubt::TooMany);
        }
        for (address, name, version) in connections {
            // No exporter writes.
            if name.as_deref() != Some(DRIVER_NAME) {
                self.count(host_of(address, node), driver(name, version));
            }
        }
    }

    fn count(&mut self, address: IpAddr, driver: Option<String>) {
        if self.clients.len() == MAX_ADDRESSES && !self.clients.contains_key(&address) {
            return self.miss(ClientDoubt::TooMany);
        }
        let client = self.clients.entry(address).or_insert(Client {
            address,
            drivers: BTreeSet::new(),
            connections: 0,
        });
        client.connections += 1;
        if client.drivers.len() < MAX_DRIVERS {
            client.drivers.extend(driver);
        }
    }

    fn miss(&mut self, gap: ClientDoubt) {
        self.gap.get_or_insert(gap);
    }

    fn finish(self, ignore: &[IpNet]) -> ClientScan {
        let mut scan = ClientScan {
            on_database_host: self.on_database_host,
            members_asked: self.nodes,
            gap: self.gap,
            ..ClientScan::default()
        };
        for (address, client) in self.clients {
            if self.own_addresses.contains(&address) {
                scan.local += 1;
            } else if ignore.iter().any(|network| network.contains(&address)) {
                scan.ignored += 1;
            } else {
                scan.remote.push(client);
            }
        }
        scan
    }
}

/// What a node calls localhost is the node's host, and need not be this one.
fn host_of(client: IpAddr, node: IpAddr) -> IpAddr {
    let client = client.to_canonical();
    let is_localhost = client == Ipv4Addr::LOCALHOST || client == Ipv6Addr::LOCALHOST;
    if is_localhost && !node.is_loopback() {
        node
    } else {
        client
    }
}

fn driver(name: Option<String>, version: Option<String>) -> Option<String> {
    let words = format!("{} {}", name?, version.unwrap_or_default());
    let printable = words.trim().chars().filter(|it| !it.is_control());
    Some(printable.take(MAX_DRIVER_CHARS).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ip(text: &str) -> IpAddr {
        text.parse().unwrap()
    }

    fn connection(address: &str, name: &str) -> Connection {
        (ip(address), Some(name.into()), Some("1.0".into()))
    }

    /// Taken on the host 10.0.0.1.
    fn census(nodes: &[(&str, &[Connection])], ignore: &[IpNet]) -> ClientScan {
        let mut census = Census::new(vec![ip("127.0.0.1"), ip("10.0.0.1")]);
        for (node, connections) in nodes {
            census.add(ip(node), connections.to_vec());
        }
        census.finish(ignore)
    }

    fn addresses(scan: &ClientScan) -> Vec<String> {
        let clients = scan.remote.iter();
        clients.map(|it| it.address.to_string()).collect()
    }

    #[test]
    fn a_client_of_several_nodes_counts_once_and_no_exporter_counts() {
        let first = [
            connection("10.1.0.1", "java"),
            connection("10.1.0.2", DRIVER_NAME),
        ];
        let second = [
            connection("::ffff:10.1.0.1", "python"),
            (ip("10.1.0.1"), None, None),
        ];
        let scan = census(&[("10.0.0.1", &first), ("10.0.0.2", &second)], &[]);
        let expected = Client {
            address: ip("10.1.0.1"),
            drivers: ["java 1.0", "python 1.0"].map(String::from).into(),
            connections: 3,
        };
        assert_eq!(scan.remote, [expected]);
    }

    #[test]
    fn localhost_is_the_host_of_the_node_that_says_so() {
        let shells = [connection("127.0.0.1", "cqlsh"), connection("::1", "cqlsh")];
        let here = census(&[("10.0.0.1", &shells)], &[]);
        assert!(here.remote.is_empty() && here.local == 1 && here.on_database_host);
        let there = census(&[("10.0.0.2", &shells)], &[]);
        assert_eq!(addresses(&there), ["10.0.0.2"]);
        assert!(!there.on_database_host);
    }

    #[test]
    fn ignored_networks_are_only_counted() {
        let clients = [connection("10.244.3.7", "a"), connection("10.245.0.1", "a")];
        let scan = census(
            &[("10.0.0.1", &clients)],
            &["10.244.0.0/16".parse().unwrap()],
        );
        assert_eq!(addresses(&scan), ["10.245.0.1"]);
        assert_eq!(scan.ignored, 1);
    }

    #[test]
    fn what_clients_say_of_themselves_is_bounded() {
        let named = |number| connection("10.1.0.1", &format!("{number}\n{}", "é".repeat(999)));
        let scan = census(&[("10.0.0.1", &Vec::from_iter((0..9).map(named)))], &[]);
        let drivers = &scan.remote[0].drivers;
        assert_eq!(drivers.len(), MAX_DRIVERS);
        assert_eq!(drivers.first(), Some(&format!("0{}", "é".repeat(79))));
    }

    #[test]
    fn more_addresses_than_are_kept_leave_a_gap() {
        let clients = (0..=MAX_ADDRESSES as u32).map(|it| (Ipv4Addr::from(it).into(), None, None));
        let scan = census(&[("10.0.0.1", &Vec::from_iter(clients))], &[]);
        assert_eq!(scan.remote.len(), MAX_ADDRESSES);
        assert_eq!(scan.gap, Some(ClientDoubt::TooMany));
    }
}
