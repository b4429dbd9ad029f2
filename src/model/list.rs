//! The peer list: its entries, their zones, and how much of it is known.

use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::Target;
use crate::label::labels;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ListedPeer {
    pub target: Target,
    pub zone: Option<Zone>,
}

impl From<Target> for ListedPeer {
    fn from(target: Target) -> Self {
        Self { target, zone: None }
    }
}

/// The name of a site whose hosts are near each other, in lower case. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Zone(Arc<str>);

impl Zone {
    /// A blank name is no zone, as an empty label is no label in Prometheus.
    pub fn new(name: &str) -> Option<Self> {
        let name = name.trim();
        (!name.is_empty()).then(|| Self(name.to_lowercase().into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl std::fmt::Display for Zone {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.0)
    }
}

impl Serialize for Zone {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PeerList {
    /// Probed or not.
    pub length: usize,
    /// It is above the mesh limit, so only witnesses are probed.
    pub sampled: bool,
    /// How many of its highest ranks every host then probes.
    pub witnesses: usize,
    pub discovery: DiscoveryProgress,
    /// This node's zone.
    pub zone: Option<Zone>,
    /// How many zones it names.
    pub zones: usize,
    /// Those that are past the cap on zones with witnesses.
    pub unprobed_zones: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DiscoveryProgress {
    /// False until every source has answered or failed once.
    pub all_tried: bool,
    /// The sources that have failed, and never yet given their whole list.
    pub unread: Vec<String>,
}

impl DiscoveryProgress {
    pub const COMPLETE: Self = Self {
        all_tried: true,
        unread: Vec::new(),
    };
}

/// The health of one discovery source.
#[derive(Clone, Debug, Serialize)]
pub struct DiscoveryReport {
    pub mechanism: Mechanism,
    pub source: String,
    pub up: bool,
    pub targets: usize,
    pub failures: u64,
}

labels! {
    pub enum Mechanism {
        Dns = "dns",
        File = "file",
        Cassandra = "cassandra",
    }
}
