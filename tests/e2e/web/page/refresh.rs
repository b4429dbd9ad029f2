//! A page that stays open.

use std::fs;

use tempfile::TempDir;

use super::{PHONE, Tab, inspect};
use crate::support::{
    Exporter, Metrics, Signal, free_address, peers_config, tier_config, wait_until,
};
use crate::web::security::user;

#[test]
#[ignore = "needs Chromium; run tests/run"]
fn an_exporter_that_hangs_or_is_gone_shows_as_stale_and_not_as_healthy() {
    let [exporter, _peer] = Exporter::mesh(["0s", "0s"]);
    let mut tab = Tab::open(&exporter.url("/"));
    tab.wait_for_text("h1", "Within budget");
    assert_eq!(tab.text("#lost"), "");

    exporter.process.stop();
    tab.wait_for_text("#lost", "The exporter is not answering");
    assert!(
        tab.evaluate::<String>("document.title")
            .starts_with("Not answering")
    );
    assert_eq!(tab.text("#verdict"), "");
    inspect(&mut tab, "stale");

    exporter.signal(Signal::SIGCONT);
    tab.wait_for_text("#events", "did not run for");
    assert_eq!(tab.text("#lost"), "");
    inspect(&mut tab, "events");

    drop(exporter);
    tab.wait_for_text("#lost", "The exporter is not answering");
}

#[test]
#[ignore = "needs Chromium; run tests/run"]
fn a_selection_stays_and_pauses_only_its_own_part_and_never_the_verdict() {
    let [exporter, peer] = Exporter::mesh(["0s", "0s"]);
    let mut tab = Tab::open(&exporter.url("/"));
    let select = |tab: &mut Tab, selector| {
        tab.each::<bool>(selector, "!getSelection().selectAllChildren(it)");
        tab.wait_for_refresh();
        assert!(tab.text("#paused").contains("Paused"));
    };
    let selected = |tab: &mut Tab| tab.evaluate::<String>("String(getSelection()).trim()");
    tab.wait_for_text("h1", "Within budget");
    assert_eq!(tab.text("#paused"), "");

    let name = peer.peers.to_string();
    select(&mut tab, "#clocks .within .name");
    drop(peer);
    tab.wait_for_text("h1", "Cannot tell");
    assert_eq!(selected(&mut tab), name);
    assert_eq!(tab.text("[data-paused] h2"), "Clocks");
    inspect(&mut tab, "selected");

    select(&mut tab, "h1 .reason");
    assert!(selected(&mut tab).contains(&name));
    assert_eq!(tab.text("#clocks .within"), "", "the table has caught up");
    let fast = Exporter::builder().offset("1s").start();
    exporter.reload(peers_config([fast.peers]));
    tab.wait_for_text("h1", "Over budget");

    tab.evaluate::<bool>("!getSelection().empty()");
    wait_until("the pause ends", || tab.text("#paused").is_empty());
}

#[test]
#[ignore = "needs Chromium; run tests/run"]
fn a_scrolled_page_stays_put_while_things_come_and_go_above() {
    let peer = Exporter::start("");
    let exporter = Exporter::start(&peers_config([peer.peers]));
    let mut tab = Tab::open(&exporter.url("/"));
    tab.resize(PHONE);
    tab.wait_for_text("#history", "worst");
    tab.each::<bool>("#history", "!it.scrollIntoView()");
    let assert_in_place = |tab: &mut Tab| {
        let top = tab.each::<f64>("#history", "it.getBoundingClientRect().top")[0];
        assert!(top.abs() < 2.0, "it moved by {top} px");
    };
    tab.wait_for_refresh();
    assert_in_place(&mut tab);

    let silent = [(); 3].map(|()| free_address());
    exporter.reload(peers_config(silent.iter().chain([&peer.peers])) + &tier_config(silent));
    tab.wait_for_text(".notice", "No NTP server is usable");
    assert_in_place(&mut tab);
    exporter.reload(peers_config([peer.peers]));
    tab.wait_for_text("h1", "Within budget");
    assert_in_place(&mut tab);
    drop(exporter);
    tab.wait_for_text("#lost", "not answering");
    assert_in_place(&mut tab);
}

#[test]
#[ignore = "needs Chromium; run tests/run"]
fn the_page_refreshes_behind_a_password_and_says_when_that_has_changed() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("web.yml");
    let policy =
        "http_server_config:\n  headers:\n    Content-Security-Policy: default-src 'none'\n";
    let set_password = |password| fs::write(&file, user(password) + policy).unwrap();
    set_password("secret");
    let exporter = Exporter::builder().arg("--web.config.file").arg(&file);
    let exporter = exporter.start();

    let address = format!("http://alice:secret@{}/", exporter.web);
    let mut tabs = [(); 2].map(|()| Tab::open(&address));
    tabs[1].prompt_for_passwords();
    exporter.reload("budget = '7ms'");
    for tab in &mut tabs {
        tab.wait_for_text("#summary", "7 ms");
    }

    set_password("changed");
    exporter.reload("budget = '8ms'");
    for tab in &mut tabs {
        tab.wait_for_text("#lost", "The exporter asks for a password");
        assert_eq!(tab.text("#verdict"), "");
    }
    let [_, mut prompting] = tabs;
    prompting.sign_in(2, "alice", "changed");
    prompting.wait_for_text("#summary", "8 ms");
    assert_eq!(prompting.text("#lost"), "");
}
