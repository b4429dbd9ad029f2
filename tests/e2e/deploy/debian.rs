//! The Debian package, installed by dpkg into a folder. Its service is never started.

use std::env;
use std::fs;
use std::process::Command;

use super::{Root, assert_runs_the_demo, systemd};
use crate::support::{BINARY, repository, succeed, tool, tools_dir};

const CONFIG: &str = "/etc/clockskew-exporter/config.toml";
const ENABLED: &str = "/etc/systemd/system/multi-user.target.wants/clockskew-exporter.service";

/// The package's scripts run too, and keep to the root that dpkg names in `DPKG_ROOT`.
#[track_caller]
fn dpkg(root: &Root, args: &[&str]) {
    let (tools, path) = (tools_dir(), env::var("PATH").unwrap());
    succeed(
        Command::new("dpkg")
            .env("PATH", format!("{}/bin:{path}:/sbin", tools.display()))
            .arg(format!("--root={}", root.path("/").display()))
            .args(["--log=/dev/null", "--path-include=*"])
            .arg("--force-script-chrootless,not-root,depends")
            .args(args),
    );
}

#[test]
#[ignore = "needs dpkg-dev, systemd and promtool; run tests/run"]
fn the_package_installs_runs_upgrades_and_purges() {
    let root = Root::new();
    let package = succeed(
        Command::new(repository("deploy/debian/build"))
            .env("DPKG_DEB_COMPRESSOR_LEVEL", "0")
            .arg(BINARY)
            .arg(root.path("/tmp")),
    );
    let install = ["--install", package.trim_end()];
    dpkg(&root, &install);

    let users = fs::read_to_string(root.path("/etc/passwd")).unwrap();
    assert!(users.starts_with(&format!("{}:", systemd::setting("User")[0])));
    assert!(root.path(ENABLED).is_symlink());
    let manual = &systemd::setting("Documentation")[0];
    assert!(root.path(manual.strip_prefix("file:").unwrap()).is_file());

    let start = systemd::setting("ExecStart").remove(0);
    let (program, flags) = start.split_once(' ').unwrap();
    let (binary, flags) = (root.path(program), root.relocate(flags));
    let flags = flags.split(' ').filter(|&it| it != "$ARGS");
    succeed(Command::new(&binary).args(flags).arg("--config.check"));
    assert_runs_the_demo(&binary);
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

    // An upgrade keeps what the administrator changed.
    fs::remove_file(root.path(ENABLED)).unwrap();
    dpkg(&root, &install);
    assert_eq!(fs::read_to_string(root.path(CONFIG)).unwrap(), edited);
    assert!(!root.path(ENABLED).is_symlink());

    dpkg(&root, &["--purge", "clockskew-exporter"]);
    assert!(!binary.exists() && !root.path(CONFIG).exists());
}
