//! Logs what changes between snapshots, so that the log grows with events and not with packets.

use std::sync::Arc;
use std::time::Duration;

use tracing::field::display;
use tracing::{info, warn};

use crate::skew::Verdict;
use crate::snapshot::{NodeReport, PeerReport, PeerState, ServerReport, ServerState, Stamping};
use crate::web::Source;

const INTERVAL: Duration = Duration::from_secs(1);

pub async fn keep(source: Arc<dyn Source>) {
    let mut before: Option<NodeReport> = None;
    let mut userspace_logged = false;
    loop {
        tokio::time::sleep(INTERVAL).await;
        let now = source.snapshot().node;
        log_changes(before.as_ref(), &now);
        // The first packets may miss their stamps while the kernel switches them on.
        if !userspace_logged && before.as_ref().is_some_and(unstamped) && unstamped(&now) {
            userspace_logged = true;
            warn!("the kernel gives no packet timestamps; userspace stamps give wider intervals");
        }
        before = Some(now);
    }
}

fn unstamped(report: &NodeReport) -> bool {
    report
        .peers
        .iter()
        .any(|peer| peer.timestamping == Some(Stamping::Userspace))
}

fn log_changes(before: Option<&NodeReport>, now: &NodeReport) {
    for event in &now.events {
        if before.is_none_or(|before| !before.events.contains(event)) {
            warn!(kind = %event.kind, seconds = event.size.as_secs_f64(), "{event}");
        }
    }
    for peer in &now.peers {
        let state = |peer: &PeerReport| (peer.state, peer.failure);
        let earlier =
            before.and_then(|before| before.peers.iter().find(|old| old.peer == peer.peer));
        if earlier.map(state) != Some(state(peer)) {
            log_peer(peer);
        }
    }
    for server in &now.tier.servers {
        let state = |server: &ServerReport| (server.state, server.failure);
        let earlier = before.and_then(|before| {
            before
                .tier
                .servers
                .iter()
                .find(|old| old.server == server.server)
        });
        if earlier.map(state) != Some(state(server)) {
            log_server(server);
        }
    }

    let time_daemon = |report: &NodeReport| report.clock.time_daemon?.up;
    match time_daemon(now) {
        up if up == before.and_then(time_daemon) => {}
        Some(true) => info!("a time daemon is updating the clock"),
        Some(false) => warn!("no time daemon is updating the clock"),
        None => {}
    }

    let verdict = |report: &NodeReport| (report.verdict, report.cluster.node_outlier);
    match now.verdict {
        _ if before.map(verdict) == Some(verdict(now)) => {}
        Verdict::Within => info!(verdict = %now.verdict, "{}", now.conclusion()),
        Verdict::Over | Verdict::Unknown => warn!(verdict = %now.verdict, "{}", now.conclusion()),
    }
}

fn log_peer(report: &PeerReport) {
    let (peer, state) = (report.peer.as_str(), display(report.state));
    let skew = report
        .measurement
        .map(|measurement| display(measurement.skew));
    match (report.state, report.failure) {
        (PeerState::Down, None) => {}
        (PeerState::Down, Some(reason)) => warn!(peer, %reason, "peer is down"),
        (PeerState::Over, _) => warn!(peer, state, skew, "peer is over budget"),
        (PeerState::Within | PeerState::Unknown, _) => info!(peer, state, skew, "peer is up"),
    }
}

fn log_server(report: &ServerReport) {
    let server = report.server.as_str();
    let skew = report
        .measurement
        .map(|measurement| display(measurement.skew));
    match (report.state, report.failure) {
        (ServerState::Usable, _) => info!(server, skew, "NTP server is usable"),
        (_, Some(reason)) => warn!(server, %reason, "NTP server is not usable"),
        (_, None) => {}
    }
}
