//! A real Prometheus server.

use std::collections::BTreeMap;
use std::fs;
use std::net::SocketAddr;

use serde_json::Value;
use tempfile::TempDir;

use super::http;
use super::ports::free_address;
use super::process::Process;
use super::scrape::{Metrics, Sample};
use super::tools::tool;
use super::wait::wait_for;

pub struct Prometheus {
    pub process: Process,
    pub address: SocketAddr,
    folder: TempDir,
}

impl Prometheus {
    /// Starts with this prometheus.yml, in which paths must be absolute, and waits until ready.
    pub fn start(config: &str) -> Self {
        Self::start_in(TempDir::new().unwrap(), config)
    }

    /// The same in a prepared folder: relative paths start there, and its `data/` is the storage.
    pub fn start_in(folder: TempDir, config: &str) -> Self {
        let address = free_address();
        fs::write(folder.path().join("prometheus.yml"), config).unwrap();
        let mut process = Process::spawn(
            tool("prometheus")
                .current_dir(&folder)
                .args(["--config.file=prometheus.yml", "--storage.tsdb.path=data"])
                .arg("--rules.alert.resend-delay=1s")
                .arg(format!("--web.listen-address={address}")),
        );
        process.wait_for("Prometheus is ready", |_| {
            http::is_ok(&address.url("/-/ready")).then_some(())
        });
        Self {
            process,
            address,
            folder,
        }
    }

    /// The `data` of a successful call to `/api/v1/<endpoint>`.
    #[track_caller]
    pub fn api(&self, endpoint: &str, parameters: &[(&str, &str)]) -> Value {
        let url = self.url(&format!("/api/v1/{endpoint}"));
        let mut answer = http::try_get(&url, parameters).unwrap().json();
        assert_eq!(answer["status"], "success", "{parameters:?}: {answer}");
        answer["data"].take()
    }

    /// Evaluates an expression that gives an instant vector.
    #[track_caller]
    pub fn query(&self, expression: &str) -> Vec<Sample> {
        let data = self.api("query", &[("query", expression)]);
        assert_eq!(data["resultType"], "vector", "{expression}");
        let series = data["result"].as_array().unwrap();
        series.iter().map(sample).collect()
    }

    /// The first result of the expression that is not empty.
    #[track_caller]
    pub fn wait_for(&self, expression: &str) -> Vec<Sample> {
        wait_for(expression, || {
            Some(self.query(expression)).filter(|samples| !samples.is_empty())
        })
    }
}

impl Metrics for Prometheus {
    fn url(&self, path: &str) -> String {
        self.address.url(path)
    }
}

fn sample(series: &Value) -> Sample {
    let mut labels: BTreeMap<String, String> =
        serde_json::from_value(series["metric"].clone()).unwrap();
    Sample {
        name: labels.remove("__name__").unwrap_or_default(),
        labels,
        value: series["value"][1].as_str().unwrap().parse().unwrap(),
    }
}
