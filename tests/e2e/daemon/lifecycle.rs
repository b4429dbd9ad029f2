//! Starting, stopping, pausing and the log.

use super::PROBES;
use crate::support::{
    Exporter, Metrics, Process, Signal, exporter_command, free_address, peers_config, succeed,
    wait_until,
};

#[test]
fn sigterm_and_sigint_end_it_cleanly_and_free_its_ports() {
    let (web, peers) = (free_address(), free_address());
    for signal in [Signal::SIGTERM, Signal::SIGINT] {
        let builder = Exporter::builder().web_address(web).peers_address(peers);
        let mut exporter = builder.start();
        exporter.scrape();
        exporter.signal(signal);
        assert_eq!(exporter.process.wait().code(), Some(0));
        assert_eq!(exporter.events().pop().unwrap()["message"], "stopping");
    }
}

#[test]
fn with_no_settings_it_is_ready_and_answers_but_claims_nothing() {
    let exporter = Exporter::start("");
    wait_until("it is ready", || exporter.get("/-/ready").status == 200);
    assert_eq!(exporter.get("/-/healthy").status, 200);
    assert_eq!(exporter.get("/missing").status, 404);

    let scrape = exporter.scrape();
    assert_eq!(scrape.value("clockskew_budget_seconds", &[]), 0.005);
    assert_eq!(scrape.get("clockskew_offset_spread_seconds", &[]), None);
    let warning = exporter.wait_for_log("no peers are configured");
    assert_eq!(warning["level"], "WARN");

    let other = Exporter::start(&peers_config([exporter.peers]));
    other.scrape_until("it answers", |scrape| scrape.peers("within") == 1);
}

#[test]
fn the_log_grows_with_changes_and_not_with_packets() {
    let [exporter, peer] = Exporter::mesh(["0s", "200ms"]);
    let count = |text| exporter.log().matches(text).count();
    let over = exporter.wait_for_log("peer is over budget");
    assert_eq!(over["peer"], peer.peers.to_string());
    exporter.check_while(PROBES, 60, |_| {});
    assert_eq!(count("peer is over budget"), 1);

    let before = count("peer is down");
    drop(peer);
    wait_until("the loss is logged", || count("peer is down") > before);
    exporter.check_while(PROBES, 20, |_| {});
    assert_eq!(count("peer is down"), before + 1, "{}", exporter.log());
}

#[test]
fn the_log_is_text_by_default_and_obeys_its_level() {
    let mut process = Process::spawn(exporter_command().args([
        "--web.listen-address=127.0.0.1:0",
        "--peers.listen-address=127.0.0.1:0",
        "--simulate-offset",
        "-1s",
        "--log.level=warn",
    ]));
    let log = process.wait_for("a warning", |process| {
        Some(process.stderr()).filter(|log| log.contains(" WARN every clock reading is shifted"))
    });
    assert!(!log.contains("listening") && !log.contains('\x1b'), "{log}");
    assert_eq!(process.stdout(), "");
}

#[test]
fn the_version_is_the_crate_s() {
    let version = env!("CARGO_PKG_VERSION");
    let printed = succeed(exporter_command().arg("--version"));
    assert_eq!(printed.trim(), format!("clockskew-exporter {version}"));
    let scrape = Exporter::start("").scrape();
    let labels = [("version", version)];
    assert_eq!(scrape.value("clockskew_build_info", &labels), 1.0);
}

#[test]
fn a_stopped_process_has_stalled_and_its_clock_has_not_moved() {
    let [stopped, watcher] = &Exporter::mesh(["0s", "0s"]);
    for node in [stopped, watcher] {
        node.scrape_until("both are up", |scrape| scrape.peers("within") == 1);
    }
    let stalls = stopped.scrape().value("clockskew_stalls_total", &[]);

    stopped.process.stop();
    watcher.scrape_until("it is down", |scrape| scrape.peers("down") == 1);
    // Fifteen more rounds make it a stall.
    watcher.check_while(PROBES, 15, |_| {});
    stopped.signal(Signal::SIGCONT);

    stopped.scrape_until("the stall is counted", |scrape| {
        scrape.value("clockskew_stalls_total", &[]) > stalls
    });
    for node in [stopped, watcher] {
        let scrape = node.scrape_until("both are back", |scrape| scrape.peers("within") == 1);
        for untouched in [
            "clockskew_clock_steps_total",
            "clockskew_clock_suspends_total",
            "clockskew_node_jumps_total",
            "clockskew_peer_jumps_total",
            "clockskew_offset_spread_peak_seconds",
        ] {
            assert_eq!(scrape.sum(untouched, &[]), 0.0, "{untouched}");
        }
    }
}
