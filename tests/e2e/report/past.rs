//! Histories that take hours, each in a cluster of its own in one real Prometheus.

use std::fs;
use std::ops::Range;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::fleet::{Fleet, INTERVAL, MIDNIGHT, store};
use super::{assert_says, json, number, only, report};
use crate::support::{Metrics, Prometheus, repository, run, succeed};

/// The window leaves out the first ten minutes that are stored.
const WINDOW: Range<i64> = 600..7_200;
const AWKWARD: &str = "a\"} or `<b>`\\\n# é";

const CAUSE: &str = "clockskew_likely_cause_info";
const CARTS: &str = r#"keyspace="shop",table="carts""#;

type Scenario = (Fleet, fn(&Past));

struct Past(Prometheus);

impl Past {
    fn command(&self, flags: &[&str]) -> std::process::Command {
        let mut command = report(&self.0.url(""), flags);
        command.args(["--since=110m", "--until=2026-01-01T03:00:00+01:00"]);
        command
    }

    fn account(&self, cluster: &str) -> Value {
        only(&json(&mut self.command(&["--cluster", cluster]))["clusters"]).clone()
    }

    #[track_caller]
    fn says(&self, cluster: &str, phrases: &[&str]) {
        assert_says(
            &succeed(&mut self.command(&["--cluster", cluster])),
            phrases,
        );
    }
}

/// Both ends must be right to within a scrape.
#[track_caller]
fn assert_spans(item: &Value, truth: Range<i64>) {
    let time = |end| number(&item[format!("{end}_timestamp_seconds")]) as i64 - MIDNIGHT;
    let errors = [time("start") - truth.start, time("end") - truth.end];
    assert!(
        errors.iter().all(|it| it.abs() <= INTERVAL),
        "{errors:?} off in {item:#}"
    );
}

/// The range must hold the truth, and little else.
#[track_caller]
fn assert_suspects(incident: &Value, truth: Range<i64>) {
    let time = |end| (number(&incident["suspect_timestamps"][end]) / 1e6) as i64 - MIDNIGHT;
    let margins = [truth.start - time("from_us"), time("to_us") - truth.end];
    assert!(
        margins.iter().all(|it| (0..=3 * INTERVAL).contains(it)),
        "{margins:?} in {incident:#}"
    );
}

fn pick(item: &Value, fields: &[&str]) -> Value {
    fields.iter().map(|&field| item[field].clone()).collect()
}

/// A stored timestamp of `stamp`, which one host finds during `seen`.
fn finding(fleet: Fleet, labels: &str, seen: Range<i64>, stamp: f64) -> Fleet {
    let series = format!("clockskew_stored_future_timestamp_seconds{{{labels}}}");
    fleet.with(0, &series, move |time| {
        seen.contains(&time).then_some(stamp - time as f64)
    })
}

fn quiet() -> Scenario {
    let fleet = Fleet::new("quiet", 3)
        // Its peak lingers into the window.
        .outlier(0, 500..590, 0.2)
        .spread(2_000..3_000, 0.004)
        .steady(0, "clockskew_stored_up", WINDOW, 1.0)
        .outage(1, 4_000..4_010)
        .absent(0..1, 0..3_600)
        .absent(1..3, 5_000..7_200)
        .steady(0, "cluster:clockskew_budget_seconds:min", WINDOW, 0.005)
        .steady(
            0,
            "cluster_zone:clockskew_off_tier_seconds:proven",
            6_000..6_020,
            0.2,
        );
    (fleet, |past| {
        let account = past.account("quiet");
        let fields = [
            "incidents",
            "gaps",
            "host_count",
            "scrape_interval_seconds",
            "has_rules",
            "has_stored_data",
        ];
        assert_eq!(
            pick(&account, &fields),
            json!([[], [], 3, 10.0, true, true])
        );
        past.says(
            "quiet",
            &[
                "**No incidents.**",
                "Keep the budget of 5 ms",
                "within 4.45 ms",
            ],
        );
    })
}

fn gaps() -> Scenario {
    let fleet = Fleet::new("gaps", 3)
        .absent(0..3, 1_000..1_100)
        .outage(2, 2_000..2_500)
        .unproven(3_000..3_600)
        .steady(
            0,
            r#"clockskew_stored_down_info{reason="auth"}"#,
            4_200..4_800,
            1.0,
        )
        .absent(0..3, 7_000..7_200);
    (fleet, |past| {
        let account = past.account("gaps");
        let gaps = account["gaps"].as_array().unwrap();
        let kinds: Value = gaps.iter().map(|it| pick(it, &["kind", "host"])).collect();
        assert_eq!(
            kinds,
            json!([
                ["no_data", null],
                ["host_down", "host-2"],
                ["unproven", null],
                ["scan_failed", null],
                ["no_data", null]
            ])
        );
        for (gap, truth) in gaps.iter().zip([
            1_000..1_100,
            2_000..2_500,
            3_000..3_600,
            4_200..4_800,
            7_000..7_200,
        ]) {
            assert_spans(gap, truth);
        }
        past.says(
            "gaps",
            &[
                "No incidents in the data, but it has gaps",
                "`host-2` could not be scraped",
                "rules were not loaded",
                "No host watches stored data",
            ],
        );
    })
}

fn several() -> Scenario {
    let fleet = Fleet::new("several", 3)
        .outlier(0, 0..900, 1.0)
        .outlier(1, 2_013..2_200, -100.0)
        .outlier(1, 2_450..2_777, -50.0)
        .steady(
            1,
            &format!(r#"{CAUSE}{{cause="paused"}}"#),
            2_013..2_050,
            1.0,
        )
        .steady(
            1,
            &format!(r#"{CAUSE}{{cause="slewing"}}"#),
            2_050..2_777,
            1.0,
        )
        // Between two scrapes of every host.
        .spread(4_005..4_007, 0.03)
        .outlier(2, 7_000..7_200, 0.2);
    (fleet, |past| {
        let account = past.account("several");
        let [early, paused, blip, open] = &account["incidents"].as_array().unwrap()[..] else {
            panic!("{account:#}")
        };
        for (incident, truth, edges) in [
            (early, 600..900, ["window", "seen"]),
            (paused, 2_013..2_777, ["seen", "seen"]),
            (blip, 4_005..4_007, ["seen", "seen"]),
            (open, 7_000..7_200, ["seen", "window"]),
        ] {
            assert_spans(incident, truth);
            assert_eq!(pick(incident, &["began", "ended"]), json!(edges));
        }
        let host = pick(
            only(&paused["hosts"]),
            &["host", "offset_seconds", "likely_cause"],
        );
        assert_eq!(host, json!(["host-1", -100.0, "paused"]));
        assert_suspects(paused, 1_913..2_777);
        assert!((number(&blip["size_seconds"]) - 0.03).abs() < 1e-4);
        past.says(
            "several",
            &[
                "**4 incidents.**",
                "100 s behind",
                "still open",
                "or before this window",
            ],
        );
    })
}

fn lost_evidence() -> Scenario {
    let fleet = Fleet::new("lost", 3)
        .outlier(1, 2_000..2_300, 0.2)
        .outage(1, 2_300..4_000);
    (fleet, |past| {
        let account = past.account("lost");
        assert_eq!(only(&account["incidents"])["ended"], "gap");
        assert_suspects(only(&account["incidents"]), 2_000..4_000);
        past.says(
            "lost",
            &["**End:** unknown", "No likely cause was recorded"],
        );
    })
}

fn unnamed() -> Scenario {
    let fleet = Fleet::new("unnamed", 2)
        .spread(1_000..1_500, 100.0)
        .steady(0, "clockskew_node_offset_seconds", 1_000..1_500, -50.0)
        .steady(1, "clockskew_node_offset_seconds", 1_000..1_500, 50.0);
    (fleet, |past| {
        assert_suspects(&past.account("unnamed")["incidents"][0], 900..1_600);
        past.says(
            "unnamed",
            &["none could be blamed; the fastest was `host-1` and the slowest `host-0`"],
        );
    })
}

/// One host is not scraped, one does not name itself, and one is named twice over.
fn named_by_peers() -> Scenario {
    let mut fleet = Fleet::new("peers", 3).outlier(2, 3_000..3_500, 0.3);
    for (host, peer, skew) in [(7, "[fd00::7]:1", -0.2), (1, "b:1", 0.1), (2, "c:1", 0.3)] {
        let series = |metric, id| format!(r#"clockskew_{metric}{{peer="{peer}"{id}}}"#);
        let id = format!(r#"id="{host}""#);
        fleet = fleet
            .steady(0, &series("peer_outlier", String::new()), 3_000..3_500, 1.0)
            .steady(
                0,
                &series("relative_skew_seconds", String::new()),
                3_000..3_500,
                skew,
            )
            .steady(0, &series("peer_info", format!(",{id}")), WINDOW, 1.0)
            .steady(host, &format!("clockskew_node_info{{{id}}}"), WINDOW, 1.0);
    }
    (fleet, |past| {
        let account = past.account("peers");
        let hosts = only(&account["incidents"])["hosts"].as_array().unwrap();
        let hosts: Value = hosts
            .iter()
            .map(|it| pick(it, &["host", "offset_seconds"]))
            .collect();
        assert_eq!(
            hosts,
            json!([["host-2", 0.3], ["[fd00::7]:1", -0.2], ["host-1", 0.1]])
        );
    })
}

fn recorded() -> Scenario {
    let across = "cluster_id:clockskew_offset_spread_seconds:lower_bound";
    let off_tier = r#"cluster_zone:clockskew_off_tier_seconds:proven{clock_zone="eu"}"#;
    let fleet = Fleet::new("recorded", 3)
        .with(0, across, |time| match time {
            1_060..2_000 => Some(0.006),
            // The rule is late with what was also measured.
            3_020..3_530 => Some(0.2),
            _ => Some(0.001),
        })
        .outlier(1, 3_000..3_500, 0.2)
        .steady(0, off_tier, 5_000..5_600, -0.02);
    (fleet, |past| {
        let account = past.account("recorded");
        let incidents = account["incidents"].as_array().unwrap();
        let kinds: Value = incidents.iter().map(|it| it["kind"].clone()).collect();
        assert_eq!(kinds, json!(["skew", "skew", "zone_off_tier"]));
        for (incident, truth) in incidents
            .iter()
            .zip([1_060..2_000, 3_000..3_500, 5_000..5_600])
        {
            assert_spans(incident, truth);
        }
        // The bounds behind the rule look back a minute, and it runs twice a minute.
        assert_suspects(&incidents[0], 970..2_000);
        assert_suspects(&incidents[1], 3_000..3_500);
        past.says("recorded", &["Zone `eu` was at least 20 ms behind"]);
    })
}

fn stored() -> Scenario {
    let mut fleet = Fleet::new("stored", 3).outlier(1, 2_000..2_300, 1_000.0);
    // Flushed well after the clock was fixed.
    fleet = finding(
        fleet,
        &format!(r#"source="sstable",{CARTS}"#),
        2_900..3_250,
        3_250.0,
    );
    // Sampled now and then, from before the incident until after it.
    let nanoseconds = MIDNIGHT as f64 * 1e3;
    for (source, seen) in [("cql", 1_500..1_600), ("commitlog", 4_000..4_100)] {
        let labels = format!(r#"source="{source}",database="main",keyspace="shop",table="ads""#);
        fleet = finding(fleet, &labels, seen, nanoseconds);
    }
    fleet = finding(
        fleet,
        &format!(r#"source="postgres",database="pg",{CARTS}"#),
        6_000..6_500,
        9_000.0,
    );
    (fleet, |past| {
        let account = past.account("stored");
        let [unit, skew, postgres] = &account["incidents"].as_array().unwrap()[..] else {
            panic!("{account:#}")
        };
        let table = |it: &Value| pick(only(&it["tables"]), &["database", "table", "likely_cause"]);
        assert_eq!(table(unit), json!(["", "ads", "nanoseconds"]));
        assert_eq!(table(skew), json!(["", "carts", null]));
        assert_eq!(table(postgres), json!(["pg", "carts", null]));
        assert_spans(unit, 1_500..4_100);
        assert_suspects(skew, 2_000..3_300);
        assert_suspects(postgres, 6_000..9_000);
        past.says(
            "stored",
            &[
                "no watched clock accounts for it",
                "wrong unit",
                "`shop.carts` in `pg`",
            ],
        );
    })
}

fn writes() -> Scenario {
    let mut fleet = Fleet::new("writes", 3);
    for replica in 0..3 {
        let future = |time| match time {
            ..2_000 => Some(500.0),
            2_000..2_600 => Some(520.0),
            // The exporter has restarted.
            2_600..2_700 => None,
            2_700..4_000 => Some(3.0),
            _ => Some(7.0),
        };
        fleet = fleet
            .with(
                replica,
                &format!("clockskew_writes_future_total{{{CARTS}}}"),
                future,
            )
            .steady(
                replica,
                &format!(r#"clockskew_writes_superseded_total{{kind="shadowed",{CARTS}}}"#),
                3_000..7_200,
                1.0,
            )
            .steady(
                replica,
                &format!("clockskew_write_lead_peak_seconds{{{CARTS}}}"),
                2_000..4_250,
                0.03,
            );
    }
    // The second has too few overwrites to count.
    for (table, floor, count) in [("carts", 0.002, 1_000.0), ("ads", 0.001, 999.0)] {
        let series =
            |metric| format!(r#"clockskew_write_gap_{metric}{{keyspace="shop",table="{table}"}}"#);
        fleet = fleet.steady(0, &series("floor_seconds"), WINDOW, floor);
        fleet = fleet.steady(0, &series("seconds_count"), WINDOW, count);
    }
    (fleet, |past| {
        let account = past.account("writes");
        let incident = only(&account["incidents"]);
        assert_spans(incident, 2_000..4_000);
        let counts = pick(
            only(&incident["tables"]),
            &["future_writes", "lost_writes", "lead_seconds"],
        );
        assert_eq!(counts, json!([27, 1, 0.03]));
        past.says(
            "writes",
            &[
                "27 stamped ahead, 1 lost",
                "Lower the budget from 5 ms to 2 ms",
            ],
        );
    })
}

/// A delete from the future loses a write much later, while a clock happens to be slow.
fn bystander() -> Scenario {
    let shadowed = format!(r#"clockskew_writes_superseded_total{{kind="shadowed",{CARTS}}}"#);
    let fleet = Fleet::new("bystander", 3)
        .outlier(1, 4_500..6_000, -0.02)
        .steady(
            0,
            &format!("clockskew_write_lead_peak_seconds{{{CARTS}}}"),
            5_000..5_200,
            5_500.0,
        )
        .steady(0, &shadowed, 5_000..7_200, 1.0);
    let labels = format!(r#"source="commitlog",{CARTS}"#);
    (finding(fleet, &labels, 1_000..6_500, 6_500.0), |past| {
        let account = past.account("bystander");
        let [delete, slow] = &account["incidents"].as_array().unwrap()[..] else {
            panic!("{account:#}")
        };
        assert_eq!(only(&delete["tables"])["lost_writes"], 1);
        assert_suspects(delete, 1_000..6_500);
        assert_eq!(slow["tables"], json!([]));
    })
}

fn awkward() -> Scenario {
    let fleet = Fleet::new(AWKWARD, 3).outlier(1, 2_000..2_300, 100.0);
    let labels = r#"source="sstable",keyspace="[a](b)",table="\"}\n- *""#;
    (finding(fleet, labels, 2_100..2_200, 2_200.0), |past| {
        let account = past.account(AWKWARD);
        assert_eq!(account["cluster"], AWKWARD);
        assert_eq!(
            only(&only(&account["incidents"])["tables"])["table"],
            "\"}\n- *"
        );
        past.says(
            AWKWARD,
            &[
                "## Cluster `` a\"} or `<b>`\\?# é ``\n",
                "`[a](b).\"}?- *` was",
            ],
        );
    })
}

fn unlabelled() -> Scenario {
    (Fleet::new("", 2).outlier(1, 2_000..2_300, 0.2), |past| {
        past.says(
            "",
            &[
                "## Hosts without a cluster label",
                "**1 incident.** 2 hosts",
            ],
        );
    })
}

#[test]
#[ignore = "needs Prometheus"]
fn each_history_is_accounted_for() {
    let scenarios = [
        quiet,
        gaps,
        several,
        lost_evidence,
        unnamed,
        named_by_peers,
        recorded,
        stored,
        writes,
        bystander,
        awkward,
        unlabelled,
    ];
    let (fleets, checks): (Vec<_>, Vec<_>) =
        scenarios.map(|scenario| scenario()).into_iter().unzip();
    let folder = TempDir::new().unwrap();
    store(&fleets, WINDOW.end, &folder.path().join("data"));
    let past = Past(Prometheus::start_in(folder, ""));
    checks.iter().for_each(|check| check(&past));

    let whole = json(&mut past.command(&[]));
    assert_eq!(whole["clusters"].as_array().unwrap().len(), fleets.len());
    assert_documented(
        &whole,
        &fs::read_to_string(repository("docs/incidents.md")).unwrap(),
    );

    // A week takes several queries for each signal.
    let flags = [
        "--since=2025-12-26T01:00:00Z",
        "--until=2026-01-02T01:00:00Z",
        "--cluster=writes",
    ];
    let week = json(&mut report(&past.0.url(""), &flags));
    assert_spans(only(&only(&week["clusters"])["incidents"]), 2_000..4_000);

    let nothing = run(&mut past.command(&["--cluster=missing"]));
    assert_eq!(nothing.code, Some(1));
    assert_says(&nothing.stdout, &["**Cannot tell:**"]);
    for (flag, complaint) in [
        ("--since=93d", "longer than the limit of 92 days"),
        ("--since=2200-01-01T00:00Z", "is empty"),
    ] {
        assert_says(
            &run(&mut report(&past.0.url(""), &[flag])).stderr,
            &[complaint],
        );
    }
}

fn assert_documented(value: &Value, manual: &str) {
    for item in value.as_array().into_iter().flatten() {
        assert_documented(item, manual);
    }
    for (name, inner) in value.as_object().into_iter().flatten() {
        assert!(
            manual.contains(&format!("`{name}`")),
            "the manual lacks {name}"
        );
        assert_documented(inner, manual);
    }
}
