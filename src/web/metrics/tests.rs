//! A golden scrape. Names and labels are a promise, so `golden.prom` may only gain lines.

use std::{env, fs};

use super::{Settings, render};
use crate::label::Tally;
use crate::model::*;
use crate::skew::testing::*;
use crate::skew::{Nanos, Rate, Spread, Verdict, WallTime};

const NOW: WallTime = WallTime(Nanos::from_secs(1_800_000_000));
const SPREAD: Spread = Spread {
    estimate: Nanos::from_millis(200),
    lower: Nanos::from_millis(199),
    upper: Nanos::from_millis(201),
};

fn in_repository(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// Without the process metrics, which differ from run to run.
fn scrape() -> String {
    let text = render(&everything(), Settings::default()).unwrap();
    let (ours, _) = text.split_once("# HELP process_").unwrap();
    ours.to_owned()
}

#[test]
fn the_scrape_matches_the_golden_one() {
    let path = in_repository("src/web/metrics/golden.prom");
    if env::var_os("UPDATE_GOLDEN").is_some() {
        fs::write(&path, scrape()).unwrap();
    }
    let golden = fs::read_to_string(path).unwrap();
    let hint = "rerun with UPDATE_GOLDEN=1 and read the diff";
    assert!(scrape() == golden, "the scrape changed: {hint}");
}

#[test]
fn the_docs_and_the_scrape_name_the_same_metrics() {
    let names = |text: &str| -> std::collections::BTreeSet<String> {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let ours = words.filter(|word| word.starts_with("clockskew_"));
        ours.map(String::from).collect()
    };
    let docs = [
        "docs/metrics.md",
        "docs/stored-data.md",
        "docs/commit-log.md",
    ]
    .map(|page| fs::read_to_string(in_repository(page)).unwrap());
    let (documented, exported) = (names(&docs.concat()), names(&scrape()));
    let odd: Vec<_> = documented.symmetric_difference(&exported).collect();
    assert!(odd.is_empty(), "on one side only: {odd:?}");
}

#[test]
fn without_per_peer_series_only_a_peer_in_trouble_is_named() {
    let text = render(&everything(), Settings { per_peer: false }).unwrap();
    let named = |line: &&str| {
        ["{peer=", "{server="]
            .iter()
            .any(|label| line.contains(label))
    };
    assert_eq!(
        text.lines().filter(named).collect::<Vec<_>>(),
        [
            r#"clockskew_peer_up{peer="[2001:db8::2]:10123"} 0"#,
            r#"clockskew_peer_down_info{peer="[2001:db8::2]:10123",reason="timeout"} 1"#,
            r#"clockskew_peer_doubt_info{peer="db-1:10123",reason="several_clocks"} 1"#,
        ]
    );
    assert_eq!(text.matches("\nclockskew_probe_failures_total{").count(), 1);
}

/// A snapshot in which every metric has a value.
fn everything() -> Snapshot {
    Snapshot {
        version: "1.2.3",
        simulated_offset: Nanos::ZERO,
        node: Assessment {
            id: NodeId(1),
            time: NOW,
            budget: BUDGET,
            verdict: Verdict::Over,
            cluster: cluster(),
            gate: Gate::Shut(ms(200.0)),
            admission: Admission::Alone,
            diagnosis: Some(Diagnosis {
                cause: LikelyCause::ServerWrong,
                size: None,
                source: Some("10.0.0.1".into()),
                recovery: Some(Nanos::from_secs(390)),
            }),
            peer_targets: 3,
            peers: peers(),
            scopes: Scopes {
                cluster: Reason::Over(Breach::OffServer(target("ntp-1"))),
                zone: Reason::Within(Assurance::OnTier),
                ordering: Reason::Unknown(Obstacle::NoPeers),
            },
            zone: Zone::new("eu"),
            zones: vec![ZoneReport {
                zone: Zone::new("us").unwrap(),
                relation: Relation::Ordered,
                order_margin: Some(ms(10.0)),
                skew: Some(near(20.0, 30.0)),
                round_trip: Some(ms(60.0)),
            }],
            sampled: false,
            references: vec![Reference {
                id: NodeId(2),
                offset: near(200.0, 0.5),
            }],
            tier: tier(),
            stored: stored(),
            warnings: Vec::new(),
            history: Vec::new(),
            activity: Activity {
                probe_failures: [Failure::Timeout].into_iter().collect(),
                ignored_replies: [Ignored::Late].into_iter().collect(),
                clock: clock(),
                events: Vec::new(),
            },
        },
        responder: ResponderReport::default(),
        discovery: vec![DiscoveryReport {
            mechanism: Mechanism::File,
            source: "a \"quoted\" \\ and\nbroken name.json".into(),
            up: true,
            targets: 2,
            failures: 1,
        }],
        process: Default::default(),
        last_reload_successful: true,
    }
}

fn target(text: &str) -> Target {
    Target::parse(text, 10123).unwrap()
}

fn measured(millis: f64) -> Option<Measurement> {
    Some(Measurement::of(&sample(0.0, millis, 0.25), at(0.5)))
}

fn one_jump(millis: f64) -> Jumps {
    let mut jumps = Jumps::default();
    jumps.count(ms(millis));
    jumps
}

fn cluster() -> ClusterReport {
    let mut verdict_time = Tally::default();
    verdict_time.add(Verdict::Over, Nanos::from_secs(30));
    ClusterReport {
        spread: Some(SPREAD),
        spread_peak: Some(ms(300.0)),
        verdict_time,
        node_offset: Some(near(100.0, 0.125)),
        node_outlier: false,
        node_outlier_offset: Some(ms(200.0)),
        node_drift: Some(Rate(0.00005)),
        node_time_to_budget: Some(Nanos::from_secs(90)),
        node_jumps: one_jump(-100.0),
        trusted_time: TrustedTime::LOCAL,
    }
}

fn peers() -> Vec<PeerReport> {
    let down = PeerReport {
        peer: target("2001:db8::2"),
        zone: None,
        state: PeerState::Down,
        doubt: None,
        kind: None,
        id: None,
        measurement: None,
        timestamping: None,
        failure: Some(Failure::Timeout),
        outlier: None,
        order_margin: None,
        ordered: None,
        drift: None,
        time_to_budget: None,
        jumps: Jumps::default(),
        probes: 1,
        probe_failures: 1,
    };
    let slow = PeerReport {
        peer: target("db-1"),
        state: PeerState::Over,
        doubt: Some(Doubt::SeveralClocks),
        kind: Some(PeerKind::Exporter),
        id: Some(NodeId(2)),
        measurement: measured(-200.0),
        timestamping: Some(Stamping::Interleaved),
        failure: None,
        outlier: Some(true),
        drift: Some(Rate(-0.00005)),
        time_to_budget: Some(Nanos::ZERO),
        jumps: one_jump(-199.0),
        probes: 120,
        probe_failures: 0,
        ..down.clone()
    };
    vec![down, slow]
}

fn tier() -> TierReport {
    let server = |host| ServerReport {
        address: Some(([10, 0, 0, host], 123).into()),
        state: ServerState::Usable,
        measurement: measured(host.into()),
        verdict: Some(Verdict::Within),
        stratum: Some(2),
        quality: Some(Quality {
            root_delay: ms(8.0),
            root_dispersion: ms(3.0),
            precision: Nanos(954),
        }),
        witness: Some(true),
        leap: Some(Leap::Insert),
        failure: None,
    };
    TierReport {
        servers: vec![NameReport {
            server: target("ntp-1:123"),
            typical: server(1),
            addresses: vec![server(1), server(2)],
            requests: 3,
            failures: [Failure::Rate].into_iter().collect(),
        }],
        states: [ServerState::Usable].into_iter().collect(),
        spread: Some(SPREAD),
        cluster_offset: Some(near(-101.0, 0.5)),
    }
}

fn clock() -> ClockReport {
    ClockReport {
        steps: [Direction::Backward].into_iter().collect(),
        last_step: Some(ms(-5000.0)),
        last_step_time: Some(NOW),
        step_back: ms(4000.0),
        suspends: 2,
        stalls: 3,
        kernel: Some(KernelState {
            synchronised: true,
            max_error: ms(1.5),
            frequency: Rate(0.000012),
            leap: Leap::Delete,
            tai_offset: Nanos::from_secs(37),
            steered: Steered::default(),
        }),
        clocksource: Some("tsc".into()),
        time_daemon: Some(TimeDaemon {
            up: Some(true),
            silence: Nanos::from_secs(12),
        }),
        held_back: None,
        chrony: Some(ChronyReport {
            up: true,
            exited: false,
            tracking: Some(Tracking {
                source: Upstream::Server([10, 0, 0, 1].into()),
                stratum: 3,
                update_age: Nanos::from_secs(12),
                update_interval: Nanos::from_secs(64),
                last_move: Nanos::ZERO,
                correction: ms(-200.0),
            }),
        }),
    }
}

fn stored() -> StoredReport {
    let starting = |source, name: &str| StoreReport {
        source,
        database: name.into(),
        verdict: Verdict::Unknown,
        up: false,
        failure: Some(StoreDoubt::Starting),
        scan_interval: ms(30_000.0),
        scan_age: None,
        scan_duration: None,
        max_lead: None,
        future_tables: None,
        findings: Vec::new(),
        files: None,
        sstables: Vec::new(),
        log: None,
        nodes: Vec::new(),
        clients: None,
        oldest_write_transaction: None,
    };
    let timestamp = Timestamp(1_800_003_600_000_000);
    let lead = timestamp.lead_over(NOW);
    let files = StoreReport {
        up: true,
        failure: None,
        scan_age: Some(ms(2000.0)),
        scan_duration: Some(ms(40.0)),
        max_lead: Some(lead),
        future_tables: Some(1),
        findings: vec![Finding {
            keyspace: "shop".into(),
            table: "carts".into(),
            location: "nb-1-big-Statistics.db".into(),
            timestamp,
            lead,
            likely_cause: None,
        }],
        files: Some(Tally::<FileState>::default()),
        ..starting(Store::Sstable, "")
    };
    let clients = |unwatched, doubt| ClientsReport {
        connected: 5,
        ignored: 1,
        members: 1,
        members_asked: 1,
        unwatched,
        doubt,
        stranger_count: 2,
        strangers: Vec::new(),
    };
    let far_database = StoreReport {
        clients: Some(clients(None, Some(ClientDoubt::NotProbed))),
        ..starting(Store::Cql, "far")
    };
    let database = StoreReport {
        clients: Some(clients(Some(2), None)),
        nodes: vec![NodeClockReport {
            clock: NodeClock {
                node: "db-1:9042".into(),
                offset: Some(near(3.0, 1.0)),
                generator_lead: Some(ms(900.0)),
            },
            verdict: Some(Verdict::Within),
            stamps_ahead: true,
        }],
        oldest_write_transaction: Some(Nanos::from_secs(75)),
        ..starting(Store::Cql, "main")
    };
    StoredReport {
        verdict: Verdict::Over,
        sources: vec![files, database, far_database],
        writes: Some(writes(lead)),
        yardstick: None,
    }
}

fn writes(lead: Lead) -> WritesReport {
    let mut histogram = Gaps::default();
    histogram.add(ms(4.0));
    histogram.add(ms(121.0));
    WritesReport {
        tables: vec![TableReport {
            keyspace: "shop".into(),
            table: "carts".into(),
            future: 3,
            shadowed: 2,
            late: 1,
            lead_peak: Some(lead),
            sampled: 0.25,
            gaps: Some(GapReport {
                overwrites: 2,
                floor: ms(3.0),
                under_budget: 0.5,
                under_spread: Some(1.0),
                histogram,
            }),
            ahead: Vec::new(),
            lost: Vec::new(),
        }],
        unseen_lead: Some(ms(9.0)),
        sight: Sight {
            lag: ms(4.0),
            ..Sight::default()
        },
    }
}
