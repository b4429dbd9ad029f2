//! One `[[postgres]]` section.

use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroU16;
use std::path::PathBuf;

use serde::Deserialize;

use crate::input::{Pace, Period};
use crate::stored::name::{ColumnName, ConnectionName};
use crate::stored::password;
use crate::stored::settings::{default_interval, default_timeout, enabled};
use crate::stored::tls::TlsSettings;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub name: ConnectionName,
    /// A name, an IP address or the directory of a Unix socket.
    pub host: String,
    #[serde(default = "default_port")]
    pub port: NonZeroU16,
    pub dbname: String,
    pub user: String,
    pub password_file: Option<PathBuf>,
    pub password_env: Option<String>,
    pub tls: Option<TlsSettings>,
    #[serde(default = "default_interval")]
    pub interval: Pace,
    #[serde(default = "default_timeout")]
    pub timeout: Period,
    #[serde(default)]
    pub columns: Vec<ColumnName>,
    /// The zone of `timestamp without time zone` columns. By default, the server's.
    pub time_zone: Option<String>,
    #[serde(default = "enabled")]
    pub write_transactions: bool,
}

impl Settings {
    pub(in crate::stored) fn validate(&self) -> Result<(), &'static str> {
        super::driver::BUILT_IN?;
        // The host becomes a label, so a connection string with a password must never pass.
        let is_name = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
        let is_host = self.host.starts_with('/')
            || self.host.parse::<IpAddr>().is_ok()
            || (!self.host.is_empty() && self.host.bytes().all(is_name));
        if !is_host {
            return Err("host must be a name, an IP address or a socket directory, with no port");
        }
        if self.password_file.is_some() && self.password_env.is_some() {
            return Err(password::TWO_SOURCES);
        }
        self.tls.as_ref().map_or(Ok(()), TlsSettings::validate)
    }

    /// The `node` label.
    pub(super) fn node(&self) -> String {
        match self.host.parse() {
            Ok(address) => SocketAddr::new(address, self.port.get()).to_string(),
            Err(_) => format!("{}:{}", self.host, self.port),
        }
    }
}

fn default_port() -> NonZeroU16 {
    const { NonZeroU16::new(5432).unwrap() }
}
