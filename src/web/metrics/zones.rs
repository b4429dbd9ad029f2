//! The verdict of each scope, the other zones, and what the rules need to combine hosts.

use super::Exposition;
use super::exposition::{Column, Value};
use crate::label::Label;
use crate::model::{Assessment, Zone, ZoneReport};
use crate::skew::{Interval, Nanos};

const COLUMNS: &[Column<ZoneReport>] = &[
    (
        "clockskew_zone_skew_seconds",
        "The other zone's median minus this zone's. Positive: the other zone is ahead.",
        |zone| zone.skew?.estimate().value(),
    ),
    (
        "clockskew_zone_skew_error_seconds",
        "The true skew was within this distance of clockskew_zone_skew_seconds.",
        |zone| zone.skew?.error().value(),
    ),
    (
        "clockskew_zone_round_trip_seconds",
        "Median round trip to the other zone's measured peers.",
        |zone| zone.round_trip.value(),
    ),
];

/// The end of an interval: its name in a metric and in a help text, and how to read it.
type End = (&'static str, &'static str, fn(Interval) -> Nanos);

const ENDS: [End; 2] = [
    ("lower", "Lower", Interval::low),
    ("upper", "Upper", Interval::high),
];

pub fn write(out: &mut Exposition, node: &Assessment) {
    out.family(
        "clockskew_verdict_code",
        "0 good, 1 unknown, 2 over budget. cluster: every peer is within budget. zone: every peer \
         in this zone is. ordering: each peer is, or is in another zone and ordered.",
        ["scope"],
        (node.scopes.verdicts()).map(|(scope, verdict)| ([scope.as_str()], verdict.code())),
    );
    let own = node.zone.as_ref().map(Zone::as_str);
    out.family(
        "clockskew_zone_info",
        "This node's zone.",
        ["clock_zone"],
        own.map(|zone| ([zone], true)),
    );
    let zones = || node.zones.iter().map(|zone| (zone.zone.as_str(), zone));
    out.family(
        "clockskew_order_margin_seconds",
        "The least order margin among the other zone's measured peers. Positive: a message arrives \
         at a later clock reading than it left, if none is faster than in the last hour's fastest exchange.",
        ["peer_zone"],
        zones().map(|(name, zone)| ([name], zone.order_margin)),
    );
    // A join in Prometheus would cost more than carrying this node's zone on these series.
    let here = own.unwrap_or_default();
    for (name, help, read) in COLUMNS {
        let rows = zones().map(|(there, zone)| ([here, there], read(zone)));
        out.family(name, help, ["clock_zone", "peer_zone"], rows);
    }

    let references = node.references.iter();
    let references: Vec<_> = references
        .map(|it| (it.id.to_string(), it.offset))
        .collect();
    for (end, title, read) in ENDS {
        out.family(
            &format!("clockskew_reference_offset_{end}_bound_seconds"),
            &format!("{title} bound on this clock minus a common reference clock, over the whole last minute."),
            ["clock_zone", "id"],
            references.iter().map(|(id, offset)| ([here, id], read(*offset))),
        );
        out.family(
            &format!("clockskew_zone_tier_offset_{end}_bound_seconds"),
            &format!("{title} bound on this zone's time minus true time, on the word of this node's NTP servers."),
            ["clock_zone"],
            own.map(|zone| ([zone], node.tier.cluster_offset.map(read))),
        );
    }
}
