//! Against two real Cassandra nodes, each a data centre, with certificates as guides make them.

use std::fs;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use scylla::statement::{Consistency, Statement};

use super::cassandra::{GENERATOR_LEAD, run_at};
use super::clients::{DOUBT, UNWATCHED};
use super::servers::{Cassandra, HomeMade, Setup};
use super::*;
use crate::support::wait_until;

const TLS: &str = "client_encryption_options:\n  enabled: true\n  optional: true\n";
const SCHEMA: [&str; 3] = [
    "CREATE KEYSPACE far WITH replication = {'class': 'NetworkTopologyStrategy', 'Far': 1}",
    "CREATE TABLE far.orders (id int PRIMARY KEY, state text)",
    "CREATE TABLE far.stamps (id int PRIMARY KEY, state text)",
];

struct Pair {
    /// Shows a self-signed certificate from `keytool`.
    near: Cassandra,
    /// Shows one of version 1, and speaks only TLS 1.2. One test steps its clock.
    far: Cassandra,
    certificates: HomeMade,
}

impl Pair {
    /// It runs only for as long as some test holds it.
    fn shared() -> Arc<Self> {
        static PAIR: Mutex<Weak<Pair>> = Mutex::new(Weak::new());
        let mut running = PAIR.lock().unwrap_or_else(PoisonError::into_inner);
        let pair = running.upgrade().unwrap_or_else(|| Arc::new(Self::start()));
        *running = Arc::downgrade(&pair);
        pair
    }

    fn start() -> Self {
        let certificates = HomeMade::with_keystores();
        let [near, far] = ["keytool.jks", "version-1.p12"].map(|name| {
            let (path, trusted) = (certificates.path(name), certificates.path("keytool.jks"));
            format!("{TLS}  keystore: {path:?}\n  keystore_password: cassandra\n")
                + &format!("  truststore: {trusted:?}\n  truststore_password: cassandra\n")
        });
        let far = far + "  accepted_protocols: [TLSv1.2]\n";
        let [near, far] = Cassandra::cluster([("Near", &near), ("Far", &far)].map(
            |(data_centre, settings)| Setup {
                data_centre,
                settings,
                ..Setup::default()
            },
        ));
        for statement in SCHEMA {
            far.run(statement);
        }
        wait_until("each node reaches the table", || {
            near.try_run("SELECT * FROM far.stamps").is_ok()
        });
        Self {
            near,
            far,
            certificates,
        }
    }
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn a_keyspace_with_no_replica_in_the_asked_data_centre_is_sampled() {
    let Pair { near, far, .. } = &*Pair::shared();
    let mut local = Statement::new("SELECT * FROM far.orders");
    local.set_consistency(Consistency::LocalOne);
    let refusal = near.try_run(local).unwrap_err().to_string();
    assert!(refusal.contains("Cannot achieve consistency"), "{refusal}");

    let ahead = now_micros() + HOUR;
    run_at(
        far,
        ahead,
        "UPDATE far.orders SET state = 'early' WHERE id = 1",
    );
    let exporter = Exporter::start(&(near.config("main", &["far.orders"]) + "all_nodes = false"));
    assert_lead(&exporter, &[("keyspace", "far")], ahead);
    scrape_when(&exporter, "main", "up");
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn a_client_of_any_contacted_node_is_counted() {
    let Pair { near, far, .. } = &*Pair::shared();
    let _client = far.connect_from([127, 0, 7, 1], "application");
    let config = near.connection("all") + &near.connection("near") + "all_nodes = false";
    Exporter::start(&config).scrape_until("only one sees the client", |scrape| {
        let counts = ["all", "near"].map(|name| scrape.get(UNWATCHED, &[("database", name)]));
        counts == [Some(1.0), Some(0.0)]
    });
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn each_node_is_reached_only_if_its_own_certificate_is_pinned() {
    let pair = Pair::shared();
    let Pair { near, far, .. } = &*pair;
    let file = |name| pair.certificates.path(name);
    let both = pair.certificates.join(["keytool.crt", "version-1.crt"]);
    let cases = [
        ("both", near, "pinned_file", both.clone(), 2),
        ("binary", near, "pinned_file", file("keytool.cer"), 1),
        ("other", far, "pinned_file", file("keytool.crt"), 0),
        ("self-signed", near, "ca_file", file("keytool.crt"), 0),
        ("version-1", far, "ca_file", file("root.crt"), 0),
    ];
    let sections = cases.iter().map(|(name, node, key, path, _)| {
        node.connection(name).replace("500ms", "2s") + &format!("tls.{key} = {path:?}\n")
    });
    let exporter = Exporter::start(&sections.collect::<String>());
    for (name, .., reached) in cases {
        scrape_when(&exporter, name, if reached == 0 { "tls" } else { "up" });
        exporter.scrape_until(&format!("{name} reaches {reached}"), |scrape| {
            scrape.sum("clockskew_database_node_up", &[("database", name)]) == f64::from(reached)
        });
    }
    assert_pinning_is_advised(&exporter);
    let unreached = [("database", "binary"), ("reason", "unreached")];
    exporter.scrape_until("one node's clients are not taken for all", |scrape| {
        scrape.get(DOUBT, &unreached).is_some()
    });

    // A pin that is added takes no reload, although the other node never stopped answering.
    fs::copy(both, file("keytool.cer")).unwrap();
    exporter.scrape_until("the second node is reached", |scrape| {
        scrape.sum("clockskew_database_node_up", &[("database", "binary")]) == 2.0
    });
}

#[test]
#[ignore = "needs Cassandra; run tests/run"]
fn after_a_step_back_now_leads_and_so_may_the_nodes_own_stamps_but_not_a_drivers() {
    const WRITE: &str = "UPDATE far.stamps SET state = 'a' WHERE id =";
    let far = &Pair::shared().far;
    let exporter = Exporter::start(&(far.connection("main") + "all_nodes = false"));
    let scrape = assert_clock_offset(&exporter, far.address, 0.0);
    assert_eq!(scrape.value(GENERATOR_LEAD, &[]), 0.0);

    // It stamps a write while it is one hour fast, and is only read while it is two.
    let step_to = |hours: i64| {
        far.set_clock_offset(hours * 3_600_000);
        exporter.scrape_until("the step is seen", |scrape| {
            let seen = scrape.get(CLOCK_OFFSET, &[]);
            seen.is_some_and(|seen| (seen - hours as f64 * 3_600.0).abs() < 0.1)
        });
    };
    step_to(1);
    far.run(format!("{WRITE} 1"));
    step_to(2);
    step_to(0);
    exporter.scrape_until("now() leads by nearly two hours", |scrape| {
        let lead = scrape.get(GENERATOR_LEAD, &[]);
        lead.is_some_and(|lead| (6_900.0..7_200.0).contains(&lead))
    });

    far.run(format!("{WRITE} 2"));
    run_at(far, now_micros(), &format!("{WRITE} 3"));
    let [by_node, by_driver] = [2, 3].map(|id| {
        let query = format!("SELECT writetime(state) FROM far.stamps WHERE id = {id}");
        far.rows::<(i64,)>(&query)[0].0 - now_micros()
    });
    // One hour, unless its housekeeping wrote during the second step.
    println!("the node stamps {} s ahead", by_node / 1_000_000);
    assert!((HOUR * 9 / 10..2 * HOUR).contains(&by_node) && by_driver < 0);
}
