//! Whom the exporters named during an incident, and the cause that they gave.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::cluster::{Cluster, Result};
use super::skew::OFF_TIER;
use crate::archive::Series;
use crate::archive::promql::Selector;
use crate::label::Label;
use crate::model::{Blame, Extremes, LikelyCause, NamedHost, NamedZone, Span};
use crate::skew::Nanos;

/// The most names that go into one query.
const MOST_NAMES: usize = 20;
/// Series of each peer of each host are many, so only this much of them is read.
const PEERS_SPAN: Nanos = Nanos::from_secs(300);

type Offsets = BTreeMap<String, Nanos>;

pub fn find(cluster: &Cluster, span: Span) -> Result<Blame> {
    let span = span
        .widened(cluster.interval, cluster.interval)
        .within(cluster.window);
    let own_word = cluster.select("clockskew_node_outlier_offset_seconds");
    let mut named = named_by_peers(cluster, span)?;
    named.extend(offsets(cluster, &own_word, "instance", span)?);
    let zones = offsets(cluster, &cluster.select(OFF_TIER), "clock_zone", span)?;
    let is_nameless = named.is_empty() && zones.is_empty();
    Ok(Blame {
        hosts: explain(cluster, worst_first(named), span)?,
        zones: worst_first(zones)
            .into_iter()
            .map(|(zone, offset)| NamedZone { zone, offset })
            .collect(),
        extremes: if is_nameless {
            extremes(cluster, span)?
        } else {
            None
        },
    })
}

/// For each value of `label`, how far from zero its series went. Of several, the median counts.
fn offsets(cluster: &Cluster, selector: &Selector, label: &str, span: Span) -> Result<Offsets> {
    let series = cluster.summary(selector, span, |it| {
        let furthest = format!("max_over_time({it}) > -min_over_time({it}) or min_over_time({it})");
        format!("quantile by ({label}) (0.5, {furthest})")
    })?;
    let offset = |it: &Series| {
        Some((
            it.label(label).to_owned(),
            Nanos::from_secs_f64(it.value()?),
        ))
    };
    Ok(series.iter().filter_map(offset).collect())
}

fn worst_first(offsets: Offsets) -> Vec<(String, Nanos)> {
    let mut offsets = Vec::from_iter(offsets);
    offsets.sort_by_key(|(_, offset)| Reverse(offset.abs()));
    offsets
}

/// A host may not be scraped, or may trust a wrong server too much to name itself.
fn named_by_peers(cluster: &Cluster, span: Span) -> Result<Offsets> {
    let span = Span::new(span.start, span.end.min(span.start + PEERS_SPAN));
    let named = cluster.summary(&cluster.select("clockskew_peer_outlier"), span, |it| {
        format!("topk({MOST_NAMES}, count by (peer) (max_over_time({it}) == 1))")
    })?;
    if named.is_empty() {
        return Ok(Offsets::new());
    }
    let of_named = |metric| {
        cluster
            .select(metric)
            .among("peer", named.iter().map(|it| it.label("peer")))
    };
    let skews = offsets(
        cluster,
        &of_named("clockskew_relative_skew_seconds"),
        "peer",
        span,
    )?;

    // Peers and Prometheus spell a host's name differently, and only its id joins the two.
    let by = |labels| move |it: &str| format!("count by ({labels}) (count_over_time({it}))");
    let peers = cluster.summary(&of_named("clockskew_peer_info"), span, by("peer, id"))?;
    let nodes = cluster.summary(
        &cluster.select("clockskew_node_info"),
        span,
        by("instance, id"),
    )?;
    let instance = |peer: &str| {
        let mut ids = peers
            .iter()
            .filter(|it| it.label("peer") == peer)
            .map(|it| it.label("id"));
        let node = ids.find_map(|id| nodes.iter().find(|it| it.label("id") == id));
        node.map_or(peer, |it| it.label("instance")).to_owned()
    };
    Ok(skews
        .into_iter()
        .map(|(peer, skew)| (instance(&peer), skew))
        .collect())
}

fn explain(cluster: &Cluster, named: Vec<(String, Nanos)>, span: Span) -> Result<Vec<NamedHost>> {
    let causes = cluster.summary(&cluster.select("clockskew_likely_cause_info"), span, |it| {
        format!("sum by (instance, cause, source) (count_over_time({it}))")
    })?;
    let worst = named.iter().take(MOST_NAMES).map(|(host, _)| host.as_str());
    let drills = cluster
        .select("clockskew_simulated_offset_seconds")
        .among("instance", worst);
    let drills = offsets(cluster, &drills, "instance", span)?;
    let host = |(host, offset): (String, Nanos)| {
        let (likely_cause, source) =
            likeliest(causes.iter().filter(|it| it.label("instance") == host)).unzip();
        NamedHost {
            simulated: drills.get(&host).is_some_and(|&by| by != Nanos::ZERO),
            source: source.filter(|it| !it.is_empty()).map(str::to_owned),
            likely_cause,
            offset,
            host,
        }
    };
    Ok(named.into_iter().map(host).collect())
}

/// The cause given for longest, and its source. Slewing back only says how an incident ended.
fn likeliest<'a>(given: impl Iterator<Item = &'a Series>) -> Option<(LikelyCause, &'a str)> {
    let known = given.filter_map(|it| {
        let &cause = LikelyCause::ALL
            .iter()
            .find(|cause| cause.as_str() == it.label("cause"))?;
        Some((
            cause != LikelyCause::Slewing,
            it.value()? as u64,
            cause,
            it.label("source"),
        ))
    });
    known.max().map(|(.., cause, source)| (cause, source))
}

fn extremes(cluster: &Cluster, span: Span) -> Result<Option<Extremes>> {
    let offsets = offsets(
        cluster,
        &cluster.select("clockskew_node_offset_seconds"),
        "instance",
        span,
    )?;
    let fastest = offsets.iter().max_by_key(|&(_, offset)| offset);
    let slowest = offsets.iter().min_by_key(|&(_, offset)| offset);
    let ends = fastest
        .zip(slowest)
        .filter(|(fastest, slowest)| fastest.1 > slowest.1);
    Ok(ends.map(|(fastest, slowest)| Extremes {
        fastest: fastest.0.clone(),
        slowest: slowest.0.clone(),
    }))
}
