//! Which writes in the commit log lie in the future.

use crate::model::{FutureWrite, LogReport, LogScan, LoggedWrite, Timestamp};
use crate::skew::{Nanos, WallTime};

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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{LogCounts, TableId, WriteKind};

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
