//! Against a real PostgreSQL, whose own time zone is nine hours ahead of UTC.

use tempfile::TempDir;

use super::servers::{Certificates, HomeMade, PASSWORD, Postgres};
use super::*;

const ORDERS: &str = "CREATE TABLE orders (id int, created_at timestamptz, local_at timestamp)";
const OLDEST_TRANSACTION: &str = "clockskew_database_oldest_write_transaction_seconds";

fn sql_time(micros: i64) -> String {
    format!(
        "'{}'::timestamptz",
        jiff::Timestamp::from_microsecond(micros).unwrap()
    )
}

#[test]
#[ignore = "needs PostgreSQL; run tests/run"]
fn a_future_created_at_is_found_and_infinity_neither_counts_nor_hides_it() {
    let server = Postgres::start(&format!(
        "{ORDERS}; CREATE TABLE empty (at timestamptz);
        CREATE TABLE dawn AS SELECT '-infinity'::timestamptz AS at;
        INSERT INTO orders (created_at) VALUES (now()), (NULL), ('infinity'), ('-infinity')"
    ));
    let config = server.config("main", &["orders.created_at", "dawn.at"]);
    let exporter = Exporter::start(&(config + &server.config("empty", &["empty.at"])));
    for name in ["main", "empty"] {
        let scrape = scrape_when(&exporter, name, "up");
        assert_eq!(scrape.value(MAX_LEAD, &[("database", name)]), 0.0);
    }

    let ahead = now_micros() + HOUR;
    server.run(&format!(
        "INSERT INTO orders VALUES (1, {})",
        sql_time(ahead)
    ));
    let labels = [
        ("source", "postgres"),
        ("database", "main"),
        ("keyspace", "public"),
    ];
    assert_lead(&exporter, &labels, ahead);
    assert_eq!(findings(&exporter.scrape()), ["public.orders"]);

    server.run("INSERT INTO orders VALUES (2, '294276-12-31 23:59:59+00')");
    exporter.scrape_until("the last possible date", |it| it.sum(FINDING, &[]) > 9e12);
}

#[test]
#[ignore = "needs PostgreSQL; run tests/run"]
fn a_column_without_a_time_zone_is_read_in_the_servers_zone_or_the_one_given() {
    let ahead = now_micros() + HOUR;
    // In New York, 01:30 on this day comes at 05:30 UTC and again an hour later.
    let first_half_past_one = "2060-11-07T05:30:00Z".parse::<jiff::Timestamp>().unwrap();
    let server = Postgres::start(&format!(
        "{ORDERS}; INSERT INTO orders (local_at) VALUES ({});
        CREATE TABLE autumn AS SELECT '2060-11-07 01:30'::timestamp AS at",
        sql_time(ahead)
    ));
    let exporter = Exporter::start(
        &[
            server.config("tokyo", &["orders.local_at"]),
            server.config("utc", &["orders.local_at"]) + "time_zone = 'UTC'",
            server.config("new-york", &["autumn.at"]) + "time_zone = 'America/New_York'",
            server.config("typo", &["orders.local_at"]) + "time_zone = 'Asia/Tokio'",
        ]
        .concat(),
    );
    assert_lead(&exporter, &[("database", "tokyo")], ahead);
    assert_lead(&exporter, &[("database", "utc")], ahead + 9 * HOUR);
    assert_lead(
        &exporter,
        &[("database", "new-york")],
        first_half_past_one.as_microsecond(),
    );
    scrape_when(&exporter, "typo", "config");
}

#[test]
#[ignore = "needs PostgreSQL; run tests/run"]
fn an_open_transaction_counts_only_if_it_has_written() {
    let server = Postgres::start(ORDERS);
    let _reader = server.run("BEGIN; SELECT * FROM orders");
    let exporter = Exporter::start(&server.config("main", &[]));
    assert_eq!(
        scrape_when(&exporter, "main", "up").value(OLDEST_TRANSACTION, &[]),
        0.0
    );
    let age_until = |what, holds: fn(f64) -> bool| {
        let age = |scrape: &Scrape| scrape.get(OLDEST_TRANSACTION, &[]);
        age(&exporter.scrape_until(what, |scrape| age(scrape).is_some_and(holds))).unwrap()
    };

    let began = now_micros();
    let writer = server.run("BEGIN; INSERT INTO orders VALUES (1, now())");
    let age = age_until("the writer is a second old", |age| age > 1.0);
    assert!(age <= (now_micros() - began) as f64 / 1e6);
    drop(writer);
    age_until("the writer has gone", |age| age == 0.0);

    server.run("BEGIN; INSERT INTO orders VALUES (2, now()); PREPARE TRANSACTION 'left'");
    age_until("a prepared transaction counts", |age| age > 0.5);
}

#[test]
#[ignore = "needs PostgreSQL; run tests/run"]
fn the_servers_clock_is_measured_and_an_outage_leaves_no_stale_reading() {
    let mut server = Postgres::start(ORDERS);
    let config = server.config("main", &["orders.created_at"]);
    let exporter = Exporter::builder().config(config).offset("200ms").start();
    assert_clock_offset(&exporter, server.address, -0.2);

    server.stop();
    let scrape = scrape_when(&exporter, "main", "connect");
    assert_eq!(
        (scrape.get(CLOCK_OFFSET, &[]), scrape.get(MAX_LEAD, &[])),
        (None, None)
    );
    server.start_again();
    scrape_when(&exporter, "main", "up");
}

#[test]
#[ignore = "needs PostgreSQL; run tests/run"]
fn a_locked_table_times_out_and_the_others_are_still_read_under_any_name() {
    let server = Postgres::start(&format!(
        r#"{ORDERS}; CREATE TABLE "A ""b""; --" AS SELECT now() + '1 day' AS "createdAt""#
    ));
    let lock = server.run("BEGIN; LOCK orders");
    let columns = ["orders.created_at", r#""A ""b""; --".createdAt"#];
    let exporter = Exporter::start(&(server.config("main", &columns) + "timeout = '500ms'"));
    exporter.scrape_until("the other table", |it| {
        findings(it) == [r#"public.A "b"; --"#]
    });
    scrape_when(&exporter, "main", "timeout");
    drop(lock);
    scrape_when(&exporter, "main", "up");
}

#[test]
#[ignore = "needs PostgreSQL; run tests/run"]
fn each_refusal_has_its_reason_and_no_password_is_shown() {
    let server = Postgres::start(&format!(
        "{ORDERS}; CREATE TABLE fenced (at timestamptz); ALTER TABLE fenced ENABLE ROW LEVEL SECURITY;
        CREATE FUNCTION write() RETURNS timestamptz SECURITY DEFINER LANGUAGE sql
            AS 'INSERT INTO orders VALUES (1, now()) RETURNING created_at';
        CREATE VIEW writer AS SELECT write() AS at"
    ));
    server.run(
        "CREATE TABLE closed (at timestamptz, secret text);
        CREATE TABLE narrow (LIKE closed); GRANT SELECT (at) ON narrow TO clockskew;
        CREATE ROLE plain LOGIN",
    );
    let socket = |name| {
        let folder = server.folder().to_str().unwrap();
        server
            .connection(name, "plain")
            .replace("127.0.0.1", folder)
    };
    let password = |name, key: &str| server.connection(name, "clockskew") + key;
    let cases = [
        ("narrow", "up", server.config("narrow", &["narrow.at"])),
        ("env", "up", password("env", "password_env = 'RIGHT'")),
        ("wrong", "auth", password("wrong", "password_env = 'WRONG'")),
        ("none", "auth", password("none", "")),
        (
            "unset",
            "config",
            password("unset", "password_env = 's3cret'"),
        ),
        (
            "no-file",
            "config",
            password("no-file", "password_file = 'missing'"),
        ),
        ("closed", "denied", server.config("closed", &["closed.at"])),
        ("fenced", "denied", server.config("fenced", &["fenced.at"])),
        ("table", "schema", server.config("table", &["missing.at"])),
        (
            "column",
            "schema",
            server.config("column", &["orders.missing"]),
        ),
        (
            "integer",
            "schema",
            server.config("integer", &["orders.id"]),
        ),
        ("writer", "query", server.config("writer", &["writer.at"])),
        ("blind", "denied", socket("blind")),
        (
            "modest",
            "up",
            socket("modest") + "write_transactions = false",
        ),
    ];
    let config: String = cases.iter().map(|(.., config)| config.as_str()).collect();
    let exporter = Exporter::builder().config(config.replace("200ms", "1s"));
    let exporter = exporter
        .env("RIGHT", PASSWORD)
        .env("WRONG", "s3cret but wrong");
    let exporter = exporter.arg("--log.level=debug").start();
    for (name, state, _) in cases {
        scrape_when(&exporter, name, state);
    }
    exporter.wait_for_log("read-only transaction");
    assert_never_shown(&exporter, &PASSWORD[..6]);
}

#[test]
#[ignore = "needs PostgreSQL; run tests/run"]
fn tls_verifies_the_server_and_can_identify_the_client() {
    let server = Postgres::start(ORDERS);
    let folder = TempDir::new().unwrap();
    let other_ca = Certificates::create(folder.path()).ca;
    let Certificates { ca, client, .. } = &server.certificates;
    let trusting = format!("tls.ca_file = {ca:?}\n");
    let identity = format!("{trusting}tls.cert_file = {client:?}\ntls.key_file = {client:?}");
    let cases = [
        ("address", "up", "encrypted", trusting.clone()),
        (
            "name",
            "up",
            "encrypted",
            trusting.clone() + "tls.server_name = 'db.test'",
        ),
        (
            "other-name",
            "tls",
            "encrypted",
            trusting + "tls.server_name = 'other.test'",
        ),
        (
            "other-ca",
            "tls",
            "encrypted",
            format!("tls.ca_file = {other_ca:?}"),
        ),
        (
            "no-ca",
            "config",
            "encrypted",
            "tls.ca_file = 'missing'".into(),
        ),
        ("clear", "auth", "encrypted", String::new()),
        ("identity", "up", "certified", identity),
    ];
    assert_tls_states(&server, &cases);
}

#[test]
#[ignore = "needs PostgreSQL and openssl; run tests/run"]
fn certificates_from_the_manual_are_refused_with_advice_and_work_once_pinned() {
    let (mut server, made) = (Postgres::start(ORDERS), HomeMade::create());
    let [root, cert, key] = ["root.crt", "certified.crt", "certified.key"].map(|it| made.path(it));
    for (name, version) in [
        ("root", "TLSv1.3"),
        ("version-1", "TLSv1.2"),
        ("version-1", "TLSv1.3"),
        ("cn-only", "TLSv1.3"),
    ] {
        let [shown, its_key] = ["crt", "key"].map(|it| made.path(&format!("{name}.{it}")));
        server.restart_with(&[
            ("ssl_cert_file", shown.to_str().unwrap()),
            ("ssl_key_file", its_key.to_str().unwrap()),
            ("ssl_ca_file", root.to_str().unwrap()),
            ("ssl_max_protocol_version", version),
        ]);
        let pinned = format!("tls.pinned_file = {shown:?}\n");
        let identity = format!("{pinned}tls.cert_file = {cert:?}\ntls.key_file = {key:?}");
        let signed = format!("tls = {{ ca_file = {root:?}, server_name = 'db.test' }}");
        let cases = [
            ("pinned", "up", "encrypted", pinned),
            ("identity", "up", "certified", identity),
            (
                "other",
                "tls",
                "encrypted",
                format!("tls.pinned_file = {cert:?}"),
            ),
            ("signed", "tls", "encrypted", signed),
        ];
        assert_pinning_is_advised(&assert_tls_states(&server, &cases));
    }
}

/// Each case is a connection's name, its expected state, its user and its `tls` keys.
#[track_caller]
fn assert_tls_states(server: &Postgres, cases: &[(&str, &str, &str, String)]) -> Exporter {
    let sections = cases.iter().map(|(name, _, user, tls)| {
        server.connection(name, user) + "password_env = 'PASSWORD'\n" + tls
    });
    let exporter = Exporter::builder().config(sections.collect::<String>().replace("200ms", "1s"));
    let exporter = exporter.env("PASSWORD", PASSWORD).start();
    for (name, state, ..) in cases {
        scrape_when(&exporter, name, state);
    }
    exporter
}
