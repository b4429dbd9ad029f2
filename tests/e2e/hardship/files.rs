//! Files that are too much, and disks that do not answer.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use tempfile::TempDir;

use super::{DISCOVERY_UP, assert_measuring, listed_in, replace};
use crate::stored::data_directory::{DataDirectory, now_micros};
use crate::support::faults::{Mounts, limited, oversized_lists, threads_named};
use crate::support::{Exporter, Metrics, Signal, exporter_command, isolated, peers_config, run};

#[test]
fn a_small_file_that_stands_for_a_huge_list_is_refused_and_the_last_good_list_stays() {
    let (peer, folder) = (Exporter::start(""), TempDir::new().unwrap());
    let list = format!(r#"[{{"targets": ["{}"]}}]"#, peer.peers);
    replace(&folder.path().join("a.yml"), &list);
    let capped = Exporter::builder().under(limited(&["--as=536870912"]));
    let node = capped.config(listed_in(&folder.path().join("a.*"))).start();
    assert_measuring(&node, peer.peers);

    for (limit, text) in oversized_lists() {
        replace(&folder.path().join("a.yml"), &text);
        node.wait_for_log(&format!("a.yml: more than the limit of {limit}"));
    }
    let crowd = format!(r#"[{{"targets": [{}"a"]}}]"#, r#""a","#.repeat(2_000_000));
    replace(&folder.path().join("a.json"), &crowd);
    node.wait_for_log("a.json: expected at most 100000 entries");
    assert_eq!(node.scrape().value(DISCOVERY_UP, &[]), 0.0);
    assert_measuring(&node, peer.peers);
}

#[test]
fn a_small_configuration_that_stands_for_a_huge_one_is_refused_within_the_cap() {
    let node = Exporter::builder().under(limited(&["--as=536870912"]));
    let node = node.start();
    let tables = |count| format!("x = [{}]", "{a.a.a.a.a.a.a.a.a.a=1},".repeat(count));
    for (config, refusal) in [
        (tables(170_000), "limit of 210000 tables"),
        (tables(20_000), "unknown key"),
        ("=".repeat(4_000_000), "limit of 1400000 words"),
    ] {
        node.reload(config);
        node.wait_for_log(refusal);
    }
    assert_eq!(node.get("/-/healthy").status, 200);
}

#[test]
fn a_key_file_with_bare_carriage_returns_gives_the_same_keys() {
    let folder = TempDir::new().unwrap();
    let lines = [
        "# keys",
        "1 AES128 0123456789abcdef",
        "2 AES128 fedcba9876543210",
    ];
    let keyed = |name: &str, end: &str, peers: &str| {
        let path = folder.path().join(name);
        fs::write(&path, lines.join(end)).unwrap();
        Exporter::start(&format!("{peers}key_file = {path:?}\nkey_id = 2\n").replace('\n', end))
    };
    let peer = keyed("unix", "\n", "[peers]\n");
    assert_measuring(&keyed("mac", "\r", &peers_config([peer.peers])), peer.peers);
}

#[test]
fn no_link_or_odd_name_hides_a_future_sstable() {
    let future = now_micros() + 86_400_000_000;
    let found = |data: &DataDirectory| {
        let finished = run(exporter_command().arg("scan").arg(data.path()));
        assert_eq!(finished.code, Some(2), "{finished:?}");
        assert!(finished.stdout.contains("shop.orders"), "{finished:?}");
    };

    // Whichever keyspace is listed first, its links show the others where a table would be.
    let data = DataDirectory::new();
    data.add("shop/orders", 1, future);
    for keyspace in 'a'..='z' {
        let table = data.add(&format!("{keyspace}/t"), 1, 0);
        let keyspace = table.ancestors().nth(2).unwrap();
        symlink("../shop", keyspace.join("other")).unwrap();
        symlink("..", keyspace.join("up")).unwrap();
        symlink(".", table.with_file_name("staging")).unwrap();
    }
    symlink("shop", data.path().join("alias")).unwrap();
    found(&data);

    let data = DataDirectory::new();
    data.add("shop/orders", 1, 0);
    let file = data.add("shop/orders", 2, future);
    let odd = OsStr::from_bytes(b"nb-\xff\n-big-Statistics.db");
    fs::rename(&file, file.with_file_name(odd)).unwrap();
    found(&data);
}

#[test]
#[ignore = "needs namespaces and /dev/fuse; run tests/run"]
fn a_hung_disk_is_reported_and_holds_up_neither_scrapes_nor_probes_nor_exit() {
    isolated(|| {
        let mounts = Mounts::private();
        let (peer, data) = (Exporter::start(""), DataDirectory::new());
        data.add("shop/orders", 1, 0);
        let list = data.path().join("peers.yml");
        replace(&list, &format!("- targets: ['{}']", peer.peers));
        let scans = format!("directories = [{:?}], interval = '100ms'", data.path());
        let mut node = Exporter::start(&format!("{}sstables = {{ {scans} }}", listed_in(&list)));
        assert_measuring(&node, peer.peers);
        let config = node.config_path();
        let hang_both = || [data.path(), config.parent().unwrap()].map(|it| mounts.hang(it));

        let disks = hang_both();
        node.signal(Signal::SIGHUP);
        node.scrape_until("the list and the reload are given up", |scrape| {
            scrape.value(DISCOVERY_UP, &[]) == 0.0
                && scrape.value("clockskew_config_last_reload_successful", &[]) == 0.0
        });
        node.wait_for_log("no answer for 10 s");
        assert_measuring(&node, peer.peers);
        for name in ["file_sd", "sstable", "config"] {
            assert_eq!(threads_named(&node.process, name).len(), 1, "{name}");
        }

        drop(disks);
        node.signal(Signal::SIGHUP);
        node.wait_for_log("configuration reloaded");
        node.scrape_until("the disk is read again", |scrape| {
            scrape.value(DISCOVERY_UP, &[]) + scrape.value("clockskew_stored_up", &[]) == 2.0
        });

        let _disks = hang_both();
        node.signal(Signal::SIGHUP);
        assert_measuring(&node, peer.peers);
        node.signal(Signal::SIGTERM);
        assert_eq!(node.process.wait().code(), Some(0));
    });
}
