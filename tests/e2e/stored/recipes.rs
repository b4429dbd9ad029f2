//! `docs/repair.md`, run as it is printed against a real node.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::{env, fs};

use scylla::statement::{Consistency, Statement};
use scylla::value::Row;

use super::cassandra::run_at;
use super::servers::{Cassandra, Release};
use super::*;
use crate::support::{BINARY, free_address, repository, tools_dir};

/// That of the page's examples.
const AHEAD: i64 = 4_102_444_800_000_000;

struct Block {
    heading: String,
    language: String,
    code: String,
}

/// Someone at a shell and at `cqlsh`, with the page open.
struct Operator<'a> {
    node: &'a Cassandra,
    blocks: Vec<Block>,
    unused: BTreeSet<usize>,
    programs: PathBuf,
    /// What the page prints, and what stands for it here.
    places: [(&'static str, String); 3],
}

impl<'a> Operator<'a> {
    /// Its `check` runs on a host that is 30 ms fast, and `db-1` is this exporter.
    fn new(node: &'a Cassandra, exporter: &Exporter) -> Self {
        let page = fs::read_to_string(repository("docs/repair.md")).unwrap();
        let (mut blocks, mut heading) = (Vec::new(), "");
        for pair in page.split("```").collect::<Vec<_>>().chunks_exact(2) {
            let last = pair[0].lines().rfind(|line| line.starts_with('#'));
            heading = last.map_or(heading, |line| line.trim_start_matches(['#', ' ']));
            let (language, code) = pair[1].split_once('\n').unwrap();
            blocks.push(Block {
                heading: heading.into(),
                language: language.into(),
                code: code.into(),
            });
        }

        let programs = node.tools();
        symlink(BINARY, programs.join("clockskew-exporter")).unwrap();
        let (folder, peer, own) = (node.folder().display(), exporter.peers, free_address());
        Self {
            node,
            unused: (0..blocks.len()).collect(),
            blocks,
            programs,
            places: [
                ("/var/lib/cassandra", folder.to_string()),
                ("/var/log/cassandra/system.log", format!("{folder}/log")),
                (
                    "db-1",
                    format!("{peer} --simulate-offset=30ms --peers.listen-address={own}"),
                ),
            ],
        }
    }

    /// The code of a section's block, counting from 0.
    #[track_caller]
    fn take(&mut self, heading: &str, nth: usize, language: &str) -> String {
        let blocks = self.blocks.iter().enumerate();
        let mut section = blocks.filter(|(_, block)| block.heading == heading);
        let (index, block) = section.nth(nth).expect(heading);
        assert_eq!(block.language, language);
        self.unused.remove(&index);
        block.code.clone()
    }

    #[track_caller]
    fn shell(&mut self, heading: &str, nth: usize, code: i32) -> String {
        let printed = self.take(heading, nth, "sh");
        let script = (self.places.iter()).fold(printed, |it, (from, to)| it.replace(from, to));
        let (programs, tools) = (self.programs.display(), tools_dir());
        let path = format!(
            "{programs}:{}/bin:{}",
            tools.display(),
            env::var("PATH").unwrap()
        );
        let mut bash = Command::new("bash");
        let finished = run(bash
            .env("PATH", path)
            .args(["-eo", "pipefail", "-c", &script]));
        assert_eq!(finished.code, Some(code), "{script}{finished:?}");
        finished.stdout
    }

    /// The rows of the last statement, spelt out. Like `cqlsh`, it stamps what it sends.
    #[track_caller]
    fn cql(&mut self, heading: &str, nth: usize) -> Vec<String> {
        let (mut consistency, mut rows) = (Consistency::One, Vec::new());
        for text in self.take(heading, nth, "sql").split_terminator(";\n") {
            if text == "CONSISTENCY ALL" {
                consistency = Consistency::All;
                continue;
            }
            let mut statement = Statement::new(text);
            statement.set_consistency(consistency);
            statement.set_timestamp(Some(now_micros()));
            if let Ok(result) = self.node.run(statement).into_rows_result() {
                rows = result
                    .rows()
                    .unwrap()
                    .map(|row| spell(row.unwrap()))
                    .collect();
            }
        }
        rows
    }
}

fn spell(row: Row) -> String {
    let values = row.columns.into_iter().flatten().map(|it| it.to_string());
    values.collect::<Vec<_>>().join(" ")
}

fn write(node: &Cassandra, id: &str, state: &str, timestamp: i64) {
    let update = format!("UPDATE shop.orders SET state = '{state}' WHERE id = '{id}'");
    run_at(node, timestamp, &update);
}

fn delete_ahead(node: &Cassandra, id: &str) {
    run_at(
        node,
        AHEAD,
        &format!("DELETE FROM shop.orders WHERE id = '{id}'"),
    );
}

fn state(node: &Cassandra, id: &str) -> Option<String> {
    let rows = node.rows(&format!("SELECT state FROM shop.orders WHERE id = '{id}'"));
    rows.into_iter().next().map(|(state,)| state)
}

fn takes_an_ordinary_write(node: &Cassandra, id: &str) -> bool {
    let now = now_micros();
    write(node, id, &now.to_string(), now);
    state(node, id) == Some(now.to_string())
}

#[test]
#[ignore = "needs Cassandra, jq and xxd; run tests/run"]
fn every_recipe_does_what_the_page_says() {
    let (node, exporter) = (&Cassandra::start(""), Exporter::start(""));
    let mut operator = Operator::new(node, &exporter);
    let replication = "{'class': 'SimpleStrategy', 'replication_factor': 1}";
    node.run(format!(
        "CREATE KEYSPACE shop WITH replication = {replication}"
    ));
    operator.cql("Finding and repairing rows", 0);
    write(node, "ann", "paid", AHEAD);
    delete_ahead(node, "bob");
    assert!(takes_an_ordinary_write(node, "eve"));

    find_the_data(&mut operator);
    find_the_writer(&mut operator);
    repair_the_rows(&mut operator);
    reopen_with_forcecompact(&mut operator);
    reopen_with_the_grace_period(&mut operator);
    let unused = operator.unused.iter().map(|&it| &operator.blocks[it].code);
    assert_eq!(unused.collect::<Vec<_>>(), [""; 0]);
}

fn find_the_data(operator: &mut Operator) {
    let unflushed = scan(&operator.node.keyspace_directory("shop"), &[]);
    assert_eq!(unflushed.code, Some(1), "{unflushed:?}");
    let log = operator.shell("Find the data", 0, 2);
    assert!(
        log.contains("0x616e6e") && log.contains("0x626f62"),
        "{log}"
    );
    let flushed = operator.shell("Find the data", 1, 2);
    assert!(flushed.contains("shop.orders  2100-01-01"), "{flushed}");

    let listed = operator.shell("Find the data", 2, 0);
    let expected = ["ann", "bob"].map(|id| format!(r#"{{"key":["{id}"],"newest":"{AHEAD}"}}"#));
    assert_eq!(
        BTreeSet::from_iter(listed.lines().map(String::from)),
        expected.into()
    );

    let rows = operator.cql("From a token to the row", 0);
    assert_eq!(rows, [format!("'ann' 'paid' {AHEAD}")]);
    assert_eq!(operator.shell("From a token to the row", 1, 0), "bob");
}

fn find_the_writer(operator: &mut Operator) {
    let node = operator.node;
    let writer = node.connect_from([127, 0, 7, 1], "writer");
    let reader = node.connect_from([127, 0, 7, 2], "reader");
    let clients = operator.cql("Find the writer", 0).join("\n");
    assert!(
        clients.contains("127.0.7.1") && clients.contains("'writer'"),
        "{clients}"
    );

    operator.shell("Find the writer", 1, 0);
    writer.run("UPDATE shop.orders SET state = 'paid' WHERE id = 'eve'");
    reader.run("SELECT * FROM shop.orders");
    let sources = operator.shell("Find the writer", 2, 0);
    let words: Vec<_> = sources.split_whitespace().collect();
    assert!(
        matches!(words[..], ["1", source] if source.ends_with("/127.0.7.1")),
        "{sources}"
    );
    operator.shell("Find the writer", 3, 2);
}

fn repair_the_rows(operator: &mut Operator) {
    let node = operator.node;
    for (id, heading, repaired) in [
        ("ann", "Repair the row", "shipped"),
        ("bob", "Under a future tombstone", "new"),
    ] {
        assert!(!takes_an_ordinary_write(node, id));
        operator.cql(heading, 0);
        assert_eq!(state(node, id).unwrap(), repaired);
        assert!(!takes_an_ordinary_write(node, id));
    }
}

fn reopen_with_forcecompact(operator: &mut Operator) {
    if Release::under_test() < Release::V5_0 {
        operator.take("From Cassandra 5.0", 0, "sh");
        return;
    }
    operator.cql("Reopen the partition", 0);
    assert_eq!(operator.shell("From Cassandra 5.0", 0, 0), "");
    assert!(takes_an_ordinary_write(operator.node, "bob"));
}

/// Also what the page says of `gc_grace_seconds`.
fn reopen_with_the_grace_period(operator: &mut Operator) {
    let node = operator.node;
    delete_ahead(node, "by a driver");
    assert!(!takes_an_ordinary_write(node, "by a driver"));
    node.set_clock_offset(3_600_000);
    delete_ahead(node, "at a fast coordinator");
    node.set_clock_offset(0);

    operator.cql("Reopen the partition", 0);
    assert!(!takes_an_ordinary_write(node, "bob"));
    operator.shell("Before 5.0", 0, 0);
    operator.cql("Before 5.0", 1);
    assert_eq!(operator.shell("Before 5.0", 2, 0), "");
    operator.cql("Before 5.0", 3);

    assert_eq!(state(node, "ann").unwrap(), "shipped");
    assert_eq!(state(node, "by a driver"), None);
    let ids = ["bob", "by a driver", "at a fast coordinator"];
    assert_eq!(
        ids.map(|id| takes_an_ordinary_write(node, id)),
        [true, true, false]
    );
}
