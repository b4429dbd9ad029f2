//! What is known of the tables that the log names only by id.

use std::collections::{HashMap, HashSet};

use super::layout::Layout;
use crate::model::{TableId, TableName};
use crate::stored::TablePattern;

/// Housekeeping, and copies of transactions and batches that also have entries of their own.
const INTERNAL_KEYSPACES: [&str; 4] = [
    "system",
    "system_cluster_metadata",
    "system_distributed",
    "system_traces",
];

#[derive(Clone, Debug, Default)]
pub struct Catalog {
    pub names: HashMap<TableId, TableName>,
    /// Only a login gives these.
    pub layouts: HashMap<TableId, Layout>,
    pub views: HashSet<TableId>,
    /// Whether the cluster is known not to use the Murmur3 partitioner.
    pub other_partitioner: bool,
}

impl Catalog {
    /// Adds names from a weaker source, which replace none.
    pub fn with_names(mut self, mut names: HashMap<TableId, TableName>) -> Self {
        names.extend(self.names);
        self.names = names;
        self
    }

    pub fn name_or_id(&self, table: TableId) -> TableName {
        let name = self.names.get(&table).cloned();
        name.unwrap_or_else(|| TableName::new("", table.to_string()))
    }

    /// The tables that match a pattern, and Cassandra's internal ones.
    pub fn excluded(&self, patterns: &[TablePattern]) -> HashSet<TableId> {
        let excluded = self.names.iter().filter(|(_, name)| {
            INTERNAL_KEYSPACES.contains(&&*name.keyspace)
                || patterns.iter().any(|pattern| pattern.matches(name))
        });
        excluded.map(|(&table, _)| table).collect()
    }

    /// Where the Murmur3 partitioner puts a key, as the log spells it.
    #[cfg(feature = "cassandra")]
    pub fn token(&self, key: &[u8]) -> Option<i64> {
        use scylla::routing::partitioner::{Murmur3Partitioner, Partitioner};

        (!self.other_partitioner).then(|| Murmur3Partitioner.hash_one(key).value())
    }

    /// The hash comes with the driver.
    #[cfg(not(feature = "cassandra"))]
    pub fn token(&self, _: &[u8]) -> Option<i64> {
        None
    }
}
