//! When an incident could have passed unseen.

use super::cluster::{BUDGET, Cluster, Result};
use super::spans::{coalesce, holes};
use crate::archive::{Series, points};
use crate::model::{DataGap, GapKind, Span};
use crate::skew::Nanos;

/// The job that the shipped rules expect. Any target of it counts, even if it never answered.
const JOB: &str = "clockskew";
const MOST_HOSTS: usize = 50;
/// Holes past this many count as gaps without asking whether another host fills them.
const MOST_HOLES: usize = 500;

pub struct Coverage {
    /// In order of start.
    pub gaps: Vec<DataGap>,
    pub omitted_hosts: usize,
    pub has_stored_data: bool,
}

pub fn find(cluster: &Cluster) -> Result<Coverage> {
    let gap = |kind, host: Option<&str>, span| DataGap {
        kind,
        span,
        host: host.map(str::to_owned),
    };
    let mut gaps = Vec::new();
    for (kind, spans) in [
        (GapKind::NoData, blackouts(cluster)?),
        (GapKind::Unproven, unproven(cluster)?),
        (GapKind::ScanFailed, failed_scans(cluster)?),
    ] {
        gaps.extend(spans.into_iter().map(|it| gap(kind, None, it)));
    }
    let hosts = unreliable_hosts(cluster)?;
    for host in hosts.iter().take(MOST_HOSTS) {
        let name = Some(host.label("instance"));
        gaps.extend(
            outages(cluster, host)?
                .into_iter()
                .map(|it| gap(GapKind::HostDown, name, it)),
        );
    }
    gaps.sort_by_key(|gap| gap.span);
    Ok(Coverage {
        gaps,
        has_stored_data: has_stored_data(cluster)?,
        omitted_hosts: hosts.len().saturating_sub(MOST_HOSTS),
    })
}

/// One missed scrape is no gap: the next one's peak covers it.
fn least_gap(cluster: &Cluster) -> Nanos {
    cluster.interval * 5 / 2
}

/// Each hole in one host's scrapes is filled from the host with the most there, until none has any.
fn blackouts(cluster: &Cluster) -> Result<Vec<Span>> {
    let least = least_gap(cluster);
    let mut open: Vec<_> = holes(cluster.window, &cluster.scrapes, least).collect();
    let mut blackouts = Vec::new();
    for _ in 0..MOST_HOLES {
        let Some(hole) = open.pop() else { break };
        let inside = hole.widened(Nanos::from_millis(-2), Nanos::from_millis(-2));
        let best = cluster.summary(&cluster.select(BUDGET), inside, |it| {
            format!("topk(1, count_over_time({it}))")
        })?;
        match &cluster.most_scrapes(&best, inside)?[..] {
            [] => blackouts.push(hole),
            scrapes => open.extend(holes(hole, scrapes, least)),
        }
    }
    Ok([blackouts, open].concat())
}

/// Between zones the cluster's own verdict is unknown for good, so this asks for order.
fn unproven(cluster: &Cluster) -> Result<Vec<Span>> {
    let verdicts = cluster
        .select("clockskew_verdict_code")
        .with("scope", "ordering");
    let cells = cluster.cells(&verdicts, |it| format!("max(min_over_time({it})) == 1"))?;
    let runs = cluster.runs(points(cells));
    Ok(runs.into_iter().map(|run| run.span()).collect())
}

/// The reason has a series only during a failure, so it is far cheaper to read than the state.
fn failed_scans(cluster: &Cluster) -> Result<Vec<Span>> {
    let failures = cluster.select("clockskew_stored_down_info");
    let cells = cluster.cells(&failures, |it| format!("max(count_over_time({it})) > 1"))?;
    Ok(cluster
        .runs(points(cells))
        .into_iter()
        .map(|run| run.span())
        .collect())
}

fn has_stored_data(cluster: &Cluster) -> Result<bool> {
    let last = cluster
        .scrapes
        .last()
        .copied()
        .unwrap_or(cluster.window.end);
    let around = Span::new(last, last).widened(least_gap(cluster), least_gap(cluster));
    let sources = cluster.select("clockskew_stored_up");
    let count = cluster.summary(&sources, around, |it| {
        format!("count(last_over_time({it}))")
    })?;
    Ok(!count.is_empty())
}

/// Those that missed more than one scrape, the worst first.
fn unreliable_hosts(cluster: &Cluster) -> Result<Vec<Series>> {
    let targets = cluster
        .select("up")
        .among("job", cluster.jobs.iter().copied().chain([JOB]));
    let least_share = 1.5 * cluster.interval.as_secs_f64() / cluster.window.length().as_secs_f64();
    let missed = |it: &str| format!("sort_desc(1 - avg_over_time({it}) > {least_share})");
    let mut hosts = cluster.summary(&targets, cluster.window, missed)?;
    hosts.retain(|it| it.label("job") == JOB || cluster.hosts.contains(it.label("instance")));
    Ok(hosts)
}

/// Each from the scrape before it to the scrape after.
fn outages(cluster: &Cluster, host: &Series) -> Result<Vec<Span>> {
    let up = cluster
        .select("up")
        .with("job", host.label("job"))
        .with("instance", host.label("instance"));
    let failed = cluster
        .points(&up, cluster.window)?
        .filter(|it| it.value == 0.0);
    let around = |time| Span::new(time, time).widened(cluster.interval, cluster.interval);
    let mut failed: Vec<_> = failed.map(|it| around(it.time)).collect();
    failed.sort_unstable();
    let outages = coalesce(failed, |outage, next| {
        let adjoins = next.start + cluster.interval / 2 < outage.end;
        adjoins.then(|| outage.end = next.end).is_some()
    });
    let lasting = outages
        .into_iter()
        .filter(|it| it.length() > least_gap(cluster));
    Ok(lasting.map(|it| it.within(cluster.window)).collect())
}
