//! Writers that nobody watches, on a real Cassandra. Loopback addresses stand in for hosts.

use std::net::UdpSocket;

use serde_json::{Value, json};

use super::servers::{Cassandra, PASSWORD};
use super::*;
use crate::support::{Relay, free_port, peers_config};
use crate::web::{browser::Tab, page::inspect};

pub const UNWATCHED: &str = "clockskew_unwatched_clients";
pub const DOUBT: &str = "clockskew_clients_doubt_info";

#[track_caller]
fn report_when(exporter: &Exporter, unwatched: u8) -> Value {
    exporter.scrape_until(&format!("{unwatched} clients are unwatched"), |scrape| {
        scrape.get(UNWATCHED, &[("database", "main")]) == Some(unwatched.into())
    });
    exporter.get("/api/v1/status").json()["stored"]["sources"][0]["clients"].take()
}

#[test]
#[ignore = "needs Cassandra and Chromium; run tests/run"]
fn a_client_is_unwatched_unless_it_is_listed_probes_the_node_is_ignored_or_is_an_exporter() {
    let node = Cassandra::shared();
    let (application, stranger) = ([127, 0, 7, 2], [127, 0, 7, 3]);
    let _others = [
        node.connect_from([127, 0, 7, 1], "listed"),
        node.connect_from(application, "application"),
        node.connect_from([127, 0, 8, 1], "pod"),
        node.connect_from([127, 0, 7, 4], "clockskew-exporter"),
    ];
    let unwatched = node.connect_from(stranger, "Acme <b>driver</b>");
    let config = peers_config([format!("127.0.7.1:{}", free_port())])
        + &node.config("main", &[])
        + "all_nodes = false\nignore_clients = ['127.0.8.0/24']";
    let exporter = Exporter::start(&config);
    report_when(&exporter, 2);

    // Its own connections bear the name by which it passed over 127.0.7.4.
    let query = "SELECT username, driver_name FROM system_views.clients";
    let connections = node.rows::<(Option<String>, Option<String>)>(query);
    let own = (Some("clockskew".into()), Some("clockskew-exporter".into()));
    assert!(connections.contains(&own), "{connections:?}");

    // The application host gets an exporter that lists only the node. Any other packet is no sign.
    let stray = UdpSocket::bind(SocketAddr::from((stranger, 0))).unwrap();
    stray.send_to(b"no probe", exporter.peers).unwrap();
    let path = Relay::sending_from(application.into(), exporter.peers);
    let _application = Exporter::start(&peers_config([path.address]));
    let report = report_when(&exporter, 1);
    let drivers = ["Acme <b>driver</b> 1.0"];
    let expected = json!([{"address": "127.0.7.3", "drivers": drivers, "connections": 2}]);
    assert_eq!(report["strangers"], expected);
    // With this host, from which the other tests connect.
    assert_eq!([&report["connected"], &report["ignored"]], [5, 1]);
    assert_eq!([&report["members_asked"], &report["members"]], [1, 20]);

    let mut tab = Tab::open(&exporter.url("/"));
    tab.wait_for_text(".notice", "Cassandra main has 1 unwatched client.");
    let listed = tab.text("#clients li");
    assert_eq!(listed, "127.0.7.3 2 connections Acme <b>driver</b> 1.0");
    inspect(&mut tab, "clients");

    drop(unwatched);
    report_when(&exporter, 0);
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn without_the_grant_the_count_is_absent_and_the_rest_works() {
    let node = Cassandra::shared();
    node.run(format!(
        "CREATE ROLE bare WITH LOGIN = true AND PASSWORD = '{PASSWORD}'"
    ));
    let bare = |name| {
        node.config(name, &[])
            .replace("user = 'clockskew'", "user = 'bare'")
    };
    let exporter = Exporter::start(&(bare("denied") + &bare("off") + "clients = false"));
    scrape_when(&exporter, "off", "up");
    let scrape = scrape_when(&exporter, "denied", "up");
    assert!(scrape.all(UNWATCHED, &[]).is_empty());
    let doubts = scrape.all(DOUBT, &[]).into_iter();
    let doubts = doubts.map(|it| [it.label("database"), it.label("reason")]);
    assert_eq!(doubts.collect::<Vec<_>>(), [["denied", "denied"]]);
}
