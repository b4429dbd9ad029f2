//! Judges a past window from what Prometheus has kept.
//!
//! A day of a large fleet is too much to fetch. So Prometheus sums each signal up in cells of two
//! minutes, and single scrapes are fetched only from the cells in which something begins or ends.

mod advice;
mod blame;
mod cluster;
mod coverage;
mod incidents;
mod skew;
mod spans;
mod tables;

use std::collections::BTreeMap;
use std::panic::resume_unwind;
use std::thread::{self, ScopedJoinHandle};

use self::cluster::{Cluster, Result};
use self::incidents::Timeline;
use crate::archive::promql::Selector;
use crate::archive::{Prometheus, Series};
use crate::model::{ClusterAccount, Postmortem, Span};

pub fn compile(prometheus: Prometheus, window: Span, only: Option<&str>) -> Result<Postmortem> {
    let mut exporters = Selector::new(cluster::BUDGET);
    if let Some(name) = only {
        exporters = exporters.with("cluster", name);
    }
    let scrapes = format!("count_over_time({})", exporters.last(window.length()));
    let mut censuses = BTreeMap::<_, Vec<_>>::new();
    for host in prometheus.at(&scrapes, window.end)? {
        censuses
            .entry(host.label("cluster").to_owned())
            .or_default()
            .push(host);
    }
    let clusters =
        (censuses.iter()).map(|(name, census)| account(&prometheus, name, window, census));
    Ok(Postmortem {
        window,
        clusters: clusters.collect::<Result<_>>()?,
        warnings: prometheus.into_warnings(),
    })
}

/// `census` has the number of scrapes of each host.
fn account(
    prometheus: &Prometheus,
    name: &str,
    window: Span,
    census: &[Series],
) -> Result<ClusterAccount> {
    let cluster = &Cluster::new(prometheus, name, window, census)?;
    // Each of these reads a day of every host, and Prometheus gives a query one core.
    let (coverage, skew, tables, spreads) = thread::scope(|scope| {
        let coverage = scope.spawn(|| coverage::find(cluster));
        let skew = scope.spawn(|| skew::find(cluster));
        let tables = scope.spawn(|| tables::find(cluster));
        let spreads = advice::spreads(cluster);
        (join(coverage), join(skew), join(tables), spreads)
    });
    let (coverage, skew, tables) = (coverage?, skew?, tables?);

    let timeline = Timeline {
        window,
        interval: cluster.interval,
        gaps: &coverage.gaps,
    };
    let blamed = skew
        .episodes
        .iter()
        .map(|it| Ok((*it, blame::find(cluster, it.span)?)));
    let incidents = timeline.incidents(blamed.collect::<Result<_>>()?, tables.findings);
    Ok(ClusterAccount {
        cluster: name.to_owned(),
        host_count: cluster.hosts.len(),
        scrape_interval: cluster.interval,
        has_stored_data: coverage.has_stored_data,
        has_rules: skew.has_rules,
        advice: advice::give(cluster, skew.budget, &spreads?, &skew.episodes)?,
        incidents,
        gaps: coverage.gaps,
        omitted_hosts: coverage.omitted_hosts,
        omitted_findings: tables.omitted,
    })
}

fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| resume_unwind(panic))
}
