//! What is known of the tables that the log names only by id.

use std::collections::HashMap;

use scylla::routing::partitioner::{Murmur3Partitioner, Partitioner};

use super::layout::Layout;
use crate::model::{TableId, TableName};

#[derive(Clone, Debug, Default)]
pub struct Catalog {
    pub names: HashMap<TableId, TableName>,
    /// Only a login gives these.
    pub layouts: HashMap<TableId, Layout>,
    /// Whether the cluster is known not to use the Murmur3 partitioner.
    pub other_partitioner: bool,
}

/// Where the Murmur3 partitioner puts a key, as the log spells it.
pub fn token(key: &[u8]) -> i64 {
    Murmur3Partitioner.hash_one(key).value()
}
