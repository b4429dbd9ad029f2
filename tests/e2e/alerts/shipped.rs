//! The files in `config/`, and real servers that run them with only the addresses changed.

use std::fs;
use std::net::SocketAddr;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Alertmanager, Prometheus, Webhook, repository};

pub const RULE_FILES: [&str; 3] = [
    "config/prometheus/recording.rules.yml",
    "config/prometheus/alerts.rules.yml",
    "config/prometheus/optional.rules.yml",
];
pub const ROUTING: &str = "config/alertmanager/alertmanager.yml";
/// Where `runbook_url` leads until the user says otherwise.
pub const RUNBOOK: &str = "https://runbooks.example/clockskew";

pub fn text(path: &str) -> String {
    fs::read_to_string(repository(path)).unwrap()
}

/// Reads JSON too.
pub fn yaml(path: &str) -> Value {
    serde_saphyr::from_str(&text(path)).unwrap()
}

/// The items of an array; none if the key was missing.
pub fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

pub fn groups() -> Vec<Value> {
    RULE_FILES
        .iter()
        .flat_map(|file| items(&yaml(file)["groups"]).to_vec())
        .collect()
}

pub fn case_files() -> Vec<PathBuf> {
    let folder = fs::read_dir(repository("config/prometheus/tests")).unwrap();
    folder.map(|entry| entry.unwrap().path()).collect()
}

/// A scrape target. An empty `cluster` leaves the label out.
pub fn target(cluster: &str, instance: &str, address: SocketAddr) -> Value {
    json!({"targets": [address], "labels": {"cluster": cluster, "instance": instance}})
}

/// The shipped prometheus.yml with these targets, and no Alertmanager.
pub fn prometheus_config(targets: Vec<Value>) -> Value {
    let mut config = yaml("config/prometheus/prometheus.yml");
    for file in config["rule_files"].as_array_mut().unwrap() {
        *file = json!(repository("config/prometheus").join(file.as_str().unwrap()));
    }
    config["scrape_configs"][0]["static_configs"] = targets.into();
    config["alerting"] = json!({});
    config
}

/// The shipped routing, with the webhook behind every receiver.
pub fn alertmanager(webhook: &Webhook) -> Alertmanager {
    let mut routing = yaml(ROUTING);
    for receiver in routing["receivers"].as_array_mut().unwrap() {
        receiver["webhook_configs"][0]["url"] = webhook.url().into();
    }
    Alertmanager::start(&routing.to_string())
}

/// Prometheus, Alertmanager and one webhook behind every receiver, on the shipped timings.
pub struct Monitoring {
    pub prometheus: Prometheus,
    pub alertmanager: Alertmanager,
    pub webhook: Webhook,
}

impl Monitoring {
    pub fn start(targets: Vec<Value>) -> Self {
        let webhook = Webhook::start();
        let alertmanager = alertmanager(&webhook);

        let mut config = prometheus_config(targets);
        config["alerting"]["alertmanagers"] =
            json!([{"static_configs": [{"targets": [alertmanager.address]}]}]);
        Self {
            prometheus: Prometheus::start(&config.to_string()),
            alertmanager,
            webhook,
        }
    }
}
