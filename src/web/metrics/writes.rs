//! The writes in Cassandra's commit log.

use super::Exposition;
use super::exposition::{Column, Value};
use crate::model::{TableReport, WritesReport};
use crate::skew::Nanos;

const GAP_BOUNDS_MICROS: [i64; 14] = [
    100, 500, 1_000, 2_000, 5_000, 10_000, 20_000, 50_000, 100_000, 200_000, 500_000, 1_000_000,
    10_000_000, 60_000_000,
];

const TABLE_COLUMNS: &[Column<TableReport>] = &[
    (
        "clockskew_writes_future_total",
        "Writes that led trusted time by more than the budget when they were first seen.",
        |table| unless_zero(table.future).value(),
    ),
    (
        "clockskew_write_lead_peak_seconds",
        "The highest lead of the last minutes, of a future write or of one that shadowed another.",
        |table| Some(table.lead_peak?.as_secs_f64()),
    ),
    (
        "clockskew_write_sampled_ratio",
        "The share of the table's partitions that late writes and gaps are counted in.",
        |table| table.sampled.value(),
    ),
    (
        "clockskew_write_gap_floor_seconds",
        "The gap that 99.9% of the table's overwrites have exceeded.",
        |table| table.gaps.as_ref()?.floor.value(),
    ),
];

/// The pages read these counters from every host every few seconds, so only faults have series.
fn unless_zero(count: u64) -> Option<u64> {
    (count > 0).then_some(count)
}

pub fn write(out: &mut Exposition, report: &WritesReport) {
    let tables = || (report.tables.iter()).map(|it| (&*it.keyspace, &*it.table, it));
    for (name, help, read) in TABLE_COLUMNS {
        let rows = tables().map(|(keyspace, table, it)| ([keyspace, table], read(it)));
        out.family(name, help, ["keyspace", "table"], rows);
    }
    out.family(
        "clockskew_writes_superseded_total",
        "Writes that lost on arrival: shadowed by a future write, or late for any other reason.",
        ["keyspace", "table", "kind"],
        tables().flat_map(|(keyspace, table, it)| {
            let kinds = [
                ("shadowed", unless_zero(it.shadowed)),
                ("late", Some(it.late)),
            ];
            kinds.map(|(kind, count)| ([keyspace, table, kind], count))
        }),
    );

    let gaps =
        || tables().filter_map(|(keyspace, table, it)| Some((keyspace, table, it.gaps.as_ref()?)));
    out.histogram(
        "clockskew_write_gap_seconds",
        "The difference between the timestamps of successive writes to one cell.",
        ["keyspace", "table"],
        &GAP_BOUNDS_MICROS.map(Nanos::from_micros),
        gaps().map(|(keyspace, table, it)| ([keyspace, table], &it.histogram)),
    );
    out.family(
        "clockskew_write_gap_under_ratio",
        "The share of the table's overwrites with a gap within the budget, or the present spread.",
        ["keyspace", "table", "limit"],
        gaps().flat_map(|(keyspace, table, it)| {
            let limits = [
                ("budget", Some(it.under_budget)),
                ("spread", it.under_spread),
            ];
            limits.map(|(limit, share)| ([keyspace, table, limit], share))
        }),
    );

    let sight = &report.sight;
    out.single(
        "clockskew_commit_log_lag_seconds",
        "The longest that a write has lately stayed unseen.",
        sight.lag,
    );
    out.single(
        "clockskew_commit_log_unseen_lead_seconds",
        "A write that leads by less than this may not be seen as future.",
        report.unseen_lead,
    );
    out.single(
        "clockskew_commit_log_omitted_tables",
        "Tables that were written, but are too many to have series.",
        sight.omitted_tables,
    );
    let help = "Updates in the commit log, by how much of them could be decoded.";
    let name = "clockskew_commit_log_updates_total";
    out.tally(name, help, "state", &sight.updates);
    let help = "Updates, entries and segments that could not be judged in full.";
    let name = "clockskew_commit_log_missed_total";
    out.tally(name, help, "reason", &sight.missed);
}
