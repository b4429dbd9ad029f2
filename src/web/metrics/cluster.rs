//! The cluster as a whole, and this node's place in it.

use super::Exposition;
use crate::label::Label;
use crate::model::{Assessment, TimeSource};
use crate::skew::{Interval, Nanos, Spread};

pub fn write(out: &mut Exposition, node: &Assessment) {
    let cluster = &node.cluster;
    write_spread(
        out,
        "clockskew_offset_spread",
        "among this node and its peers",
        cluster.spread,
    );
    out.single(
        "clockskew_offset_spread_peak_seconds",
        "Highest lower bound of the spread in the last minute. Scrapes do not reset it.",
        cluster.spread_peak,
    );
    out.tally(
        "clockskew_verdict_seconds_total",
        "Time that the spread has spent proven within budget, proven over it, or neither.",
        "verdict",
        &cluster.verdict_time,
    );
    out.single(
        "clockskew_node_offset_seconds",
        "This clock minus the cluster's median. Positive: this clock is ahead.",
        cluster.node_offset.map(Interval::estimate),
    );
    out.single(
        "clockskew_node_offset_error_seconds",
        "The true offset was within this distance of clockskew_node_offset_seconds.",
        cluster.node_offset.map(Interval::error),
    );
    out.single(
        "clockskew_node_outlier",
        "1 when the vote names this clock as the wrong one, else 0.",
        cluster.node_outlier,
    );
    out.single(
        "clockskew_node_outlier_offset_seconds",
        "This clock minus the clocks that name it, while they do. Positive: this clock is ahead.",
        cluster.node_outlier_offset,
    );
    out.single(
        "clockskew_node_drift_ratio",
        "How fast this clock gains on the cluster's median, in seconds per second.",
        cluster.node_drift,
    );
    out.single(
        "clockskew_node_time_to_budget_seconds",
        "Time until this clock is over budget. Absent unless it is moving away from most peers.",
        cluster.node_time_to_budget,
    );
    out.single(
        "clockskew_node_jumps_total",
        "Times that all peers jumped together, so that it was this clock that moved.",
        cluster.node_jumps.count,
    );
    out.single(
        "clockskew_node_last_jump_seconds",
        "Size of this clock's last jump. Positive: it jumped ahead. A VM pause is negative.",
        cluster.node_jumps.last,
    );
    let ahead = cluster
        .node_offset
        .map(|offset| offset.estimate().max(Nanos::ZERO));
    out.family(
        "clockskew_future_timestamp_seconds",
        "How far in the future a write stamped here lands, at least 0. ahead: this clock leads the \
         cluster's median. step_back: the highest time this clock has shown still leads it.",
        ["cause"],
        [
            (["ahead"], ahead),
            (["step_back"], Some(node.activity.clock.step_back)),
        ],
    );
    let trusted = cluster.trusted_time.source;
    out.family(
        "clockskew_trusted_time_source",
        "1 for the source of the time that stored timestamps are judged against, 0 for the rest.",
        ["source"],
        TimeSource::ALL
            .iter()
            .map(|&source| ([source.as_str()], source == trusted)),
    );
}

pub fn write_spread(out: &mut Exposition, prefix: &str, among: &str, spread: Option<Spread>) {
    let Some(spread) = spread else { return };
    for (suffix, claim, value) in [
        ("seconds", "Estimate of", spread.estimate),
        ("lower_bound_seconds", "Proven lower bound on", spread.lower),
        ("upper_bound_seconds", "Proven upper bound on", spread.upper),
    ] {
        let help = format!("{claim} the fastest minus the slowest clock {among}.");
        out.single(&format!("{prefix}_{suffix}"), &help, value);
    }
}
