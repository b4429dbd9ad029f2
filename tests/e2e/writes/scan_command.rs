//! `scan --commit-log`, on segments written here.

use std::fs;

use clockskew_exporter::model::{ScanReason, TableId, UpdateState, WriteKind};
use clockskew_exporter::stored::commit_log::{self, Catalog, Layout};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::encode::{SegmentFile, Update, header, mutation};
use super::*;
use crate::stored::data_directory::{DataDirectory, now_micros};
use crate::support::free_address;

const ORDERS: u128 = 0xa1;
const USERS: u128 = 0xa2;
const PAXOS: u128 = 0xa3;
const PAST: i64 = 1_620_986_780_500_000;
const YEAR_2100: i64 = 4_102_444_800_000_000;

struct Node {
    data: DataDirectory,
    log: TempDir,
}

impl Node {
    /// Its tables have directories, and no SSTables.
    fn unflushed() -> Self {
        let (data, log) = (DataDirectory::new(), TempDir::new().unwrap());
        for (table, id) in [
            ("shop/orders", ORDERS),
            ("shop/users", USERS),
            ("system/paxos", PAXOS),
        ] {
            fs::create_dir_all(data.path().join(format!("{table}-{id:032x}"))).unwrap();
        }
        Self { data, log }
    }

    fn flushed() -> Self {
        let node = Self::unflushed();
        node.data.add("shop/old", 1, PAST);
        node
    }

    fn add(&self, id: u32, bytes: &[u8]) {
        fs::write(self.log.path().join(format!("CommitLog-7-{id}.log")), bytes).unwrap();
    }

    fn scan(&self, flags: &[&str]) -> Finished {
        scan(self.data.path(), self.log.path(), flags)
    }

    fn json(&self, flags: &[&str]) -> Value {
        scan_json(self.data.path(), self.log.path(), flags)
    }
}

fn segment(writes: impl IntoIterator<Item = (impl AsRef<[u8]>, Update)>) -> Vec<u8> {
    let entries = writes.into_iter();
    let entries = entries.map(|(key, update)| mutation(7, key.as_ref(), &[update]));
    SegmentFile::new(7, None)
        .section(&entries.collect::<Vec<_>>())
        .bytes
}

fn column(found: &Value, field: &str) -> Value {
    let writes = found["writes"].as_array().unwrap().iter();
    writes.map(|write| write[field].clone()).collect()
}

#[track_caller]
fn assert_says(finished: &Finished, code: i32, texts: &[&str]) {
    assert_eq!(finished.code, Some(code), "{finished:?}");
    for text in texts {
        assert!(finished.stdout.contains(text), "{text}: {finished:?}");
    }
}

#[test]
fn a_future_delete_is_found_before_there_is_any_sstable() {
    let node = Node::unflushed();
    let writes = [
        ("zoë", Update::partition_delete(ORDERS, YEAR_2100)),
        ("zoë", Update::cell(ORDERS, YEAR_2100 - 1, b"secret")),
        ("ann", Update::cell(ORDERS, PAST, b"secret")),
    ];
    node.add(1, &segment(writes));
    let texts = [
        "shop.orders  2100-01-01T00:00:00.000000Z",
        "partition delete  3669586568035649545  0x7a6fc3ab",
        "Out of sight: 3 updates had no schema",
        "every value in clear",
        "Future data: 0 of 0 SSTables and 1 partition in the commit log lead",
    ];
    assert_says(&node.scan(&[]), 2, &texts);

    let mut found = node.json(&[]);
    assert!(!found.to_string().contains("secret"));
    assert!(found["writes"][0]["lead_seconds"].take().as_f64() > Some(1e9));
    let expected = json!([{
        "keyspace": "shop",
        "table": "orders",
        "table_id": "000000000000000000000000000000a1",
        "key_hex": "7a6fc3ab",
        "token": 3_669_586_568_035_649_545_i64,
        "kind": "partition_delete",
        "timestamp_us": YEAR_2100,
        "until": "2100-01-01T00:00:00.000000Z",
        "lead_seconds": null,
        "likely_cause": null,
        "segment": node.log.path().join("CommitLog-7-1.log"),
    }]);
    assert_eq!(
        (&found["verdict"], &found["writes"]),
        (&json!("over"), &expected)
    );
}

#[test]
fn the_budget_decides_and_a_spare_segment_is_no_fault() {
    let node = Node::flushed();
    node.add(
        1,
        &segment([("k", Update::cell(ORDERS, now_micros() + DAY, b""))]),
    );
    node.add(2, &[0; 100]);
    assert_says(&node.scan(&["--budget=23h"]), 2, &["unknown"]);
    let clean = "Clean: 0 of 1 SSTables and 0 partitions in the commit log lead";
    assert_says(&node.scan(&["--budget=24h"]), 0, &[clean, "Out of sight"]);

    node.data.add("shop/old", 2, YEAR_2100);
    assert_says(
        &node.scan(&["--budget=24h"]),
        2,
        &["1 of 2 SSTables and 0 partitions"],
    );
}

#[test]
fn without_the_flag_nothing_is_said_of_the_log() {
    let node = Node::flushed();
    let finished = run(exporter_command()
        .args(["scan", "--json"])
        .arg(node.data.path()));
    let found: Value = serde_json::from_str(&finished.stdout).unwrap();
    assert_eq!((found.get("writes"), found.get("commit_log")), (None, None));
    let conclusion = "Clean: 0 of 1 SSTables lead this host's clock by more than 5 ms.";
    assert_eq!(found["conclusion"], conclusion);
}

#[test]
fn exclusions_apply_and_a_table_without_a_name_is_still_reported() {
    let node = Node::flushed();
    let tables = [ORDERS, USERS, PAXOS, 0xff];
    node.add(
        1,
        &segment(tables.map(|table| ("k", Update::cell(table, YEAR_2100, b"")))),
    );
    assert_eq!(
        column(&node.json(&[]), "table"),
        json!(["orders", "users", null])
    );

    let config = node.log.path().join("config.toml");
    fs::write(&config, "[sstables]\nexclude = ['shop.users']").unwrap();
    let flags = [
        "--exclude=*.orders",
        "--config.file",
        config.to_str().unwrap(),
    ];
    let found = node.json(&flags);
    assert_eq!(column(&found, "table"), json!([null]));
    assert_eq!(found["commit_log"]["updates"]["excluded"], 3);
    assert_says(
        &node.scan(&flags),
        2,
        &["id 000000000000000000000000000000ff"],
    );
}

#[test]
fn what_cannot_be_read_is_never_clean_and_hides_no_other_finding() {
    let past = segment([("k", Update::cell(ORDERS, PAST, b""))]);
    let mut flipped = past.clone();
    flipped[40] ^= 1;
    let nonsense = SegmentFile::new(7, None).section(&["nonsense"]).bytes;
    for (bytes, state, text) in [
        (header(7, r#"{"encIV":"00"}"#), "unsupported", "encrypted"),
        (b"SCLC\0\0\0\x04".to_vec(), "unsupported", "ScyllaDB"),
        (header(10, "{}"), "unsupported", "version 10"),
        (flipped, "damaged", "an entry is damaged"),
        (past[..50].to_vec(), "damaged", "ends inside a section"),
        (nonsense, "undecoded", "cannot be decoded"),
    ] {
        let node = Node::flushed();
        node.add(1, &bytes);
        assert_says(
            &node.scan(&[]),
            1,
            &["Cannot tell", "CommitLog-7-1.log", text],
        );
        assert_eq!(node.json(&[])["commit_log"]["segments"][state], 1);
        node.add(2, &segment([("k", Update::cell(ORDERS, YEAR_2100, b""))]));
        assert_says(&node.scan(&[]), 2, &["shop.orders", "Not read", text]);
    }
}

#[test]
fn a_directory_without_readable_segments_is_not_clean() {
    let node = Node::flushed();
    assert_says(&node.scan(&[]), 1, &["no commit log segments"]);
    let missing = scan(node.data.path(), &node.log.path().join("missing"), &[]);
    assert_says(&missing, 1, &["No such file"]);
    let pipe = node.log.path().join("CommitLog-7-1.log");
    nix::unistd::mkfifo(&pipe, nix::sys::stat::Mode::S_IRWXU).unwrap();
    assert_says(&node.scan(&[]), 1, &["not a regular file"]);
}

#[test]
fn a_login_that_fails_leaves_a_doubt_and_the_log_is_still_read() {
    let node = Node::flushed();
    let config = node.log.path().join("config.toml");
    let closed = free_address();
    fs::write(
        &config,
        format!("[[cassandra]]\nname = 'main'\nnodes = ['{closed}']"),
    )
    .unwrap();
    let flags = ["--config.file", config.to_str().unwrap()];
    node.add(1, &segment([("k", Update::cell(ORDERS, PAST, b""))]));
    assert_says(
        &node.scan(&flags),
        1,
        &["Cannot tell: the schema from main"],
    );
    node.add(2, &segment([("k", Update::cell(ORDERS, YEAR_2100, b""))]));
    assert_says(
        &node.scan(&flags),
        2,
        &["shop.orders", "the schema from main"],
    );
}

#[test]
fn a_table_that_its_schema_does_not_fit_is_counted_and_fails_the_scan() {
    let node = Node::unflushed();
    let writes = [(ORDERS, 2), (ORDERS, 3), (USERS, 1)];
    node.add(
        1,
        &segment(writes.map(|(table, at)| ("k", Update::cell(table, at, b"x")))),
    );
    let layout = |(table, cql_type)| (TableId(table), Layout::new([], [(&b"v"[..], cql_type)]));
    let catalog = Catalog {
        layouts: [(ORDERS, "int"), (USERS, "text")].map(layout).into(),
        other_partitioner: true,
        ..Catalog::default()
    };
    let (scan, problems) = commit_log::scan(node.log.path(), &catalog, &[], || {});
    assert_eq!(scan.failure.unwrap().reason, ScanReason::Schema);
    assert!(matches!(&problems[..], [it] if it.contains("a1: the schema does not fit 2")));
    let log = scan.log.unwrap();
    let counts = [UpdateState::Unfit, UpdateState::Read].map(|it| log.counts.updates.get(it));
    assert_eq!(counts, [2, 1]);
    let seen: Vec<_> = log.writes.iter().map(|it| (it.kind, it.token)).collect();
    assert_eq!(seen, [(WriteKind::Unknown, None), (WriteKind::Cell, None)]);
}

#[test]
fn a_flood_is_cut_to_the_worst_and_hides_no_other_table() {
    let node = Node::flushed();
    let flood = |from: i64| {
        let write = move |n: i64| (n.to_be_bytes(), Update::cell(ORDERS, from + n, b""));
        segment((1..=5_000).map(write))
    };
    node.add(1, &segment([("k", Update::cell(USERS, YEAR_2100, b""))]));
    node.add(2, &flood(PAST));
    assert_says(&node.scan(&[]), 2, &["and 1 partition in"]);

    node.add(3, &flood(YEAR_2100));
    let found = node.json(&[]);
    let worst = (4_001..=5_000).rev().chain([0]).map(|n| YEAR_2100 + n);
    assert_eq!(column(&found, "timestamp_us"), worst.collect::<Value>());
    assert_eq!(found["commit_log"]["truncated"], true);
    assert!(
        found["conclusion"]
            .to_string()
            .contains("at least 1001 partitions")
    );
}
