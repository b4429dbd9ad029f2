//! How long `report` takes over a day of 1,000 hosts in a real Prometheus.
//!
//! The day is written once, into `target/tmp/report-day`. Delete that folder after changing it.

#[path = "../tests/e2e/report/fleet.rs"]
mod fleet;
#[path = "../tests/e2e/support/mod.rs"]
mod support;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use self::fleet::{Fleet, MIDNIGHT};
use self::support::{Metrics, Prometheus, exporter_command};

const HOSTS: usize = 1_000;
const WITNESSES: usize = 16;
const DAY: i64 = 86_400;
const RUNS: usize = 3;
const TARGET: Duration = Duration::from_secs(10);
/// Start, length and offset. Every host sees each of them, as when the wrong host is a witness.
const INCIDENTS: [(i64, i64, f64); 3] = [
    (10_000, 90, -0.5),
    (30_000, 1_800, 600.0),
    (50_000, 14_400, 0.02),
];

fn day() -> Fleet {
    let mut fleet = Fleet::new("main", HOSTS).absent(0..HOSTS, 80_000..80_600);
    for (host, (start, length, offset)) in INCIDENTS.into_iter().enumerate() {
        let cause = r#"clockskew_likely_cause_info{cause="stepped"}"#;
        fleet = fleet.outlier(host, start..start + length, offset);
        fleet = fleet.steady(host, cause, start..start + length, 1.0);
    }
    for host in 0..HOSTS {
        let table = |metric| format!(r#"{metric}{{keyspace="shop",table="carts"}}"#);
        let written = |time: i64| (time >= 30_000).then(|| (time.min(31_800) - 29_999) as f64);
        fleet = fleet.with(host, &table("clockskew_writes_future_total"), written);
        fleet = fleet.steady(
            host,
            &table("clockskew_write_lead_peak_seconds"),
            30_000..32_000,
            600.0,
        );
    }
    for (culprit, (start, _, offset)) in INCIDENTS.into_iter().enumerate() {
        // Only the first minutes of the series of each peer are read, so only those are written.
        let during = start - 60..start + 360;
        let node = format!(r#"clockskew_node_info{{id="{culprit}"}}"#);
        fleet = fleet.steady(culprit, &node, during.clone(), 1.0);
        for host in 0..HOSTS {
            let mut write = |series: String, value| {
                fleet = std::mem::take(&mut fleet).steady(host, &series, during.clone(), value);
            };
            for peer in 0..WITNESSES {
                write(
                    format!(r#"clockskew_peer_outlier{{peer="{peer}"}}"#),
                    f64::from(peer == culprit),
                );
            }
            write(
                format!(r#"clockskew_peer_info{{peer="{culprit}",id="{culprit}"}}"#),
                1.0,
            );
            write(
                format!(r#"clockskew_relative_skew_seconds{{peer="{culprit}"}}"#),
                offset,
            );
        }
    }
    (10..20).fold(fleet, |fleet, host| fleet.outage(host, 70_000..71_000))
}

fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let started = Instant::now();
    let result = work();
    (started.elapsed(), result)
}

fn main() {
    let storage = Path::new(env!("CARGO_TARGET_TMPDIR")).join("report-day");
    if !storage.exists() {
        let partial = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        fleet::store(&[day()], DAY, partial.path());
        fs::rename(&partial, &storage).unwrap();
    }
    let folder = TempDir::new().unwrap();
    symlink(&storage, folder.path().join("data")).unwrap();
    let prometheus = Prometheus::start_in(folder, "");
    let processor_time = || prometheus.scrape().value("process_cpu_seconds_total", &[]);

    println!("| `report` | Prometheus's processor time | One metric at every scrape | Ratio |");
    println!("|--:|--:|--:|--:|");
    let mut slowest = Duration::ZERO;
    for _ in 0..RUNS {
        let mut command = exporter_command();
        command
            .env_clear()
            .args(["report", "--json", "--until=2026-01-02T00:00:00Z"]);
        command.args(["--since=24h", "--prometheus", &prometheus.url("")]);
        let before = processor_time();
        let (took, output) = timed(|| command.output().unwrap());
        let used = processor_time() - before;
        assert!(output.status.success(), "{output:?}");
        check(&serde_json::from_slice(&output.stdout).unwrap());

        let (start, end) = (MIDNIGHT.to_string(), (MIDNIGHT + DAY).to_string());
        let query = "max(clockskew_offset_spread_lower_bound_seconds)";
        let parameters = [
            ("query", query),
            ("start", &start),
            ("end", &end),
            ("step", "10"),
        ];
        let (plain, _) = timed(|| prometheus.api("query_range", &parameters));
        println!(
            "| {took:.1?} | {used:.1}s | {plain:.1?} | {:.2} |",
            took.div_duration_f64(plain)
        );
        slowest = slowest.max(took);
    }
    assert!(slowest < TARGET, "the target of {TARGET:?} was missed");
}

fn check(report: &Value) {
    let account = &report["clusters"][0];
    let count = |list: &str| account[list].as_array().unwrap().len();
    assert_eq!(
        (count("incidents"), count("gaps")),
        (INCIDENTS.len(), 11),
        "{account:#}"
    );
    for (index, (start, length, _)) in INCIDENTS.into_iter().enumerate() {
        let incident = &account["incidents"][index];
        let time = |field: &str| incident[field].as_f64().unwrap() as i64 - MIDNIGHT;
        assert_eq!(time("start_timestamp_seconds"), start);
        assert_eq!(time("end_timestamp_seconds"), start + length - 1);
        assert_eq!(incident["hosts"][0]["host"], format!("host-{index}"));
        assert_eq!(incident["hosts"][1], Value::Null);
    }
    assert_eq!(account["incidents"][1]["tables"][0]["future_writes"], 1_801);
}
