//! One Cassandra node that all tests share, because it takes so long to start.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::SocketAddr;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use scylla::client::execution_profile::ExecutionProfile;
use scylla::client::session::Session;
use scylla::client::session_builder::SessionBuilder;
use scylla::response::query_result::QueryResult;
use scylla::statement::{Consistency, Statement};
use tempfile::TempDir;
use tokio::runtime::Runtime;

use super::{Certificates, PASSWORD, runtime};
use crate::support::{free_address, free_port, repository, tool_path, wait_for, wait_for_within};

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

const OPTIONS: &str = "-Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData
    -Dcassandra-foreground=yes -Dcassandra.clock=SteppableClock -Dcassandra.storagedir=.
    -Dcassandra.triggers_dir=. -Djava.io.tmpdir=.
    -Dcassandra.skip_wait_for_gossip_to_settle=0 -Dcassandra.ring_delay_ms=0
    -Dcassandra.superuser_setup_delay_ms=0 -Dcassandra.auth_bcrypt_gensalt_log2_rounds=4
    -Djava.net.preferIPv4Stack=true -Dchronicle.analytics.disable=true";
const OPENED_PACKAGES: &str = "java.base/java.io java.base/java.lang java.base/java.lang.ref
    java.base/java.lang.reflect java.base/java.nio java.base/java.util java.base/sun.nio.ch
    java.base/java.util.concurrent java.base/java.util.concurrent.atomic
    java.base/jdk.internal.misc java.base/jdk.internal.ref java.rmi/sun.rmi.registry
    java.management/com.sun.jmx.remote.security jdk.management/com.sun.management.internal";

pub struct Cassandra {
    pub address: SocketAddr,
    pub certificates: Certificates,
    folder: PathBuf,
    /// The node stops when this process ends and its input closes.
    node: Child,
    session: Session,
    runtime: Runtime,
}

impl Cassandra {
    pub fn shared() -> &'static Self {
        static NODE: LazyLock<Cassandra> = LazyLock::new(Cassandra::start);
        &NODE
    }

    fn start() -> Self {
        let folder = TempDir::new().unwrap().keep();
        let (address, certificates) = (free_address(), Certificates::create(&folder));
        let settings = include_str!("cassandra.yaml")
            .replace("STORAGE_PORT", &free_port().to_string())
            .replace("NATIVE_PORT", &address.port().to_string())
            .replace("SERVER_PEM", certificates.server.to_str().unwrap())
            .replace("CA_PEM", certificates.ca.to_str().unwrap());
        fs::write(folder.join("cassandra.yaml"), settings).unwrap();
        fs::write(folder.join("password"), format!("{PASSWORD}\r\n")).unwrap();

        let output = File::create(folder.join("log")).unwrap();
        let mut log = File::open(folder.join("log")).unwrap();
        let mut node = launch(&folder, &output);
        let mut text = String::new();
        wait_for_within(Duration::from_secs(300), "Cassandra starts", || {
            let exit = node.try_wait().unwrap();
            log.read_to_string(&mut text).unwrap();
            assert!(exit.is_none(), "Cassandra stopped:\n{text}");
            let ready = ["Startup complete", "Created default superuser"];
            ready.iter().all(|line| text.contains(line)).then_some(())
        });

        let runtime = runtime();
        let profile = ExecutionProfile::builder().consistency(Consistency::One);
        let builder = SessionBuilder::new()
            .known_node_addr(address)
            .user("cassandra", "cassandra")
            .fetch_schema_metadata(false)
            .auto_await_schema_agreement(false)
            .default_execution_profile_handle(profile.build().into_handle());
        let session = wait_for("a session", || runtime.block_on(builder.build()).ok());
        let node = Self {
            address,
            certificates,
            folder,
            node,
            session,
            runtime,
        };
        node.populate();
        node
    }

    fn populate(&self) {
        self.run(format!(
            "CREATE ROLE clockskew WITH LOGIN = true AND PASSWORD = '{PASSWORD}'"
        ));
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

    #[track_caller]
    pub fn run(&self, statement: impl Into<Statement>) -> QueryResult {
        let result = self.session.query_unpaged(statement, ());
        self.runtime.block_on(result).unwrap()
    }

    pub fn set_clock_offset(&self, millis: i64) {
        writeln!(self.node.stdin.as_ref().unwrap(), "{millis}").unwrap();
    }

    pub fn keyspace_directory(&self, keyspace: &str) -> PathBuf {
        self.folder.join("data").join(keyspace)
    }

    pub fn commit_log(&self) -> PathBuf {
        self.folder.join("commitlog")
    }

    /// A `[[cassandra]]` section without credentials. More keys may be appended.
    pub fn connection(&self, name: &str) -> String {
        let node = self.address;
        format!("\n[[cassandra]]\nname = '{name}'\nnodes = ['{node}']\ninterval = '500ms'\n")
    }

    /// The same with credentials, sampling these tables.
    pub fn config(&self, name: &str, tables: &[&str]) -> String {
        let password = self.folder.join("password");
        self.connection(name)
            + &format!("user = 'clockskew'\npassword_file = {password:?}\ntables = {tables:?}\n")
    }
}

/// A static is never dropped, so a shell removes the folder once the node has stopped.
fn launch(folder: &Path, log: &File) -> Child {
    let jars = tool_path("cassandra").display().to_string();
    let logging = repository("tests/e2e/stored/servers/logback.xml");
    let opened = OPENED_PACKAGES.split_whitespace();
    Command::new("sh")
        .args(["-c", r#"java "$@"; rm -rf "$0""#])
        .arg(folder)
        .args(OPTIONS.split_whitespace())
        .args(opened.map(|package| format!("--add-opens={package}=ALL-UNNAMED")))
        .arg(format!("-javaagent:{jars}/jamm-0.4.0.jar"))
        .arg(format!(
            "-Dcassandra.config=file://{}/cassandra.yaml",
            folder.display()
        ))
        .arg(format!("-Dlogback.configurationFile={}", logging.display()))
        .args(["-cp", &format!("{jars}:{jars}/*")])
        .arg("org.apache.cassandra.service.CassandraDaemon")
        .current_dir(folder)
        .stdin(Stdio::piped())
        .stdout(log.try_clone().unwrap())
        .stderr(log.try_clone().unwrap())
        .spawn()
        .unwrap()
}
