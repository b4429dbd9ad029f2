//! AES-CMAC authentication, between exporters and against chronyd.

use std::fs;
use std::net::SocketAddr;

use tempfile::NamedTempFile;

use crate::support::{Chronyd, Exporter, Metrics, peers_config, wait_until};

const OLD: &str = "1 AES128 HEX:000102030405060708090a0b0c0d0e0f\n";
const NEW: &str = "2 AES256 HEX:101112131415161718191a1b1c1d1e1f202122232425262728292a2b2c2d2e2f\n";
/// Has the id of [`OLD`] and another secret.
const WRONG: &str = "1 AES128 HEX:ffffffffffffffffffffffffffffffff\n";

fn key_file(keys: &[&str]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, keys.concat()).unwrap();
    file
}

/// Signs with the first key and accepts them all. With none, it does not authenticate.
fn exporter(keys: &[&str], targets: &[SocketAddr]) -> Exporter {
    let file = key_file(keys);
    let signing = keys.first().map_or(String::new(), |key| {
        format!("key_file = {:?}\nkey_id = {}\n", file.path(), &key[..1])
    });
    let timing = "timeout = \"200ms\"\n[ntp]\ninterval = \"100ms\"";
    Exporter::start(&(peers_config(targets) + &signing + timing))
}

fn chronyd(keys: &[&str], directives: &str) -> Chronyd {
    let file = key_file(keys);
    Chronyd::start(&format!("keyfile {}\n{directives}", file.path().display()))
}

#[track_caller]
fn assert_measures(node: &Exporter, peer: SocketAddr) {
    let scrape = node.scrape_until("the peer interleaves", |scrape| {
        scrape.timestamping(peer) == Some("interleaved")
    });
    scrape.skew(peer).unwrap().assert_holds(0.0, 1e-6);
}

#[track_caller]
fn assert_mismatch(node: &Exporter, peer: SocketAddr) {
    node.scrape_until("the reason is `auth`", |scrape| {
        assert!(scrape.skew(peer).is_none());
        scrape.down_reason(peer) == Some("auth")
    });
}

#[test]
fn every_stage_of_a_key_rotation_can_probe_the_next() {
    let stages: [&[&str]; 4] = [&[OLD], &[OLD, NEW], &[NEW, OLD], &[NEW]];
    for pair in stages.windows(2) {
        for (client, server) in [(pair[0], pair[1]), (pair[1], pair[0])] {
            let server = exporter(server, &[]);
            assert_measures(&exporter(client, &[server.peers]), server.peers);
        }
    }
}

#[test]
fn exporters_with_different_keys_name_the_mismatch() {
    let pairs: [[&[&str]; 2]; 4] = [
        [&[OLD], &[WRONG]],
        [&[OLD], &[NEW]],
        [&[OLD], &[]],
        [&[], &[OLD]],
    ];
    for [client, server] in pairs {
        let server = exporter(server, &[]);
        assert_mismatch(&exporter(client, &[server.peers]), server.peers);
        let rejected = [("result", "auth")];
        let scrape = server.scrape();
        assert!(scrape.value("clockskew_responder_requests_total", &rejected) > 0.0);
    }
}

#[test]
#[ignore = "needs chronyd; run tests/run"]
fn chronyd_answers_probes_signed_with_either_of_its_keys() {
    let server = chronyd(&[OLD, NEW], "local stratum 1");
    for key in [OLD, NEW] {
        assert_measures(&exporter(&[key], &[server.address]), server.address);
    }
}

#[test]
#[ignore = "needs chronyd; run tests/run"]
fn a_chronyd_with_another_key_is_named_as_a_mismatch() {
    let server = chronyd(&[WRONG], "local stratum 1");
    assert_mismatch(&exporter(&[OLD], &[server.address]), server.address);
}

#[test]
#[ignore = "needs chronyd; run tests/run"]
fn chronyd_accepts_replies_signed_with_either_key() {
    let node = exporter(&[OLD, NEW], &[]);
    for (id, key) in [(1, OLD), (2, NEW)] {
        let port = node.peers.port();
        let source = format!("server 127.0.0.1 port {port} key {id} minpoll -4 maxpoll -4");
        let client = chronyd(&[key], &source);
        wait_until("chronyd reports an authenticated reply", || {
            client.chronyc("ntpdata").split(',').nth(27) == Some("Yes")
        });
    }
}
