//! The NTP tier.

use super::Exposition;
use super::cluster::write_spread;
use super::exposition::Value;
use crate::label::Label;
use crate::skew::Interval;
use crate::snapshot::{ServerReport, TierReport};

/// A per-server metric: its name, its help text and how to read it.
type Column = (&'static str, &'static str, fn(&ServerReport) -> Option<f64>);

const COLUMNS: &[Column] = &[
    (
        "clockskew_ntp_up",
        "1 while background polling has a fresh measurement of a synchronised server.",
        |server| server.measurement.is_some().value(),
    ),
    (
        "clockskew_ntp_offset_seconds",
        "The server's clock minus this one, from background polling. Positive: the server is ahead.",
        |server| server.measurement?.skew.estimate().value(),
    ),
    (
        "clockskew_ntp_offset_error_seconds",
        "The true offset was within this distance of clockskew_ntp_offset_seconds.",
        |server| server.measurement?.skew.error().value(),
    ),
    (
        "clockskew_ntp_round_trip_seconds",
        "Round trip of the server's current measurement.",
        |server| server.measurement?.round_trip.value(),
    ),
    (
        "clockskew_ntp_sample_age_seconds",
        "Age of the server's current measurement.",
        |server| server.measurement?.age.value(),
    ),
    ("clockskew_ntp_stratum", "The server's stratum.", |server| {
        server.stratum.value()
    }),
    (
        "clockskew_ntp_leap",
        "The server's leap indicator: 0 none, 1 insert, 2 delete, 3 unsynchronised.",
        |server| server.leap?.index().value(),
    ),
    (
        "clockskew_ntp_requests_total",
        "Polls attempted to the server.",
        |server| server.requests.value(),
    ),
];

pub fn write(out: &mut Exposition, tier: &TierReport) {
    let servers = || {
        tier.servers
            .iter()
            .map(|server| (server.server.as_str(), server))
    };
    for (name, help, read) in COLUMNS {
        let rows = servers().map(|(label, server)| ([label], read(server)));
        out.family(name, help, ["server"], rows);
    }
    out.family(
        "clockskew_ntp_failures_total",
        "Polls of the server that gave no measurement.",
        ["server", "reason"],
        servers().flat_map(|(label, server)| {
            let failures = server.failures.iter();
            failures.map(move |(reason, count)| ([label, reason.as_str()], count))
        }),
    );
    out.tally(
        "clockskew_ntp_servers",
        "Tier servers that are usable, unsynchronised or down.",
        "state",
        &tier.servers.iter().map(|server| server.state).collect(),
    );
    write_spread(
        out,
        "clockskew_ntp_offset_spread",
        "among the tier's usable servers",
        tier.spread,
    );
    out.single(
        "clockskew_ntp_cluster_offset_seconds",
        "The cluster's median minus the tier's. Positive: the cluster is ahead.",
        tier.cluster_offset.map(Interval::estimate),
    );
    out.single(
        "clockskew_ntp_cluster_offset_error_seconds",
        "The true offset was within this distance of clockskew_ntp_cluster_offset_seconds.",
        tier.cluster_offset.map(Interval::error),
    );
}
