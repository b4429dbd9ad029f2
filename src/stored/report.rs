//! Scans judged against trusted time. Pure.

use serde::Serialize;

use super::scan::{Newest, Scan};
use super::sstable::FileState;
use super::{Cause, Failure, Lead, NodeClock, Reason, Timestamp};
use crate::label::{Tally, labels};
use crate::skew::{Nanos, WallTime};

/// The most tables that one source reports.
const MAX_FINDINGS: usize = 100;
/// How long a scan may take, beyond three intervals, before the last one is out of date.
const STALL_ALLOWANCE: Nanos = Nanos::from_secs(120);

#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    pub sources: Vec<SourceReport>,
}

labels! {
    pub enum Source {
        Sstable = "sstable",
        Cql = "cql",
        Postgres = "postgres",
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct SourceReport {
    pub source: Source,
    /// The connection's name; empty for SSTables.
    pub database: String,
    /// True exactly when there is no `failure`. A source that is not up may still have findings.
    pub up: bool,
    pub failure: Option<Failure>,
    #[serde(rename = "scan_interval_seconds")]
    pub scan_interval: Nanos,
    #[serde(rename = "scan_age_seconds")]
    pub scan_age: Option<Nanos>,
    #[serde(rename = "scan_duration_seconds")]
    pub scan_duration: Option<Nanos>,
    /// The largest lead, at least zero. Absent if nothing could be judged.
    #[serde(rename = "max_lead_seconds")]
    pub max_lead: Option<Lead>,
    /// How many tables lead by more than the budget.
    pub future_tables: Option<usize>,
    /// The worst of those tables, worst first.
    pub findings: Vec<Finding>,
    pub files: Option<Tally<FileState>>,
    pub nodes: Vec<NodeClock>,
    #[serde(rename = "oldest_write_transaction_seconds")]
    pub oldest_write_transaction: Option<Nanos>,
}

/// A table that holds a timestamp from the future.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub keyspace: String,
    pub table: String,
    /// The file or column that holds it.
    pub location: String,
    #[serde(rename = "timestamp_us")]
    pub timestamp: Timestamp,
    #[serde(rename = "lead_seconds")]
    pub lead: Lead,
    pub likely_cause: Option<Cause>,
}

/// A [ranked](Scan::ranked) scan and its timing.
pub struct Finished<'a> {
    pub scan: &'a Scan,
    pub age: Nanos,
    pub duration: Nanos,
}

impl SourceReport {
    /// A source whose first scan has not finished.
    pub fn starting(source: Source, database: &str, scan_interval: Nanos) -> Self {
        Self {
            source,
            database: database.to_owned(),
            up: false,
            failure: Some(Failure::new(
                Reason::Starting,
                "the first scan has not finished",
            )),
            scan_interval,
            scan_age: None,
            scan_duration: None,
            max_lead: None,
            future_tables: None,
            findings: Vec::new(),
            files: None,
            nodes: Vec::new(),
            oldest_write_transaction: None,
        }
    }

    /// `now` is the latest that trusted time can be, so every lead is proven.
    pub(super) fn judge(&mut self, finished: &Finished, now: Option<WallTime>, budget: Nanos) {
        let &Finished {
            scan,
            age,
            duration,
        } = finished;
        self.scan_age = Some(age);
        self.scan_duration = Some(duration);
        self.files = scan.files.clone();

        let stalled = age > (self.scan_interval + duration) * 3 + STALL_ALLOWANCE;
        if stalled {
            let message = format_args!("the last scan finished {age} ago");
            self.failure = Some(Failure::new(Reason::Stalled, message));
        } else {
            self.failure = scan.failure.clone();
            self.nodes = scan.nodes.clone();
            self.oldest_write_transaction = scan.oldest_write_transaction;
        }

        match (&scan.tables, now) {
            (Some(tables), Some(now)) => self.judge_tables(tables, now, budget),
            (Some(_), None) => {
                let message = "cannot tell: there is no trusted time to compare with";
                let failure = Failure::new(Reason::NoTrustedTime, message);
                self.failure.get_or_insert(failure);
            }
            (None, _) => {}
        }
        self.up = self.failure.is_none();
    }

    fn judge_tables(&mut self, tables: &[Newest], now: WallTime, budget: Nanos) {
        let lead = |newest: &Newest| newest.timestamp.lead_over(now);
        let future = tables.partition_point(|newest| lead(newest).exceeds(budget));
        let worst = tables[..future.min(MAX_FINDINGS)].iter();
        let findings = worst.map(|newest| Finding {
            keyspace: newest.table.keyspace.clone(),
            table: newest.table.table.clone(),
            location: newest.location.clone(),
            timestamp: newest.timestamp,
            lead: lead(newest),
            likely_cause: self.source.likely_cause(newest.timestamp),
        });
        self.findings = findings.collect();
        self.future_tables = Some(future);
        self.max_lead = Some(tables.first().map_or(Lead::ZERO, lead).max(Lead::ZERO));
    }
}

impl Source {
    fn likely_cause(self, timestamp: Timestamp) -> Option<Cause> {
        match (self, timestamp.likely_cause()?) {
            (Self::Postgres, Cause::Nanoseconds) => Some(Cause::MillisecondsAsSeconds),
            (Self::Postgres, _) => None,
            (_, cause) => Some(cause),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stored::TableName;

    const NOW_MICROS: i64 = 1_800_000_000_000_000;
    const NOW: WallTime = WallTime(Nanos::from_micros(NOW_MICROS));
    const DAY: Nanos = Nanos::from_secs(86_400);

    /// A scan of tables with these names and leads in microseconds.
    fn scan(tables: impl IntoIterator<Item = (impl ToString, i64)>) -> Scan {
        let mut scan = Scan::default();
        for (table, lead) in tables {
            scan.add_table(Ok(Some(Newest {
                table: TableName::new("shop", table.to_string()),
                timestamp: Timestamp(NOW_MICROS + lead),
                location: String::new(),
            })));
        }
        scan.ranked()
    }

    fn judge(scan: &Scan, age: Nanos, now: Option<WallTime>) -> SourceReport {
        let mut report = SourceReport::starting(Source::Sstable, "", Nanos::from_secs(30));
        let finished = Finished {
            scan,
            age,
            duration: Nanos::ZERO,
        };
        report.judge(&finished, now, Nanos::from_millis(5));
        report
    }

    fn tables(report: &SourceReport) -> Vec<&str> {
        report.findings.iter().map(|found| &*found.table).collect()
    }

    #[test]
    fn only_leads_over_budget_are_findings_and_each_table_appears_once() {
        let scan = scan([("a", 5_000), ("b", -1), ("c", 5_001), ("b", 9_000)]);
        let report = judge(&scan, Nanos::ZERO, Some(NOW));
        assert_eq!(tables(&report), ["b", "c"]);
        assert_eq!(report.max_lead.unwrap().as_secs_f64(), 0.009);
    }

    #[test]
    fn a_delete_stamped_a_day_ahead_is_reported_until_that_time_passes() {
        let scan = scan([("orders", DAY.0 / 1_000)]);
        let before = judge(&scan, Nanos::ZERO, Some(NOW + DAY - Nanos::from_secs(1)));
        assert_eq!(before.findings[0].lead.as_secs_f64(), 1.0);

        let after = judge(&scan, Nanos::ZERO, Some(NOW + DAY * 2));
        assert!(after.up && after.findings.is_empty());
        assert_eq!(after.max_lead, Some(Lead::ZERO));
    }

    #[test]
    fn the_cap_keeps_the_worst_tables() {
        let scan = scan((1..=500).map(|number| (number, number * 1_000_000)));
        let report = judge(&scan, Nanos::ZERO, Some(NOW));
        assert_eq!(report.future_tables, Some(500));
        assert_eq!(report.findings.len(), MAX_FINDINGS);
        assert_eq!(tables(&report)[..2], ["500", "499"]);
    }

    #[test]
    fn without_trusted_time_nothing_is_clean_or_found() {
        let report = judge(&scan([("orders", 1_000_000)]), Nanos::ZERO, None);
        assert!(!report.up && report.findings.is_empty() && report.max_lead.is_none());
        assert_eq!(report.failure.unwrap().reason, Reason::NoTrustedTime);
    }

    #[test]
    fn a_stalled_source_is_down_and_keeps_its_findings() {
        let report = judge(&scan([("orders", 1_000_000)]), DAY, Some(NOW));
        assert_eq!(tables(&report), ["orders"]);
        assert_eq!(report.failure.unwrap().reason, Reason::Stalled);
    }
}
