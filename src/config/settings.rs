//! Validated settings, with their defaults.

use std::path::PathBuf;

use ipnet::IpNet;

use super::Listen;
use crate::peers::{DnsQuery, FilePattern, Member, Target, Zone};
use crate::probe::Keyring;
use crate::skew::Nanos;

/// TCP for the web server, and UDP for probes.
pub const DEFAULT_PORT: u16 = 10123;
pub const NTP_PORT: u16 = 123;

#[derive(Clone, Debug)]
pub struct Settings {
    pub budget: Nanos,
    pub web: WebSettings,
    pub peers: PeerSettings,
    pub ntp: NtpSettings,
    pub stored: crate::stored::Settings,
}

#[derive(Clone, Debug, PartialEq)]
pub struct WebSettings {
    pub listen: Listen,
    /// TLS and basic authentication.
    pub config_file: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct PeerSettings {
    pub listen: Listen,
    pub interval: Nanos,
    pub timeout: Nanos,
    /// Who gets answers. `None` means loopback, private ranges and known peers.
    pub allow: Option<Vec<IpNet>>,
    pub keys: Keyring,
    pub targets: Vec<Member>,
    pub dns: Vec<DnsQuery>,
    pub files: Vec<FilePattern>,
    /// How often names are resolved and discovery sources are read.
    pub refresh_interval: Nanos,
    pub mesh_limit: usize,
    pub witnesses: usize,
    pub zone: Option<Zone>,
}

#[derive(Clone, Debug)]
pub struct NtpSettings {
    /// Each server once.
    pub servers: Vec<Target>,
    pub interval: Nanos,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            budget: Nanos::from_millis(5),
            web: WebSettings::default(),
            peers: PeerSettings::default(),
            ntp: NtpSettings::default(),
            stored: crate::stored::Settings::default(),
        }
    }
}

impl Default for WebSettings {
    fn default() -> Self {
        Self {
            listen: Listen::everywhere("web"),
            config_file: None,
        }
    }
}

impl Default for PeerSettings {
    fn default() -> Self {
        Self {
            listen: Listen::everywhere("peers"),
            interval: Nanos::from_secs(1),
            timeout: Nanos::from_secs(1),
            allow: None,
            keys: Keyring::default(),
            targets: Vec::new(),
            dns: Vec::new(),
            files: Vec::new(),
            refresh_interval: Nanos::from_secs(30),
            mesh_limit: 32,
            witnesses: 16,
            zone: None,
        }
    }
}

impl Default for NtpSettings {
    fn default() -> Self {
        Self {
            servers: Vec::new(),
            interval: Nanos::from_secs(16),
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
