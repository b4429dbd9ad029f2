//! What this host's chronyd says of itself. None of it is measured.

use std::fmt;
use std::net::IpAddr;

use serde::{Serialize, Serializer};

use crate::skew::Nanos;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ChronyReport {
    pub up: bool,
    /// It has answered before, and now its port is closed.
    pub exited: bool,
    /// Present while it is up and follows something.
    pub tracking: Option<Tracking>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Tracking {
    pub source: Upstream,
    pub stratum: u8,
    #[serde(rename = "update_age_seconds")]
    pub update_age: Nanos,
    /// Between its last two updates.
    #[serde(rename = "update_interval_seconds")]
    pub update_interval: Nanos,
    /// How far the last update moved chronyd's time.
    #[serde(skip)]
    pub last_move: Nanos,
    /// chronyd's time minus this clock, which it has yet to slew away.
    #[serde(rename = "correction_seconds")]
    pub correction: Nanos,
}

/// What a time daemon follows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Upstream {
    Server(IpAddr),
    /// A reference clock, by its id, such as `PHC0`.
    Device(String),
    /// Only its own clock.
    Local,
}

impl fmt::Display for Upstream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Server(address) => address.fmt(f),
            Self::Device(id) => f.pad(id),
            Self::Local => f.pad("local"),
        }
    }
}

impl Serialize for Upstream {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
