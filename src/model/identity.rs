//! Whose clock a target leads to.

use std::fmt;

use serde::{Serialize, Serializer};

/// Identifies one exporter process, whatever names and addresses lead to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u64);

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl Serialize for NodeId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// What a reply says of its sender.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    Exporter(NodeId),
    NtpServer,
}

/// What probing has shown a target to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Neither measured nor failed yet.
    Untried,
    /// A measured exporter.
    Up,
    Down,
    /// This very node.
    Own,
    /// A second name for a measured exporter.
    Alias,
    /// An ordinary NTP server.
    NtpServer,
}
