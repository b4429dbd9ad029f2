//! Against a real Cassandra.

use std::thread;
use std::time::Duration;

use scylla::statement::Statement;
use tempfile::TempDir;

use super::servers::{Cassandra, Certificates, FAR_MEMBERS, MEMBERS, PASSWORD, Release};
use super::*;
use crate::support::{free_port, wait_for, wait_until};

pub const GENERATOR_LEAD: &str = "clockskew_database_generator_lead_seconds";

/// Sends the timestamp in the protocol, as drivers do.
pub fn run_at(node: &Cassandra, timestamp: i64, query: &str) {
    let mut statement = Statement::new(query);
    statement.set_timestamp(Some(timestamp));
    node.run(statement);
}

fn write(node: &Cassandra, table: &str, id: i32, state: &str, timestamp: i64) {
    let update = format!("UPDATE {table} SET state = '{state}' WHERE id = {id}");
    run_at(node, timestamp, &update);
}

fn read(node: &Cassandra, table: &str, id: i32) -> Option<String> {
    let rows = node.run(format!("SELECT state FROM {table} WHERE id = {id}"));
    let row = rows.into_rows_result().unwrap().maybe_first_row().unwrap();
    row.map(|(state,)| state)
}

/// Both scans the files of the keyspace and samples its table `orders`.
fn watch(node: &Cassandra, keyspace: &str) -> Exporter {
    let files = sstables_config(&node.keyspace_directory(keyspace));
    Exporter::start(&(files + &node.config("main", &[&format!("{keyspace}.orders")])))
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn a_future_delete_hides_a_later_write_and_only_the_sstable_scan_sees_it() {
    let node = Cassandra::shared();
    let ahead = now_micros() + HOUR;
    write(node, "tombstone.orders", 2, "visible", now_micros());
    run_at(node, ahead, "DELETE FROM tombstone.orders WHERE id = 1");
    write(node, "tombstone.orders", 1, "acknowledged", now_micros());
    assert_eq!(read(node, "tombstone.orders", 1), None);

    let exporter = watch(node, "tombstone");
    let labels = [
        ("source", "sstable"),
        ("keyspace", "tombstone"),
        ("table", "orders"),
    ];
    assert_lead(&exporter, &labels, ahead);
    let scrape = scrape_when(&exporter, "main", "up");
    assert_eq!(scrape.value(MAX_LEAD, &[("source", "cql")]), 0.0);

    let finished = scan(&node.keyspace_directory("tombstone"), &["--json"]);
    assert_eq!(finished.code, Some(2));
    assert!(
        finished
            .stdout
            .contains(&format!("\"max_timestamp_us\": {ahead}"))
    );
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn a_future_live_cell_is_seen_by_the_scan_and_by_sampling() {
    let node = Cassandra::shared();
    let ahead = now_micros() + HOUR;
    write(node, "cell.orders", 1, "early", ahead);
    let exporter = watch(node, "cell");
    for (source, database) in [("sstable", ""), ("cql", "main")] {
        let labels = [
            ("source", source),
            ("database", database),
            ("table", "orders"),
        ];
        assert_lead(&exporter, &labels, ahead);
    }
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn the_nodes_own_tables_are_readable_and_clean() {
    for keyspace in ["system", "system_schema"] {
        let directory = Cassandra::shared().keyspace_directory(keyspace);
        let Finished { code, stdout, .. } = scan(&directory, &[]);
        assert_eq!(code, Some(0), "{stdout}");
    }
}

/// Two writers update one cell 50 ms apart, and the first one's clock is fast by this much. Gives
/// what Cassandra kept, and the view of a third host, after all three have measured each other.
fn founding_case(id: i32, fast_millis: i64) -> (String, Scrape, [Exporter; 3]) {
    let node = Cassandra::shared();
    let (first, second) = wait_for("two moments about 50 ms apart", || {
        let first = now_micros();
        thread::sleep(Duration::from_millis(50));
        Some((first, now_micros())).filter(|(first, second)| second - first < 60_000)
    });
    write(
        node,
        "founding.orders",
        id,
        "first",
        first + fast_millis * 1_000,
    );
    write(node, "founding.orders", id, "second", second);

    let hosts = Exporter::mesh([&format!("{fast_millis}ms"), "0s", "0s"]);
    let view = hosts[2].scrape_until("both writers are judged", |scrape| {
        scrape.peers("within") + scrape.peers("over") == 2
    });
    (read(node, "founding.orders", id).unwrap(), view, hosts)
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn a_writer_200_ms_fast_makes_cassandra_lose_an_update_and_is_named() {
    let (kept, view, [fast, sound, third]) = founding_case(1, 200);
    assert_eq!(kept, "first");
    assert!(view.value("clockskew_offset_spread_lower_bound_seconds", &[]) > 0.1);
    third.scrape_until("only the fast writer is named", |scrape| {
        let named = [&fast, &sound].map(|it| scrape.peer("clockskew_peer_outlier", it.peers));
        named == [Some(1.0), Some(0.0)]
    });
    fast.scrape_until("it names itself", |it| {
        it.get("clockskew_node_outlier", &[]) == Some(1.0)
    });
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn with_equal_clocks_no_update_is_lost_and_nobody_is_named() {
    let (kept, view, _) = founding_case(2, 0);
    assert_eq!(kept, "second");
    assert_eq!(view.peers("within"), 2);
    assert_eq!(view.sum("clockskew_peer_outlier", &[]), 0.0);
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn the_nodes_clock_is_measured_and_members_that_are_down_are_listed() {
    let node = Cassandra::shared();
    let config = node.config("main", &[]);
    let exporter = Exporter::builder().config(config).offset("-200ms").start();
    let scrape = assert_clock_offset(&exporter, node.address, 0.2);
    assert_eq!(scrape.value(GENERATOR_LEAD, &[]), 0.0);
    assert_eq!(scrape.get(MAX_LEAD, &[]), None);
    let up = scrape.all("clockskew_database_node_up", &[]);
    assert_eq!(up.len(), MEMBERS.len());
    assert_eq!(up.iter().filter(|node| node.value == 1.0).count(), 1);
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn sampling_sees_unflushed_cells_and_collections_under_any_name() {
    let node = Cassandra::shared();
    let exporter = Exporter::start(&node.config("main", &["sampled.Mixed"]));
    assert_eq!(
        scrape_when(&exporter, "main", "up").value(MAX_LEAD, &[]),
        0.0
    );
    let change = |hours: i64, change: &str| {
        let ahead = now_micros() + hours * HOUR;
        let row = r#""A" = 1 AND b = 2 AND c = 3"#;
        run_at(
            node,
            ahead,
            &format!(r#"UPDATE sampled."Mixed" SET {change} WHERE {row}"#),
        );
        ahead
    };
    let of_collection = change(2, "tags = tags + {'a'}");
    let of_cell = change(1, r#""odd ""name" = 'a'"#);
    // Only from 5.0 has a collection a write time.
    let seen = match Release::under_test() {
        Release::V4_1 => of_cell,
        Release::V5_0 => of_collection,
    };
    assert_lead(&exporter, &[("table", "Mixed")], seen);
    assert_lead(
        &exporter,
        &[("table", "Mixed")],
        change(3, r#""odd ""name" = 'b'"#),
    );
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn small_samples_reach_every_row_and_keep_a_finding_until_it_is_deleted() {
    let node = Cassandra::shared();
    let ahead = now_micros() + HOUR;
    (0..60).for_each(|id| write(node, "sampled.many", id, "sound", now_micros()));
    write(node, "sampled.many", 7, "early", ahead);
    let exporter = Exporter::start(&(node.config("main", &["sampled.many"]) + "sample_rows = 10"));
    assert_lead(&exporter, &[], ahead);

    let (mut scans, mut last_age) = (0, 0.0);
    wait_until("three more scans", || {
        let scrape = exporter.scrape();
        assert_eq!(findings(&scrape), ["sampled.many"], "{}", exporter.log());
        let age = scrape.value("clockskew_stored_scan_age_seconds", &[]);
        scans += usize::from(age < std::mem::replace(&mut last_age, age));
        scans >= 3
    });

    run_at(node, ahead, "DELETE FROM sampled.many WHERE id = 7");
    exporter.scrape_until("no lead", |it| it.get(MAX_LEAD, &[]) == Some(0.0));
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn each_refusal_has_its_reason_and_no_password_is_shown() {
    let node = Cassandra::shared();
    let wrong = "user = 'clockskew'\npassword_env = 'WRONG'\n";
    let cases = [
        ("good", "up", node.config("good", &[])),
        ("anonymous", "auth", node.connection("anonymous")),
        ("wrong", "auth", node.connection("wrong") + wrong),
        (
            "closed",
            "denied",
            node.config("closed", &["closed.orders"]),
        ),
        (
            "missing",
            "schema",
            node.config("missing", &["cell.\"x; DROP\""]),
        ),
        (
            "keys",
            "schema",
            node.config("keys", &["sampled.keys_only"]),
        ),
    ];
    let config: String = cases.iter().map(|(.., config)| config.as_str()).collect();
    let exporter = Exporter::builder().config(config).arg("--log.level=debug");
    let exporter = exporter.env("WRONG", "s3cret but wrong").start();
    for (name, state, _) in cases {
        scrape_when(&exporter, name, state);
    }
    assert_never_shown(&exporter, &PASSWORD[..6]);
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn tls_verifies_the_authority_and_the_name() {
    let node = Cassandra::shared();
    let folder = TempDir::new().unwrap();
    let (ca, other_ca) = (
        &node.certificates.ca,
        Certificates::create(folder.path()).ca,
    );
    let cases = [
        ("address", "up", format!("ca_file = {ca:?}")),
        (
            "name",
            "up",
            format!("ca_file = {ca:?}, server_name = 'db.test'"),
        ),
        (
            "other-name",
            "tls",
            format!("ca_file = {ca:?}, server_name = 'other.test'"),
        ),
        ("other-ca", "tls", format!("ca_file = {other_ca:?}")),
    ];
    let sections = cases.iter().map(|(name, _, tls)| {
        node.config(name, &[]) + &format!("all_nodes = false\ntls = {{ {tls} }}\n")
    });
    let exporter = Exporter::start(&sections.collect::<String>());
    for (name, state, _) in cases {
        let scrape = scrape_when(&exporter, name, state);
        let nodes = scrape.all("clockskew_database_node_up", &[("database", name)]);
        assert_eq!(nodes.len(), usize::from(state == "up"));
    }
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn members_become_peers_and_data_centres_become_zones() {
    let node = Cassandra::shared();
    let port = free_port();
    let member = |byte| SocketAddr::from(([127, 0, 0, byte], port));
    let discovery =
        node.config("main", &[]) + &format!("discover_peers = true\npeer_port = {port}");
    let mut far: Vec<_> = FAR_MEMBERS
        .map(|byte| Exporter::builder().peers_address(member(byte)).start())
        .collect();

    let peers = "[peers]\ninterval = '200ms'\nmesh_limit = 4\nwitnesses = 1\nzone = 'far'\n";
    let exporter = Exporter::start(&(peers.to_owned() + &discovery));
    let scrape = exporter.scrape_until("every member of the zone is probed", |scrape| {
        let mut far = FAR_MEMBERS;
        far.all(|byte| scrape.peer("clockskew_peer_up", member(byte)) == Some(1.0))
    });
    let source = [("mechanism", "cassandra"), ("source", "main")];
    let listed = scrape.value("clockskew_discovery_targets", &source);
    assert_eq!(listed as usize, MEMBERS.len());
    // The zone's three, and at most one witness with two stand-ins.
    assert!(scrape.all("clockskew_peer_up", &[]).len() <= 6, "{scrape}");

    // A member needs no setting of its own to know its zone.
    let [own, other] = [FAR_MEMBERS.start(), FAR_MEMBERS.end()].map(|&byte| member(byte));
    far.remove(0);
    let exporter = Exporter::builder()
        .config(&discovery)
        .peers_address(own)
        .start();
    exporter.scrape_until("it knows its data centre, and a peer's", |scrape| {
        let status = exporter.get("/api/v1/status").json();
        let mut peers = status["peers"].as_array().unwrap().iter();
        scrape.get("clockskew_zone_info", &[("clock_zone", "far")]) == Some(1.0)
            && peers.any(|it| it["peer"] == other.to_string() && it["zone"] == "far")
    });
}
