//! Which writes in the commit log lie in the future, and what their gaps say of the budget.

use super::cluster::Cluster;
use crate::model::{
    Clocks, Followed, FutureWrite, GapReport, Gaps, LASTING_LEAD, LogReport, LogScan, LoggedWrite,
    PartitionWrite, TableReport, TableWrites, TimeSource, Timestamp, TrustedTime, WritesReport,
    Yardstick,
};
use crate::skew::{Nanos, Spread, WallTime};

/// `latest` is the latest that trusted time can be. Without it, nothing is proven to lead.
pub fn judge(log: &LogScan, latest: Option<WallTime>, budget: Nanos) -> LogReport {
    let excess = |timestamp: Timestamp| {
        let lead = timestamp.lead_over(latest?);
        lead.exceeds(budget).then_some(lead)
    };
    let future = |write: &LoggedWrite| {
        Some(FutureWrite {
            lead: excess(write.timestamp)?,
            likely_cause: write.timestamp.likely_cause(),
            write: write.clone(),
        })
    };
    LogReport {
        writes: log.writes.iter().filter_map(future).collect(),
        truncated: log.omitted.and_then(excess).is_some(),
        counts: log.counts.clone(),
    }
}

pub fn yardstick(cluster: &Cluster, trusted: TrustedTime, is_confirmed: bool) -> Option<Yardstick> {
    let Clocks { now, budget, .. } = *cluster.clocks;
    let oldest = match trusted.source {
        TimeSource::Tier => (cluster.clocks.servers.iter())
            .filter_map(|server| Some(server.answer?.reading.began))
            .min(),
        _ => (cluster.peers.iter())
            .filter_map(|peer| Some(peer.clock.and(peer.evidence.reading)?.began))
            .min(),
    };
    Some(Yardstick {
        tolerance: tolerance(trusted.source, is_confirmed, budget),
        made: now.uptime,
        latest: now.wall + trusted.offset?.high(),
        measured: oldest.unwrap_or(now.uptime),
    })
}

/// This clock alone, while others that could check it are silent, may well be the slow one. It is
/// no ground for calling a writer a little fast.
fn tolerance(source: TimeSource, is_confirmed: bool, budget: Nanos) -> Nanos {
    match source {
        TimeSource::Local if !is_confirmed => budget.max(LASTING_LEAD),
        _ => budget,
    }
}

pub fn report(
    followed: &Followed,
    cluster: &Cluster,
    trusted: TrustedTime,
    yardstick: Option<Yardstick>,
) -> WritesReport {
    let (clocks, spread) = (cluster.clocks, cluster.spread());
    let latest = yardstick.map(|it| it.latest);
    let is_ahead = |write: &&PartitionWrite| {
        latest.is_some_and(|now| write.timestamp.lead_over(now).exceeds(clocks.budget))
    };
    let table = |writes: &TableWrites| TableReport {
        keyspace: writes.name.keyspace.clone(),
        table: writes.name.table.clone(),
        future: writes.future,
        shadowed: writes.shadowed,
        late: writes.late,
        lead_peak: writes.lead_peak,
        sampled: writes.sampled,
        gaps: gaps(&writes.gaps, clocks.budget, spread),
        ahead: writes.ahead.iter().filter(is_ahead).cloned().collect(),
        lost: writes.lost.clone(),
    };
    WritesReport {
        tables: followed.tables.iter().map(table).collect(),
        unseen_lead: (yardstick.zip(trusted.offset))
            .map(|(it, offset)| it.tolerance + offset.width() + followed.sight.lag),
        sight: followed.sight.clone(),
    }
}

fn gaps(gaps: &Gaps, budget: Nanos, spread: Option<Spread>) -> Option<GapReport> {
    let overwrites = gaps.count();
    let share = |limit| gaps.up_to(limit) as f64 / overwrites as f64;
    (overwrites > 0).then(|| GapReport {
        overwrites,
        floor: gaps.floor(overwrites / 1_000),
        under_budget: share(budget),
        under_spread: spread.map(|spread| share(spread.estimate)),
        histogram: gaps.clone(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{LogCounts, TableId, WriteKind};
    use crate::skew::testing::*;

    #[test]
    fn a_clock_that_nothing_confirms_only_proves_lasting_leads() {
        assert_eq!(tolerance(TimeSource::Tier, false, BUDGET), BUDGET);
        assert_eq!(tolerance(TimeSource::Local, true, BUDGET), BUDGET);
        assert_eq!(tolerance(TimeSource::Local, false, BUDGET), LASTING_LEAD);
    }

    #[test]
    fn one_overwrite_in_a_thousand_may_lie_below_the_floor() {
        let mut histogram = Gaps::default();
        assert!(gaps(&histogram, BUDGET, None).is_none());
        (1..=2_000).for_each(|gap| histogram.add(ms(gap.into())));
        let report = gaps(&histogram, BUDGET, None).unwrap();
        assert_eq!((report.floor, report.under_budget), (ms(2.0), 0.0025));
    }

    #[test]
    fn only_a_proven_lead_over_the_budget_counts() {
        let write = |micros| LoggedWrite {
            table_id: TableId(1),
            table: None,
            key: Vec::new(),
            token: None,
            kind: WriteKind::Cell,
            timestamp: Timestamp(micros),
            segment: String::new(),
        };
        let log = LogScan {
            writes: vec![write(5_002), write(5_001)],
            omitted: Some(Timestamp(5_000)),
            counts: LogCounts::default(),
        };
        let at = |micros: Option<i64>| {
            let latest = micros.map(|micros| WallTime(Nanos::from_micros(micros)));
            let report = judge(&log, latest, Nanos::from_micros(5_000));
            (report.writes.len(), report.truncated)
        };
        assert_eq!(at(Some(-1)), (2, true));
        assert_eq!(at(Some(0)), (2, false));
        assert_eq!(at(Some(1)), (1, false));
        assert_eq!(at(None), (0, false));
    }
}
