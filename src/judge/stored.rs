//! Stored timestamps against trusted time. They are judged afresh each time, as a lead shrinks.

use super::clients::Lookout;
use super::cluster::Cluster;
use super::writes;
use crate::model::{
    Cause, Evidence, FileState, Finding, Lead, Newest, NodeClock, NodeClockReport, Now, Scan,
    Sstable, SstableReport, Store, StoreDoubt, StoreEvidence, StoreReport, StoredReport,
    TimeSource, Timestamp, TrustedTime,
};
use crate::skew::{Nanos, Verdict, WallTime};

/// The most tables that one source reports.
const MAX_FINDINGS: usize = 100;
/// How long a scan may take, beyond three intervals, before the last one is out of date.
const STALL_ALLOWANCE: Nanos = Nanos::from_secs(120);

pub fn judge(evidence: &Evidence, cluster: &Cluster, trusted: TrustedTime) -> StoredReport {
    let present = Present {
        now: evidence.clocks.now,
        trusted,
        budget: evidence.clocks.budget,
        unconfirmed: unconfirmed(evidence, cluster, trusted.source),
        lookout: Lookout::of(evidence),
    };
    let sources = evidence.stores.iter().map(|store| present.judge(store));
    let sources: Vec<_> = sources.collect();
    let verdicts = sources.iter().map(|source| source.verdict);
    let yardstick = writes::yardstick(cluster, trusted, present.unconfirmed.is_none());
    let mut scans = evidence.stores.iter().filter_map(|it| it.latest.as_ref());
    let followed = scans.find_map(|latest| latest.scan.followed.as_ref());
    StoredReport {
        verdict: (verdicts.max_by_key(|it| it.code())).unwrap_or(Verdict::Unknown),
        sources,
        writes: followed.map(|it| writes::report(it, cluster, trusted, yardstick)),
        yardstick,
    }
}

/// Clocks that might have contradicted the trusted time, had they been measured.
fn unconfirmed(evidence: &Evidence, cluster: &Cluster, source: TimeSource) -> Option<StoreDoubt> {
    let unread = &evidence.clocks.list.discovery.unread;
    let peers = cluster.peers.iter().filter(|peer| peer.witness().is_none());
    let names = (evidence.server_names.iter())
        .filter(|name| name.servers.iter().all(|server| server.answer.is_none()));
    let peers = peers.map(|peer| &peer.evidence.history.target);
    let silent: Vec<_> = peers.chain(names.map(|name| name.name)).cloned().collect();
    match source {
        _ if !unread.is_empty() => Some(StoreDoubt::ListUnread(unread.clone())),
        TimeSource::Local if !silent.is_empty() => Some(StoreDoubt::Unmeasured(silent)),
        _ => None,
    }
}

struct Present {
    now: Now,
    trusted: TrustedTime,
    budget: Nanos,
    unconfirmed: Option<StoreDoubt>,
    lookout: Lookout,
}

impl Present {
    fn judge(&self, store: &StoreEvidence) -> StoreReport {
        let (nothing, latest) = (Scan::default(), store.latest.as_ref());
        let scan = latest.map_or(&nothing, |latest| &latest.scan);
        let age = latest.map(|latest| self.now.uptime - latest.finished);
        let duration = latest.map(|latest| latest.finished - latest.started);
        let out_of_date = match age.zip(duration) {
            None => Some(StoreDoubt::Starting),
            Some((age, duration)) => (age > (store.interval + duration) * 3 + STALL_ALLOWANCE)
                .then_some(StoreDoubt::Stalled(age)),
        };
        // A timestamp stays where it was found, but clocks and transactions move on.
        let fresh = if out_of_date.is_some() {
            &nothing
        } else {
            scan
        };
        let failure = out_of_date
            .or_else(|| scan.failure.clone().map(StoreDoubt::Failed))
            .or_else(|| self.doubt_about(scan.tables.as_ref()?));

        let judged = scan.tables.as_deref().zip(self.latest_time());
        let future = judged.map(|(tables, now)| {
            &tables[..tables.partition_point(|it| it.timestamp.lead_over(now).exceeds(self.budget))]
        });
        let worst = future.unwrap_or_default().iter().take(MAX_FINDINGS);
        let mut sstables: Vec<_> = scan
            .sstables
            .iter()
            .map(|file| self.sstable(file))
            .collect();
        sstables.sort_by(|a, b| (b.max_timestamp_us, &a.path).cmp(&(a.max_timestamp_us, &b.path)));
        StoreReport {
            source: store.source,
            database: store.database.clone(),
            verdict: match (future, &failure) {
                (Some([_, ..]), _) => Verdict::Over,
                (Some([]), None) if !all_excluded(scan) => Verdict::Within,
                _ => Verdict::Unknown,
            },
            up: failure.is_none(),
            failure,
            scan_interval: store.interval,
            scan_age: age,
            scan_duration: duration,
            max_lead: judged.map(|(tables, now)| {
                let lead = tables.first().map(|newest| newest.timestamp.lead_over(now));
                lead.unwrap_or(Lead::ZERO).max(Lead::ZERO)
            }),
            future_tables: future.map(<[_]>::len),
            findings: worst
                .filter_map(|it| self.finding(it, store.source))
                .collect(),
            files: scan.files.clone(),
            sstables,
            log: (scan.log.as_ref()).map(|log| writes::judge(log, self.latest_time(), self.budget)),
            nodes: fresh.nodes.iter().map(|clock| self.node(clock)).collect(),
            clients: (fresh.clients.as_ref()).map(|clients| self.lookout.judge(clients)),
            oldest_write_transaction: fresh.oldest_write_transaction,
        }
    }

    /// The latest that trusted time can be, so that every lead over it is proven.
    fn latest_time(&self) -> Option<WallTime> {
        Some(self.now.wall + self.trusted.offset?.high())
    }

    fn doubt_about(&self, tables: &[Newest]) -> Option<StoreDoubt> {
        let Some(offset) = self.trusted.offset else {
            return Some(StoreDoubt::NoTrustedTime);
        };
        let is_uncertain = |newest: &Newest| {
            let leads = |end| {
                newest
                    .timestamp
                    .lead_over(self.now.wall + end)
                    .exceeds(self.budget)
            };
            leads(offset.low()) && !leads(offset.high())
        };
        let uncertain = tables.iter().any(is_uncertain);
        (self.unconfirmed.clone())
            .or(uncertain.then_some(StoreDoubt::UncertainTime(offset.width())))
    }

    fn finding(&self, newest: &Newest, source: Store) -> Option<Finding> {
        Some(Finding {
            keyspace: newest.table.keyspace.clone(),
            table: newest.table.table.clone(),
            location: newest.location.clone(),
            timestamp: newest.timestamp,
            lead: newest.timestamp.lead_over(self.latest_time()?),
            likely_cause: likely_cause(source, newest.timestamp),
        })
    }

    fn sstable(&self, file: &Sstable) -> SstableReport {
        let (oldest, newest) = file.timestamps.unzip();
        let lead = (newest.zip(self.latest_time())).map(|(newest, now)| newest.lead_over(now));
        SstableReport {
            path: file.path.clone(),
            keyspace: file.table.keyspace.clone(),
            table: file.table.table.clone(),
            min_timestamp_us: oldest,
            max_timestamp_us: newest,
            lead,
            future: lead.is_some_and(|lead| lead.exceeds(self.budget)),
            likely_cause: newest.and_then(Timestamp::likely_cause),
        }
    }

    fn node(&self, clock: &NodeClock) -> NodeClockReport {
        NodeClockReport {
            clock: clock.clone(),
            verdict: clock.offset.map(|offset| offset.verdict(self.budget)),
            stamps_ahead: clock.generator_lead.is_some_and(|lead| lead > self.budget),
        }
    }
}

fn all_excluded(scan: &Scan) -> bool {
    let is_excluded = |(state, count)| state == FileState::Excluded || count == 0;
    (scan.files.as_ref()).is_some_and(|files| files.iter().all(is_excluded))
}

fn likely_cause(source: Store, timestamp: Timestamp) -> Option<Cause> {
    match (source, timestamp.likely_cause()?) {
        (Store::Postgres, Cause::Nanoseconds) => Some(Cause::MillisecondsAsSeconds),
        (Store::Postgres, _) => None,
        (_, cause) => Some(cause),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{FinishedScan, TableName};
    use crate::skew::testing::*;
    use crate::skew::{Interval, Uptime};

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

    fn judge(scan: &Scan, age: Nanos, now: Option<WallTime>) -> StoreReport {
        let trusted =
            now.map(|now| TrustedTime::new(TimeSource::Tier, Interval::exactly(now - NOW)));
        judge_by(scan, age, trusted.unwrap_or(TrustedTime::NONE))
    }

    /// A scan that took 10 s, of a source that is scanned every 30 s.
    fn judge_by(scan: &Scan, age: Nanos, trusted: TrustedTime) -> StoreReport {
        let present = Present {
            now: Now {
                wall: NOW,
                uptime: Uptime(age),
            },
            trusted,
            budget: BUDGET,
            unconfirmed: None,
            lookout: Lookout::default(),
        };
        present.judge(&StoreEvidence {
            source: Store::Sstable,
            database: String::new(),
            interval: Nanos::from_secs(30),
            latest: Some(FinishedScan {
                scan: scan.clone().into(),
                started: at(-10.0),
                finished: at(0.0),
            }),
        })
    }

    fn tables(report: &StoreReport) -> Vec<&str> {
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
        assert_eq!(report.failure, Some(StoreDoubt::NoTrustedTime));
        assert_eq!(report.verdict, Verdict::Unknown);
    }

    #[test]
    fn a_stalled_source_is_down_and_keeps_its_findings() {
        let (scan, limit) = (scan([("orders", 1_000_000)]), Nanos::from_secs(240));
        assert!(judge(&scan, limit, Some(NOW)).up);
        let report = judge(&scan, limit + Nanos(1), Some(NOW));
        assert_eq!(tables(&report), ["orders"]);
        assert_eq!(report.failure, Some(StoreDoubt::Stalled(limit + Nanos(1))));
    }

    #[test]
    fn under_a_vague_time_only_what_holds_at_both_of_its_ends_is_said() {
        let verdict = |lead_micros| {
            let trusted = TrustedTime::new(TimeSource::Tier, near(-500.0, 500.0));
            judge_by(&scan([("orders", lead_micros)]), Nanos::ZERO, trusted).verdict
        };
        assert_eq!(verdict(-995_000), Verdict::Within);
        assert_eq!([-994_000, 5_000].map(verdict), [Verdict::Unknown; 2]);
        assert_eq!(verdict(6_000), Verdict::Over);
    }
}
