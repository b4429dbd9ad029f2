//! Every limit at once, which no test cluster reaches: the report is made up, and the page is real.

use clockskew_exporter::clock::Clock;
use clockskew_exporter::config::Settings;
use clockskew_exporter::daemon::Prober;
use clockskew_exporter::label::{Label, Tally};
use clockskew_exporter::model::*;
use clockskew_exporter::skew::{Nanos, Verdict, WallTime};
use clockskew_exporter::web::page;

use super::{IN_2099, MARKUP, Tab, inspect};

fn show(change: impl FnOnce(&mut StoredReport)) -> Tab {
    let prober = Prober::start(NodeId(1), &Settings::default(), Clock::default()).unwrap();
    let mut snapshot = Snapshot {
        version: "",
        simulated_offset: Nanos::ZERO,
        node: prober.assess(Vec::new(), Default::default()),
        responder: Default::default(),
        discovery: Vec::new(),
        process: Default::default(),
        last_reload_successful: true,
    };
    change(&mut snapshot.node.stored);
    Tab::showing(&page::render(&snapshot, None, "db-1", &Default::default()).body)
}

/// The higher the number, the further apart its overwrites.
fn table(number: i64) -> TableReport {
    let lead = Timestamp(30_000).lead_over(WallTime(Nanos::ZERO));
    let write = PartitionWrite {
        token: Some(i64::MIN + number),
        key_hex: Some("ab".repeat(64)),
        kind: WriteKind::RangeDelete,
        timestamp: Timestamp(IN_2099 + number),
        lead,
    };
    TableReport {
        keyspace: "k".repeat(48),
        table: format!("t{number}"),
        future: 123_456_789,
        shadowed: 1,
        late: 12_345_678_901,
        lead_peak: Some(lead),
        sampled: 0.125,
        gaps: Some(GapReport {
            overwrites: 12_345_678_901,
            floor: Nanos::from_millis(number),
            under_budget: 0.0025,
            under_spread: None,
            histogram: Gaps::default(),
        }),
        ahead: vec![write.clone()],
        lost: vec![write],
    }
}

#[test]
#[ignore = "needs Chromium; run tests/run"]
fn a_log_that_cannot_be_followed_in_full_says_what_is_out_of_sight() {
    let mut tab = show(|stored| {
        stored.writes = Some(WritesReport {
            tables: (1..=12).rev().map(table).collect(),
            unseen_lead: Some(Nanos::from_secs(11)),
            sight: Sight {
                omitted_tables: 7,
                lag: Nanos::from_secs(10),
                buffered: true,
                has_schema: true,
                updates: Tally::from_iter([UpdateState::Unfit]),
                missed: Missed::ALL.iter().copied().collect(),
            },
        });
    });
    inspect(&mut tab, "crowded-writes");
    let sight = tab.text("#sight");
    for limit in [
        "A lead under 11 s can pass unseen",
        "up to 10 s late",
        "compression or direct I/O",
        "come from a sample",
        "1 segment deleted too soon",
        "1 update that did not fit the schema; 7 tables past those listed",
    ] {
        assert!(sight.contains(limit), "{sight}");
    }
    assert_eq!(tab.text("#writes").matches("And 2 more").count(), 3);
    assert!(
        tab.text("#writes li")
            .contains("token -9223372036854775796")
    );
    let tightest = tab.text("#gaps tbody tr:first-child");
    assert!(
        tightest.ends_with(".t1 12.5% sampled 12.3 bn 1 ms 0.25% –"),
        "{tightest}"
    );
}

fn database(name: &str, clients: ClientsReport) -> StoreReport {
    StoreReport {
        source: Store::Cql,
        database: name.to_owned(),
        verdict: Verdict::Within,
        up: true,
        failure: None,
        scan_interval: Nanos::from_secs(60),
        scan_age: None,
        scan_duration: None,
        max_lead: None,
        future_tables: None,
        findings: Vec::new(),
        files: None,
        sstables: Vec::new(),
        log: None,
        nodes: Vec::new(),
        oldest_write_transaction: None,
        clients: Some(clients),
    }
}

#[test]
#[ignore = "needs Chromium; run tests/run"]
fn only_clients_that_are_proven_unwatched_get_a_notice_and_their_words_stay_text() {
    let client = |host| Client {
        address: format!("2001:db8:aaaa:bbbb:cccc:dddd:eeee:ff{host:02}")
            .parse()
            .unwrap(),
        drivers: [MARKUP.to_owned(), "gocql 1.7".to_owned()].into(),
        connections: 2,
    };
    let clients = |count, doubt: Option<ClientDoubt>| ClientsReport {
        connected: 40,
        ignored: 3,
        members: 3,
        members_asked: 3,
        unwatched: doubt.is_none().then_some(count),
        doubt,
        stranger_count: count,
        strangers: (0..count).map(client).collect(),
    };
    let mut tab = show(|stored| {
        stored.sources = vec![
            database("clean", clients(0, None)),
            database("far", clients(1, Some(ClientDoubt::NotProbed))),
            database("main", clients(25, None)),
        ];
    });
    inspect(&mut tab, "crowded-clients");
    let badges = tab.text("#clients .badge");
    assert_eq!(badges, "none unwatched cannot tell 25 unwatched");
    let (notices, all) = (tab.text(".notice"), tab.text("#clients"));
    assert!(
        notices.contains("main has 25 unwatched clients"),
        "{notices}"
    );
    assert_eq!(notices.matches("unwatched").count(), 1);
    assert!(
        all.contains("a witness can tell") && all.ends_with("And 15 more."),
        "{all}"
    );
    assert!(
        all.contains(&format!(":ff00 2 connections {MARKUP}, gocql 1.7")),
        "{all}"
    );
}
