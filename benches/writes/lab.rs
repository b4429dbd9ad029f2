//! Exporters at their default pace, and an application that writes.

use std::env;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use scylla::client::execution_profile::ExecutionProfile;
use scylla::client::session::Session;
use scylla::client::session_builder::SessionBuilder;
use scylla::serialize::row::SerializeRow;
use scylla::statement::Consistency;
use scylla::statement::prepared::PreparedStatement;
use tokio::runtime::Runtime;
use tokio::task::JoinSet;

use crate::following::{section, wait_until_up};
use crate::servers::{Cassandra, runtime};
use crate::support::{BINARY, Exporter, Metrics, free_address};

/// A compiler and a heap as in production, where the tests' nodes only have to start quickly.
pub const JAVA_OPTIONS: &str = "-XX:TieredStopAtLevel=4 -Xms2g -Xmx2g";
const IN_FLIGHT: usize = 128;

/// `BENCH_BINARY` names another build to measure.
pub fn binary() -> Command {
    Command::new(env::var_os("BENCH_BINARY").unwrap_or(BINARY.into()))
}

/// Three hosts that list each other. The first ones follow these nodes.
pub fn exporters(nodes: &[Cassandra]) -> [Exporter; 3] {
    let addresses = [(); 3].map(|()| free_address());
    let peers = format!("peers.targets = {:?}\n", addresses.map(|it| it.to_string()));
    let exporters = [0, 1, 2].map(|index| {
        let stored = nodes.get(index).map(|node| {
            let connection = format!("[[cassandra]]\nname = 'main'\nnodes = ['{}']", node.address);
            connection + &section(&node.commit_log())
        });
        let builder = Exporter::builder().command(binary());
        let builder = builder.config(peers.clone() + &stored.unwrap_or_default());
        builder.peers_address(addresses[index]).start()
    });
    for exporter in &exporters[..nodes.len()] {
        exporter.scrape_until("its peers are measured", |it| it.peers("within") == 2);
        wait_until_up(exporter);
    }
    exporters
}

pub fn now_micros() -> i64 {
    jiff::Timestamp::now().as_microsecond()
}

pub fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "MISSED" }
}

/// It uses the keyspace `shop`, with a replica on every node.
pub struct Application {
    session: Arc<Session>,
    runtime: Runtime,
}

impl Application {
    pub fn new(nodes: &[Cassandra]) -> Self {
        let runtime = runtime();
        let profile = ExecutionProfile::builder().consistency(Consistency::Quorum);
        let builder = SessionBuilder::new()
            .known_node_addr(nodes[0].address)
            .default_execution_profile_handle(profile.build().into_handle());
        let session = Arc::new(runtime.block_on(builder.build()).unwrap());
        let application = Self { session, runtime };
        application.define(&format!(
            "CREATE KEYSPACE shop
            WITH replication = {{'class': 'SimpleStrategy', 'replication_factor': {}}}",
            nodes.len()
        ));
        application
    }

    pub fn define(&self, statement: &str) {
        let result = self.session.query_unpaged(statement, ());
        self.runtime.block_on(result).unwrap();
    }

    pub fn prepare(&self, statement: &str) -> PreparedStatement {
        (self.runtime.block_on(self.session.prepare(statement))).unwrap()
    }

    /// The number in the first row of the answer, if it has rows.
    pub fn execute(&self, statement: &PreparedStatement, values: impl SerializeRow) -> Option<i64> {
        let result = self.session.execute_unpaged(statement, values);
        let rows = self
            .runtime
            .block_on(result)
            .unwrap()
            .into_rows_result()
            .ok()?;
        Some(rows.first_row::<(i64,)>().unwrap().0)
    }

    /// Makes writes as fast as the nodes take them, until so many have been acknowledged. `write`
    /// is given a number, and is tried again if it fails.
    pub fn flood<V: SerializeRow + Send + Sync>(
        &self,
        count: u64,
        write: impl Fn(u64) -> (Arc<PreparedStatement>, V) + Send + Sync + 'static,
    ) {
        let (next, write) = (Arc::new(AtomicU64::new(0)), Arc::new(write));
        let writer = |_| {
            let (session, next, write) = (self.session.clone(), next.clone(), write.clone());
            async move {
                let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                for number in numbers.take_while(|&number| number < count) {
                    let (statement, values) = write(number);
                    let mut tries = 0;
                    while let Err(error) = session.execute_unpaged(&statement, &values).await {
                        tries += 1;
                        assert!(tries < 100, "{error}");
                        tokio::time::sleep(std::time::Duration::from_millis(200)).await;
                    }
                }
            }
        };
        self.runtime.block_on(async {
            JoinSet::from_iter((0..IN_FLIGHT).map(writer))
                .join_all()
                .await;
        });
    }
}
