//! The NTP tier.

use super::Exposition;
use super::cluster::write_spread;
use super::exposition::{Column, Value};
use crate::label::Label;
use crate::model::{NameReport, ServerReport, TierReport};
use crate::skew::Interval;

const COLUMNS: &[Column<ServerReport>] = &[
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
        "clockskew_ntp_root_delay_seconds",
        "The server's claim of its round trip to a reference clock.",
        |server| server.quality?.root_delay.value(),
    ),
    (
        "clockskew_ntp_root_dispersion_seconds",
        "The server's claim of its error, beyond half the root delay.",
        |server| server.quality?.root_dispersion.value(),
    ),
    (
        "clockskew_ntp_precision_seconds",
        "The server's claim of how coarse its timestamps are. The offset's error includes it.",
        |server| server.quality?.precision.value(),
    ),
    (
        "clockskew_ntp_witness",
        "0 for a server on this host or a peer that follows only its own clock, else 1.",
        |server| server.witness.value(),
    ),
];

/// Of each server behind a name with several. The columns above show the median one.
const ADDRESS_COLUMNS: &[Column<ServerReport>] = &[
    (
        "clockskew_ntp_address_up",
        "As clockskew_ntp_up, for each address of a name with several.",
        |server| server.measurement.is_some().value(),
    ),
    (
        "clockskew_ntp_address_offset_seconds",
        "As clockskew_ntp_offset_seconds, for each address of a name with several.",
        |server| server.measurement?.skew.estimate().value(),
    ),
    (
        "clockskew_ntp_address_offset_error_seconds",
        "The true offset was within this distance of clockskew_ntp_address_offset_seconds.",
        |server| server.measurement?.skew.error().value(),
    ),
];

pub fn write(out: &mut Exposition, tier: &TierReport) {
    if out.in_full {
        write_names(out, &tier.servers);
    }
    write_summary(out, tier);
}

fn write_names(out: &mut Exposition, names: &[NameReport]) {
    let servers = || names.iter().map(|name| (name.server.as_str(), name));
    for (name, help, read) in COLUMNS {
        let rows = servers().map(|(label, it)| ([label], read(&it.typical)));
        out.family(name, help, ["server"], rows);
    }
    let several = servers().filter(|(_, name)| name.addresses.len() > 1);
    let addresses = several.flat_map(|(label, name)| {
        let servers = name.addresses.iter();
        servers.filter_map(move |it| Some((label, it.address?.ip().to_string(), it)))
    });
    let addresses: Vec<_> = addresses.collect();
    for (name, help, read) in ADDRESS_COLUMNS {
        let rows = addresses
            .iter()
            .map(|(label, address, it)| ([*label, address], read(it)));
        out.family(name, help, ["server", "address"], rows);
    }
    out.family(
        "clockskew_ntp_requests_total",
        "Polls attempted to the server.",
        ["server"],
        servers().map(|(label, name)| ([label], name.requests)),
    );
    out.family(
        "clockskew_ntp_failures_total",
        "Polls of the server that gave no measurement.",
        ["server", "reason"],
        servers().flat_map(|(label, server)| {
            let failures = server.failures.iter();
            failures.map(move |(reason, count)| ([label, reason.as_str()], count))
        }),
    );
}

fn write_summary(out: &mut Exposition, tier: &TierReport) {
    out.tally(
        "clockskew_ntp_servers",
        "Tier servers that are usable, unsynchronised or down.",
        "state",
        &tier.states,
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
