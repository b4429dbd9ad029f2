//! Which of a database's clients have a clock that nothing measures.
//!
//! An application host need not be listed: it may list the database nodes, and then shows itself
//! by probing them. Its silence means something only at a host that it would have probed.

use crate::model::{
    Client, ClientDoubt, ClientScan, ClientsReport, Evidence, KnownHosts, Standing,
};
use crate::skew::{Nanos, Uptime};

/// The most addresses that one database reports.
const MAX_STRANGERS: usize = 50;
/// Several rounds at the default interval.
const TIME_TO_CALL: Nanos = Nanos::from_secs(5);

/// What this host can know of who runs an exporter.
#[derive(Default)]
pub struct Lookout {
    hosts: KnownHosts,
    now: Uptime,
    /// The peer list is known, and the other hosts have had time to probe.
    is_settled: bool,
    list_is_sampled: bool,
    /// Every host with this list probes this one. So does one that lists only the database nodes
    /// in it, if this is one: a witness of a list is a witness of every part that holds it.
    is_probed_by_list: bool,
}

impl Lookout {
    pub fn of(evidence: &Evidence) -> Self {
        let (clocks, hosts) = (&evidence.clocks, evidence.known_hosts.clone());
        let (list, now) = (clocks.list, clocks.now.uptime);
        let mut own_entries = (clocks.peers.iter()).filter(|it| it.standing == Standing::Own);
        Self {
            now,
            is_settled: clocks.ready
                && list.discovery.unread.is_empty()
                && hosts.callers.has_listened_for(TIME_TO_CALL, now),
            list_is_sampled: list.sampled,
            is_probed_by_list: own_entries
                .any(|entry| !list.sampled || entry.history.rank < list.witnesses),
            hosts,
        }
    }

    pub fn judge(&self, scan: &ClientScan) -> ClientsReport {
        let KnownHosts { listed, callers } = &self.hosts;
        let is_stranger =
            |it: &&Client| !listed.contains(&it.address) && !callers.contains(it.address, self.now);
        let mut all = scan.remote.iter().filter(is_stranger);
        let strangers: Vec<_> = all.by_ref().take(MAX_STRANGERS).cloned().collect();
        let stranger_count = strangers.len() + all.count();

        let is_probed = self.is_probed_by_list || scan.on_database_host && !self.list_is_sampled;
        let doubt = scan.gap.clone().or_else(|| match stranger_count {
            0 => (scan.members_unreached > 0).then_some(ClientDoubt::Unreached),
            _ if !self.is_settled => Some(ClientDoubt::Starting),
            _ if !is_probed => Some(ClientDoubt::NotProbed),
            _ => callers.is_full(self.now).then_some(ClientDoubt::TooMany),
        });
        ClientsReport {
            connected: scan.remote.len() + scan.local + scan.ignored,
            ignored: scan.ignored,
            members: scan.members,
            members_asked: scan.members_asked,
            unwatched: doubt.is_none().then_some(stranger_count),
            doubt,
            stranger_count,
            strangers,
        }
    }
}
