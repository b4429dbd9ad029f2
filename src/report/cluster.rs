//! One cluster's series, and the ways in which they are read.

use std::collections::BTreeSet;

use super::spans::{self, Run};
use crate::archive::promql::Selector;
use crate::archive::{Point, Prometheus, QueryError, Series, points};
use crate::model::Span;
use crate::skew::{Nanos, WallTime};

pub type Result<T> = std::result::Result<T, QueryError>;

/// Every release has it in every scrape.
pub const BUDGET: &str = "clockskew_budget_seconds";

const LONGEST_CELL: Nanos = Nanos::from_secs(120);
/// Prometheus's default, for a window that holds a single scrape.
const USUAL_INTERVAL: Nanos = Nanos::from_secs(60);

pub struct Cluster<'a> {
    pub prometheus: &'a Prometheus,
    name: &'a str,
    pub window: Span,
    pub hosts: BTreeSet<&'a str>,
    pub jobs: BTreeSet<&'a str>,
    /// When the host with the most scrapes was scraped.
    pub scrapes: Vec<WallTime>,
    /// The usual time between those.
    pub interval: Nanos,
    /// Such cells tile the window.
    pub cell: Nanos,
}

impl<'a> Cluster<'a> {
    /// `census` has the number of scrapes of each host.
    pub fn new(
        prometheus: &'a Prometheus,
        name: &'a str,
        window: Span,
        census: &'a [Series],
    ) -> Result<Self> {
        let mut cluster = Self {
            prometheus,
            name,
            window,
            hosts: census.iter().map(|it| it.label("instance")).collect(),
            jobs: census.iter().map(|it| it.label("job")).collect(),
            scrapes: Vec::new(),
            interval: USUAL_INTERVAL,
            cell: spans::tile(window, LONGEST_CELL),
        };
        cluster.scrapes = cluster.most_scrapes(census, window)?;
        cluster.interval = spans::usual_interval(&cluster.scrapes).unwrap_or(USUAL_INTERVAL);
        Ok(cluster)
    }

    pub fn select(&self, metric: &'static str) -> Selector {
        Selector::new(metric).with("cluster", self.name)
    }

    /// When the host that `census` counts most scrapes of was scraped during `span`.
    pub fn most_scrapes(&self, census: &[Series], span: Span) -> Result<Vec<WallTime>> {
        let Some(host) = census
            .iter()
            .max_by_key(|it| it.value().map(|count| count as u64))
        else {
            return Ok(Vec::new());
        };
        let copies = self.samples(
            &self.select(BUDGET).with("instance", host.label("instance")),
            span,
        )?;
        let longest = copies.into_iter().max_by_key(|it| it.points.len());
        let times = longest
            .into_iter()
            .flat_map(|it| it.points)
            .map(|it| it.time);
        Ok(times.filter(|&time| span.contains(time)).collect())
    }

    /// The samples as they were scraped.
    pub fn samples(&self, selector: &Selector, span: Span) -> Result<Vec<Series>> {
        self.summary(selector, span, str::to_owned)
    }

    /// The same, of all series together and in no order.
    pub fn points(
        &self,
        selector: &Selector,
        span: Span,
    ) -> Result<impl Iterator<Item = Point> + use<>> {
        Ok(points(self.samples(selector, span)?))
    }

    /// The points in `span` that `is_wanted` picks by the value before them and their own.
    pub fn steps(
        &self,
        selector: &Selector,
        span: Span,
        is_wanted: impl Fn(f64, f64) -> bool,
    ) -> Result<Vec<Point>> {
        let series = self.samples(selector, span.widened(self.interval * 2, Nanos::ZERO))?;
        let steps = series.iter().flat_map(|it| it.steps(span.start));
        let wanted =
            steps.filter(|&(before, it)| span.contains(it.time) && is_wanted(before, it.value));
        Ok(wanted.map(|(_, point)| point).collect())
    }

    /// Evaluates once. `expression` is given the range selector that covers `span`.
    pub fn summary(
        &self,
        selector: &Selector,
        span: Span,
        expression: impl Fn(&str) -> String,
    ) -> Result<Vec<Series>> {
        // Prometheus 3 leaves out a range's start.
        let range = selector.last(span.length() + Nanos::from_millis(1));
        self.prometheus.at(&expression(&range), span.end)
    }

    /// Evaluates at the end of each cell. `expression` is given the range selector that covers it.
    pub fn cells(
        &self,
        selector: &Selector,
        expression: impl Fn(&str) -> String,
    ) -> Result<Vec<Series>> {
        let ends = spans::cell_ends(self.window, self.cell);
        self.prometheus
            .over(&expression(&selector.last(self.cell)), ends, self.cell)
    }

    /// The runs of adjoining cells among these.
    pub fn runs(&self, cells: impl IntoIterator<Item = Point>) -> Vec<Run> {
        spans::runs(cells, self.cell, self.window)
    }
}
