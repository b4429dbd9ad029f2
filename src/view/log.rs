//! Logs what changes between assessments, so that the log grows with events and not with packets.

use tracing::field::display;
use tracing::{info, warn};

use super::sentence::sentence;
use super::table::{printable, servers_of};
use crate::model::{
    Assessment, Doubt, PeerReport, PeerState, Scope, ServerReport, ServerState, Stamping,
};
use crate::skew::Verdict;

#[derive(Default)]
pub struct Journal {
    before: Option<Assessment>,
    userspace_logged: bool,
}

impl Journal {
    pub fn note(&mut self, now: Assessment) {
        let before = self.before.as_ref();
        log_changes(before, &now);
        // The first packets may miss their stamps while the kernel switches them on.
        if !self.userspace_logged && before.is_some_and(unstamped) && unstamped(&now) {
            self.userspace_logged = true;
            warn!("the kernel gives no packet timestamps; userspace stamps give wider intervals");
        }
        self.before = Some(now);
    }
}

fn unstamped(report: &Assessment) -> bool {
    report
        .peers
        .iter()
        .any(|peer| peer.timestamping == Some(Stamping::Userspace))
}

fn log_changes(before: Option<&Assessment>, now: &Assessment) {
    for event in &now.activity.events {
        if before.is_none_or(|before| !before.activity.events.contains(event)) {
            warn!(kind = %event.kind, seconds = event.size.as_secs_f64(), "{event}");
        }
    }
    for peer in &now.peers {
        let state = |peer: &PeerReport| (peer.state, peer.failure, peer.doubt);
        let earlier =
            before.and_then(|before| before.peers.iter().find(|old| old.peer == peer.peer));
        if earlier.map(state) != Some(state(peer)) {
            log_peer(peer);
        }
    }
    for (name, server) in servers(now) {
        let state = |server: &ServerReport| (server.state, server.failure, server.witness);
        let earlier = before.and_then(|before| servers(before).find(|(old, _)| *old == name));
        if earlier.map(|(_, old)| state(old)) != Some(state(server)) {
            log_server(&name, server);
        }
    }

    let time_daemon = |report: &Assessment| report.activity.clock.time_daemon?.up;
    match time_daemon(now) {
        up if up == before.and_then(time_daemon) => {}
        Some(true) => info!("a time daemon is updating the clock"),
        Some(false) => warn!("no time daemon is updating the clock"),
        None => {}
    }

    // Between zones the cluster's verdict is unknown for good, and the other two carry the news.
    let zoned = [Scope::Zone, Scope::Ordering]
        .into_iter()
        .filter(|_| !now.zones.is_empty());
    for scope in [Scope::Cluster].into_iter().chain(zoned) {
        let state = |it: &Assessment| (it.scopes.get(scope).verdict(), it.cluster.node_outlier);
        if before.map(state) != Some(state(now)) {
            let reason = now.scopes.get(scope);
            let text = printable(&sentence(reason, scope, now));
            match reason.verdict() {
                verdict @ Verdict::Within => info!(%verdict, %scope, "{text}"),
                verdict => warn!(%verdict, %scope, "{text}"),
            }
        }
    }
}

fn servers(assessment: &Assessment) -> impl Iterator<Item = (String, &ServerReport)> {
    assessment.tier.servers.iter().flat_map(servers_of)
}

fn log_peer(report: &PeerReport) {
    let (peer, state) = (report.peer.as_str(), display(report.state));
    let skew = report
        .measurement
        .map(|measurement| display(measurement.skew));
    match (report.state, report.failure) {
        (PeerState::Down, None) => {}
        (PeerState::Down, Some(reason)) => warn!(peer, %reason, "peer is down"),
        _ if report.doubt == Some(Doubt::SeveralClocks) => {
            warn!(
                peer,
                state, skew, "several clocks answer for one peer, as behind a balancer"
            );
        }
        (PeerState::Over, _) => warn!(peer, state, skew, "peer is over budget"),
        (PeerState::Within | PeerState::Unknown, _) => info!(peer, state, skew, "peer is up"),
    }
}

fn log_server(server: &str, report: &ServerReport) {
    let skew = report
        .measurement
        .map(|measurement| display(measurement.skew));
    match (report.state, report.failure) {
        _ if report.witness == Some(false) => {
            warn!(
                server,
                "NTP server follows its host's own clock, so it is no witness"
            );
        }
        (ServerState::Usable, _) => info!(server, skew, "NTP server is usable"),
        (_, Some(reason)) => warn!(server, %reason, "NTP server is not usable"),
        (_, None) => {}
    }
}
