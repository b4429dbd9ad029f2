//! The running exporter beside a real node.

use std::io::Write;
use std::sync::Mutex;
use std::{fs, thread};

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use tempfile::TempDir;

use super::following::*;
use super::shop::Shop;
use super::{DAY, MS};
use crate::stored::data_directory::now_micros;
use crate::stored::servers::{Cassandra, Release};
use crate::support::{Exporter, Metrics, Signal, wait_until};

const LEAD: &str = "clockskew_stored_future_timestamp_seconds";
const GAPS: &str = "clockskew_write_gap_seconds_count";

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn an_unflushed_delete_a_day_ahead_is_found_and_shadows_writes_until_the_table_is_truncated() {
    let shop = Shop::open("deleted");
    let (labels, exporters) = (
        shop.labels("t"),
        [shop.follow(), shop.follow_without_login()],
    );
    shop.write("zoë", 0);
    let token = shop.values("SELECT token(k) FROM ~.t")[0];
    shop.delete("zoë", DAY);
    for exporter in &exporters {
        let ahead = &table_ahead(exporter, "deleted")["ahead"][0];
        assert_eq!(
            [&ahead["token"], &ahead["kind"]],
            [&token.to_string(), "partition_delete"]
        );
    }

    shop.delete_all_segments();
    for key in ["zoë", "ann", "zoë"] {
        shop.write(key, 0);
    }
    assert_eq!(shop.values("SELECT v FROM ~.t").len(), 1);
    for exporter in &exporters {
        let scrape = shop.settle(exporter);
        assert_eq!(counts(&scrape, &labels), [1, 2, 0]);
        assert!(scrape.value(LEAD, &[SOURCE, &labels].concat()) > 86_000.0);
        wait_until("they are closed", || !holds_a_deleted_segment(exporter));
    }

    shop.delete("ann", DAY);
    shop.run("TRUNCATE ~.t");
    let restarted = shop.follow();
    shop.write("zoë", 0);
    shop.write("ann", 0);
    assert_eq!(shop.values("SELECT v FROM ~.t").len(), 2);
    for (exporter, expected) in [(&exporters[1], [2, 2, 0]), (&restarted, [0; 3])] {
        let scrape = shop.settle(exporter);
        assert_eq!(counts(&scrape, &labels), expected);
        assert_eq!(scrape.get(LEAD, &[SOURCE, &labels].concat()), None);
    }
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn each_kind_of_future_write_shadows_just_the_writes_that_cassandra_then_ignores() {
    const UUIDS: [&str; 3] = [
        "ffffffff-0000-1000-8000-000000000000",
        "00000000-0001-1000-8000-000000000000",
        "00000000-0000-1001-8000-000000000000",
    ];
    let shop = Shop::open("kinds");
    let exporter = shop.follow();
    shop.run(
        "CREATE TABLE ~.wide (k int, a int, b timeuuid, s bigint STATIC, v bigint, w bigint,
        m map<int, bigint>, PRIMARY KEY (k, a, b)) WITH CLUSTERING ORDER BY (a ASC, b DESC)",
    );
    let (mut random, mut lost, trials) = (StdRng::seed_from_u64(1), 0, 400);
    for k in 0..trials {
        let mut row = || {
            (
                random.random_range(-1..=0),
                UUIDS.choose(&mut random).unwrap(),
            )
        };
        let ((a, b), (later_a, later_b)) = (row(), row());
        let (ahead, is) = (now_micros() + DAY, ["<", "<=", ">", ">="][k / 11 % 4]);
        let (using, row) = (
            format!("~.wide USING TIMESTAMP {ahead}"),
            format!("k = {k} AND a = {a} AND b = {b}"),
        );
        shop.run(&match k % 11 {
            0 => format!("DELETE FROM {using} WHERE k = {k}"),
            1 => format!("DELETE FROM {using} WHERE k = {k} AND a = {a}"),
            2 => format!("DELETE FROM {using} WHERE k = {k} AND a {is} {a}"),
            3 | 4 => format!("DELETE FROM {using} WHERE k = {k} AND a = {later_a} AND b {is} {b}"),
            5 => format!("DELETE FROM {using} WHERE {row}"),
            6 => format!("DELETE v, m[1] FROM {using} WHERE {row}"),
            7 => format!("UPDATE {using} SET m = {{2: 0}} WHERE {row}"),
            8 => format!("UPDATE {using} SET m[2] = 0, v = 0 WHERE {row}"),
            9 => format!("UPDATE {using} SET s = 0 WHERE k = {k}"),
            _ => format!(
                "INSERT INTO ~.wide (k, a, b, w) VALUES ({k}, {a}, {b}, 0) USING TIMESTAMP {ahead}"
            ),
        });
        let row = format!("k = {k} AND a = {later_a} AND b = {later_b}");
        let using = format!("USING TIMESTAMP {}", now_micros());
        let (statement, column, place) = match random.random_range(0..4) {
            0 => (
                format!("UPDATE ~.wide {using} SET s = 7 WHERE k = {k}"),
                "s",
                format!("k = {k}"),
            ),
            1 => (
                format!("UPDATE ~.wide {using} SET m[1] = 7 WHERE {row}"),
                "m[1]",
                row,
            ),
            _ => {
                let values = format!("({k}, {later_a}, {later_b}, 7)");
                (
                    format!("INSERT INTO ~.wide (k, a, b, v) VALUES {values} {using}"),
                    "v",
                    row,
                )
            }
        };
        shop.run(&statement);
        lost += u32::from(
            !shop
                .values(&format!("SELECT {column} FROM ~.wide WHERE {place}"))
                .contains(&7),
        );
    }
    assert!((50..200).contains(&lost), "{lost}");
    let found = counts(&shop.settle(&exporter), &shop.labels("wide"));
    assert_eq!(found, [trials as u32, lost, 0]);
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn a_client_30_ms_fast_makes_future_writes_that_shadow_those_of_a_right_one() {
    let shop = Shop::open("fast");
    let (exporter, labels, mut lost) = (shop.follow(), shop.labels("t"), 0);
    let mut keys = (0..).map(|key: u32| key.to_string());
    exporter.scrape_until("lost writes are counted", |scrape| {
        let key = keys.next().unwrap();
        let (_, right) = (shop.write(&key, 30 * MS), shop.write(&key, 0));
        lost += u32::from(shop.values(&format!("SELECT v FROM ~.t WHERE k = '{key}'")) != [right]);
        counts(scrape, &labels)[1] >= 5
    });
    let scrape = shop.settle(&exporter);
    let [future, shadowed, late] = counts(&scrape, &labels);
    // On a busy machine some are not seen in time to prove their lead.
    assert!(
        future >= shadowed && shadowed + late == lost,
        "{lost} lost:\n{scrape}"
    );
    let lead = scrape.value("clockskew_write_lead_peak_seconds", &labels);
    assert!((0.005..=0.030).contains(&lead), "{lead}");
    assert_eq!(scrape.get(LEAD, &[SOURCE, &labels].concat()), None);
    assert!(exporter.get("/").body.contains("fast.t"));
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn an_hour_old_hint_after_a_write_that_leads_is_late() {
    let shop = Shop::open("hinted");
    let exporter = shop.follow();
    for (key, lead) in [("barely", 6 * MS), ("surely", 50_000 * MS)] {
        shop.write(key, lead);
        shop.write(key, -3_600_000 * MS);
    }
    let [future, shadowed, late] = shop.counts(&exporter);
    assert_eq!((future > 0, shadowed, late), (true, 0, 2));
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn a_client_30_ms_slow_makes_late_writes_and_its_gaps_are_measured() {
    let shop = Shop::open("slow");
    let (exporter, mut gaps) = (shop.follow(), Vec::new());
    while gaps.iter().filter(|&&gap| gap < 0).count() < 20 {
        let key = gaps.len().to_string();
        let right = shop.write(&key, 0);
        gaps.push(shop.write(&key, -30 * MS) - right);
    }
    let (scrape, labels) = (shop.settle(&exporter), shop.labels("t"));
    assert_eq!(counts(&scrape, &labels), [0, 0, 20]);
    assert_eq!(scrape.value(GAPS, &labels), gaps.len() as f64);
    let sum = scrape.value("clockskew_write_gap_seconds_sum", &labels);
    assert_eq!(
        (sum * 1e6).round() as i64,
        gaps.iter().map(|gap| gap.abs()).sum::<i64>()
    );
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn right_clocks_make_no_future_write_and_shadow_none() {
    let shop = Shop::open("right");
    shop.run("CREATE TABLE ~.hits (k text PRIMARY KEY, n counter)");
    shop.run("CREATE TABLE ~.retried (k int PRIMARY KEY, tags set<int>)");
    shop.run(
        "CREATE MATERIALIZED VIEW ~.by_value AS SELECT * FROM ~.t
        WHERE v IS NOT NULL AND k IS NOT NULL PRIMARY KEY (v, k)",
    );
    let (exporter, shop) = (shop.follow(), &shop);
    let writer = |writer| {
        for round in 0..20 {
            let (key, now) = (round % 3, now_micros());
            shop.write(&key.to_string(), 0);
            shop.write(&key.to_string(), -60_000 * MS);
            shop.run(&format!("UPDATE ~.t SET v = {round} WHERE k = '{key}'"));
            shop.run(&format!("UPDATE ~.hits SET n = n + 1 WHERE k = '{key}'"));
            shop.run(&format!(
                "INSERT INTO ~.t (k, v) VALUES ('{writer} {key}', 1) IF NOT EXISTS"
            ));
            shop.run(&format!(
                "BEGIN BATCH DELETE FROM ~.t WHERE k = '{key}';
                INSERT INTO ~.t (k, v) VALUES ('{round}', 1); APPLY BATCH"
            ));
            let key = writer * 100 + round;
            let retried = format!(
                "INSERT INTO ~.retried (k, tags) VALUES ({key}, {{1}}) USING TIMESTAMP {now}"
            );
            (0..2).for_each(|_| shop.run(&retried));
        }
    };
    thread::scope(|scope| (0..4).for_each(|number| drop(scope.spawn(move || writer(number)))));
    let scrape = shop.settle(&exporter);
    let [future, shadowed, late] = counts(&scrape, &shop.labels("t"));
    assert_eq!((future, shadowed, late >= 80), (0, 0, true), "{late}");
    for labels in ["hits", "by_value", "retried"].map(|table| shop.labels(table)) {
        assert_eq!(
            (counts(&scrape, &labels), scrape.get(GAPS, &labels)),
            ([0; 3], None)
        );
    }
    assert_eq!(counts(&scrape, &[])[..2], [2, 0], "only the sentinels");
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn a_backlog_and_a_stall_misjudge_nothing_and_what_was_missed_is_counted() {
    let shop = Shop::open("behind");
    let unseen_loss = |key| {
        let ahead = shop.write(key, 500 * MS);
        let is_lost = shop.write(key, 0) < ahead;
        wait_until("its time has passed", || now_micros() > ahead);
        u32::from(is_lost)
    };
    unseen_loss("backlog");
    shop.delete("lasting", DAY);
    let exporter = shop.follow();
    assert!(missed(&exporter.scrape(), "backlog") >= 3);
    assert_eq!(
        table_ahead(&exporter, "behind")["ahead"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    shop.write("lasting", 0);
    assert_eq!(shop.counts(&exporter), [0, 1, 0]);

    exporter.process.stop();
    let lost = unseen_loss("stall");
    exporter.signal(Signal::SIGCONT);
    let scrape = shop.settle(&exporter);
    assert_eq!(counts(&scrape, &shop.labels("t")), [0, 1, lost]);
    assert!(scrape.value("clockskew_commit_log_lag_seconds", &[]) > 0.4);

    // In a stall of its own, since a deleted segment gets only one more poll.
    exporter.process.stop();
    (0..3).for_each(|_| shop.delete_all_segments());
    exporter.signal(Signal::SIGCONT);
    let later = shop.settle(&exporter);
    assert_eq!(counts(&later, &shop.labels("t")), [0, 1, lost]);
    assert!(missed(&later, "deleted") > missed(&scrape, "deleted"));
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn a_login_that_comes_late_blames_no_excluded_table_and_the_backlog_is_read_again() {
    let (shop, folder) = (Shop::open("belated"), TempDir::new().unwrap());
    shop.delete_all_segments();
    shop.run("CREATE TABLE ~.leases (k int PRIMARY KEY)");
    let (now, ahead) = (now_micros(), now_micros() + DAY);
    shop.run(&format!(
        "INSERT INTO ~.leases (k) VALUES (1) USING TIMESTAMP {ahead}"
    ));
    shop.run(&format!(
        "BEGIN UNLOGGED BATCH INSERT INTO ~.t (k) VALUES ('k') USING TIMESTAMP {now};
        UPDATE ~.t USING TIMESTAMP {ahead} SET v = 1 WHERE k = 'k'; APPLY BATCH"
    ));
    let password = folder.path().join("password");
    let exporter = Exporter::start(&format!(
        "{}user = 'me'\npassword_file = {password:?}{}exclude = ['*.leases']",
        shop.node.connection("main"),
        section(&shop.node.commit_log()),
    ));
    let scrape = exporter.scrape_until("the backlog is read without a schema", |scrape| {
        scrape.sum(
            "clockskew_commit_log_missed_total",
            &[("reason", "backlog")],
        ) >= 2.0
    });
    assert_eq!(scrape.value("clockskew_stored_up", SOURCE), 0.0);
    assert_eq!(scrape.get(LEAD, SOURCE), None);

    fs::write(password, "any").unwrap();
    let scrape = wait_until_up(&exporter);
    let found = scrape.all(LEAD, SOURCE);
    assert_eq!(
        Vec::from_iter(found.iter().map(|it| it.label("table"))),
        ["t"]
    );
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn it_follows_columns_and_tables_that_come_and_go() {
    let shop = Shop::open("changing");
    let exporter = shop.follow();
    let set = |column: &str, value: &str, lead: i64| {
        let at = now_micros() + lead;
        shop.run(&format!(
            "UPDATE ~.t USING TIMESTAMP {at} SET {column} = {value} WHERE k = 'k'"
        ));
    };
    shop.run("ALTER TABLE ~.t ADD (note text, tags set<int>)");
    set("note", "'ahead'", DAY);
    set("tags", "{1}", 0);
    set("note", "'lost'", 0);
    shop.run("ALTER TABLE ~.t DROP tags");
    set("v", "1", 0);
    assert_eq!(shop.counts(&exporter), [1, 1, 0]);

    shop.run("DROP TABLE ~.t");
    shop.run("CREATE TABLE ~.t (k text PRIMARY KEY, note int, v text)");
    set("note", "1", 0);
    set("v", "'first'", 0);
    set("v", "'late'", -60_000 * MS);
    let scrape = shop.settle(&exporter);
    assert_eq!(counts(&scrape, &shop.labels("t")), [0, 0, 1]);
    assert_eq!(
        scrape.get(LEAD, &[SOURCE, &shop.labels("t")].concat()),
        None
    );
    let updates = |state| scrape.value("clockskew_commit_log_updates_total", &[("state", state)]);
    assert_eq!(["unfit", "without_schema"].map(updates), [0.0; 2]);
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn it_follows_a_compressed_log_and_then_a_crash_and_a_start_with_direct_io() {
    let compressed =
        "commitlog_sync_period: 300ms\ncommitlog_compression: [{class_name: LZ4Compressor}]\n";
    let node = Mutex::new(Cassandra::start(compressed));
    let mut shop = Shop::on(&node, "buffered");
    let (exporter, labels) = (shop.follow(), shop.labels("t"));
    let check = |shop: &Shop, key, rounds| {
        shop.write("lasting", 0);
        shop.write(key, 0);
        shop.write(key, -60_000 * MS);
        let scrape = shop.settle(&exporter);
        assert_eq!(counts(&scrape, &labels), [1, rounds, rounds]);
        assert_eq!(scrape.value(GAPS, &labels), f64::from(rounds));
        assert_eq!(
            exporter.get("/api/v1/status").json()["stored"]["writes"]["buffered"],
            true
        );
        assert!(scrape.value("clockskew_commit_log_unseen_lead_seconds", &[]) > 0.25);
    };
    shop.delete("lasting", DAY);
    table_ahead(&exporter, "buffered");
    check(&shop, "compressed", 1);

    shop.node.kill();
    if Release::under_test() >= Release::V5_0 {
        let settings = shop.node.folder().join("cassandra.yaml");
        let mut file = fs::OpenOptions::new().append(true).open(settings).unwrap();
        writeln!(
            file,
            "commitlog_compression: null\ncommitlog_disk_access_mode: direct"
        )
        .unwrap();
    }
    shop.node.start_again();
    check(&shop, "direct", 2);
    wait_until_up(&exporter);
    wait_until("they are closed", || !holds_a_deleted_segment(&exporter));
}
