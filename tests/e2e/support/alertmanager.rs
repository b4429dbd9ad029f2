//! A real Alertmanager, with clustering off.

use std::fs;
use std::net::SocketAddr;
use std::os::unix::fs::symlink;

use serde_json::Value;
use tempfile::TempDir;

use super::http;
use super::ports::free_address;
use super::process::Process;
use super::scrape::Metrics;
use super::tools::{tool, tool_path};

pub struct Alertmanager {
    pub process: Process,
    pub address: SocketAddr,
    folder: TempDir,
}

impl Alertmanager {
    /// Starts with this alertmanager.yml, in which paths must be absolute, and waits until ready.
    pub fn start(config: &str) -> Self {
        let address = free_address();
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("alertmanager.yml"), config).unwrap();
        // Where tests/setup/lab.sh makes it look for its default templates.
        symlink(tool_path("debian/usr/share"), folder.path().join("share")).unwrap();
        let mut process = Process::spawn(
            tool("prometheus-alertmanager")
                .current_dir(&folder)
                .args(["--config.file=alertmanager.yml", "--storage.path=data"])
                .arg("--cluster.listen-address=")
                .arg(format!("--web.listen-address={address}")),
        );
        process.wait_for("Alertmanager is ready", |_| {
            http::is_ok(&address.url("/-/ready")).then_some(())
        });
        Self {
            process,
            address,
            folder,
        }
    }

    /// The alerts it holds, inhibited ones included.
    pub fn alerts(&self) -> Vec<Value> {
        serde_json::from_value(http::get(&self.url("/api/v2/alerts")).json()).unwrap()
    }
}

impl Metrics for Alertmanager {
    fn url(&self, path: &str) -> String {
        self.address.url(path)
    }
}
