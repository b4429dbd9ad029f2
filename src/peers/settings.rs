//! The settings that decide who is probed.

use super::{DnsQuery, FilePattern};
use crate::model::{ListedPeer, Zone};
use crate::skew::Nanos;

#[derive(Clone, Debug)]
pub struct Settings {
    pub targets: Vec<ListedPeer>,
    pub dns: Vec<DnsQuery>,
    pub files: Vec<FilePattern>,
    /// How often names are resolved and discovery sources are read.
    pub refresh_interval: Nanos,
    pub mesh_limit: usize,
    pub witnesses: usize,
    pub zone: Option<Zone>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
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
