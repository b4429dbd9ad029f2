//! chronyd and node_exporter, set up to do the exporter's job as well as they can.

use std::fs;
use std::net::{IpAddr, SocketAddr};

use tempfile::TempDir;

use crate::support::{Chronyd, Metrics, Process, free_address, http, tool};

pub const NTP_PORT: u16 = 123;

pub fn ntp_server(ip: IpAddr) -> Chronyd {
    Chronyd::start_on((ip, NTP_PORT).into(), "local stratum 1\nallow")
}

/// Polls every 2^`poll` seconds. Without `noselect`, chronyd would steer its own idea of time
/// until its error read as zero.
pub fn source(ip: IpAddr, poll: i8) -> String {
    format!("server {ip} minpoll {poll} maxpoll {poll} xleave noselect\n")
}

/// An interleaved client that polls 16 times a second and logs what it measures.
pub struct ChronyClient {
    _chronyd: Chronyd,
    logs: TempDir,
}

impl ChronyClient {
    pub fn start(server: IpAddr) -> Self {
        let logs = TempDir::new().unwrap();
        let directives = format!(
            "{}bindacqaddress 0.0.0.0\nlogdir {}\nlogbanner 0\nlog measurements statistics",
            source(server, -4),
            logs.path().display()
        );
        Self {
            _chronyd: Chronyd::start(&directives),
            logs,
        }
    }

    /// The offsets of the interleaved, kernel-stamped exchanges that passed all of its filters.
    pub fn measurements(&self) -> Vec<f64> {
        let best = |line: &str| line.contains(" 111 111 1111 ") && line.ends_with("4I K K");
        self.column("measurements.log", 11, best)
    }

    /// Its regression over up to 64 of those, after each one.
    pub fn estimates(&self) -> Vec<f64> {
        self.column("statistics.log", 4, |_| true)
    }

    fn column(&self, log: &str, index: usize, wanted: impl Fn(&str) -> bool) -> Vec<f64> {
        let text = fs::read_to_string(self.logs.path().join(log)).unwrap_or_default();
        let lines = text.lines().filter(|line| wanted(line));
        let value = |line: &str| line.split_whitespace().nth(index)?.parse().ok();
        lines.filter_map(value).collect()
    }
}

/// With only its time collectors.
pub struct NodeExporter {
    pub process: Process,
    pub web: SocketAddr,
}

impl NodeExporter {
    pub fn start(ntp_server: IpAddr) -> Self {
        let web = free_address();
        let mut process = Process::spawn(
            tool("prometheus-node-exporter")
                .args(["--collector.disable-defaults", "--collector.ntp"])
                .args(["--collector.time", "--collector.timex"])
                .arg("--collector.ntp.server-is-local")
                .arg(format!("--collector.ntp.server={ntp_server}"))
                .arg("--collector.ntp.ip-ttl=64")
                .arg(format!("--web.listen-address={web}")),
        );
        process.wait_for("node_exporter listens", |_| {
            http::is_ok(&web.url("/")).then_some(())
        });
        Self { process, web }
    }
}
