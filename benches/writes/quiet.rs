//! A million writes with right clocks on three nodes, through an outage, hints and a repair.
//! `BENCH_WRITES` sets another number.

use std::env;
use std::iter::repeat_n;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::following::counts;
use crate::lab::{Application, exporters, now_micros, verdict};
use crate::servers::{Cassandra, Setup};
use crate::support::{Metrics, Scrape, wait_for_within};

/// Few enough for writes to one cell to overtake each other.
const KEYS: i64 = 2_000;
const SETTINGS: &str = "materialized_views_enabled: true\nhinted_handoff_throttle: 20MiB\n";
const TABLES: [&str; 5] = [
    "CREATE TABLE shop.carts (k bigint, c int, v bigint, tags set<bigint>, PRIMARY KEY (k, c))",
    "CREATE TABLE shop.users (k bigint PRIMARY KEY, v bigint)",
    "CREATE MATERIALIZED VIEW shop.by_value AS SELECT * FROM shop.users
        WHERE k IS NOT NULL AND v IS NOT NULL PRIMARY KEY (v, k)",
    "CREATE TABLE shop.locks (k bigint PRIMARY KEY, v bigint)",
    "CREATE TABLE shop.control (k bigint PRIMARY KEY, v bigint)",
];
/// How many in 1,000 are of each kind. Those without `USING` are stamped by their coordinator.
const STATEMENTS: [(usize, &str); 8] = [
    (
        500,
        "UPDATE shop.carts USING TIMESTAMP :now SET v = 1 WHERE k = :k AND c = 1",
    ),
    (400, "UPDATE shop.carts SET v = :now WHERE k = :k AND c = 1"),
    (
        60,
        "INSERT INTO shop.carts (k, c, tags) VALUES (:k, 2, {1}) USING TIMESTAMP :now",
    ),
    (
        15,
        "DELETE FROM shop.carts USING TIMESTAMP :now WHERE k = :k",
    ),
    (
        15,
        "DELETE FROM shop.carts USING TIMESTAMP :now WHERE k = :k AND c > 1",
    ),
    (5, "UPDATE shop.users SET v = :now WHERE k = :k"),
    (
        4,
        "BEGIN BATCH UPDATE shop.carts SET v = :now WHERE k = :k AND c = 1;
        UPDATE shop.carts SET v = 1 WHERE k = -1 AND c = 1; APPLY BATCH",
    ),
    (1, "UPDATE shop.locks SET v = :now WHERE k = :k IF v != 0"),
];

#[derive(scylla::SerializeRow)]
struct Values {
    k: i64,
    now: i64,
}

pub fn run() {
    let writes = env::var("BENCH_WRITES").map_or(1_000_000, |text| text.parse().expect("a count"));
    let setup = Setup {
        settings: SETTINGS,
        java_options: "-Xmx1g",
        ..Setup::default()
    };
    let mut nodes = Cassandra::cluster([setup; 3]);
    let application = Application::new(&nodes);
    TABLES.into_iter().for_each(|it| application.define(it));
    let mix = STATEMENTS.map(|(share, text)| repeat_n(Arc::new(application.prepare(text)), share));
    let mix: Arc<[_]> = mix.into_iter().flatten().collect();
    let (exporters, began) = (exporters(&nodes), Instant::now());
    let write = |percent: u64, phase: &str| {
        let mix = mix.clone();
        application.flood(writes / 100 * percent, move |number| {
            let (k, now) = (rand::random_range(0..KEYS), now_micros());
            (
                mix[number as usize * 617 % mix.len()].clone(),
                Values { k, now },
            )
        });
        println!(
            "- {:.0} s: {percent}% written {phase}",
            began.elapsed().as_secs_f64()
        );
    };

    write(40, "with all nodes up");
    nodes[2].kill();
    write(18, "with one killed");
    nodes[..2]
        .iter()
        .for_each(|node| nodetool(node, &["disablehandoff"]));
    write(2, "without hints");
    nodes[..2]
        .iter()
        .for_each(|node| nodetool(node, &["enablehandoff"]));
    nodes[2].start_again();
    write(20, "as it gets its hints");
    std::thread::scope(|scope| {
        scope.spawn(|| nodetool(&nodes[0], &["repair", "--full", "shop"]));
        write(20, "during a repair");
    });
    wait_for_within(
        Duration::from_secs(600),
        "the hints have been delivered",
        || {
            let read = updates(&exporters[2].scrape(), "read");
            (read >= updates(&exporters[0].scrape(), "read") * 0.95).then_some(())
        },
    );

    // One true fault shows that each follower has kept up and would have told.
    let control =
        application.prepare("UPDATE shop.control USING TIMESTAMP ? SET v = 1 WHERE k = 1");
    for lead in [86_400_000_000, 0] {
        application.execute(&control, (now_micros() + lead,));
    }
    println!(
        "\n| Node | Updates read | Not decoded | Missed | Overwrites | Late | Future | Shadowed |"
    );
    println!("|--:|--:|--:|--:|--:|--:|--:|--:|");
    let mut findings = 0;
    for (node, exporter) in (1..).zip(&exporters) {
        let is_found = |it: &Scrape| counts(it, &[("table", "control")]) == [1, 1, 0];
        let scrape = exporter.scrape_until("the control is found", is_found);
        let [future, shadowed, late] = counts(&scrape, &[]);
        let [future, shadowed] = [future - 1, shadowed - 1];
        let missed = |labels| scrape.sum("clockskew_commit_log_missed_total", labels);
        println!(
            "| {node} | {} | {} | {} | {} | {late} | {future} | {shadowed} |",
            updates(&scrape, "read"),
            updates(&scrape, "unfit") + updates(&scrape, "without_schema"),
            missed(&[]) - missed(&[("reason", "backlog")]),
            scrape.sum("clockskew_write_gap_seconds_count", &[]),
        );
        findings += future + shadowed;
    }
    println!(
        "\n- False findings in {writes} writes: {findings}; target 0 in a million: {}",
        verdict(findings == 0 && writes >= 1_000_000)
    );
}

fn updates(scrape: &Scrape, state: &str) -> f64 {
    scrape.value("clockskew_commit_log_updates_total", &[("state", state)])
}

fn nodetool(node: &Cassandra, arguments: &[&str]) {
    let output = Command::new(node.tools().join("nodetool"))
        .args(arguments)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
}
