//! The flags that override the configuration file.

use std::net::SocketAddr;
use std::path::PathBuf;

use super::error::{Error, Origin};
use super::listen::{self, Listen};
use super::{Settings, settings};
use crate::input::{Period, limits};
use crate::model::{DEFAULT_PORT, ListedPeer, NTP_PORT, Target};
use crate::skew::Nanos;
use crate::web::TelemetryPath;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Flags {
    /// TOML configuration file; flags override it
    #[arg(long = "config.file", value_name = "FILE")]
    pub config_file: Option<PathBuf>,

    /// TCP address for metrics and the status page; repeat it for several [default: :10123]
    #[arg(long = "web.listen-address", value_name = "ADDRESS", value_parser = listen::parse_address)]
    pub web_listen: Vec<SocketAddr>,

    /// Path under which metrics are served [default: /metrics]
    #[arg(long = "web.telemetry-path", value_name = "PATH")]
    pub telemetry_path: Option<TelemetryPath>,

    /// TLS and basic authentication, in the format of other Prometheus exporters
    #[arg(long = "web.config.file", value_name = "FILE")]
    pub web_config_file: Option<PathBuf>,

    /// UDP address on which probes are answered [default: :10123]
    #[arg(long = "peers.listen-address", value_name = "ADDRESS", value_parser = listen::parse_address)]
    pub peers_listen: Option<SocketAddr>,

    /// Exporter to compare clocks with; repeat it, or separate several with commas
    #[arg(long = "peer", value_name = "HOST[:PORT]", value_delimiter = ',')]
    #[arg(value_parser = |text: &str| Target::parse(text, DEFAULT_PORT))]
    pub peers: Vec<Target>,

    /// NTP server to poll; repeat it, or separate several with commas
    #[arg(long = "ntp", value_name = "HOST[:PORT]", value_delimiter = ',')]
    #[arg(value_parser = |text: &str| Target::parse(text, NTP_PORT))]
    pub ntp: Vec<Target>,

    /// Largest tolerated skew between two hosts [default: 5ms]
    #[arg(long, value_name = "DURATION", allow_hyphen_values = true)]
    #[arg(value_parser = |text: &str| text.parse().map(|Period(budget)| budget))]
    pub budget: Option<Nanos>,
}

impl Flags {
    pub(super) fn apply(&self, settings: &mut Settings) -> Result<(), Error> {
        if let Some(budget) = self.budget {
            settings.budget = budget;
        }
        if !self.web_listen.is_empty() {
            let origin = Origin::named("--web.listen-address");
            settings.web.listen = Listen::each(&self.web_listen, &origin)?;
        }
        if let Some(path) = &self.telemetry_path {
            settings.web.telemetry_path = path.clone();
        }
        if let Some(path) = &self.web_config_file {
            settings.web.config_file = Some(path.clone());
        }
        if let Some(address) = self.peers_listen {
            settings.listen = Listen::new(address, Origin::named("--peers.listen-address"));
        }
        if !self.peers.is_empty() {
            let peers = at_most(limits::TARGETS, "--peer", &self.peers)?;
            settings.peers.targets = peers.map(ListedPeer::from).collect();
        }
        if !self.ntp.is_empty() {
            let servers = at_most(limits::NTP_SERVERS, "--ntp", &self.ntp)?;
            settings.ntp.servers = settings::distinct(servers);
        }
        Ok(())
    }
}

fn at_most(
    limit: usize,
    flag: &str,
    targets: &[Target],
) -> Result<impl Iterator<Item = Target>, Error> {
    if targets.len() > limit {
        return Err(Origin::named(flag).error(format!("expected at most {limit} entries")));
    }
    Ok(targets.iter().cloned())
}
