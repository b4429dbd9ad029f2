//! What the Debian package holds. The `installed` tests install it.

use std::env;
use std::fs;
use std::process::Command;

use super::{Root, assert_runs_the_demo, systemd};
use crate::support::{BINARY, repository, succeed, tool, tools_dir};

const CONFIG: &str = "/etc/clockskew-exporter/config.toml";

#[test]
#[ignore = "needs dpkg-deb and promtool; run tests/run"]
fn the_package_holds_all_that_the_unit_and_the_guide_name() {
    let root = Root::new();
    let path = format!(
        "{}/bin:{}",
        tools_dir().display(),
        env::var("PATH").unwrap()
    );
    let package = succeed(
        Command::new(repository("deploy/debian/build"))
            .env("PATH", path)
            .env("DPKG_DEB_COMPRESSOR_LEVEL", "0")
            .arg(BINARY)
            .arg(root.path("/tmp")),
    );
    succeed(
        tool("dpkg-deb")
            .args(["--extract", package.trim_end()])
            .arg(root.path("/")),
    );

    let manual = &systemd::setting("Documentation")[0];
    assert!(root.path(manual.strip_prefix("file:").unwrap()).is_file());

    let start = systemd::setting("ExecStart").remove(0);
    let (program, flags) = start.split_once(' ').unwrap();
    let (binary, flags) = (root.path(program), root.relocate(flags));
    let flags = flags.split(' ').filter(|&it| it != "$ARGS");
    succeed(Command::new(&binary).args(flags).arg("--config.check"));
    assert_runs_the_demo(Command::new(&binary));
    let scrape_config = root.path("/usr/share/clockskew-exporter/prometheus/prometheus.yml");
    succeed(
        tool("promtool")
            .args(["check", "config"])
            .arg(scrape_config),
    );

    let drop_in = root.path("/usr/share/clockskew-exporter/systemd/cassandra.conf");
    assert!(drop_in.is_file());

    // The examples in the configuration are valid once their comment marks are gone.
    let shipped = fs::read_to_string(root.path(CONFIG)).unwrap();
    let edited = shipped.lines().map(|line| match line.strip_prefix("# ") {
        Some(example) if example.ends_with([']', '"']) => format!("{example}\n"),
        _ => format!("{line}\n"),
    });
    let edited: String = edited.collect();
    assert_ne!(edited, shipped);
    fs::write(root.path(CONFIG), &edited).unwrap();
    succeed(
        Command::new(&binary)
            .args(["--config.check", "--config.file"])
            .arg(root.path(CONFIG)),
    );
}
