//! The exporter itself: its settings, responder and discovery.

use super::Exposition;
use crate::label::Label;
use crate::model::Snapshot;

pub fn write(out: &mut Exposition, snapshot: &Snapshot) {
    out.single(
        "clockskew_budget_seconds",
        "The configured budget: the largest skew between two hosts that is tolerated.",
        snapshot.node.budget,
    );
    out.family(
        "clockskew_node_info",
        "The id that this process sends on the wire. It changes at restart.",
        ["id"],
        [([snapshot.node.id.to_string().as_str()], true)],
    );
    out.family(
        "clockskew_build_info",
        "The exporter's version.",
        ["version"],
        [([snapshot.version], true)],
    );
    out.single(
        "clockskew_simulated_offset_seconds",
        "The value of --simulate-offset; 0 in production. Positive: this process reads ahead.",
        snapshot.simulated_offset,
    );
    out.causes(
        "clockskew_responder_requests_total",
        "Packets received on the probe port, by what was done with them.",
        "result",
        &snapshot.responder.requests,
    );
    out.single(
        "clockskew_responder_send_errors_total",
        "Replies that could not be sent.",
        snapshot.responder.send_errors,
    );
    out.single(
        "clockskew_config_last_reload_successful",
        "0 if the last reload was refused and the earlier configuration still runs.",
        snapshot.last_reload_successful,
    );
    out.single(
        "clockskew_panics_total",
        "Panics, which are bugs. The task is restarted, and the log has the place.",
        snapshot.process.panics,
    );
    out.single(
        "clockskew_log_lines_dropped_total",
        "Log lines that were lost because standard error did not take them.",
        snapshot.process.log_lines_dropped,
    );

    let labels = ["mechanism", "source"];
    let sources = || {
        let all = snapshot.discovery.iter();
        all.map(|source| ([source.mechanism.as_str(), &source.source], source))
    };
    out.family(
        "clockskew_discovery_up",
        "0 while a discovery source fails and its last good list is in use.",
        labels,
        sources().map(|(row, source)| (row, source.up)),
    );
    out.family(
        "clockskew_discovery_targets",
        "Targets on a discovery source's list.",
        labels,
        sources().map(|(row, source)| (row, source.targets)),
    );
    out.family(
        "clockskew_discovery_failures_total",
        "Failed refreshes of a discovery source.",
        labels,
        sources().map(|(row, source)| (row, source.failures)),
    );
}
