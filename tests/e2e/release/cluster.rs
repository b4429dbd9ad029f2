//! A cluster halfway through its upgrade.

use std::collections::BTreeSet;
use std::fs;

use serde_json::json;
use tempfile::NamedTempFile;

use super::Version::{self, New, Old};
use crate::support::{Exporter, Metrics, Scrape, free_address, isolated, peers_config, wait_for};

const KEY: &str = "1 AES128 HEX:000102030405060708090A0B0C0D0E0F";
const LONG_KEY: &str =
    "7 AES256 HEX:000102030405060708090A0B0C0D0E0F101112131415161718191A1B1C1D1E1F";

/// The file, and the setting that names it.
fn key_file(keys: &str) -> (NamedTempFile, String) {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, keys).unwrap();
    let setting = format!("key_file = {:?}\n", file.path());
    (file, setting)
}

/// Every node must measure every other by its id, and name the fast old and the slow new one.
fn assert_share_a_cluster(setting: &str) {
    let hosts = [(Old, 0.0), (New, 0.0), (Old, 0.2), (New, -0.2), (New, 0.0)];
    let addresses = hosts.map(|_| free_address());
    let config = peers_config(addresses) + setting;
    let start = |((version, offset), address): ((Version, f64), _)| {
        let node = version.exporter(&config).peers_address(address);
        (node.offset(&format!("{offset}s")).start(), offset)
    };
    let nodes: Vec<_> = hosts.into_iter().zip(addresses).map(start).collect();

    for (node, own) in &nodes {
        let others = || nodes.iter().filter(|(peer, _)| peer.peers != node.peers);
        let scrape = node.scrape_until("both wrong hosts are named, by the best stamps", |it| {
            it.value("clockskew_node_outlier", &[]) == f64::from(*own != 0.0)
                && others().all(|(peer, offset)| {
                    it.peer("clockskew_peer_outlier", peer.peers) == Some(f64::from(*offset != 0.0))
                        && it.timestamping(peer.peers) == Some("interleaved")
                })
        });
        for (peer, offset) in others() {
            let skew = scrape.skew(peer.peers).unwrap();
            skew.assert_holds(offset - own, 1e-9);
            let info = peer.scrape().all("clockskew_node_info", &[])[0].clone();
            let seen = [("peer", &*peer.peers.to_string()), ("id", info.label("id"))];
            assert_eq!(scrape.value("clockskew_peer_info", &seen), 1.0);
        }
    }
}

#[test]
#[ignore = "needs the release; run tests/run"]
fn old_and_new_nodes_measure_each_other_and_name_the_same_hosts() {
    assert_share_a_cluster("");
}

#[test]
#[ignore = "needs the release; run tests/run"]
fn they_do_so_with_keys_of_either_length() {
    for key in [KEY, LONG_KEY] {
        let (_file, setting) = key_file(key);
        assert_share_a_cluster(&setting);
    }
}

#[test]
#[ignore = "needs the release; run tests/run"]
fn either_version_names_a_key_mismatch_with_the_other() {
    let (_file, ours) = key_file(KEY);
    let (_other_file, theirs) = key_file(&KEY.replace("0F", "FF"));
    for (old, new) in [(&*ours, &*theirs), (&ours, ""), ("", &ours)] {
        let [a, b] = [(); 2].map(|()| free_address());
        let nodes = [(Old, old, a, b), (New, new, b, a)].map(|(version, keys, own, peer)| {
            let node = version.exporter(&(peers_config([peer]) + keys));
            (node.peers_address(own).start(), peer)
        });
        for (node, peer) in &nodes {
            node.scrape_until("the mismatch is named", |it| {
                it.down_reason(peer) == Some("auth")
            });
        }
    }
}

fn probed(scrape: &Scrape) -> BTreeSet<String> {
    let series = scrape.all("clockskew_peer_up", &[]).into_iter();
    series.map(|it| it.label("peer").to_owned()).collect()
}

/// No listed host exists, so both versions go down their ranking as far as stand-ins may.
#[test]
#[ignore = "needs the release and a network namespace; run tests/run"]
fn both_choose_the_same_witnesses_however_the_list_is_spelt() {
    isolated(|| {
        let spellings = |n: u8| {
            [
                format!("db-{n}.test"),
                format!("DB-{n}.Absolute.test."),
                format!("db-{n}.test.:7000"),
                format!("127.0.1.{n}"),
                format!("[FD00:0::{n}]:7000"),
            ]
        };
        let targets = json!((1..=40).flat_map(spellings).collect::<Vec<_>>());
        for witnesses in [1, 5, 16] {
            let config = format!(
                "[peers]\ntargets = {targets}\ninterval = '200ms'\nwitnesses = {witnesses}"
            );
            let nodes = Version::BOTH.map(|version| version.exporter(&config).start());
            let [old, new] = nodes.each_ref().map(|node: &Exporter| {
                wait_for("every stand-in is tried", || {
                    Some(probed(&node.scrape())).filter(|it| it.len() == 3 * witnesses)
                })
            });
            assert_eq!(old, new);
        }
    });
}

#[test]
#[ignore = "needs the release; run tests/run"]
fn above_the_mesh_limit_both_probe_the_same_hosts_of_their_zone() {
    let hosts = [New, Old].repeat(6).into_iter();
    let hosts: Vec<_> = hosts.map(|version| version.exporter("").start()).collect();
    let entry = |host: &Exporter| json!({"address": host.peers, "zone": "eu"});
    let targets: Vec<_> = hosts.iter().map(entry).collect();
    for (witnesses, expected) in [(1, 3), (5, 5)] {
        let peers = json!({
            "targets": targets, "zone": "eu", "interval": "200ms",
            "mesh_limit": 8, "witnesses": witnesses,
        });
        let config = toml::to_string(&json!({"peers": peers})).unwrap();
        let nodes = Version::BOTH.map(|version| version.exporter(&config).start());
        let [old, new] = nodes.each_ref().map(|node| {
            probed(&node.scrape_until("the chosen hosts answer", |it| {
                it.peers("within") == expected && probed(it).len() == expected
            }))
        });
        assert_eq!(old, new);
    }
}
