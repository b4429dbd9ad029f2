//! One `[[cassandra]]` section.

use std::num::NonZeroU16;
use std::path::PathBuf;

use ipnet::IpNet;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::input::values::{List, Network};
use crate::input::{Pace, Period, limits};
use crate::model::TableName;
use crate::model::Target;
use crate::stored::name::ConnectionName;
use crate::stored::password;
use crate::stored::settings::{default_interval, default_timeout, enabled};
use crate::stored::tls::TlsSettings;

const NATIVE_PORT: u16 = 9042;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub name: ConnectionName,
    #[serde(deserialize_with = "nodes")]
    pub nodes: Vec<Target>,
    /// Whether to read the clock of every member, or of `nodes` alone.
    #[serde(default = "enabled")]
    pub all_nodes: bool,
    pub user: Option<String>,
    pub password_file: Option<PathBuf>,
    pub password_env: Option<String>,
    pub tls: Option<TlsSettings>,
    #[serde(default = "default_interval")]
    pub interval: Pace,
    #[serde(default = "default_timeout")]
    pub timeout: Period,
    /// The tables to sample.
    #[serde(default)]
    pub tables: Vec<TableName>,
    /// The most rows to read from each table in one scan.
    #[serde(default = "default_sample_rows")]
    pub sample_rows: NonZeroU16,
    /// Whether to look for clients whose clocks nothing measures.
    #[serde(default = "enabled")]
    pub clients: bool,
    #[serde(default, deserialize_with = "networks")]
    pub ignore_clients: Vec<IpNet>,
    /// Whether the members are also peers to probe.
    #[serde(default)]
    pub discover_peers: bool,
    /// The port of the members' exporters, if it is not the default.
    pub peer_port: Option<NonZeroU16>,
}

impl Settings {
    pub(in crate::stored) fn validate(&self) -> Result<(), &'static str> {
        super::driver::BUILT_IN?;
        let has_user = self.user.is_some();
        match (&self.password_file, &self.password_env) {
            _ if self.nodes.is_empty() => Err("nodes is empty"),
            (Some(_), Some(_)) => Err(password::TWO_SOURCES),
            (None, None) if has_user => Err("user needs password_file or password_env"),
            (Some(_), None) | (None, Some(_)) if !has_user => Err("a password needs a user"),
            _ => self.tls.as_ref().map_or(Ok(()), TlsSettings::validate),
        }
    }
}

fn default_sample_rows() -> NonZeroU16 {
    const { NonZeroU16::new(1_000).unwrap() }
}

fn nodes<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Target>, D::Error> {
    let names = Vec::<String>::deserialize(deserializer)?;
    let targets = names.iter().map(|name| Target::parse(name, NATIVE_PORT));
    targets.collect::<Result<_, _>>().map_err(D::Error::custom)
}

fn networks<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<IpNet>, D::Error> {
    let networks = List::<Network, { limits::NETWORKS }>::deserialize(deserializer)?;
    Ok(networks.map(|Network(network)| network).collect())
}
