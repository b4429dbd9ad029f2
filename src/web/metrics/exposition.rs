//! The text of one scrape, written afresh so that departed targets vanish.
//!
//! Going through the `prometheus` crate's data model costs several allocations a series, which
//! is a third of a scrape's time.

use std::fmt::Write;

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

/// A name that ends in `_total` makes a counter, and any other a gauge.
pub struct Exposition {
    pub(super) text: String,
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
        let rows = rows.into_iter();
        let mut rows = rows
            .filter_map(|(row, value)| Some((row, value.value()?)))
            .peekable();
        if rows.peek().is_some() {
            let kind = if name.ends_with("_total") {
                "counter"
            } else {
                "gauge"
            };
            self.describe(name, help, kind);
        }
        for (row, value) in rows {
            self.series(name, &labels, &row, value);
        }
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
        let mut rows = rows.into_iter().peekable();
        if rows.peek().is_some() {
            self.describe(name, help, "histogram");
        }
        let [bucket, sum, count] = ["bucket", "sum", "count"].map(|part| format!("{name}_{part}"));
        let bucket_labels = [&labels[..], &["le"]].concat();
        let bounds = bounds.iter().map(|&it| (it, it.as_secs_f64().to_string()));
        let bounds: Vec<_> = bounds.chain([(Nanos::MAX, "+Inf".into())]).collect();
        for (row, gaps) in rows {
            for (bound, text) in &bounds {
                let row = [&row[..], &[text]].concat();
                self.series(&bucket, &bucket_labels, &row, gaps.up_to(*bound) as f64);
            }
            self.series(&sum, &labels, &row, gaps.sum_seconds());
            self.series(&count, &labels, &row, gaps.count() as f64);
        }
    }

    fn describe(&mut self, name: &str, help: &str, kind: &str) {
        self.text.extend(["# HELP ", name, " ", help, "\n"]);
        self.text.extend(["# TYPE ", name, " ", kind, "\n"]);
    }

    fn series(&mut self, name: &str, labels: &[&str], row: &[&str], value: f64) {
        let text = &mut self.text;
        text.push_str(name);
        for (index, (label, value)) in labels.iter().zip(row).enumerate() {
            text.extend([if index == 0 { "{" } else { "," }, label, "=\""]);
            for character in value.chars() {
                match character {
                    '\n' => text.push_str("\\n"),
                    '\\' | '"' => text.extend(['\\', character]),
                    _ => text.push(character),
                }
            }
            text.push_str(if index + 1 == labels.len() {
                "\"}"
            } else {
                "\""
            });
        }
        writeln!(text, " {value}").expect("a string takes any text");
    }
}
