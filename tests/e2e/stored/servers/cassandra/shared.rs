//! One node that most tests share, because it takes so long to start. Its clock is right.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use super::{Cassandra, PASSWORD};

const SETTINGS: &str = "
authenticator: PasswordAuthenticator
authorizer: CassandraAuthorizer
client_encryption_options:
  enabled: true
  optional: true
  ssl_context_factory:
    class_name: org.apache.cassandra.security.PEMBasedSslContextFactory
  keystore: SERVER_PEM
  truststore: CA_PEM
";

/// The last bytes of the members' loopback addresses. The first is the node, and the rest are rows
/// in its member list, as nodes that are down would be.
pub const MEMBERS: RangeInclusive<u8> = 1..=20;
/// Those in the data centre `Far`.
pub const FAR_MEMBERS: RangeInclusive<u8> = 18..=20;

/// Each test has a keyspace, so that none sees another's data.
const KEYSPACES: [&str; 5] = ["tombstone", "cell", "founding", "sampled", "closed"];
const TABLES: [&str; 7] = [
    "tombstone.orders (id int PRIMARY KEY, state text) WITH memtable_flush_period_in_ms = 500",
    "cell.orders (id int PRIMARY KEY, state text) WITH memtable_flush_period_in_ms = 500",
    "founding.orders (id int PRIMARY KEY, state text)",
    r#"sampled."Mixed" ("A" int, b int, c int, "odd ""name" text, tags set<text>,
        PRIMARY KEY (("A", b), c))"#,
    "sampled.many (id int PRIMARY KEY, state text)",
    "sampled.keys_only (id int PRIMARY KEY)",
    "closed.orders (id int PRIMARY KEY, state text)",
];

impl Cassandra {
    pub fn shared() -> &'static Self {
        static NODE: LazyLock<Cassandra> = LazyLock::new(|| {
            let node = Cassandra::start(SETTINGS);
            node.populate();
            node
        });
        &NODE
    }

    fn populate(&self) {
        self.run(format!(
            "CREATE ROLE clockskew WITH LOGIN = true AND PASSWORD = '{PASSWORD}'"
        ));
        self.run("GRANT SELECT ON system_views.clients TO clockskew");
        for keyspace in KEYSPACES {
            let replication = "{'class': 'SimpleStrategy', 'replication_factor': 1}";
            self.run(format!(
                "CREATE KEYSPACE {keyspace} WITH replication = {replication}"
            ));
            if keyspace != "closed" {
                self.run(format!("GRANT SELECT ON KEYSPACE {keyspace} TO clockskew"));
            }
        }
        for table in TABLES {
            self.run(format!("CREATE TABLE {table}"));
        }
        for member in MEMBERS.skip(1) {
            let far = FAR_MEMBERS.contains(&member);
            let data_centre = if far { "Far" } else { "datacenter1" };
            self.run(format!(
                "INSERT INTO system.peers (peer, rpc_address, data_center, rack, host_id, tokens) \
                VALUES ('127.0.0.{member}', '127.0.0.{member}', '{data_centre}', 'rack1', uuid(), \
                {{'{member}'}})"
            ));
        }
    }
}
