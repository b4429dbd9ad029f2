//! Signals that come while the configuration is first being read.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use nix::sys::stat::Mode;
use tempfile::TempDir;

use super::replace;
use crate::support::{Metrics, Process, Signal, exporter_command, free_address};

/// An exporter that is reading its file, a pipe, until the other end is closed.
fn reading(config: &Path, web: impl ToString) -> (Process, File) {
    nix::unistd::mkfifo(config, Mode::S_IRWXU).unwrap();
    let process = Process::spawn(
        exporter_command()
            .args(["--web.listen-address", &web.to_string()])
            .args(["--peers.listen-address=127.0.0.1:0", "--config.file"])
            .arg(config),
    );
    (process, File::options().write(true).open(config).unwrap())
}

#[test]
fn sighup_leads_to_a_second_reading() {
    let (folder, web) = (TempDir::new().unwrap(), free_address());
    let config = folder.path().join("config.toml");
    let (mut node, mut pipe) = reading(&config, web);
    replace(&config, "budget = '7ms'");
    node.signal(Signal::SIGHUP);
    pipe.write_all(b"budget = '6ms'").unwrap();
    drop(pipe);
    node.wait_for("it reloads", |node| {
        node.stderr().find("configuration reloaded")
    });
    assert_eq!(web.scrape().value("clockskew_budget_seconds", &[]), 0.007);
}

#[test]
fn sigterm_ends_it_cleanly() {
    let folder = TempDir::new().unwrap();
    let (mut node, _pipe) = reading(&folder.path().join("config.toml"), "127.0.0.1:0");
    node.signal(Signal::SIGTERM);
    assert_eq!(node.wait().code(), Some(0));
}
