//! Runs the daemon's own probing for a moment, without answering probes or binding a fixed port.

use std::collections::HashSet;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, UdpSocket};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::clock::Clock;
use crate::config::Settings;
use crate::daemon::{Prober, lock};
use crate::peers::{self, Addresses, Assignment, Peers, Standing, Target};
use crate::probe::socket::any_address_like;
use crate::probe::{Client, NodeId, Packet};
use crate::skew::Nanos;
use crate::snapshot::NodeReport;
use crate::tier::Tier;

const ROUND: Nanos = Nanos::from_millis(250);
const LOOK_INTERVAL: Duration = Duration::from_millis(25);
const OWN_EXPORTER_TIMEOUT: Nanos = Nanos::from_millis(100);

pub struct Survey {
    pub report: NodeReport,
    /// Every target has been tried.
    ready: bool,
    /// The discovery sources that have given no list.
    pub failed_sources: Vec<String>,
    /// The list is above the mesh limit, so only witnesses were probed.
    pub sampled: bool,
}

impl Survey {
    pub fn is_complete(&self) -> bool {
        self.ready && self.failed_sources.is_empty()
    }
}

/// Measures until everything has answered or timed out, and then on until `passes` or `wait` is up.
pub async fn survey(
    mut settings: Settings,
    clock: Clock,
    wait: Nanos,
    passes: impl Fn(&Survey) -> bool,
) -> anyhow::Result<Survey> {
    settings.peers.interval = settings.peers.interval.min(ROUND);
    let began = clock.uptime();
    // Under the running exporter's id, its entry in the list is recognised even behind a NAT.
    let id = own_exporter(&settings, clock).unwrap_or(NodeId(rand::random()));
    let prober = Prober::start(id, &settings, clock)?;
    let _tier = Tier::start(&settings, clock, prober.clone());
    let others = OtherHosts {
        prober: prober.clone(),
        listen: settings.peers.listen.address,
        own: Mutex::default(),
    };
    let peers = Peers::start(&settings, Arc::new(others));

    let patience = settings.peers.timeout + ROUND * 2;
    loop {
        tokio::time::sleep(LOOK_INTERVAL).await;
        let failed = peers.report().into_iter().filter(|source| !source.up);
        let (ready, report) = (prober.is_ready(), prober.report());
        let survey = Survey {
            ready,
            failed_sources: failed.map(|source| source.source).collect(),
            sampled: report.peer_targets > settings.peers.mesh_limit,
            report,
        };
        let elapsed = clock.uptime() - began;
        // A second round gives every peer a whole burst, and a name its second address.
        let all_answered = elapsed > ROUND * 3 / 2
            && survey.is_complete()
            && survey
                .report
                .peers
                .iter()
                .all(|peer| peer.measurement.is_some());
        if (all_answered || elapsed >= patience) && (elapsed >= wait || passes(&survey)) {
            return Ok(survey);
        }
    }
}

/// The id of the exporter on this host's probe port, if one answers.
fn own_exporter(settings: &Settings, clock: Clock) -> Option<NodeId> {
    let mut address = settings.peers.listen.address;
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let socket = UdpSocket::bind(any_address_like(address)).ok()?;
    socket.connect(address).ok()?;
    socket
        .set_read_timeout(Some(OWN_EXPORTER_TIMEOUT.to_duration()))
        .ok()?;
    let key = settings.peers.keys.signing_key();
    let request =
        Client::default().request(clock.now(), OWN_EXPORTER_TIMEOUT, key, &mut rand::rng());
    socket.send(&request).ok()?;
    let mut reply = [0; 128];
    let len = socket.recv(&mut reply).ok()?;
    Packet::parse(&reply[..len])?.exporter()
}

/// Leaves out this host's own entry, which must not count as down while its exporter is not running.
struct OtherHosts {
    prober: Arc<Prober>,
    listen: SocketAddr,
    own: Mutex<Vec<Target>>,
}

impl OtherHosts {
    fn is_own(&self, address: SocketAddr) -> bool {
        let ip = address.ip();
        let is_local = || ip.is_loopback() || peers::interface_addresses().contains(&ip);
        address == self.listen
            || address.port() == self.listen.port()
                && self.listen.ip().is_unspecified()
                && is_local()
    }
}

impl peers::Prober for OtherHosts {
    fn assign(&self, mut assignment: Assignment) {
        let own = assignment
            .peers
            .extract_if(.., |(_, addresses)| match addresses {
                Addresses::Known(all) => all.iter().any(|&address| self.is_own(address)),
                Addresses::Pending | Addresses::Unresolved => false,
            });
        *lock(&self.own) = own.map(|(target, _)| target).collect();
        self.prober.assign(assignment);
    }

    fn standings(&self) -> Vec<(Target, Standing)> {
        let mut standings = self.prober.standings();
        standings.extend(
            lock(&self.own)
                .iter()
                .map(|target| (target.clone(), Standing::Own)),
        );
        standings
    }

    fn admit(&self, _known: Arc<HashSet<IpAddr>>) {}
}
