//! The boundary between choosing peers and probing them.

use std::collections::HashSet;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use super::Target;

/// The side that sends the probes.
pub trait Prober: Send + Sync + 'static {
    /// Replaces the set of probed peers. Those that stay keep their history.
    fn assign(&self, assignment: Assignment);

    /// What probing has shown about each assigned target.
    fn standings(&self) -> Vec<(Target, Standing)>;

    /// The addresses of listed peers, which the responder answers by default.
    fn admit(&self, known: Arc<HashSet<IpAddr>>);
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assignment {
    /// The length of the whole list.
    pub listed: usize,
    /// False until every discovery source has answered or failed once.
    pub complete: bool,
    pub peers: Vec<(Target, Addresses)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Addresses {
    /// The first lookup is still running.
    Pending,
    /// No lookup has succeeded yet.
    Unresolved,
    /// The last good lookup, never empty, best address first.
    Known(Vec<SocketAddr>),
}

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
