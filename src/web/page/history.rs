//! The last few minutes, as two charts.

use maud::{Markup, html};

use super::numbers::signed;
use super::parts::section;
use super::scale::{Scale, Share};
use crate::model::{Assessment, HistoryPoint};
use crate::skew::{Interval, Nanos};

const MINUTE: Nanos = Nanos::from_secs(60);
/// A point never stands for longer than this. If the next comes later, the process did not run.
const LONGEST_SLICE: Nanos = Nanos::from_secs(5);

/// A value and its bounds, which need not be even about it.
type Reading = (Nanos, Interval);

struct Chart {
    title: &'static str,
    signed: bool,
    read: fn(&HistoryPoint) -> Option<Reading>,
}

const CHARTS: [Chart; 2] = [
    Chart {
        title: "Spread, fastest to slowest",
        signed: false,
        read: |point| {
            point
                .spread
                .map(|it| (it.estimate, Interval::between(it.lower, it.upper)))
        },
    },
    Chart {
        title: "This clock minus the median",
        signed: true,
        read: |point| point.node_offset.map(|it| (it.estimate(), it)),
    },
];

/// A reading and the time it stands for, in shares of the chart's width.
struct Slice {
    from: f64,
    to: f64,
    reading: Reading,
}

pub fn render(node: &Assessment) -> Markup {
    if node.history.iter().all(|point| point.spread.is_none()) {
        let empty = html! { p .empty { "No measurement is on record for the last few minutes." } };
        return section("history", "History", "", empty);
    }
    let charts = html! {
        div .pair { @for chart in &CHARTS { (chart.render(&node.history, node.budget)) } }
    };
    let caption = "The worst of each moment. A gap is time without a measurement.";
    section("history", "History", caption, charts)
}

impl Chart {
    fn render(&self, history: &[HistoryPoint], budget: Nanos) -> Markup {
        let oldest = history.first().map_or(Nanos::ZERO, |point| point.age) - LONGEST_SLICE;
        let minutes = (oldest.as_secs_f64() / MINUTE.as_secs_f64())
            .ceil()
            .max(1.0) as i64;
        let slices = self.slices(history, MINUTE * minutes);
        let scale = Scale::covering(budget, slices.iter().map(|slice| slice.reading.1.at_most()));
        let worst = slices
            .iter()
            .map(|slice| slice.reading.0)
            .max_by_key(|value| value.abs());

        let ticks = scale
            .ticks()
            .into_iter()
            .filter(|&(_, position)| self.signed || position >= 0.0);
        let (line, bounds) = paths(&slices, |value| self.down(scale.position(value)));
        let worst = worst.map_or("unknown".to_owned(), |value| self.label(value));
        let y = |position| Share(self.down(position));
        html! {
            figure {
                figcaption { (self.title) " " small { "worst " (worst) } }
                div .chart {
                    svg role="img" aria-label={ (self.title) ", over the last " (minutes) " min" } {
                        rect .budget y=(y(scale.position(budget))) width="100%" height="50%" {}
                        @for (value, position) in ticks {
                            @let kind = if value.abs() == budget { "limit" } else { "grid" };
                            line .(kind) x2="100%" y1=(y(position)) y2=(y(position)) {}
                            text .y x="-8" y=(y(position)) { (self.label(value)) }
                        }
                        svg viewBox="0 0 1 1" preserveAspectRatio="none" {
                            path .bounds d=(bounds) {}
                            path .line d=(line) {}
                        }
                        text y="100%" dy="18" { (minutes) " min ago" }
                        text .now x="100%" y="100%" dy="18" { "now" }
                    }
                }
            }
        }
    }

    fn slices(&self, history: &[HistoryPoint], window: Nanos) -> Vec<Slice> {
        let x = |age: Nanos| 1.0 - age.min(window).as_secs_f64() / window.as_secs_f64();
        let ends = history
            .iter()
            .skip(1)
            .map(|next| next.age)
            .chain([Nanos::ZERO]);
        let slices = history.iter().zip(ends).filter_map(|(point, end)| {
            Some(Slice {
                from: x(point.age),
                to: x(end.max(point.age - LONGEST_SLICE)),
                reading: (self.read)(point)?,
            })
        });
        slices.collect()
    }

    /// The share of the chart's height that lies above a position on the scale.
    fn down(&self, position: f64) -> f64 {
        (1.0 - position) / if self.signed { 2.0 } else { 1.0 }
    }

    fn label(&self, value: Nanos) -> String {
        if self.signed || value == Nanos::ZERO {
            signed(value)
        } else {
            value.to_string()
        }
    }
}

/// SVG path data for the estimate and for the area between the bounds. Both break at gaps.
fn paths(slices: &[Slice], y: impl Fn(Nanos) -> f64) -> (String, String) {
    let (mut line, mut area) = (String::new(), String::new());
    let mut pen = None;
    for &Slice {
        from,
        to,
        reading: (estimate, bounds),
    } in slices
    {
        let (middle, top, bottom) = (y(estimate), y(bounds.high()), y(bounds.low()));
        let start = if pen.replace(to) == Some(from) {
            'L'
        } else {
            'M'
        };
        line += &format!("{start}{from:.3} {middle:.3}H{to:.3}");
        area += &format!("M{from:.3} {top:.3}H{to:.3}V{bottom:.3}H{from:.3}Z");
    }
    (line, area)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The line through points of these ages in seconds, on a chart 20 seconds wide.
    fn line(points: &[(i64, Option<Interval>)]) -> String {
        let point = |&(age, node_offset)| HistoryPoint {
            age: Nanos::from_secs(age),
            spread: None,
            node_offset,
        };
        let history: Vec<_> = points.iter().map(point).collect();
        paths(&CHARTS[1].slices(&history, Nanos::from_secs(20)), |_| 0.5).0
    }

    const MEASURED: Option<Interval> = Some(Interval::ZERO);

    #[test]
    fn time_without_a_measurement_is_a_gap_and_not_a_zero() {
        let line = line(&[(8, MEASURED), (6, MEASURED), (4, None), (2, MEASURED)]);
        assert_eq!(
            line,
            "M0.600 0.500H0.700L0.700 0.500H0.800M0.900 0.500H1.000"
        );
    }

    #[test]
    fn a_stall_is_a_gap() {
        let line = line(&[(20, MEASURED), (2, MEASURED)]);
        assert_eq!(line, "M0.000 0.500H0.250M0.900 0.500H1.000");
    }
}
