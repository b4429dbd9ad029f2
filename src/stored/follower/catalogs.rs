//! Keeps the tables' names and layouts current, on a thread of its own so that polls go on.

use std::collections::HashMap;
use std::path::PathBuf;

use tokio::task::JoinHandle;

use crate::model::{ScanFailure, ScanReason, TableId, TableName};
use crate::skew::{Nanos, Uptime};
use crate::stored::cassandra;
use crate::stored::commit_log::Catalog;
use crate::stored::sstable::table_names;
use crate::task::{Fault, apart};

/// The log shows each change of the schema, but the node that is asked may not have it yet.
const REFRESH_INTERVAL: Nanos = Nanos::from_secs(300);
const SHORTEST_REST: Nanos = Nanos::from_millis(100);

type Loaded = (Result<Catalog, ScanFailure>, HashMap<TableId, TableName>);

pub struct Catalogs {
    connection: Option<cassandra::Settings>,
    directories: Vec<PathBuf>,
    due: Uptime,
    rested: Uptime,
    loading: Option<(Uptime, JoinHandle<Result<Loaded, Fault>>)>,
    /// It stays in use while the connection fails.
    schema: Catalog,
    /// When the last load that has ended began.
    pub loaded: Option<Uptime>,
    pub failure: Option<ScanFailure>,
}

impl Catalogs {
    pub fn new(connection: Option<cassandra::Settings>, directories: Vec<PathBuf>) -> Self {
        Self {
            connection,
            directories,
            due: Uptime::default(),
            rested: Uptime::default(),
            loading: None,
            schema: Catalog::default(),
            loaded: None,
            failure: None,
        }
    }

    pub fn refresh_by(&mut self, moment: Uptime) {
        self.due = self.due.min(moment);
    }

    /// A new catalog, if one is ready. It never waits.
    pub async fn poll(&mut self, now: Uptime) -> Option<Catalog> {
        if self.loading.is_none() && now >= self.due.max(self.rested) {
            let work = load(self.connection.clone(), self.directories.clone());
            self.loading = Some((now, tokio::spawn(apart("schema", work))));
            self.due = now + REFRESH_INTERVAL;
        }
        self.loading.as_ref()?;
        tokio::task::yield_now().await;
        let (began, task) = self.loading.take_if(|(_, task)| task.is_finished())?;
        let loaded = task.await.unwrap_or(Err(Fault::Panicked));
        let internal = |fault| Err(ScanFailure::new(ScanReason::Internal, fault));
        let (schema, names) = loaded.unwrap_or_else(|fault| (internal(fault), HashMap::new()));
        self.failure = schema.map(|schema| self.schema = schema).err();
        if let Some(connection) = self.connection.as_ref().filter(|_| self.failure.is_some()) {
            self.refresh_by(now + connection.interval.0);
        }
        // A run of changes must not keep the database busy with our questions.
        (self.loaded, self.rested) = (Some(began), now + SHORTEST_REST.max(now - began));
        Some(self.schema.clone().with_names(names))
    }
}

async fn load(connection: Option<cassandra::Settings>, directories: Vec<PathBuf>) -> Loaded {
    let schema = match &connection {
        Some(connection) => cassandra::schema(connection).await,
        None => Ok(Catalog::default()),
    };
    (schema, table_names(&directories))
}
