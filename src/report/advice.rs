//! Whether the budget suits both the clocks and the writes.

use super::cluster::{Cluster, Result};
use super::incidents::Episode;
use super::spans::{cell_ends, tile};
use super::tables;
use crate::archive::{Point, points};
use crate::model::{BudgetAction, BudgetAdvice, Span, TightestTable};
use crate::skew::Nanos;

const SAMPLES: i64 = 720;
/// Bounds are wide for a while on either side of an incident too.
const MARGIN: Nanos = Nanos::from_secs(60);
/// The gaps are counted since each exporter started, so their last value is all that is needed.
const LATELY: Nanos = Nanos::from_secs(300);
/// Fewer say nothing of the closest one in a thousand.
const LEAST_OVERWRITES: u64 = 1_000;

/// The highest upper bound of any host, at even steps through the window.
pub fn spreads(cluster: &Cluster) -> Result<Vec<Point>> {
    let step = tile(
        cluster.window,
        (cluster.window.length() / SAMPLES).max(cluster.interval),
    );
    let bounds = cluster.select("clockskew_offset_spread_upper_bound_seconds");
    let series = cluster.prometheus.over(
        &format!("max({bounds})"),
        cell_ends(cluster.window, step),
        step,
    )?;
    Ok(points(series).collect())
}

pub fn give(
    cluster: &Cluster,
    budget: Nanos,
    spreads: &[Point],
    episodes: &[Episode],
) -> Result<BudgetAdvice> {
    let lately = Span::new(cluster.window.end - LATELY, cluster.window.end);
    let counts = cluster
        .select("clockskew_write_gap_seconds_count")
        .last(LATELY);
    let floors = cluster.summary(
        &cluster.select("clockskew_write_gap_floor_seconds"),
        lately,
        |it| format!("bottomk(1, last_over_time({it}) and last_over_time({counts}) >= {LEAST_OVERWRITES})"),
    )?;
    let tightest = floors.first().and_then(|it| {
        Some(TightestTable {
            name: tables::name(it),
            floor: Nanos::from_secs_f64(it.value()?),
        })
    });
    let held = held(spreads, episodes);
    let (action, suggested) = decide(budget, held, tightest.as_ref().map(|it| it.floor));
    Ok(BudgetAdvice {
        action,
        budget,
        suggested,
        held,
        tightest,
    })
}

fn held(spreads: &[Point], episodes: &[Episode]) -> Option<Nanos> {
    let is_calm = |point: &&Point| {
        !episodes
            .iter()
            .any(|it| it.span.widened(MARGIN, MARGIN).contains(point.time))
    };
    let mut calm: Vec<_> = spreads
        .iter()
        .filter(is_calm)
        .map(|it| Nanos::from_secs_f64(it.value))
        .collect();
    calm.sort_unstable();
    calm.into_iter()
        .nth_back(spreads.iter().filter(is_calm).count() / 100)
}

/// A budget must be no more than the writes can bear, and no less than the clocks can be held to.
fn decide(
    budget: Nanos,
    held: Option<Nanos>,
    floor: Option<Nanos>,
) -> (BudgetAction, Option<Nanos>) {
    let Some(held) = held else {
        return (BudgetAction::Unknown, None);
    };
    match floor {
        Some(floor) if floor < budget && held <= floor => (BudgetAction::Lower, Some(floor)),
        Some(floor) if floor < budget => (BudgetAction::Unprotected, None),
        _ if held <= budget => (BudgetAction::Keep, None),
        Some(floor) if held <= floor => (BudgetAction::Raise, Some(round_up(held).min(floor))),
        _ => (BudgetAction::Unprovable, None),
    }
}

/// To one significant digit.
fn round_up(Nanos(size): Nanos) -> Nanos {
    let unit = 10_i64.pow(size.max(1).ilog10());
    Nanos(unit) * ((size - 1) / unit + 1)
}

#[cfg(test)]
mod tests {
    use super::super::spans::tests::{span, time};
    use super::*;
    use crate::model::IncidentKind;
    use crate::skew::testing::{BUDGET, ms};

    #[test]
    fn a_budget_is_raised_only_where_the_writes_are_known_to_bear_it() {
        use BudgetAction::*;
        for (held, floor, action, suggested) in [
            (None, Some(1.0), Unknown, None),
            (Some(1.0), None, Keep, None),
            (Some(5.0), Some(5.0), Keep, None),
            (Some(1.0), Some(2.0), Lower, Some(2.0)),
            (Some(3.0), Some(2.0), Unprotected, None),
            (Some(7.2), Some(50.0), Raise, Some(8.0)),
            (Some(7.2), Some(6.0), Unprovable, None),
            (Some(7.2), None, Unprovable, None),
        ] {
            let decided = decide(BUDGET, held.map(ms), floor.map(ms));
            assert_eq!(decided, (action, suggested.map(ms)), "{held:?} {floor:?}");
        }
    }

    #[test]
    fn what_is_held_leaves_out_incidents_and_the_worst_hundredth() {
        let spreads: Vec<_> = (1..=500)
            .map(|it| Point {
                time: time(it),
                value: it as f64 / 1e3,
            })
            .collect();
        let episode = |span| {
            [Episode {
                kind: IncidentKind::Skew,
                span,
                size: ms(500.0),
                delay: Nanos::ZERO,
            }]
        };
        assert_eq!(held(&spreads, &episode(span(261, 500))), Some(ms(198.0)));
        assert_eq!(held(&spreads, &episode(span(1, 500))), None);
    }
}
