//! When clocks were over budget.

use super::cluster::{BUDGET, Cluster, Result};
use super::incidents::{Episode, RESPITE};
use super::spans::{Run, coalesce};
use crate::archive::{Point, points};
use crate::model::{IncidentKind, Span};
use crate::skew::{Nanos, WallTime};

const PEAK: &str = "clockskew_offset_spread_peak_seconds";
const LOWER_BOUND: &str = "clockskew_offset_spread_lower_bound_seconds";
/// How long a peak looks back, and the longest that a bound against a reference does.
const MEMORY: Nanos = Nanos::from_secs(60);

const ANY_RULE: &str = "cluster:clockskew_budget_seconds:min";
const ACROSS_HOSTS: &str = "cluster_id:clockskew_offset_spread_seconds:lower_bound";
pub const OFF_TIER: &str = "cluster_zone:clockskew_off_tier_seconds:proven";
/// The longest that those rules take to notice a change. It is also how long zones that move
/// together can seem apart, since they are polled at different times.
const RULE_LAG: Nanos = Nanos::from_secs(30);

pub struct Skew {
    /// In order of start, and at least a respite apart.
    pub episodes: Vec<Episode>,
    /// The last one.
    pub budget: Nanos,
    pub has_rules: bool,
}

/// The cluster's lowest budget in each cell.
struct Budgets(Vec<Point>);

impl Budgets {
    fn at(&self, time: WallTime) -> f64 {
        let cell = self.0.get(self.0.partition_point(|it| it.time < time));
        cell.or(self.0.last()).map_or(f64::INFINITY, |it| it.value)
    }

    fn is_exceeded_by(&self, point: &Point) -> bool {
        point.value > self.at(point.time)
    }
}

pub fn find(cluster: &Cluster) -> Result<Skew> {
    let budgets = cluster.cells(&cluster.select(BUDGET), |it| {
        format!("min(min_over_time({it}))")
    })?;
    let budgets = Budgets(points(budgets).collect());
    let is_over = |point: &Point| budgets.is_exceeded_by(point);

    let mut direct = Vec::new();
    let peaks = cluster.cells(&cluster.select(PEAK), |it| {
        format!("max(max_over_time({it}))")
    })?;
    for run in cluster.runs(points(peaks).filter(is_over)) {
        direct.extend(measured(cluster, run, &budgets)?);
    }
    let across = recorded(cluster, ACROSS_HOSTS, IncidentKind::Skew, is_over)?;
    let off_tier = recorded(cluster, OFF_TIER, IncidentKind::ZoneOffTier, |_| true)?;
    let off_tier = off_tier
        .into_iter()
        .filter(|it| it.span.length() >= RULE_LAG);

    let rules = cluster.summary(&cluster.select(ANY_RULE), cluster.window, |it| {
        format!("count_over_time({it})")
    })?;
    Ok(Skew {
        episodes: combine(direct, across.into_iter().chain(off_tier), cluster.window),
        budget: Nanos::from_secs_f64(budgets.at(cluster.window.end)),
        has_rules: !rules.is_empty(),
    })
}

/// A peak shows what came and went between two scrapes, but lingers. The lower bound does neither.
fn measured(cluster: &Cluster, run: Run, budgets: &Budgets) -> Result<Option<Episode>> {
    let over = |metric, span| -> Result<_> {
        let points = cluster.points(&cluster.select(metric), span)?;
        Ok(points
            .filter(|it| budgets.is_exceeded_by(it))
            .map(|it| it.time))
    };
    // The first cell may hold only the peak of something from before the window.
    let opening = run
        .first
        .widened(Nanos::ZERO, cluster.cell)
        .within(run.span());
    let budget = budgets.at(run.first.end);
    let rises = cluster.steps(&cluster.select(PEAK), opening, |before, now| {
        before <= budget && budget < now
    })?;
    let start = over(LOWER_BOUND, opening)?
        .chain(rises.iter().map(|it| it.time))
        .min();

    let closing = run
        .last
        .widened(MEMORY + cluster.interval, Nanos::ZERO)
        .within(run.span());
    let faded = over(PEAK, closing)?.map(|time| time - MEMORY);
    let end = over(LOWER_BOUND, closing)?.chain(faded).chain(start).max();
    Ok(end
        .filter(|&end| end >= cluster.window.start)
        .map(|end| Episode {
            kind: IncidentKind::Skew,
            span: Span::new(start.unwrap_or(run.first.start.min(end)), end),
            size: Nanos::from_secs_f64(run.peak),
            delay: Nanos::ZERO,
        }))
}

/// What only a recording rule can tell.
fn recorded(
    cluster: &Cluster,
    rule: &'static str,
    kind: IncidentKind,
    is_over: impl Fn(&Point) -> bool,
) -> Result<Vec<Episode>> {
    let over = |cell| -> Result<_> {
        Ok(cluster
            .points(&cluster.select(rule), cell)?
            .filter(&is_over)
            .map(|it| it.time))
    };
    let episode = |run: Run| {
        let (start, end) = (over(run.first)?.min(), over(run.last)?.max());
        Ok(Episode {
            kind,
            span: Span::new(
                start.unwrap_or(run.first.start),
                end.unwrap_or(run.last.end),
            ),
            size: Nanos::from_secs_f64(run.peak),
            delay: MEMORY + RULE_LAG,
        })
    };
    let sizes = cluster.cells(&cluster.select(rule), |it| {
        format!("max(max_over_time({it}) > -min_over_time({it}) or -min_over_time({it}))")
    })?;
    cluster
        .runs(points(sizes).filter(&is_over))
        .into_iter()
        .map(episode)
        .collect()
}

/// Rules are late, so their ends give way to an end that was measured, or to the window's.
fn combine(
    direct: Vec<Episode>,
    recorded: impl Iterator<Item = Episode>,
    window: Span,
) -> Vec<Episode> {
    let corrected = recorded.map(|episode| {
        let Span { start, end } = episode.span;
        let lately = Span::new(end - RULE_LAG * 2, end + RULE_LAG);
        let ends = direct.iter().map(|it| it.span.end).chain([window.end]);
        let end = ends
            .into_iter()
            .find(|&it| lately.contains(it))
            .unwrap_or(end);
        let start = if start - window.start <= RULE_LAG {
            window.start
        } else {
            start
        };
        Episode {
            span: Span::new(start.min(end), end),
            ..episode
        }
    });
    let mut all: Vec<_> = corrected.chain(direct.iter().copied()).collect();
    all.sort_by_key(|it| it.span);
    coalesce(all, |episode, next| {
        let is_same = next.span.start - episode.span.end < RESPITE;
        is_same.then(|| episode.absorb(next)).is_some()
    })
}
