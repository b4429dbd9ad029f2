//! The exporter under test, as a process.

use std::ffi::OsStr;
use std::fmt::Display;
use std::fs;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::Command;

use nix::sys::signal::Signal;
use serde_json::Value;
use tempfile::TempDir;

use super::http::{self, Response};
use super::ports::{ANY_PORT, free_address};
use super::process::Process;
use super::scrape::Metrics;
use super::wait::wait_for;

pub const BINARY: &str = env!("CARGO_BIN_EXE_clockskew-exporter");

const CONFIG_FILE: &str = "config.toml";

/// The bare binary, for subcommands and for start-ups that should fail.
pub fn exporter_command() -> Command {
    Command::new(BINARY)
}

/// A `[peers]` table that probes these targets five times a second. More keys may be appended.
pub fn peers_config(targets: impl IntoIterator<Item = impl Display>) -> String {
    let targets: Vec<_> = targets.into_iter().map(|it| it.to_string()).collect();
    format!("[peers]\ntargets = {targets:?}\ninterval = \"200ms\"\n")
}

/// An `[ntp]` table that polls these servers five times a second.
pub fn tier_config(servers: impl IntoIterator<Item = impl Display>) -> String {
    let servers: Vec<_> = servers.into_iter().map(|it| it.to_string()).collect();
    format!("[ntp]\nservers = {servers:?}\ninterval = \"200ms\"\n")
}

/// A running daemon with JSON logs. [`Metrics`] scrapes it.
pub struct Exporter {
    pub process: Process,
    /// The bound HTTP address.
    pub web: SocketAddr,
    /// The bound probe address.
    pub peers: SocketAddr,
    folder: TempDir,
}

impl Exporter {
    pub fn builder() -> ExporterBuilder {
        ExporterBuilder {
            command: exporter_command(),
            config: Vec::new(),
            web: ANY_PORT,
            peers: ANY_PORT,
            folder: TempDir::new().unwrap(),
        }
    }

    /// Starts with this configuration file, on ports of the kernel's choosing.
    #[track_caller]
    pub fn start(config: &str) -> Self {
        Self::builder().config(config).start()
    }

    /// One node for each simulated offset, such as `"0s"` or `"-200ms"`, all with one peer list.
    pub fn mesh<const N: usize>(offsets: [&str; N]) -> [Self; N] {
        let nodes = offsets.map(|offset| (free_address(), offset));
        let config = peers_config(nodes.map(|(address, _)| address));
        nodes.map(|(address, offset)| {
            let node = Self::builder().config(&config).peers_address(address);
            node.offset(offset).start()
        })
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Response {
        http::get(&self.url(path))
    }

    pub fn signal(&self, signal: Signal) {
        self.process.signal(signal);
    }

    pub fn config_path(&self) -> PathBuf {
        self.folder.path().join(CONFIG_FILE)
    }

    /// Replaces the configuration file and sends SIGHUP, without waiting for the outcome.
    pub fn reload(&self, config: impl AsRef<[u8]>) {
        fs::write(self.config_path(), config).unwrap();
        self.signal(Signal::SIGHUP);
    }

    /// The log so far, as text.
    pub fn log(&self) -> String {
        self.process.stderr()
    }

    /// The log so far, one JSON object for each event.
    pub fn events(&self) -> Vec<Value> {
        events(&self.process)
    }

    /// The first event that holds this text in any field.
    #[track_caller]
    pub fn wait_for_log(&self, text: &str) -> Value {
        wait_for(&format!("a log line with {text:?}"), || {
            let mut events = self.events().into_iter();
            events.find(|event| event.to_string().contains(text))
        })
    }
}

impl Metrics for Exporter {
    fn url(&self, path: &str) -> String {
        self.web.url(path)
    }
}

#[must_use]
pub struct ExporterBuilder {
    command: Command,
    config: Vec<u8>,
    web: SocketAddr,
    peers: SocketAddr,
    folder: TempDir,
}

impl ExporterBuilder {
    /// Starts from a prepared command for the binary. Call it before adding flags.
    pub fn command(mut self, command: Command) -> Self {
        self.command = command;
        self
    }

    /// Runs the binary as the last argument of another program. Call it before adding flags.
    pub fn under(self, mut launcher: Command) -> Self {
        launcher.arg(BINARY);
        self.command(launcher)
    }

    /// The configuration file. Its listen addresses are overridden by flags.
    pub fn config(mut self, config: impl AsRef<[u8]>) -> Self {
        self.config = config.as_ref().to_vec();
        self
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn offset(self, offset: &str) -> Self {
        self.arg(format!("--simulate-offset={offset}"))
    }

    pub fn web_address(mut self, address: SocketAddr) -> Self {
        self.web = address;
        self
    }

    pub fn peers_address(mut self, address: SocketAddr) -> Self {
        self.peers = address;
        self
    }

    /// Starts the daemon and waits until it listens.
    #[track_caller]
    pub fn start(mut self) -> Exporter {
        let config = self.folder.path().join(CONFIG_FILE);
        fs::write(&config, &self.config).unwrap();
        self.command
            .arg(format!("--config.file={}", config.display()))
            .arg(format!("--web.listen-address={}", self.web))
            .arg(format!("--peers.listen-address={}", self.peers))
            .arg("--log.format=json");
        let mut process = Process::spawn(&mut self.command);
        let listening = process.wait_for("the exporter listens", |process| {
            let mut events = events(process).into_iter();
            events.find(|event| event["message"] == "listening")
        });
        let address = |field: &str| listening[field].as_str().unwrap().parse().unwrap();
        Exporter {
            process,
            web: address("web"),
            peers: address("peers"),
            folder: self.folder,
        }
    }
}

/// Leaves out a last line that is still being written.
fn events(process: &Process) -> Vec<Value> {
    process
        .stderr()
        .split_inclusive('\n')
        .filter(|line| line.ends_with('\n'))
        .map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}")))
        .collect()
}
