//! The release's configuration files. They name other hosts, so they are only ever checked.

use std::fs;

use tempfile::TempDir;

use super::{Version, released};
use crate::support::run;

/// Checks a file in a folder that stands in for `/etc/clockskew-exporter`.
#[track_caller]
fn assert_both_exit_with(config: &str, code: i32) {
    let folder = TempDir::new().unwrap();
    let write = |name, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write(
        "config.toml",
        &config.replace("/etc/clockskew-exporter/", ""),
    );
    write("keys", "1 AES128 HEX:000102030405060708090A0B0C0D0E0F");
    write("web.yml", "http_server_config: {http2: false}");
    for version in Version::BOTH {
        let mut command = version.command();
        command.args(["--config.check", "--config.file=config.toml"]);
        let result = run(command.current_dir(&folder));
        assert_eq!(result.code, Some(code), "{version:?} {result:#?}\n{config}");
    }
}

fn text(path: &str) -> String {
    fs::read_to_string(released(path)).unwrap()
}

#[test]
#[ignore = "needs the release; run tests/run"]
fn the_released_files_load() {
    assert_both_exit_with(&text("config/clockskew.toml"), 0);
    assert_both_exit_with(&text("deploy/debian/config.toml"), 0);
    assert_both_exit_with(&text("deploy/compose/config.toml"), 0);
}

#[test]
#[ignore = "needs the release; run tests/run"]
fn the_example_loads_with_every_setting_switched_on() {
    let example = text("config/clockskew.toml");
    let lines = example.lines().filter(|line| !line.starts_with("# "));
    let lines: Vec<_> = lines.map(|line| line.trim_start_matches('#')).collect();
    assert!(lines.contains(&"[[postgres]]"), "{lines:#?}");
    let config = lines.join("\n");
    assert_both_exit_with(&config, 0);
    assert_both_exit_with(&config.replace("mesh_limit", "mesh_limt"), 3);
}
