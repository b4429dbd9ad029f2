//! Scripts that call the release: its flags, exit codes and JSON.

use std::collections::BTreeSet;
use std::time::Instant;

use serde_json::Value;

use super::{Version, difference};
use crate::stored::data_directory::{DataDirectory, now_micros};
use crate::support::{Chronyd, Exporter, PATIENCE, free_address, run, succeed, wait_until};

#[test]
#[ignore = "needs the release; run tests/run"]
fn every_command_and_flag_is_still_there() {
    for command in [None, Some("check"), Some("scan"), Some("demo")] {
        let [old, new] = Version::BOTH.map(|version| {
            let help = succeed(version.command().args(command).arg("--help"));
            let words = help.split_whitespace().filter(|it| it.starts_with('-'));
            let flags = words.map(|it| it.trim_end_matches([',', '.', ';']).to_owned());
            flags.collect::<BTreeSet<_>>()
        });
        assert!(old.contains("--log.level"), "{old:?}");
        assert_eq!(&old - &new, BTreeSet::new(), "{command:?}");
    }
    let [old, new] = Version::BOTH.map(|it| succeed(it.command().arg("--version")));
    assert_eq!(old, "clockskew-exporter 0.1.0+0f58278\n");
    assert!(new.starts_with("clockskew-exporter ") && new != old);
}

/// Both versions must exit with this code, and today's must print every field of the release.
/// A command measures for only a moment, so on a busy machine it may take another try.
#[track_caller]
fn assert_same_result(arguments: &str, code: i32) {
    let own = format!("--peers.listen-address={}", free_address());
    let started = Instant::now();
    wait_until(arguments, || {
        let results = Version::BOTH.map(|version| {
            let mut command = version.command();
            run(command.args(arguments.split(' ')).args([&own, "--json"]))
        });
        // After a usage error nothing is printed.
        let [old, new] = results
            .each_ref()
            .map(|it| serde_json::from_str(&it.stdout).unwrap_or(Value::Null));
        let lost = difference::of_json(&old, &new);
        let is_same = results.iter().all(|it| it.code == Some(code)) && lost.is_empty();
        assert!(
            started.elapsed() < PATIENCE / 2 && old.is_null() == (code == 3),
            "{arguments}: {lost:#?} {results:#?}"
        );
        is_same
    });
}

#[test]
#[ignore = "needs the release and chronyd; run tests/run"]
fn check_keeps_its_exit_codes_and_json() {
    let nodes = ["0s", "0s", "200ms"].map(|it| Exporter::builder().offset(it).start());
    let [a, b, fast] = nodes.each_ref().map(|it| it.peers);
    let servers = [0.0, 2.0].map(Chronyd::with_offset);
    let [right, wrong] = servers.each_ref().map(|it| it.address);
    let dead = free_address();
    for (flags, code) in [
        (format!("--peer={a},{b} --ntp={right}"), 0),
        (format!("--ntp={right}"), 0),
        (format!("--peer={a} --peer={fast} --budget=1s"), 0),
        (format!("--peer={a},{b},{dead} --min-peers=2 --wait=1s"), 0),
        (format!("--peer={a},{dead}"), 1),
        (format!("--peer={a} --ntp={dead}"), 1),
        (format!("--peer={a} --min-peers=2"), 1),
        ("--log.level=error".into(), 1),
        (format!("--peer={a},{b},{fast}"), 2),
        (format!("--peer={a},{b} --simulate-offset=-20ms"), 2),
        (format!("--peer={a} --ntp={wrong}"), 2),
        ("--budget=5".into(), 3),
        ("--no-such-flag".into(), 3),
    ] {
        assert_same_result(&format!("check {flags}"), code);
    }
}

#[test]
#[ignore = "needs the release; run tests/run"]
fn scan_keeps_its_exit_codes_and_json() {
    let nodes = [(); 2].map(|()| Exporter::start(""));
    let [a, b] = nodes.each_ref().map(|it| it.peers);
    let dead = free_address();
    let data = DataDirectory::new();
    data.add("clean/orders", 1, now_micros());
    data.add("future/orders", 1, now_micros() + 3_600_000_000);
    data.add("future/nanoseconds", 1, now_micros() * 1_000);
    data.add_bytes("damaged/orders", "nb-1-big", b"not statistics");
    let root = data.path().display();
    for (flags, code) in [
        (format!("{root}/clean"), 0),
        (format!("{root}/clean --peer={a},{b}"), 0),
        (format!("{root} --exclude=future.*,damaged.orders"), 0),
        (format!("{root}/damaged"), 1),
        (format!("{root}/missing"), 1),
        (format!("{root}/clean --peer={dead}"), 1),
        (format!("{root}"), 2),
        (
            format!("{root}/future --peer={a},{b} --simulate-offset=2h"),
            2,
        ),
        (format!("{root} --exclude=orders"), 3),
    ] {
        assert_same_result(&format!("scan {flags}"), code);
    }
}
