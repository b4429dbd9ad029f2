//! Against the commit log of a real Cassandra.

use std::collections::BTreeSet;
use std::fs::{self, File};

use clockskew_exporter::stored::cassandra;
use clockskew_exporter::stored::commit_log::{Catalog, Reading, decode};
use serde_json::json;
use tempfile::TempDir;

use super::*;
use crate::stored::data_directory::now_micros;
use crate::stored::servers::{Cassandra, runtime};
use crate::support::wait_for;

const SEED: u64 = 1;
const BATCHES: usize = 600;

fn create_keyspace(node: &Cassandra, name: &str) {
    let replication = "{'class': 'SimpleStrategy', 'replication_factor': 1}";
    node.run(format!(
        "CREATE KEYSPACE {name} WITH replication = {replication}"
    ));
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn an_unflushed_delete_a_day_ahead_is_found_with_its_table_key_and_token() {
    let (node, folder) = (Cassandra::shared(), TempDir::new().unwrap());
    let (now, ahead) = (now_micros(), now_micros() + DAY);
    create_keyspace(node, "unflushed");
    node.run("CREATE TABLE unflushed.users (id text, n int, v int, PRIMARY KEY (id, n))");
    node.run("INSERT INTO unflushed.users (id, n) VALUES ('zoë', 1)");
    let rows = node.run("SELECT token(id) FROM unflushed.users WHERE id = 'zoë'");
    let (token,): (i64,) = rows.into_rows_result().unwrap().single_row().unwrap();
    node.run(format!(
        "BEGIN UNLOGGED BATCH
        UPDATE unflushed.users USING TIMESTAMP {now} SET v = 1 WHERE id = 'ann' AND n = 1;
        DELETE FROM unflushed.users USING TIMESTAMP {} WHERE id = 'ann' AND n > 1;
        APPLY BATCH",
        ahead - 1,
    ));
    node.run(format!(
        "DELETE FROM unflushed.users USING TIMESTAMP {ahead} WHERE id = 'zoë'"
    ));

    let (data, log) = (node.keyspace_directory("unflushed"), node.commit_log());
    // Other tests write ahead too, and to other keyspaces.
    let ours = |found: &Value| -> Vec<Value> {
        let writes = found["writes"].as_array().unwrap().iter();
        let writes = writes.filter(|write| write["keyspace"] == "unflushed");
        let fields = ["table", "key_hex", "kind", "timestamp_us"];
        writes
            .map(|it| json!(fields.map(|name| &it[name])))
            .collect()
    };
    let delete = json!(["users", "7a6fc3ab", "partition_delete", ahead]);
    let all = data.parent().unwrap().to_str().unwrap();
    let found = wait_for("the delete is in the log", || {
        let found = scan_json(&data, &log, &[all, "--exclude=random.*"]);
        (!ours(&found).is_empty()).then_some(found)
    });
    assert_eq!(ours(&found), std::slice::from_ref(&delete));
    let writes = found["writes"].as_array().unwrap();
    let write = writes.iter().find(|it| it["keyspace"] == "unflushed");
    assert_eq!(write.unwrap()["token"], token);
    let files = found["files"].as_array().unwrap();
    assert!(files.iter().all(|file| file["keyspace"] != "unflushed"));

    // The role may read no data here, and its login still shows what the batch hid.
    let config = folder.path().join("config.toml");
    fs::write(&config, node.config("main", &[])).unwrap();
    let flags = [
        "--exclude=random.*",
        "--config.file",
        config.to_str().unwrap(),
    ];
    let found = scan_json(&data, &log, &flags);
    let hidden = json!(["users", "616e6e", "range_delete", ahead - 1]);
    assert_eq!(ours(&found), [delete, hidden]);
    assert_eq!(found["verdict"], "over");
}

/// What random statements do not reach. The last write is to the key `end`.
const SPECIAL: [&str; 15] = [
    "CREATE TABLE random.hits (k text PRIMARY KEY, n counter)",
    "UPDATE random.hits SET n = n + 5 WHERE k = 'a'",
    "DELETE n FROM random.hits WHERE k = 'a'",
    r#"CREATE TABLE random.changed (k text PRIMARY KEY, "é x" int, gone bigint, tags set<int>)"#,
    r#"INSERT INTO random.changed (k, "é x", gone, tags) VALUES ('a', 1, 2, {3})"#,
    // Cassandra's reader leaves out the cells from before a drop.
    "ALTER TABLE random.changed DROP (gone, tags) USING TIMESTAMP 1",
    "ALTER TABLE random.changed ADD added text",
    "INSERT INTO random.changed (k, added) VALUES ('b', 'x') IF NOT EXISTS",
    "DELETE FROM random.changed WHERE k = 'b' IF EXISTS",
    "INSERT INTO random.changed (k) VALUES ('c') USING TIMESTAMP -5",
    "INSERT INTO random.changed (k) VALUES ('d') USING TIMESTAMP 9223372036854775807",
    "BEGIN BATCH INSERT INTO random.changed (k) VALUES ('e');
        INSERT INTO random.changed (k) VALUES ('f'); APPLY BATCH",
    "CREATE TABLE oracle.dumps (path text PRIMARY KEY)",
    "CREATE TRIGGER dump ON oracle.dumps USING 'CommitLogDump'",
    "INSERT INTO random.changed (k) VALUES ('end')",
];

/// A line for each write in the keyspace `random`, in order of text.
fn decoded(log: &Path, catalog: &Catalog, reading: Reading) -> Vec<String> {
    let mut lines = Vec::new();
    for file in fs::read_dir(log).unwrap() {
        let file = File::open(file.unwrap().path()).unwrap();
        let Some(mut segment) = Segment::open(file, LIMIT).unwrap() else {
            continue;
        };
        let version = segment.version();
        while let Some(entry) = segment.next_entry().unwrap() {
            let decoded = decode(entry, version, catalog, |update| {
                let Some(name) = catalog.names.get(&update.table) else {
                    return;
                };
                // Another test may be creating a table, but the node's own must all decode.
                if name.keyspace == "random" || name.keyspace.starts_with("system") {
                    assert_eq!(update.reading, reading, "{name}");
                }
                if name.keyspace == "random" {
                    let token = Catalog::default().token(update.key).unwrap();
                    let partition = format!("{name} {} {token}", hex(update.key));
                    update.writes(|write| lines.push(format!("{partition} {}", describe(write))));
                }
            });
            decoded.unwrap();
        }
    }
    lines.sort();
    lines
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn the_decoder_agrees_with_cassandras_own_reader() {
    let (node, folder) = (Cassandra::shared(), TempDir::new().unwrap());
    create_keyspace(node, "random");
    create_keyspace(node, "oracle");
    let statements = workload::statements(SEED, BATCHES);
    for statement in statements.iter().map(String::as_str).chain(SPECIAL) {
        node.run(statement);
    }
    let dump = folder.path().join("dump");
    let text = wait_for("Cassandra reads the last write", || {
        node.run(format!(
            "INSERT INTO oracle.dumps (path) VALUES ('{}')",
            dump.display()
        ));
        let last = format!("random.changed {} ", hex(b"end"));
        Some(fs::read_to_string(&dump).unwrap()).filter(|text| text.contains(&last))
    });
    let mut expected: Vec<_> = text.lines().collect();
    expected.sort();
    let field = |line: &str, index| line.split(' ').nth(index).unwrap().to_owned();
    let kinds: BTreeSet<_> = expected.iter().map(|line| field(line, 4)).collect();
    assert!(
        kinds.len() == 7 && expected.len() > 10 * BATCHES,
        "{kinds:?}"
    );

    let section = node.config("main", &[]).replace("[[cassandra]]", "");
    let settings = toml::from_str(&section).unwrap();
    let mut catalog = runtime().block_on(cassandra::schema(&settings)).unwrap();
    let found = decoded(&node.commit_log(), &catalog, Reading::Whole);
    for (found, expected) in found.iter().zip(&expected) {
        assert_eq!(found, expected);
    }
    assert_eq!(found.len(), expected.len());
    println!("{} writes agree", found.len());

    // With names alone: the same partitions, and no timestamp above what they were given.
    catalog.layouts.clear();
    let lowest = decoded(&node.commit_log(), &catalog, Reading::WithoutSchema);
    let highest = |lines: &[String]| {
        let mut partitions = std::collections::BTreeMap::new();
        for line in lines {
            let timestamp: i64 = field(line, 3).parse().unwrap();
            let highest = partitions.entry([0, 1].map(|it| field(line, it)));
            let highest = highest.or_insert(timestamp);
            *highest = timestamp.max(*highest);
        }
        partitions
    };
    let (lowest, found) = (highest(&lowest), highest(&found));
    assert!(lowest.keys().eq(found.keys()));
    for (partition, timestamp) in lowest {
        assert!(timestamp <= found[&partition], "{partition:?}");
    }
}
