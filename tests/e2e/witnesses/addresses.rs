//! Names with several addresses.

use std::net::{SocketAddr, UdpSocket};

use super::mock::{Claims, Mock};
use super::{POLLS, assert_exits, assert_the_last_is_named, once, trio};
use crate::discovery::dnsmasq::{Dnsmasq, pod_command};
use crate::support::{Chronyd, Exporter, Metrics, isolated, tier_config};

fn at(address: &str) -> SocketAddr {
    address.parse().unwrap()
}

#[test]
#[ignore = "needs chronyd, dnsmasq and namespaces; run tests/run"]
fn every_address_of_a_name_is_a_server() {
    isolated(|| {
        // The C library sorts the address that is most like the host's own to the front.
        let pool = [("127.0.0.2", 0.2), ("127.0.0.4", 0.0), ("127.0.0.8", 0.0)];
        let _servers =
            pool.map(|(ip, it)| Chronyd::with_offset_on(at(&format!("{ip}:123")), it, ""));
        let _dns = Dnsmasq::start(
            53,
            &pool.map(|(ip, _)| format!("{ip} ntp.test\n")).concat(),
            &[],
        );
        let nodes = trio("200ms", |_| (pod_command(""), tier_config(["ntp.test"])));
        assert_the_last_is_named(&nodes);

        let scrape = nodes[0].scrape_until("each address is measured", |it| {
            it.sum("clockskew_ntp_address_up", &[]) == 3.0
        });
        assert_eq!(
            scrape.value("clockskew_ntp_servers", &[("state", "usable")]),
            3.0
        );
        scrape
            .ntp_offset("ntp.test:123")
            .unwrap()
            .assert_holds(0.0, 1e-4);
        let split = scrape.value("clockskew_ntp_offset_spread_lower_bound_seconds", &[]);
        assert!(split > 0.1, "{scrape}");
    });
}

#[test]
#[ignore = "needs chronyd, dnsmasq and namespaces; run tests/run"]
fn three_names_for_one_wrong_server_do_not_outvote_the_hosts() {
    isolated(|| {
        let _server = Chronyd::with_offset_on(at("127.0.0.2:123"), 0.2, "");
        let _dns = Dnsmasq::start(53, "127.0.0.2 a.test b.test", &[]);
        let tier = tier_config(["a.test", "b.test", "127.0.0.2"]);
        let nodes = trio("200ms", |_| (pod_command(""), tier.clone()));
        for node in &nodes[..2] {
            node.scrape_until("the peers and the names are measured", |it| {
                it.sum("clockskew_peer_up", &[]) == 2.0 && it.sum("clockskew_ntp_up", &[]) == 3.0
            });
            node.check_while(POLLS, 30, |it| {
                assert_eq!(it.value("clockskew_node_outlier", &[]), 0.0, "{it}");
            });
        }
    });
}

const BOTH_FAMILIES: &str = "::1 dual.test\n127.0.0.2 dual.test";

/// The silent address and the one that answers, either way round.
const FAMILIES: [[&str; 2]; 2] = [["[::1]", "127.0.0.2"], ["127.0.0.2", "[::1]"]];

/// Without `--wait`, `check` passes only if it falls back at once. The budget leaves out load.
#[test]
#[ignore = "needs dnsmasq and namespaces; run tests/run"]
fn a_server_with_a_silent_address_family_is_measured_at_once() {
    isolated(|| {
        let _dns = Dnsmasq::start(53, BOTH_FAMILIES, &[]);
        for family in FAMILIES {
            let [silent, answering] = family.map(|ip| at(&format!("{ip}:123")));
            let _hole = UdpSocket::bind(silent).unwrap();
            let _server = Mock::start_on(answering, Claims::HONEST);
            assert_exits(
                &once(pod_command(""), "check --ntp=dual.test --budget=1s"),
                0,
            );

            let node = Exporter::builder().command(pod_command(""));
            let node = node
                .config("ntp = { servers = ['dual.test'], interval = '1h' }")
                .start();
            node.scrape_until("the first poll finds it, and counts it once", |it| {
                it.sum("clockskew_ntp_up", &[]) == 1.0
                    && it.sum("clockskew_ntp_servers", &[]) == 1.0
            });
        }
    });
}

#[test]
#[ignore = "needs dnsmasq and namespaces; run tests/run"]
fn a_peer_with_a_silent_address_family_is_measured_at_once() {
    isolated(|| {
        let _dns = Dnsmasq::start(53, BOTH_FAMILIES, &[]);
        for family in FAMILIES {
            let [silent, answering] = family.map(|ip| at(&format!("{ip}:7000")));
            let _hole = UdpSocket::bind(silent).unwrap();
            let _peer = Exporter::builder().peers_address(answering).start();
            assert_exits(
                &once(pod_command(""), "check --peer=dual.test:7000 --budget=1s"),
                0,
            );
        }
    });
}
