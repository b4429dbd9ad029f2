//! When each table held timestamps from the future, or was written with them.

use super::cluster::{Cluster, Result};
use super::incidents::Finding;
use super::spans::{Run, cell_ends, coalesce, tile};
use crate::archive::promql::Selector;
use crate::archive::{Point, Series};
use crate::model::{AffectedTable, LabelledTable, Lead, Span, Timestamp};
use crate::skew::{Nanos, WallTime};

const STORED: &str = "clockskew_stored_future_timestamp_seconds";
/// Unlike the counters, it has series only where something was ahead.
const WRITTEN: &str = "clockskew_write_lead_peak_seconds";
const MOST_FINDINGS: usize = 100;
const COUNTER_STEPS: i64 = 60;
/// A counter that has not been seen for this long is taken to have begun at zero.
const COUNTER_MEMORY: Nanos = Nanos::from_secs(3_600);

pub struct Tables {
    pub findings: Vec<Finding>,
    pub omitted: usize,
}

pub fn find(cluster: &Cluster) -> Result<Tables> {
    let highest = |selector: Selector, labels| {
        cluster.cells(&selector, |it| {
            format!("max by ({labels}) (max_over_time({it}))")
        })
    };
    let mut stored = highest(
        cluster.select(STORED).without("source", "postgres"),
        "keyspace, table",
    )?;
    stored.extend(highest(
        cluster.select(STORED).with("source", "postgres"),
        "database, keyspace, table",
    )?);
    let written = highest(cluster.select(WRITTEN), "keyspace, table")?;

    type Reader = fn(&Cluster, &Series, Run) -> Result<Option<Finding>>;
    let mut runs: Vec<(Run, &Series, Reader)> = Vec::new();
    for table in &stored {
        runs.extend(
            lasting_runs(cluster, table)
                .into_iter()
                .map(|run| (run, table, read_stored as Reader)),
        );
    }
    for table in &written {
        let bursts = cluster.runs(table.points.iter().copied());
        runs.extend(
            bursts
                .into_iter()
                .map(|run| (run, table, read_written as Reader)),
        );
    }
    runs.sort_by(|(a, ..), (b, ..)| b.peak.total_cmp(&a.peak));
    let worst = runs.iter().take(MOST_FINDINGS);
    let findings = worst.filter_map(|&(run, table, read)| read(cluster, table, run).transpose());
    Ok(Tables {
        findings: findings.collect::<Result<_>>()?,
        omitted: runs.len().saturating_sub(MOST_FINDINGS),
    })
}

pub fn name(series: &Series) -> LabelledTable {
    LabelledTable {
        database: series.label("database").to_owned(),
        keyspace: series.label("keyspace").to_owned(),
        table: series.label("table").to_owned(),
    }
}

fn select(cluster: &Cluster, metric: &'static str, table: &Series) -> Selector {
    let selector = cluster
        .select(metric)
        .with("keyspace", table.label("keyspace"));
    selector.with("table", table.label("table"))
}

/// Sampling finds the same row again and again, and its timestamp shows that it is the same.
fn lasting_runs(cluster: &Cluster, table: &Series) -> Vec<Run> {
    let stamp = |run: &Run| run.first.end.0.as_secs_f64() + run.peak;
    coalesce(cluster.runs(table.points.iter().copied()), |run, next| {
        let is_same = (stamp(run) - stamp(next)).abs() <= 2.0 * cluster.cell.as_secs_f64();
        is_same.then(|| run.absorb(*next)).is_some()
    })
}

fn read_stored(cluster: &Cluster, table: &Series, run: Run) -> Result<Option<Finding>> {
    let selector = match table.label("database") {
        "" => select(cluster, STORED, table).without("source", "postgres"),
        database => select(cluster, STORED, table)
            .with("source", "postgres")
            .with("database", database),
    };
    let ends: Vec<_> = cluster
        .points(&selector, run.first)?
        .chain(cluster.points(&selector, run.last)?)
        .collect();
    let times = || ends.iter().map(|it| it.time);
    let span = times()
        .min()
        .zip(times().max())
        .map(|(start, end)| Span::new(start, end));
    // A timestamp that was removed in the middle of the run is known only to within a cell.
    let cells = table
        .points
        .iter()
        .filter(|it| run.span().contains(it.time));
    let cells = cells.map(|it| stamp(it.time - cluster.cell, it.value));
    let newest = ends
        .iter()
        .map(|it| stamp(it.time, it.value))
        .chain(cells)
        .max();
    Ok(span.zip(newest).map(|(span, newest)| Finding {
        span,
        table: affected(table, run, newest),
    }))
}

fn read_written(cluster: &Cluster, table: &Series, run: Run) -> Result<Option<Finding>> {
    let shadowed =
        select(cluster, "clockskew_writes_superseded_total", table).with("kind", "shadowed");
    let future = count(
        cluster,
        &select(cluster, "clockskew_writes_future_total", table),
        run.span(),
    )?;
    let lost = count(cluster, &shadowed, run.span())?;
    let peaks = cluster.points(&select(cluster, WRITTEN, table), run.first)?;
    let start = peaks.map(|it| it.time).min().unwrap_or(run.first.start);
    let end = match future.last.max(lost.last) {
        // The peak lingers from writes before the window.
        None if start - cluster.window.start <= cluster.interval => return Ok(None),
        last => last.unwrap_or(start).max(start),
    };
    // Where writes were only lost, the peak is the lead that their winner had when it was new.
    let newest = future
        .last
        .map_or(stamp(end, 0.0), |last| stamp(last, run.peak));
    Ok(Some(Finding {
        span: Span::new(start, end),
        table: AffectedTable {
            future_writes: future.writes,
            lost_writes: lost.writes,
            ..affected(table, run, newest)
        },
    }))
}

fn affected(table: &Series, run: Run, newest: Timestamp) -> AffectedTable {
    let name = name(table);
    AffectedTable {
        likely_cause: newest.likely_cause().filter(|_| name.database.is_empty()),
        name,
        lead: Lead::from_secs_f64(run.peak),
        newest,
        future_writes: 0,
        lost_writes: 0,
    }
}

/// The timestamp that had this lead at this time.
fn stamp(WallTime(time): WallTime, lead_seconds: f64) -> Timestamp {
    const DAY_MICROS: i64 = 86_400_000_000;
    match ((time.as_secs_f64() + lead_seconds) * 1e6) as i64 {
        // Rounding must not hide the one value that has a meaning of its own.
        micros if micros > i64::MAX - DAY_MICROS => Timestamp(i64::MAX),
        micros => Timestamp(micros),
    }
}

struct Count {
    /// On the replica that saw most, since each sees the same writes.
    writes: u64,
    last: Option<WallTime>,
}

/// `increase` would extrapolate, and miss a counter that is born at 1.
fn count(cluster: &Cluster, counter: &Selector, span: Span) -> Result<Count> {
    let step = tile(span, (span.length() / COUNTER_STEPS).max(cluster.interval));
    let times = cell_ends(span, step).widened(step, Nanos::ZERO);
    let expression = format!("last_over_time({})", counter.last(COUNTER_MEMORY));
    let replicas = cluster.prometheus.over(&expression, times, step)?;
    let rises = |replica: &Series| -> Vec<Point> {
        let changes = replica
            .steps(times.start)
            .filter(|(before, now)| now.value != *before && now.value > 0.0);
        let rise = |(before, now): (f64, Point)| match now.value - before {
            value if value > 0.0 => Point { value, ..now },
            _restarted => now,
        };
        changes.map(rise).collect()
    };
    let rises: Vec<_> = replicas.iter().map(rises).collect();
    let total = |rises: &Vec<Point>| rises.iter().map(|it| it.value).sum::<f64>() as u64;
    let mut last = rises.iter().flatten().map(|it| it.time).max();
    if let Some(end) = last {
        let changes = cluster.steps(counter, Span::new(end - step, end), |before, now| {
            now != before
        })?;
        last = changes.iter().map(|it| it.time).max().or(last);
    }
    Ok(Count {
        writes: rises.iter().map(total).max().unwrap_or(0),
        last,
    })
}
