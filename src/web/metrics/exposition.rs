//! Metric families built afresh for one scrape, so that departed targets vanish.

use prometheus::proto::{Counter, Gauge, LabelPair, Metric, MetricFamily, MetricType};

use crate::label::{Label, Tally};
use crate::skew::{Nanos, Rate, WallTime};

/// Something that a series can show, in base units. `None` leaves the series out.
pub trait Value {
    fn value(self) -> Option<f64>;
}

macro_rules! values {
    ($($type:ty => $convert:expr,)+) => {$(
        impl Value for $type {
            fn value(self) -> Option<f64> {
                Some($convert(self))
            }
        }
    )+};
}

values! {
    f64 => f64::from,
    bool => f64::from,
    u8 => f64::from,
    u64 => |count| count as f64,
    usize => |count| count as f64,
    Nanos => Nanos::as_secs_f64,
    WallTime => |WallTime(time)| time.as_secs_f64(),
    Rate => |Rate(ratio)| ratio,
}

impl<V: Value> Value for Option<V> {
    fn value(self) -> Option<f64> {
        self?.value()
    }
}

/// A name that ends in `_total` makes a counter, and any other a gauge.
#[derive(Default)]
pub struct Exposition {
    pub(super) families: Vec<MetricFamily>,
}

impl Exposition {
    /// One series without labels.
    pub fn single(&mut self, name: &str, help: &str, value: impl Value) {
        self.family(name, help, [], [([], value)]);
    }

    /// One series for each value of a closed label.
    pub fn tally<L: Label, V>(&mut self, name: &str, help: &str, label: &str, tally: &Tally<L, V>)
    where
        V: Value + Copy + std::ops::AddAssign,
    {
        let rows = tally.iter().map(|(key, total)| ([key.as_str()], total));
        self.family(name, help, [label], rows);
    }

    /// One series for each row of label values. A family with no series is left out.
    pub fn family<'a, const N: usize>(
        &mut self,
        name: &str,
        help: &str,
        labels: [&str; N],
        rows: impl IntoIterator<Item = ([&'a str; N], impl Value)>,
    ) {
        let kind = if name.ends_with("_total") {
            MetricType::COUNTER
        } else {
            MetricType::GAUGE
        };
        let metrics: Vec<_> = rows
            .into_iter()
            .filter_map(|(row, value)| Some(series(kind, &labels, &row, value.value()?)))
            .collect();
        if metrics.is_empty() {
            return;
        }
        let mut family = MetricFamily::default();
        family.set_name(name.into());
        family.set_help(help.into());
        family.set_field_type(kind);
        family.set_metric(metrics);
        self.families.push(family);
    }
}

fn series(kind: MetricType, names: &[&str], values: &[&str], value: f64) -> Metric {
    let pairs = names.iter().zip(values).map(|(&name, &value)| {
        let mut pair = LabelPair::default();
        pair.set_name(name.into());
        pair.set_value(value.into());
        pair
    });
    let mut metric = Metric::from_label(pairs.collect());
    if kind == MetricType::COUNTER {
        let mut counter = Counter::default();
        counter.set_value(value);
        metric.set_counter(counter);
    } else {
        let mut gauge = Gauge::default();
        gauge.set_value(value);
        metric.set_gauge(gauge);
    }
    metric
}
