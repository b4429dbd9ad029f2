//! Standard error that nobody reads.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::Command;

use nix::sys::stat::Mode;
use tempfile::TempDir;

use crate::support::{BINARY, Metrics, Process, Signal, free_address, http, wait_until};

const DROPPED: &str = "clockskew_log_lines_dropped_total";

#[test]
fn a_full_pipe_costs_counted_lines_and_stops_neither_scrapes_nor_exit() {
    let (folder, web) = (TempDir::new().unwrap(), free_address());
    let [pipe, config] = ["log", "config.toml"].map(|name| folder.path().join(name));
    nix::unistd::mkfifo(&pipe, Mode::S_IRWXU).unwrap();
    let reader = File::options().read(true).write(true).open(&pipe).unwrap();
    fs::write(&config, "").unwrap();
    let mut node = Process::spawn(
        Command::new("sh")
            .args(["-c", r#"exec "$@" 2>"$0""#])
            .arg(&pipe)
            .args([BINARY, "--peers.listen-address=127.0.0.1:0"])
            .arg(format!("--web.listen-address={web}"))
            .arg(format!("--config.file={}", config.display())),
    );
    wait_until("it listens", || http::is_ok(&web.url("/-/ready")));
    assert_eq!(web.scrape().value(DROPPED, &[]), 0.0);

    // Each refusal quotes the key.
    fs::write(&config, format!("{} = 1", "a".repeat(50_000))).unwrap();
    let overflow = || {
        let before = web.scrape().value(DROPPED, &[]);
        web.scrape_until("lines are dropped", |scrape| {
            node.signal(Signal::SIGHUP);
            scrape.value(DROPPED, &[]) > before
        });
    };
    overflow();
    let mut lines = BufReader::new(&reader).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains("some are lost lines=")));

    overflow();
    node.signal(Signal::SIGTERM);
    assert_eq!(node.wait().code(), Some(0));
}
