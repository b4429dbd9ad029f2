//! The headline and the notices.

use std::cmp::Reverse;
use std::fs;

use clockskew_exporter::peers::witnesses::rank;
use tempfile::TempDir;

use super::{MARKUP, Tab, inspect, rows};
use crate::support::{Exporter, Metrics, free_address, peers_config, tier_config};

#[test]
#[ignore = "needs Chromium; run tests/run"]
fn an_open_page_follows_the_verdict_and_no_data_is_never_healthy() {
    let exporter = Exporter::start("");
    let mut tab = Tab::open(&exporter.url("/"));
    assert_eq!(tab.text("h1"), "Cannot tell : No peers are configured.");
    assert!(tab.text("#clocks").contains("--peer"));
    inspect(&mut tab, "no-peers");
    tab.evaluate::<bool>("window.neverReloaded = true");

    let peers = [(); 3].map(|()| Exporter::start(""));
    exporter.reload(peers_config(peers.iter().map(|peer| peer.peers)));
    tab.wait_for_text("h1", "Within budget");
    assert!(
        tab.evaluate::<String>("document.title")
            .starts_with("Within budget")
    );
    inspect(&mut tab, "healthy");

    let fast = Exporter::builder().offset("50ms").start();
    exporter.reload(peers_config([fast.peers]));
    let ends = format!(
        "no single host can be blamed, but {} leads this host",
        fast.peers
    );
    tab.wait_for_text("h1", &ends);
    assert!(
        tab.text(".notice")
            .contains("Compare the fastest and the slowest")
    );
    exporter.reload(peers_config(peers.iter().map(|peer| peer.peers)));
    tab.wait_for_text(".notice", "Over budget a moment ago");

    drop(peers);
    tab.wait_for_text("h1", "3 peers are not answering");
    assert_eq!(tab.text("main .within"), "");
    inspect(&mut tab, "all-down");
    assert!(tab.evaluate::<bool>("window.neverReloaded"));
}

#[test]
#[ignore = "needs Chromium; run tests/run"]
fn a_page_that_probes_only_witnesses_says_how_many_hosts_it_speaks_for() {
    let mut listed = [(); 40].map(|()| free_address());
    listed.sort_by_key(|&address| Reverse(rank(&address.into())));
    let _witnesses = [0, 1, 2].map(|at| Exporter::builder().peers_address(listed[at]).start());
    let exporter = Exporter::start(&(peers_config(listed) + "witnesses = 3"));
    let mut tab = Tab::open(&exporter.url("/"));
    tab.wait_for_text(
        "#verdict.within",
        "only 3 of the 40 listed hosts are probed",
    );
    tab.wait_for_text(".notice", "speaks for this host and 3 of the 40");
    inspect(&mut tab, "witnesses");
}

#[test]
#[ignore = "needs Chromium; run tests/run"]
fn the_worst_host_comes_first_and_the_advice_fits_its_side() {
    // In order of name, which is not that of size.
    let mut addresses = [(); 6].map(|()| free_address());
    addresses.sort_by_key(ToString::to_string);
    let offsets = ["0s", "0s", "0s", "90ms", "-3s", "400ms"];
    let _peers: Vec<_> = (addresses.iter().zip(offsets))
        .map(|(&at, offset)| Exporter::builder().peers_address(at).offset(offset).start())
        .collect();
    let [.., least, worst, middle] = addresses;
    let exporter = Exporter::start(&peers_config(addresses));
    let mut tab = Tab::open(&exporter.url("/"));
    let blame = format!("{worst} is behind by 3 s, and {middle} and {least} are outliers too.");
    tab.wait_for_text("h1", &blame);
    let names = tab.text(&rows("over", ".name"));
    assert_eq!(names, format!("{worst} {middle} {least}"));
    inspect(&mut tab, "several-over");

    for (offset, side, advice, other) in [
        ("-50ms", "behind", "step it forward", "fast clock"),
        ("50ms", "ahead", "restart its database", "slow clock"),
    ] {
        let host = Exporter::builder().config(peers_config(&addresses[..3]));
        let host = host.offset(offset).start();
        let mut tab = Tab::open(&host.url("/"));
        tab.wait_for_text("h1", &format!("this host is {side} by"));
        let notices = tab.wait_for_text(".notice", advice);
        assert!(!notices.contains(other), "{notices}");
    }
}

#[test]
#[ignore = "needs Chromium; run tests/run"]
fn each_peer_without_a_measurement_is_named_with_its_own_cause() {
    let folder = TempDir::new().unwrap();
    let key = |secret: &str| {
        let file = folder.path().join(secret);
        fs::write(&file, format!("1 AES128 HEX:{}", secret.repeat(32))).unwrap();
        format!("key_file = {file:?}\nkey_id = 1\n")
    };
    let [same, other] = ["A", "B"].map(|it| Exporter::start(&format!("[peers]\n{}", key(it))));
    let silent = free_address();
    let exporter = Exporter::start(&(peers_config([same.peers, other.peers, silent]) + &key("A")));
    let mut tab = Tab::open(&exporter.url("/"));
    let causes = format!(
        "1 of 3 peers is not answering ({silent}); \
         1 of 3 peers is not using the same key as this host ({}).",
        other.peers
    );
    tab.wait_for_text("#verdict.unknown", &causes);
    tab.wait_for_text(&rows("down", ".plot"), "keys differ");
    inspect(&mut tab, "causes");
}

#[test]
#[ignore = "needs Chromium; run tests/run"]
fn discovery_that_never_worked_cannot_tell_and_a_dead_tier_is_a_notice() {
    let folder = TempDir::new().unwrap();
    let list = folder.path().join(format!("{MARKUP}.json"));
    let [listed, found] = [(); 2].map(|()| Exporter::start(""));
    let exporter = Exporter::start(&format!(
        "{}files = [{list:?}]\nrefresh_interval = '1s'\n{}",
        peers_config([listed.peers]),
        tier_config([free_address(), free_address()])
    ));
    let mut tab = Tab::open(&exporter.url("/"));
    tab.wait_for_text("#verdict.unknown", "No peer list could be read");
    tab.wait_for_text(".notice", "No NTP server is usable");
    let notices = tab.wait_for_text(
        ".notice",
        &format!("No host is known from {}", list.display()),
    );
    assert!(!notices.contains("in use"), "{notices}");
    inspect(&mut tab, "never-discovered");

    fs::write(&list, format!(r#"[{{"targets": ["{}"]}}]"#, found.peers)).unwrap();
    tab.wait_for_text("#verdict.within", "2 peers");
    fs::write(&list, "[").unwrap();
    tab.wait_for_text(".notice", "is in use, 1 in all");
    tab.wait_for_text("#verdict.within", "2 peers");
}
