//! Cassandra nodes on loopback.

mod client;
mod jvm;
mod shared;

use std::net::SocketAddr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{array, fs};

use scylla::deserialize::row::DeserializeRow;
use scylla::response::query_result::QueryResult;
use scylla::statement::Statement;

use self::client::Client;
use self::jvm::Jvm;
pub use self::jvm::Release;
pub use self::shared::{FAR_MEMBERS, MEMBERS};
use super::{Certificates, PASSWORD};
use crate::support::{free_port, wait_until};

const READY: &str = "Startup complete";

/// How a node differs from the usual.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub data_centre: &'a str,
    /// Lines of `cassandra.yaml`, which replace those of the same key. `SERVER_PEM` and `CA_PEM`
    /// stand for its `certificates`.
    pub settings: &'a str,
    pub java_options: &'a str,
}

impl Default for Setup<'_> {
    fn default() -> Self {
        Self {
            data_centre: "datacenter1",
            settings: "",
            java_options: "",
        }
    }
}

pub struct Cassandra {
    pub address: SocketAddr,
    pub certificates: Certificates,
    jmx_port: u16,
    client: OnceLock<Client>,
    jvm: Jvm,
}

impl Cassandra {
    /// A node of one's own, with these [settings](Setup::settings).
    pub fn start(settings: &str) -> Self {
        let [node] = Self::cluster([Setup {
            settings,
            ..Setup::default()
        }]);
        node
    }

    /// On 127.0.0.1 and the addresses after it. All are seeds, so that they can start at once.
    pub fn cluster<const N: usize>(setups: [Setup; N]) -> [Self; N] {
        let (storage_port, native_port) = (free_port(), free_port());
        let at = |index, port| SocketAddr::from(([127, 0, 0, index as u8 + 1], port));
        let seeds: [_; N] = array::from_fn(|index| at(index, storage_port).to_string());
        let common = include_str!("cassandra.yaml")
            .replace("STORAGE_PORT", &storage_port.to_string())
            .replace("NATIVE_PORT", &native_port.to_string())
            .replace("SEEDS", &seeds.join(","));
        let mut nodes: [_; N] =
            array::from_fn(|index| Self::launch(at(index, native_port), &common, setups[index]));
        for (node, setup) in nodes.iter_mut().zip(setups) {
            let has_logins = setup.settings.contains("PasswordAuthenticator");
            let admits = if has_logins {
                "Created default superuser"
            } else {
                ""
            };
            node.jvm.wait_for_log(&[READY, admits]);
        }
        let knows_all = |node: &Self| {
            let peers = node.rows::<(Option<Vec<String>>,)>("SELECT tokens FROM system.peers");
            peers.iter().filter(|(tokens,)| tokens.is_some()).count() == N - 1
        };
        wait_until("the nodes know each other", || nodes.iter().all(knows_all));
        nodes
    }

    fn launch(address: SocketAddr, common: &str, setup: Setup) -> Self {
        let jmx_port = free_port();
        let options = setup.java_options;
        let mut jvm = Jvm::new(&format!("-Dcassandra.jmx.local.port={jmx_port} {options}"));
        let certificates = Certificates::create(jvm.folder());
        let own = (setup
            .settings
            .replace("SERVER_PEM", certificates.server.to_str().unwrap()))
        .replace("CA_PEM", certificates.ca.to_str().unwrap());
        let settings = common.replace("HOST", &address.ip().to_string()) + &own;
        for (name, text) in [
            ("cassandra.yaml", settings),
            (
                "rackdc.properties",
                format!("dc={}\nrack=rack1\n", setup.data_centre),
            ),
            ("password", format!("{PASSWORD}\r\n")),
        ] {
            fs::write(jvm.folder().join(name), text).unwrap();
        }
        jvm.launch();
        Self {
            address,
            certificates,
            jmx_port,
            client: OnceLock::new(),
            jvm,
        }
    }

    /// Without a flush, as in a crash. Its files stay.
    pub fn kill(&mut self) {
        self.client.take();
        self.jvm.kill();
    }

    pub fn start_again(&mut self) {
        self.jvm.launch();
        self.jvm.wait_for_log(&[READY]);
    }

    pub fn process_id(&self) -> u32 {
        self.jvm.id()
    }

    fn client(&self) -> &Client {
        (self.client).get_or_init(|| self.connect_from([127, 0, 0, 1], "tests"))
    }

    /// An application on another host, whose driver has this name.
    pub fn connect_from(&self, host: [u8; 4], driver: &'static str) -> Client {
        Client::connect(self.address, host.into(), driver)
    }

    pub fn try_run(&self, statement: impl Into<Statement>) -> anyhow::Result<QueryResult> {
        self.client().try_run(statement)
    }

    #[track_caller]
    pub fn run(&self, statement: impl Into<Statement>) -> QueryResult {
        self.client().run(statement)
    }

    #[track_caller]
    pub fn rows<Row>(&self, query: &str) -> Vec<Row>
    where
        Row: for<'a> DeserializeRow<'a, 'a>,
    {
        let result = self.run(query).into_rows_result().unwrap();
        result.rows().unwrap().map(Result::unwrap).collect()
    }

    /// A folder with `nodetool` and `sstabledump` for this node.
    pub fn tools(&self) -> PathBuf {
        let folder = self.folder().join("bin");
        fs::create_dir_all(&folder).unwrap();
        let java = jvm::java(self.folder()).join("' '");
        let nodetool = format!("NodeTool --port {}", self.jmx_port);
        for (name, class) in [("nodetool", &*nodetool), ("sstabledump", "SSTableExport")] {
            let script =
                format!("#!/bin/sh\nexec '{java}' org.apache.cassandra.tools.{class} \"$@\"\n");
            fs::write(folder.join(name), script).unwrap();
            fs::set_permissions(folder.join(name), PermissionsExt::from_mode(0o755)).unwrap();
        }
        folder
    }

    /// Holds `data`, `commitlog` and the file `log`.
    pub fn folder(&self) -> &Path {
        self.jvm.folder()
    }

    /// Not for the shared node, whose own stamps would stay ahead.
    pub fn set_clock_offset(&self, millis: i64) {
        self.jvm.set_clock_offset(millis);
        wait_until("the node's clock has stepped", || {
            let query = "SELECT toUnixTimestamp(currentTimestamp()) FROM system.local";
            let (shown,): (i64,) = self.rows(query)[0];
            (shown - jiff::Timestamp::now().as_millisecond() - millis).abs() < 1_000
        });
    }

    pub fn keyspace_directory(&self, keyspace: &str) -> PathBuf {
        self.folder().join("data").join(keyspace)
    }

    pub fn commit_log(&self) -> PathBuf {
        self.folder().join("commitlog")
    }

    /// A `[[cassandra]]` section without credentials. More keys may be appended.
    pub fn connection(&self, name: &str) -> String {
        let node = self.address;
        format!("\n[[cassandra]]\nname = '{name}'\nnodes = ['{node}']\ninterval = '500ms'\n")
    }

    /// The same with credentials, sampling these tables.
    pub fn config(&self, name: &str, tables: &[&str]) -> String {
        let password = self.folder().join("password");
        self.connection(name)
            + &format!("user = 'clockskew'\npassword_file = {password:?}\ntables = {tables:?}\n")
    }
}
