//! Puts the snapshot's values into the `prometheus` crate's families.

use prometheus::proto::{
    Bucket, Counter, Gauge, Histogram, LabelPair, Metric, MetricFamily, MetricType,
};

use crate::label::{Label, Tally};
use crate::model::Gaps;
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

/// A metric's name, its help text and how to read it.
pub type Column<Row> = (&'static str, &'static str, fn(&Row) -> Option<f64>);

/// A name that ends in `_total` makes a counter, and any other a gauge.
pub struct Exposition {
    pub(super) families: Vec<MetricFamily>,
    /// False where series are to be few.
    pub(super) in_full: bool,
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

    /// A tally of causes that no rule reads, most of which never occur.
    pub fn causes<L: Label>(&mut self, name: &str, help: &str, label: &str, tally: &Tally<L>) {
        let in_full = self.in_full;
        let rows = tally.iter().filter(|&(_, count)| in_full || count > 0);
        self.family(
            name,
            help,
            [label],
            rows.map(|(key, count)| ([key.as_str()], count)),
        );
    }

    /// One series for each row of label values. A family with no series is left out.
    pub fn family<'a, const N: usize>(
        &mut self,
        name: &str,
        help: &str,
        labels: [&str; N],
        rows: impl IntoIterator<Item = ([&'a str; N], impl Value)>,
    ) {
        let kind = match name.ends_with("_total") {
            true => MetricType::COUNTER,
            false => MetricType::GAUGE,
        };
        let series = rows.into_iter().filter_map(|(row, value)| {
            let (value, mut series) = (value.value()?, labelled(labels, row));
            if kind == MetricType::COUNTER {
                let mut counter = Counter::default();
                counter.set_value(value);
                series.set_counter(counter);
            } else {
                let mut gauge = Gauge::default();
                gauge.set_value(value);
                series.set_gauge(gauge);
            }
            Some(series)
        });
        self.add(name, help, kind, series.collect());
    }

    /// One histogram for each row, with buckets up to these bounds.
    pub fn histogram<'a, const N: usize>(
        &mut self,
        name: &str,
        help: &str,
        labels: [&str; N],
        bounds: &[Nanos],
        rows: impl IntoIterator<Item = ([&'a str; N], &'a Gaps)>,
    ) {
        let series = rows.into_iter().map(|(row, gaps)| {
            let mut series = labelled(labels, row);
            series.set_histogram(histogram(gaps, bounds));
            series
        });
        self.add(name, help, MetricType::HISTOGRAM, series.collect());
    }

    fn add(&mut self, name: &str, help: &str, kind: MetricType, series: Vec<Metric>) {
        if series.is_empty() {
            return;
        }
        let mut family = MetricFamily::default();
        family.set_name(name.into());
        family.set_help(help.into());
        family.set_field_type(kind);
        family.set_metric(series);
        self.families.push(family);
    }
}

fn labelled<const N: usize>(labels: [&str; N], row: [&str; N]) -> Metric {
    let pairs = labels.into_iter().zip(row).map(|(name, value)| {
        let mut pair = LabelPair::default();
        pair.set_name(name.into());
        pair.set_value(value.into());
        pair
    });
    Metric::from_label(pairs.collect())
}

fn histogram(gaps: &Gaps, bounds: &[Nanos]) -> Histogram {
    let buckets = bounds.iter().map(|&bound| {
        let mut bucket = Bucket::default();
        bucket.set_upper_bound(bound.as_secs_f64());
        bucket.set_cumulative_count(gaps.up_to(bound));
        bucket
    });
    let mut histogram = Histogram::default();
    histogram.set_bucket(buckets.collect());
    histogram.set_sample_sum(gaps.sum_seconds());
    histogram.set_sample_count(gaps.count());
    histogram
}
