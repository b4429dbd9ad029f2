//! Arithmetic on stretches of time.

use std::iter;

use crate::archive::Point;
use crate::model::Span;
use crate::skew::{Nanos, WallTime};

/// Adjoining cells in which a signal showed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Run {
    pub first: Span,
    pub last: Span,
    /// The highest value.
    pub peak: f64,
}

impl Run {
    pub fn span(self) -> Span {
        self.first.hull(self.last)
    }

    pub fn absorb(&mut self, later: Self) {
        (self.last, self.peak) = (later.last, self.peak.max(later.peak));
    }
}

/// The longest whole number of milliseconds, up to `longest`, that tiles `span` about evenly.
pub fn tile(span: Span, longest: Nanos) -> Nanos {
    let millis = |length: Nanos| (length.0 / 1_000_000).max(1).cast_unsigned();
    let length = millis(span.length());
    Nanos::from_millis(
        length
            .div_ceil(length.div_ceil(millis(longest)))
            .cast_signed(),
    )
}

/// The ends of the first and last of the cells that cover `span`, and end with it.
pub fn cell_ends(span: Span, cell: Nanos) -> Span {
    let earlier_cells = (span.length().0 - 1).max(0) / cell.0;
    Span::new(span.end - cell * earlier_cells, span.end)
}

/// Each point stands for the cell that ends at it.
pub fn runs(cells: impl IntoIterator<Item = Point>, cell: Nanos, window: Span) -> Vec<Run> {
    let run = |Point { time, value }| {
        let span = Span::new(time - cell, time).within(window);
        Run {
            first: span,
            last: span,
            peak: value,
        }
    };
    coalesce(cells.into_iter().map(run), |run, next| {
        let adjoins = next.first.start <= run.last.end;
        adjoins.then(|| run.absorb(*next)).is_some()
    })
}

/// Offers each item to the one kept before it, and keeps it unless `absorb` takes it.
pub fn coalesce<T>(
    items: impl IntoIterator<Item = T>,
    mut absorb: impl FnMut(&mut T, &T) -> bool,
) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.dedup_by(|next, kept| absorb(kept, next));
    items
}

/// The stretches of `span` that are longer than `least`, and hold none of these rising times.
pub fn holes(span: Span, times: &[WallTime], least: Nanos) -> impl Iterator<Item = Span> {
    let starts = iter::once(span.start).chain(times.iter().copied());
    let ends = times.iter().copied().chain([span.end]);
    let between = starts.zip(ends).map(|(start, end)| Span::new(start, end));
    between.filter(move |hole| hole.length() > least)
}

pub fn usual_interval(times: &[WallTime]) -> Option<Nanos> {
    let mut intervals: Vec<_> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
    intervals.sort_unstable();
    intervals.get(intervals.len().checked_sub(1)? / 2).copied()
}

#[cfg(test)]
pub(super) mod tests {
    use proptest::prelude::*;

    use super::*;

    pub fn time(seconds: i64) -> WallTime {
        WallTime(Nanos::from_secs(seconds))
    }

    pub fn span(start: i64, end: i64) -> Span {
        Span::new(time(start), time(end))
    }

    #[test]
    fn only_adjoining_cells_make_a_run() {
        let cells = [(10, 1.0), (20, 3.0), (40, 2.0)].map(|(end, value)| Point {
            time: time(end),
            value,
        });
        let runs = runs(cells, Nanos::from_secs(10), span(1, 50));
        let runs: Vec<_> = runs.iter().map(|run| (run.span(), run.peak)).collect();
        assert_eq!(runs, [(span(1, 20), 3.0), (span(30, 40), 2.0)]);
    }

    #[test]
    fn holes_include_those_at_the_ends() {
        let times = [30, 40, 60, 90].map(time);
        let holes: Vec<_> = holes(span(0, 120), &times, Nanos::from_secs(25)).collect();
        assert_eq!(holes, [span(0, 30), span(60, 90), span(90, 120)]);
        assert_eq!(usual_interval(&times), Some(Nanos::from_secs(20)));
        assert_eq!(usual_interval(&times[..1]), None);
    }

    proptest! {
        #![proptest_config(crate::skew::testing::seeded())]

        #[test]
        fn cells_cover_any_window_and_each_ends_inside_it(millis in 1..8_000_000_000_i64) {
            let window = Span::new(time(0), time(0) + Nanos::from_millis(millis));
            let cell = tile(window, Nanos::from_secs(120));
            let ends = cell_ends(window, cell);
            prop_assert!(cell <= Nanos::from_secs(120) && ends.length().0 % cell.0 == 0);
            prop_assert!(ends.start - cell <= window.start && window.start < ends.start);
        }
    }
}
