//! Each probed peer.

use super::Exposition;
use super::exposition::{Column, Value};
use crate::label::Label;
use crate::model::{Assessment, PeerReport};

const COLUMNS: &[Column<PeerReport>] = &[
    (
        "clockskew_relative_skew_seconds",
        "The peer's clock minus this one, from background probing. Positive: the peer is ahead.",
        |peer| peer.measurement?.skew.estimate().value(),
    ),
    (
        "clockskew_relative_skew_error_seconds",
        "The true skew was within this distance of clockskew_relative_skew_seconds.",
        |peer| peer.measurement?.skew.error().value(),
    ),
    (
        "clockskew_peer_round_trip_seconds",
        "Network round trip of the peer's current measurement.",
        |peer| peer.measurement?.round_trip.value(),
    ),
    (
        "clockskew_peer_sample_age_seconds",
        "Age of the peer's current measurement.",
        |peer| peer.measurement?.age.value(),
    ),
    (
        "clockskew_peer_outlier",
        "1 when the vote names the peer's clock as the wrong one, else 0.",
        |peer| peer.outlier.value(),
    ),
    (
        "clockskew_peer_drift_ratio",
        "How fast the peer's clock gains on this one, in seconds per second.",
        |peer| peer.drift.value(),
    ),
    (
        "clockskew_peer_time_to_budget_seconds",
        "Time until the skew to the peer crosses the budget. Absent unless the clocks are moving apart.",
        |peer| peer.time_to_budget.value(),
    ),
    (
        "clockskew_peer_jumps_total",
        "Moves of the peer's clock that drift cannot explain.",
        |peer| peer.jumps.count.value(),
    ),
    (
        "clockskew_peer_last_jump_seconds",
        "Size of the peer's last jump. Positive: it jumped ahead.",
        |peer| peer.jumps.last.value(),
    ),
    (
        "clockskew_peer_probes_total",
        "Probes attempted to the peer.",
        |peer| peer.probes.value(),
    ),
    (
        "clockskew_peer_probe_failures_total",
        "Probes to the peer that gave no measurement.",
        |peer| peer.probe_failures.value(),
    ),
];

pub fn write(out: &mut Exposition, node: &Assessment) {
    let all = || node.peers.iter().map(|peer| (peer.peer.as_str(), peer));
    let in_full = out.in_full;
    let peers = || all().filter(|_| in_full);
    let up = all().map(|(label, peer)| ([label], peer.measurement.is_some()));
    out.family(
        "clockskew_peer_up",
        "1 while background probing has a fresh measurement of the peer; 0 after three missed rounds.",
        ["peer"],
        up.filter(|&(_, up)| in_full || !up),
    );
    for (name, help, read) in COLUMNS {
        let rows = peers().map(|(label, peer)| ([label], read(peer)));
        out.family(name, help, ["peer"], rows);
    }

    let ids: Vec<_> = peers()
        .filter_map(|(label, peer)| Some((label, peer.id?.to_string())))
        .collect();
    out.family(
        "clockskew_peer_info",
        "The id that the peer sends on the wire. It matches that peer's clockskew_node_info.",
        ["peer", "id"],
        ids.iter().map(|(label, id)| ([*label, id], true)),
    );
    out.family(
        "clockskew_peer_timestamping_info",
        "The best timestamps of the last burst: interleaved, kernel or userspace.",
        ["peer", "mode"],
        peers().filter_map(|(label, peer)| Some(([label, peer.timestamping?.as_str()], true))),
    );
    out.family(
        "clockskew_peer_down_info",
        "The last failure of a peer that is down.",
        ["peer", "reason"],
        all().filter_map(|(label, peer)| Some(([label, peer.failure?.as_str()], true))),
    );
    out.family(
        "clockskew_peer_doubt_info",
        "Why a peer that answers cannot be within budget: several_clocks or ntp_server.",
        ["peer", "reason"],
        all().filter_map(|(label, peer)| Some(([label, peer.doubt?.as_str()], true))),
    );
    out.tally(
        "clockskew_peers",
        "Probed peers that are proven within budget, proven over it, neither, or down.",
        "state",
        &node.peers.iter().map(|peer| peer.state).collect(),
    );
    out.single(
        "clockskew_peer_targets",
        "Length of the peer list, static and discovered, whether probed or not.",
        node.peer_targets,
    );
    out.causes(
        "clockskew_probe_failures_total",
        "Probes of all peers that gave no measurement.",
        "reason",
        &node.activity.probe_failures,
    );
    out.causes(
        "clockskew_ignored_replies_total",
        "Packets from peers that answered no probe.",
        "reason",
        &node.activity.ignored_replies,
    );
}
