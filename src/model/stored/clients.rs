//! The hosts that are connected to a database, and whether anything watches their clocks.

use std::collections::{BTreeSet, HashSet};
use std::net::IpAddr;
use std::sync::Arc;

use serde::Serialize;

use super::ScanFailure;
use crate::label::Label;
use crate::skew::{Nanos, Uptime};

/// All connections from one address.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Client {
    pub address: IpAddr,
    /// The first few names and versions, in the client's own words.
    pub drivers: BTreeSet<String>,
    pub connections: usize,
}

/// Who was connected at one scan, without exporters' own connections.
#[derive(Clone, Debug, Default)]
pub struct ClientScan {
    /// In order of address, without this host and the ignored networks.
    pub remote: Vec<Client>,
    /// How many addresses were this host's.
    pub local: usize,
    pub ignored: usize,
    /// This host runs a node of the database.
    pub on_database_host: bool,
    /// Of the database, whether asked or not.
    pub members: usize,
    pub members_asked: usize,
    /// Those that were to be asked. They may be serving clients all the same.
    pub members_unreached: usize,
    /// Why there may be more.
    pub gap: Option<ClientDoubt>,
}

/// The hosts whose clocks this one knows to be measured.
#[derive(Clone, Debug, Default)]
pub struct KnownHosts {
    /// Above the mesh limit, without the names that are not probed: nothing looks those up.
    pub listed: Arc<HashSet<IpAddr>>,
    pub callers: Callers,
}

/// The addresses that have probed this host lately, up to a fixed number. Cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Callers {
    /// Absent until it listens.
    since: Option<Uptime>,
    /// The newer first. Forgetting a whole period at once saves keeping a time for each address.
    periods: [Period; 2],
}

#[derive(Clone, Debug, Default)]
struct Period {
    began: Uptime,
    addresses: Arc<HashSet<IpAddr>>,
}

impl Callers {
    /// An address is remembered for one or two of these after its last probe.
    const PERIOD: Nanos = Nanos::from_secs(150);
    /// Twice the largest fleet that one witness is meant to serve.
    const MOST: usize = 20_000;

    pub fn advance_to(&mut self, now: Uptime) {
        if self.since.is_none() || now - self.periods[0].began >= Self::PERIOD {
            self.since.get_or_insert(now);
            self.periods.swap(0, 1);
            self.periods[0] = Period {
                began: now,
                addresses: Arc::default(),
            };
        }
    }

    pub fn hear(&mut self, address: IpAddr) {
        let (address, heard) = (address.to_canonical(), &mut self.periods[0].addresses);
        if heard.len() < Self::MOST && !heard.contains(&address) {
            Arc::make_mut(heard).insert(address);
        }
    }

    pub fn has_listened_for(&self, span: Nanos, now: Uptime) -> bool {
        self.since.is_some_and(|since| now - since >= span)
    }

    pub fn contains(&self, address: IpAddr, now: Uptime) -> bool {
        self.recent(now).any(|heard| heard.contains(&address))
    }

    /// Whether a caller may have been left out.
    pub fn is_full(&self, now: Uptime) -> bool {
        self.recent(now).any(|heard| heard.len() == Self::MOST)
    }

    fn recent(&self, now: Uptime) -> impl Iterator<Item = &HashSet<IpAddr>> {
        let is_recent = move |period: &&Period| now - period.began < Self::PERIOD * 2;
        let periods = self.periods.iter().filter(is_recent);
        periods.map(|period| &*period.addresses)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct ClientsReport {
    /// Addresses, watched or not.
    pub connected: usize,
    pub ignored: usize,
    pub members: usize,
    /// The figures are of these nodes' clients only.
    pub members_asked: usize,
    /// Absent exactly when there is a `doubt`.
    pub unwatched: Option<usize>,
    pub doubt: Option<ClientDoubt>,
    /// How many addresses are neither ignored, nor listed, nor probing this host.
    pub stranger_count: usize,
    /// The first of those, in order of address.
    pub strangers: Vec<Client>,
}

/// Why the unwatched clients cannot be counted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ClientDoubt {
    Unread(ScanFailure),
    /// There are more connections or callers than are kept.
    TooMany,
    /// The peer list is not known yet, or the clients have had no time to probe.
    Starting,
    /// Hosts that run the exporter need not probe this one.
    NotProbed,
    /// None was found, but some nodes could not be asked.
    Unreached,
}

impl ClientDoubt {
    pub fn reason(&self) -> &'static str {
        match self {
            Self::Unread(failure) => failure.reason.as_str(),
            Self::TooMany => "too_many",
            Self::Starting => "starting",
            Self::NotProbed => "not_probed",
            Self::Unreached => "unreached",
        }
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;
    use crate::skew::testing::at;

    fn host(number: u32) -> IpAddr {
        Ipv4Addr::from_bits(number).into()
    }

    #[test]
    fn a_caller_is_remembered_for_a_period_at_least_and_two_at_most() {
        for others_call in [false, true] {
            let mut callers = Callers::default();
            callers.advance_to(at(0.0));
            callers.advance_to(at(149.0));
            callers.hear(host(1));
            for second in 150..=300 {
                let now = at(second.into());
                if others_call {
                    callers.advance_to(now);
                }
                assert_eq!(callers.contains(host(1), now), second < 300, "{second}");
            }
        }
    }

    #[test]
    fn a_dual_stack_socket_does_not_hide_an_ipv4_caller() {
        let mut callers = Callers::default();
        callers.hear("::ffff:10.0.0.1".parse().unwrap());
        assert!(callers.contains("10.0.0.1".parse().unwrap(), at(0.0)));
    }

    #[test]
    fn a_flood_of_addresses_is_not_kept_and_shows_until_it_is_forgotten() {
        let mut callers = Callers::default();
        callers.advance_to(at(0.0));
        (0..30_000).for_each(|number| callers.hear(host(number)));
        assert_eq!(callers.periods[0].addresses.len(), Callers::MOST);
        assert!(callers.is_full(at(299.0)) && !callers.is_full(at(300.0)));
    }
}
