//! Zones come from the list, from files and from DNS. `stored::cassandra` has the data centres.

use std::fs;

use serde_json::json;
use tempfile::NamedTempFile;

use crate::discovery::dnsmasq::{Dnsmasq, pod_command};
use crate::support::{Exporter, Metrics, isolated};

#[test]
#[ignore = "needs dnsmasq and namespaces; run tests/run"]
fn each_source_gives_hosts_their_own_zone_and_those_of_their_peers() {
    isolated(|| {
        let zones = ["listed", "filed", "resolved"];
        let addresses = [2, 3, 4].map(|host| format!("127.0.0.{host}:10123"));
        let file = NamedTempFile::new().unwrap();
        let group = json!({"targets": [addresses[1]], "labels": {"zone": zones[1]}});
        fs::write(&file, json!([group]).to_string()).unwrap();
        let _dns = Dnsmasq::start(53, "127.0.0.4 peers.test", &[]);
        let config = json!({"peers": {
            "targets": [{"address": addresses[0], "zone": zones[0]}],
            "files": [file.path()],
            "dns": [{"name": "peers.test", "zone": zones[2]}],
        }});
        let hosts = addresses.each_ref().map(|address| {
            let host = Exporter::builder().command(pod_command(""));
            let host = host.config(toml::to_string(&config).unwrap());
            host.peers_address(address.parse().unwrap()).start()
        });

        for (host, own) in hosts.iter().zip(zones) {
            let others = || addresses.iter().zip(zones).filter(|&(_, zone)| zone != own);
            host.scrape_until("it has its zone, and a margin to each other", |it| {
                let margin =
                    |zone| it.get("clockskew_order_margin_seconds", &[("peer_zone", zone)]);
                it.get("clockskew_zone_info", &[("clock_zone", own)]) == Some(1.0)
                    && margin(own).is_none()
                    && others().all(|(_, zone)| margin(zone).is_some())
            });
            let status = host.get("/api/v1/status").json();
            assert_eq!(status["zone"], own);
            for (address, zone) in others() {
                let mut peers = status["peers"].as_array().unwrap().iter();
                assert!(
                    peers.any(|it| it["peer"] == **address && it["zone"] == zone),
                    "{status}"
                );
            }
        }
    });
}
