//! What the judgement has found lately, so that nothing is lost between two scrapes.

use std::collections::VecDeque;

use super::cluster::Cluster;
use super::diagnosis::Onset;
use super::gate::Latch;
use super::own::Own;
use super::tier::TierTime;
use super::{scopes, trust, vote};
use crate::label::Tally;
use crate::model::{Clocks, HistoryPoint, Observer};
use crate::skew::{Interval, Nanos, Spread, Uptime, Verdict};

const PEAK_WINDOW: Nanos = Nanos::from_secs(60);
const SLICE: Nanos = Nanos::from_secs(2);
const HISTORY: Nanos = Nanos::from_secs(300);
/// A longer gap between observations is a stall, during which nothing was proven.
const LONGEST_GAP: Nanos = Nanos::from_secs(2);

#[derive(Clone, Copy, Debug)]
struct Slice {
    began: Uptime,
    spread: Option<Spread>,
    node_offset: Option<Interval>,
}

#[derive(Debug)]
pub struct Record {
    pub(super) verdict_time: Tally<Verdict, Nanos>,
    last: (Uptime, Verdict),
    /// Lower bounds that no later one has matched, so the first is the highest.
    peaks: VecDeque<(Uptime, Nanos)>,
    slices: VecDeque<Slice>,
    pub(super) contradicted: bool,
    pub(super) latch: Latch,
    pub(super) onset: Onset,
}

impl Observer for Record {
    fn observe(&mut self, clocks: &Clocks) {
        let cluster = Cluster::of(clocks);
        let spread = cluster.spread();
        let verdict = scopes::together(&cluster, spread, &[]).verdict();
        self.contradicted = trust::is_contradicted(&cluster, self.contradicted);
        self.add(clocks.now.uptime, verdict, spread, cluster.node_offset());
        self.follow_own_clock(&cluster, spread);
    }
}

impl Record {
    pub fn new(now: Uptime) -> Self {
        Self {
            verdict_time: Tally::default(),
            last: (now, Verdict::Unknown),
            peaks: VecDeque::new(),
            slices: VecDeque::new(),
            contradicted: false,
            latch: Latch::default(),
            onset: Onset::new(now),
        }
    }

    fn follow_own_clock(&mut self, cluster: &Cluster, spread: Option<Spread>) {
        // No vote can go against a clock that none contradicts, so a quiet cluster takes none.
        if !self.contradicted && self.latch.is_idle() {
            return self.onset.observe(cluster.clocks, None);
        }
        let near = &cluster.near();
        let tier = TierTime::of(&cluster.clocks.servers, near);
        let culprits = &vote::culprits(cluster, near, spread, tier);
        let own = Own {
            near,
            tier,
            culprits,
        };
        self.latch.observe(&own);
        self.onset.observe(cluster.clocks, own.fault());
    }

    fn add(
        &mut self,
        now: Uptime,
        verdict: Verdict,
        spread: Option<Spread>,
        node_offset: Option<Interval>,
    ) {
        let (then, held) = std::mem::replace(&mut self.last, (now, verdict));
        let gap = (now - then).max(Nanos::ZERO);
        self.verdict_time.add(
            if gap > LONGEST_GAP {
                Verdict::Unknown
            } else {
                held
            },
            gap,
        );

        while self
            .peaks
            .front()
            .is_some_and(|&(at, _)| now - at > PEAK_WINDOW)
        {
            self.peaks.pop_front();
        }
        if let Some(Spread { lower, .. }) = spread {
            self.peaks
                .truncate(self.peaks.partition_point(|&(_, peak)| peak > lower));
            self.peaks.push_back((now, lower));
        }

        while self
            .slices
            .front()
            .is_some_and(|slice| now - slice.began > HISTORY)
        {
            self.slices.pop_front();
        }
        let severity =
            |spread: Option<Spread>| spread.map(|spread| (spread.lower, spread.estimate));
        match self.slices.back_mut() {
            Some(slice) if now - slice.began < SLICE => {
                if severity(spread) > severity(slice.spread) {
                    (slice.spread, slice.node_offset) = (spread, node_offset);
                }
            }
            _ => self.slices.push_back(Slice {
                began: now,
                spread,
                node_offset,
            }),
        }
    }

    pub(super) fn peak(&self, now: Uptime) -> Option<Nanos> {
        let current = self.peaks.iter().find(|&&(at, _)| now - at <= PEAK_WINDOW);
        current.map(|&(_, peak)| peak)
    }

    pub(super) fn history(&self, now: Uptime) -> Vec<HistoryPoint> {
        let point = |slice: &Slice| HistoryPoint {
            age: now - slice.began,
            spread: slice.spread,
            node_offset: slice.node_offset,
        };
        self.slices.iter().map(point).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::skew::testing::*;

    /// One exactly known spread a second, in milliseconds.
    fn record(spreads: impl IntoIterator<Item = f64>) -> Record {
        let mut record = Record::new(at(0.0));
        for (spread, second) in spreads.into_iter().map(ms).zip(0..) {
            let spread = Spread {
                estimate: spread,
                lower: spread,
                upper: spread,
            };
            record.add(
                at(second.into()),
                spread.verdict(BUDGET),
                Some(spread),
                None,
            );
        }
        record
    }

    #[test]
    fn the_peak_lasts_a_minute_and_then_falls_to_the_next_highest() {
        let record = record([900.0, 1.0, 20.0, 1.0]);
        let peaks = [60.0, 61.0, 63.0, 64.0].map(|secs| record.peak(at(secs)));
        assert_eq!(
            peaks,
            [Some(ms(900.0)), Some(ms(20.0)), Some(ms(1.0)), None]
        );
    }

    #[test]
    fn time_is_counted_under_the_verdict_that_held_and_a_stall_as_unknown() {
        let mut record = record([1.0, 9.0, 9.0, 1.0]);
        record.add(at(13.0), Verdict::Unknown, None, None);
        let seconds: Vec<_> = record
            .verdict_time
            .iter()
            .map(|(_, time)| time.as_secs_f64())
            .collect();
        assert_eq!(seconds, [1.0, 2.0, 10.0]);
    }

    #[test]
    fn history_is_dropped_after_five_minutes_however_seldom_it_is_added_to() {
        let mut record = record([1.0; 10]);
        record.add(at(304.5), Verdict::Unknown, None, None);
        let ages: Vec<_> = record.history(at(304.5)).iter().map(|it| it.age).collect();
        assert_eq!(ages, [298_500.0, 296_500.0, 0.0].map(ms));
    }

    #[test]
    fn history_keeps_the_worst_of_each_slice_and_stays_bounded() {
        let history = record([1.0, 9.0].repeat(500)).history(at(1_000.0));
        assert_eq!(history.len(), 150);
        assert!(
            history
                .iter()
                .all(|point| point.spread.unwrap().lower == ms(9.0))
        );
    }
}
