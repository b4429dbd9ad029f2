//! The allow list and the keys, changed while the exporters run.

use std::fs;

use tempfile::TempDir;

use crate::support::{Exporter, Metrics, Scrape, free_address, peers_config, wait_until};

const OLD: &str = "1 AES128 HEX:000102030405060708090A0B0C0D0E0F\n";
const NEW: &str = "2 AES128 HEX:F0E0D0C0B0A090807060504030201000\n";

fn requests(scrape: &Scrape, result: &str) -> f64 {
    scrape.sum("clockskew_responder_requests_total", &[("result", result)])
}

/// Reloads, and returns once the new settings are in use.
fn apply(node: &Exporter, config: &str) {
    let reloads = || node.log().matches("configuration reloaded").count();
    let before = reloads();
    node.reload(config);
    wait_until("the reload is done", || reloads() > before);
}

#[test]
fn only_allowed_networks_get_answers() {
    let peer = Exporter::start("peers.allow = ['127.9.0.0/16']");
    let node = Exporter::start(&peers_config([peer.peers]));
    let denying = peer.scrape_until("probes are denied", |it| requests(it, "denied") > 0.0);
    assert_eq!(requests(&denying, "basic"), 0.0);
    assert_eq!(node.scrape().sum("clockskew_peer_up", &[]), 0.0);

    peer.reload("peers.allow = ['127.9.0.0/16', '127.0.0.1']");
    node.scrape_until("it is answered", |it| {
        it.sum("clockskew_peer_up", &[]) == 1.0
    });
}

#[test]
fn a_key_is_rotated_one_host_at_a_time_without_a_mismatch() {
    let folder = TempDir::new().unwrap();
    let addresses = [free_address(), free_address()];
    let config = |host: usize, keys: &str, key_id: u8| {
        let path = folder.path().join(host.to_string());
        fs::write(&path, keys).unwrap();
        let peers = peers_config([addresses[1 - host]]);
        format!("{peers}key_file = {path:?}\nkey_id = {key_id}")
    };
    let nodes = [0, 1].map(|host| {
        let node = Exporter::builder().config(config(host, OLD, 1));
        node.peers_address(addresses[host]).start()
    });
    let both_answer = || {
        for node in &nodes {
            let before = requests(&node.scrape(), "basic");
            node.scrape_until("two more rounds", |it| requests(it, "basic") > before + 1.0);
        }
    };

    let both = &format!("{OLD}{NEW}");
    for (keys, key_id) in [(both.as_str(), 1), (both, 2), (NEW, 2)] {
        for (host, node) in nodes.iter().enumerate() {
            apply(node, &config(host, keys, key_id));
            both_answer();
        }
    }
    for node in &nodes {
        let failures = node.scrape();
        let failures = failures.sum("clockskew_probe_failures_total", &[("reason", "auth")]);
        assert_eq!(failures, 0.0);
    }

    apply(&nodes[0], &config(0, OLD, 1));
    nodes[0].scrape_until("the old key is refused", |it| {
        it.sum("clockskew_peer_down_info", &[("reason", "auth")]) == 1.0
    });
}
