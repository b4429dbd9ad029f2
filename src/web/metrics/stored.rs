//! Future timestamps in stored data.

use super::Exposition;
use super::exposition::{Column, Value};
use crate::label::Label;
use crate::model::{NodeClock, StoreReport, StoredReport};

const SOURCE_COLUMNS: &[Column<StoreReport>] = &[
    (
        "clockskew_stored_up",
        "1 when the last scan worked in full and could be judged.",
        |source| source.up.value(),
    ),
    (
        "clockskew_stored_future_timestamp_max_seconds",
        "How far the newest stored timestamp leads trusted time, at least 0.",
        |source| Some(source.max_lead?.as_secs_f64()),
    ),
    (
        "clockskew_stored_future_tables",
        "Tables whose newest timestamp leads trusted time by more than the budget.",
        |source| source.future_tables.value(),
    ),
    (
        "clockskew_stored_scan_age_seconds",
        "Time since the last scan finished.",
        |source| source.scan_age.value(),
    ),
    (
        "clockskew_stored_scan_duration_seconds",
        "How long the last scan took.",
        |source| source.scan_duration.value(),
    ),
    (
        "clockskew_stored_scan_interval_seconds",
        "The configured pause between scans.",
        |source| source.scan_interval.value(),
    ),
    (
        "clockskew_database_oldest_write_transaction_seconds",
        "Age of the oldest open transaction that has written, at the last scan. 0 if none.",
        |source| source.oldest_write_transaction.value(),
    ),
];

const NODE_COLUMNS: &[Column<NodeClock>] = &[
    (
        "clockskew_database_node_up",
        "1 if the last scan read the database node's clock.",
        |node| node.offset.is_some().value(),
    ),
    (
        "clockskew_database_clock_offset_seconds",
        "The database node's clock minus this one, at the last scan. Positive: the node is ahead.",
        |node| node.offset?.estimate().value(),
    ),
    (
        "clockskew_database_clock_offset_error_seconds",
        "The true offset was within this distance of clockskew_database_clock_offset_seconds.",
        |node| node.offset?.error().value(),
    ),
    (
        "clockskew_database_generator_lead_seconds",
        "How far the node's now() leads its clock after a backward step. Its write timestamps may too.",
        |node| node.generator_lead.value(),
    ),
];

pub fn write(out: &mut Exposition, report: &StoredReport) {
    let sources = || {
        let sources = report.sources.iter();
        sources.map(|it| (it.source.as_str(), it.database.as_str(), it))
    };
    out.family(
        "clockskew_stored_future_timestamp_seconds",
        "How far the table's newest stored timestamp leads trusted time. Only tables over budget.",
        ["source", "database", "keyspace", "table"],
        sources().flat_map(|(source, database, it)| {
            it.findings.iter().map(move |found| {
                let labels = [source, database, &found.keyspace, &found.table];
                (labels, found.lead.as_secs_f64())
            })
        }),
    );
    for (name, help, read) in SOURCE_COLUMNS {
        let rows = sources().map(|(source, database, it)| ([source, database], read(it)));
        out.family(name, help, ["source", "database"], rows);
    }
    out.family(
        "clockskew_stored_down_info",
        "Why clockskew_stored_up is 0.",
        ["source", "database", "reason"],
        sources().filter_map(|(source, database, it)| {
            let reason = it.failure.as_ref()?.reason();
            Some(([source, database, reason.as_str()], true))
        }),
    );
    for (name, help, read) in NODE_COLUMNS {
        let rows = sources().flat_map(|(source, database, it)| {
            let nodes = it.nodes.iter().map(|node| &node.clock);
            nodes.map(move |node| ([source, database, &node.node], read(node)))
        });
        out.family(name, help, ["source", "database", "node"], rows);
    }
    if let Some(files) = report.sources.iter().find_map(|it| it.files.as_ref()) {
        let help = "SSTables in the last scan, by what became of their Statistics.db.";
        out.tally("clockskew_sstable_files", help, "state", files);
    }
}
