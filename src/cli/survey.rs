//! Runs the daemon's own probing for a moment, without answering probes or binding a fixed port.

use std::collections::{HashMap, HashSet};
use std::net::{IpAddr, Ipv4Addr, SocketAddr, UdpSocket};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::block_on;
use crate::clock::Clock;
use crate::config::Settings;
use crate::daemon::{Prober, lock};
use crate::model::{Assessment, NodeId, Obstacle, Reason, Standing, Target};
use crate::peers::{Assignee, Assignment, Peers, Standings, ThisHost};
use crate::probe::socket::any_address_like;
use crate::probe::{Client, Packet};
use crate::skew::{Nanos, Verdict};

const ROUND: Nanos = Nanos::from_millis(250);
const LOOK_INTERVAL: Duration = Duration::from_millis(25);
const OWN_EXPORTER_TIMEOUT: Nanos = Nanos::from_millis(100);

/// Measures until everything has answered or timed out, and then on until `passes` or `wait` is up.
/// Returns the last assessment, and the prober, which goes on measuring.
pub fn survey(
    mut settings: Settings,
    clock: Clock,
    wait: Nanos,
    passes: impl Fn(&Assessment) -> bool,
) -> anyhow::Result<(Assessment, Arc<Prober>)> {
    settings.probes.interval = settings.probes.interval.min(ROUND);
    let began = clock.uptime();
    // Under the running exporter's id, its entry in the list is recognised even behind a NAT.
    let id = own_exporter(&settings, clock).unwrap_or(NodeId(rand::random()));
    let prober = Prober::start(id, &settings, clock)?;
    let others = OtherHosts {
        prober: prober.clone(),
        host: ThisHost::look_up(settings.listen.address),
        own: Mutex::default(),
    };

    let patience = settings.probes.timeout.max(ROUND * 2) + ROUND * 2;
    block_on(async {
        let _peers = Peers::start(settings.plan(), Arc::new(others));
        let (mut ids, mut restarted) = (HashMap::new(), false);
        loop {
            tokio::time::sleep(LOOK_INTERVAL).await;
            let (ready, assessment) = (
                prober.is_ready(),
                prober.assess(Vec::new(), Default::default()),
            );
            let elapsed = clock.uptime() - began;
            // Only more rounds can tell a peer that has restarted from a balancer.
            for (peer, id) in assessment
                .peers
                .iter()
                .filter_map(|it| Some((&it.peer, it.id?)))
            {
                restarted |= *ids.entry(peer.clone()).or_insert(id) != id;
            }
            let enough = match assessment.verdict {
                // A second round gives every peer a whole burst, and a name its second address.
                Verdict::Within => ROUND * 3 / 2,
                // A gap between two peers takes three readings of each.
                Verdict::Over | Verdict::Unknown => ROUND * 7 / 2,
            };
            let done = elapsed > enough && ready && !restarted && all_answered(&assessment);
            if (done || elapsed >= patience) && (elapsed >= wait || passes(&assessment)) {
                return Ok((assessment, prober));
            }
        }
    })
}

fn all_answered(assessment: &Assessment) -> bool {
    let list_read = !matches!(
        assessment.scopes.cluster,
        Reason::Unknown(Obstacle::ListUnread(_))
    );
    list_read
        && assessment
            .peers
            .iter()
            .all(|peer| peer.measurement.is_some())
}

/// The id of the exporter on this host's probe port, if one answers.
fn own_exporter(settings: &Settings, clock: Clock) -> Option<NodeId> {
    let mut address = settings.listen.address;
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let socket = UdpSocket::bind(any_address_like(address)).ok()?;
    socket.connect(address).ok()?;
    socket
        .set_read_timeout(Some(OWN_EXPORTER_TIMEOUT.to_duration()))
        .ok()?;
    let key = settings.probes.keys.signing_key();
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
    host: ThisHost,
    own: Mutex<Vec<Target>>,
}

impl Assignee for OtherHosts {
    fn assign(&self, mut assignment: Assignment) {
        // A name that leads to other hosts too is not this host's own.
        let own = assignment.peers.extract_if(.., |peer| {
            let known = peer.addresses.known();
            let here = known.iter().find(|&&address| self.host.listens_on(address));
            let elsewhere = |here: &SocketAddr| {
                (known.iter())
                    .any(|&it| it.is_ipv4() == here.is_ipv4() && !self.host.listens_on(it))
            };
            here.is_some_and(|here| !elsewhere(here))
        });
        *lock(&self.own) = own.map(|peer| peer.target).collect();
        self.prober.assign(assignment);
    }

    fn standings(&self) -> Standings {
        let (mut standings, own) = (self.prober.standings(), lock(&self.own));
        (standings.peers).extend(own.iter().map(|target| (target.clone(), Standing::Own)));
        standings
    }

    fn admit(&self, _known: Arc<HashSet<IpAddr>>) {}
}
