//! Validated settings, with their defaults.

use std::path::PathBuf;

use super::Listen;
use crate::clock::chrony;
use crate::model::NodeId;
use crate::node::Params;
use crate::skew::Nanos;
use crate::web::{TelemetryPath, metrics};
use crate::{peers, probe, stored, tier};

#[derive(Clone, Debug)]
pub struct Settings {
    pub budget: Nanos,
    pub web: WebSettings,
    pub metrics: metrics::Settings,
    /// Where probes are answered.
    pub listen: Listen,
    pub probes: probe::Settings,
    pub peers: peers::Settings,
    pub ntp: tier::Settings,
    pub chrony: chrony::Settings,
    pub stored: stored::Settings,
}

#[derive(Clone, Debug, PartialEq)]
pub struct WebSettings {
    /// At least one.
    pub listen: Vec<Listen>,
    pub telemetry_path: TelemetryPath,
    /// TLS and basic authentication.
    pub config_file: Option<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            budget: Nanos::from_millis(5),
            web: WebSettings {
                listen: vec![Listen::everywhere("web")],
                telemetry_path: TelemetryPath::default(),
                config_file: None,
            },
            metrics: metrics::Settings::default(),
            listen: Listen::everywhere("peers"),
            probes: probe::Settings::default(),
            peers: peers::Settings::default(),
            ntp: tier::Settings::default(),
            chrony: chrony::Settings::default(),
            stored: stored::Settings::default(),
        }
    }
}

impl Settings {
    /// `resolution` is that of this host's clock.
    pub fn params(&self, id: NodeId, resolution: Nanos) -> Params {
        Params {
            id,
            resolution,
            budget: self.budget,
            interval: self.probes.interval,
            timeout: self.probes.timeout,
            ntp_interval: self.ntp.interval,
            keys: self.probes.keys.clone(),
        }
    }

    pub fn plan(&self) -> peers::Plan {
        peers::Plan {
            settings: self.peers.clone(),
            servers: self.ntp.servers.clone(),
            cassandra: self.stored.cassandra.clone(),
            listen: self.listen.address,
            interval: self.probes.interval,
        }
    }
}

/// The entries of a short list in their order, without repeats.
pub(super) fn distinct<T: PartialEq>(entries: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for entry in entries {
        if !kept.contains(&entry) {
            kept.push(entry);
        }
    }
    kept
}
