//! `check`, as an operator runs it before starting a database node.

use std::fs;
use std::net::SocketAddr;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use super::impostor::Impostor;
use crate::support::{
    Chronyd, Exporter, Finished, Link, Process, Relay, exporter_command, free_address, run,
    wait_until,
};

/// `own` is where this host's exporter would answer.
fn command(own: SocketAddr, peers: &[SocketAddr], flags: &[&str]) -> Command {
    let mut command = exporter_command();
    command.args(["check", &format!("--peers.listen-address={own}")]);
    command.args(peers.iter().map(|peer| format!("--peer={peer}")));
    command.args(flags);
    command
}

fn check(peers: &[SocketAddr], flags: &[&str]) -> Finished {
    run(&mut command(free_address(), peers, flags))
}

impl Finished {
    #[track_caller]
    fn assert_concludes(&self, code: i32, words: &str) {
        let conclusion = self.stdout.lines().last().unwrap_or_default();
        assert_eq!(self.code, Some(code), "{self:#?}");
        assert!(conclusion.contains(words), "{self:#?}");
    }

    #[track_caller]
    fn row(&self, target: SocketAddr) -> &str {
        let mut rows = self.stdout.lines();
        let row = rows.find(|row| row.starts_with(&format!("{target} ")));
        row.expect(&self.stdout)
    }
}

fn start<const N: usize>(offsets: [&str; N]) -> ([Exporter; N], [SocketAddr; N]) {
    let nodes = offsets.map(|offset| Exporter::builder().offset(offset).start());
    let addresses = nodes.each_ref().map(|node| node.peers);
    (nodes, addresses)
}

#[test]
fn equal_clocks_pass_with_a_table_and_one_sentence() {
    let (_nodes, peers) = start(["0s", "0s"]);
    let result = check(&peers, &[]);
    result.assert_concludes(0, "Within budget: this host and 2 peers");
    let head = result.stdout.lines().next().unwrap();
    let head: Vec<_> = head.split_whitespace().collect();
    assert_eq!(head.join(" "), "TARGET KIND SKEW ROUND TRIP VERDICT");
    for row in peers.map(|peer| result.row(peer)) {
        assert!(row.contains('±') && row.ends_with("within"), "{row}");
    }
    assert_eq!(result.stderr, "");
}

#[test]
fn the_wrong_host_is_named_whichever_it_is() {
    let (_nodes, peers @ [a, b, slow]) = start(["0s", "0s", "-200ms"]);
    let result = check(&peers, &[]);
    result.assert_concludes(2, &format!("{slow} is behind"));
    assert!(result.row(slow).ends_with("over (outlier)"));
    check(&peers, &["--budget", "1 s"]).assert_concludes(0, "Within budget");
    check(&[a, b], &["--simulate-offset=20ms"]).assert_concludes(2, "this host is ahead");
}

#[test]
fn json_has_the_same_verdict_and_the_figures() {
    let (_nodes, [fast]) = start(["200ms"]);
    let result = check(&[fast], &["--json"]);
    let json: Value = serde_json::from_str(&result.stdout).unwrap();
    assert_eq!(
        (result.code, json["verdict"].as_str()),
        (Some(2), Some("over"))
    );
    assert_eq!(json["budget_seconds"], 0.005);
    assert_eq!(json["peers"][0]["peer"], fast.to_string());
    let skew = &json["peers"][0]["measurement"]["skew"];
    let [value, error] = ["seconds", "error_seconds"].map(|key| skew[key].as_f64().unwrap());
    assert!((value - 0.2).abs() <= error, "{skew}");
}

#[test]
fn what_could_not_be_measured_does_not_pass() {
    let (_nodes, [good, far]) = start(["0s", "20ms"]);
    check(&[], &[]).assert_concludes(1, "no peers are configured");

    let (closed, silent) = (free_address(), Impostor::silent());
    let result = check(&[good, closed, silent.address], &[]);
    result.assert_concludes(1, "2 of 3 peers are not answering");
    assert!(result.row(closed).ends_with("down (refused)"));

    let link = Link::delayed(Duration::from_millis(40));
    let relay = Relay::start(far, link, link);
    check(&[relay.address], &[]).assert_concludes(1, "neither proves nor rules out");
}

#[test]
fn min_peers_forgives_peers_that_are_down_but_none_that_is_over() {
    let (_nodes, [a, b, fast]) = start(["0s", "0s", "200ms"]);
    let one_down = [a, b, free_address()];
    check(&one_down, &["--min-peers=2"]).assert_concludes(0, "2 of 3 peers");
    check(&one_down, &["--min-peers=3"]).assert_concludes(1, "3 needed");
    check(&[a, b, fast], &["--min-peers=2"]).assert_concludes(2, "Over budget");
}

#[test]
fn the_gate_judges_this_host_alone() {
    let (_nodes, [a, b, fast]) = start(["0s", "0s", "200ms"]);
    check(&[a, fast, free_address()], &["--gate"]).assert_concludes(0, "of 1 of 2 near peers");
    check(&[fast], &["--gate", "--allow-alone"]).assert_concludes(1, "of 0 of 1 near peers");
    let wrong = check(
        &[a, b],
        &["--gate", "--allow-alone", "--simulate-offset=-1s"],
    );
    wrong.assert_concludes(2, "1 s behind the clocks that name it");
}

#[test]
fn a_cold_start_passes_the_gate_only_if_allowed_and_once_the_wait_is_over() {
    let nobody = [free_address()];
    check(&nobody, &["--gate"]).assert_concludes(1, "--allow-alone would let that pass");
    let result = check(&nobody, &["--gate", "--allow-alone", "--json"]);
    let json: Value = serde_json::from_str(&result.stdout).unwrap();
    assert_eq!(
        (result.code, &json["verdict"]),
        (Some(0), &"unknown".into())
    );

    let (silent, flags) = (Impostor::silent(), ["--gate", "--allow-alone", "--wait=1h"]);
    let mut waiting = Process::spawn(&mut command(free_address(), &[silent.address], &flags));
    wait_until("it outlasts a plain check", || silent.requests() > 12);
    assert!(waiting.is_running());
}

#[test]
#[ignore = "needs chronyd; run tests/run"]
fn with_no_peer_to_compare_the_gate_asks_the_tier() {
    let ((_nodes, peers), server) = (start(["0s"]), Chronyd::with_offset(2.0));
    let flags = [
        "--gate",
        "--allow-alone",
        &format!("--ntp={}", server.address),
    ];
    check(&[free_address()], &flags).assert_concludes(2, "2 s behind the NTP tier");
    check(&peers, &flags).assert_concludes(0, "but 2 s behind the NTP tier");
    let right = [&flags[..], &["--simulate-offset=2s"]].concat();
    check(&peers, &right).assert_concludes(0, "of the NTP tier");
}

#[test]
fn a_list_that_was_not_read_or_not_probed_in_full_is_said_to_be() {
    let (_nodes, peers) = start(["0s"; 5]);
    let folder = tempfile::tempdir().unwrap();
    let config = folder.path().join("config.toml");
    let flag = format!("--config.file={}", config.display());

    fs::write(&config, "peers.files = ['missing.json']").unwrap();
    check(&[], &[&flag]).assert_concludes(1, "missing.json");

    fs::write(&config, "peers = { mesh_limit = 3, witnesses = 2 }").unwrap();
    check(&peers, &[&flag]).assert_concludes(0, "Of the 5 hosts listed, only the witnesses");
    check(&peers, &[&flag, "--min-peers=4"]).assert_concludes(0, "Within budget");
}

#[test]
fn this_host_is_no_peer_whether_its_exporter_runs_or_not() {
    let ([running, _peer], peers @ [own, _]) = start(["0s", "0s"]);
    let check = |peers: &[_], flags: &[_]| run(&mut command(own, peers, flags));
    check(&peers, &["--min-peers=2"]).assert_concludes(1, "1 of 1 peers");
    check(&[own], &[]).assert_concludes(1, "names only this host");
    // As behind a NAT, where only the id on the wire gives it away.
    let detour = Relay::start(own, Link::default(), Link::default());
    // The budget keeps a relay on a busy machine from passing for a distant clone.
    check(&[detour.address], &["--budget=1s"]).assert_concludes(1, "names only this host");

    drop(running);
    check(&peers, &[]).assert_concludes(0, "this host and 1 peer");
}

#[test]
fn wait_retries_until_the_check_passes_or_the_time_is_up() {
    let (silent, own) = (Impostor::silent(), free_address());
    let address = silent.address;
    check(&[address], &["--wait=2s"]).assert_concludes(1, "not answering");

    let earlier = silent.requests();
    let mut waiting = Process::spawn(&mut command(own, &[address], &["--wait=1h"]));
    wait_until("it has retried for longer than a plain check", || {
        silent.requests() > earlier + 12
    });
    assert!(waiting.is_running());
    drop(silent);
    let _peer = Exporter::builder().peers_address(address).start();
    assert_eq!(waiting.wait().code(), Some(0), "{}", waiting.stdout());
}

#[test]
fn a_usage_error_is_not_a_verdict() {
    for flag in [
        "--min-peers=0",
        "--simulate-offset=1,000ms",
        "--wait=60",
        "--no-such-flag",
        "--allow-alone",
        "--gate --min-peers=2",
        "--gate --scope=zone",
    ] {
        let result = check(&[], &Vec::from_iter(flag.split(' ')));
        assert_eq!((result.code, &*result.stdout), (Some(3), ""), "{flag}");
    }
}

#[test]
#[ignore = "needs chronyd; run tests/run"]
fn a_host_that_agrees_with_its_peers_but_not_with_the_tier_is_over() {
    let ((_nodes, peers), server) = (start(["0s"]), Chronyd::with_offset(2.0));
    let flag = format!("--ntp={}", server.address);
    let result = check(&peers, &[&flag]);
    result.assert_concludes(2, &format!("from NTP server {}", server.address));
    assert!(result.row(server.address).contains(" ntp "));
}
