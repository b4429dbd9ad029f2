//! An entry of the peer list.

use std::sync::Arc;

use super::Target;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Member {
    pub target: Target,
    pub zone: Option<Zone>,
}

impl From<Target> for Member {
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
