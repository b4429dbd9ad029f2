//! One series of an answer.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::skew::{Nanos, WallTime};

type Labels = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Wire")]
pub struct Series {
    labels: Labels,
    /// Oldest first, and all finite.
    pub points: Vec<Point>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub time: WallTime,
    pub value: f64,
}

#[derive(Deserialize)]
struct Wire {
    metric: Labels,
    value: Option<(f64, String)>,
    #[serde(default)]
    values: Vec<(f64, String)>,
}

impl From<Wire> for Series {
    fn from(wire: Wire) -> Self {
        let point = |(seconds, value): (f64, String)| {
            Some(Point {
                time: WallTime(Nanos::from_millis((seconds * 1e3).round() as i64)),
                value: value.parse().ok().filter(|it: &f64| it.is_finite())?,
            })
        };
        Self {
            labels: wire.metric,
            points: wire
                .value
                .into_iter()
                .chain(wire.values)
                .filter_map(point)
                .collect(),
        }
    }
}

/// Those of one series after another.
pub fn points(series: Vec<Series>) -> impl Iterator<Item = Point> {
    series.into_iter().flat_map(|it| it.points)
}

impl Series {
    /// Empty if it has no such label, as in Prometheus.
    pub fn label(&self, name: &str) -> &str {
        self.labels.get(name).map_or("", String::as_str)
    }

    /// The last one.
    pub fn value(&self) -> Option<f64> {
        self.points.last().map(|point| point.value)
    }

    /// Each point with the value before it. A series that first appears after `settled` had zero.
    pub fn steps(&self, settled: WallTime) -> impl Iterator<Item = (f64, Point)> {
        let birth = self.points.first().filter(|first| first.time > settled);
        let later = self.points.windows(2).map(|pair| (pair[0].value, pair[1]));
        birth.map(|&first| (0.0, first)).into_iter().chain(later)
    }

    /// Puts together the pieces of each series, which must come in order of time.
    pub(super) fn join(pieces: Vec<Self>) -> Vec<Self> {
        let mut whole = BTreeMap::<_, Vec<_>>::new();
        for piece in pieces {
            whole.entry(piece.labels).or_default().extend(piece.points);
        }
        whole
            .into_iter()
            .map(|(labels, points)| Self { labels, points })
            .collect()
    }
}
