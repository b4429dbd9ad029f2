//! The names and layouts of all tables, for decoding the commit log. Any role may read them.

use std::collections::HashMap;

use scylla::client::session::Session;
use scylla::value::CqlValue;

use super::Settings;
use super::session::{connect, select, unexpected};
use crate::model::{ScanFailure, TableId, TableName};
use crate::stored::commit_log::{Catalog, Layout};

const PARTITIONER: &str = "SELECT partitioner FROM system.local WHERE key = 'local'";
const TABLES: &str = "SELECT keyspace_name, table_name, id FROM system_schema.tables";
const VIEWS: &str = "SELECT keyspace_name, view_name, id FROM system_schema.views";
const COLUMNS: &str = "SELECT keyspace_name, table_name, column_name_bytes, kind, position, type, \
    clustering_order FROM system_schema.columns";
/// Older entries still hold these.
const DROPPED: &str =
    "SELECT keyspace_name, table_name, column_name, type FROM system_schema.dropped_columns";

type ColumnRow = (String, String, Vec<u8>, String, i32, String, String);

#[derive(Default)]
struct Columns {
    /// Positions, types, and whether they descend.
    clustering: Vec<(i32, String, bool)>,
    /// Names and types.
    others: Vec<(Vec<u8>, String)>,
}

/// Asks the listed nodes.
pub async fn schema(settings: &Settings) -> Result<Catalog, ScanFailure> {
    let catalog = ask(settings).await;
    catalog.map_err(|it| it.about(format_args!("the schema from {}", settings.name.as_str())))
}

async fn ask(settings: &Settings) -> Result<Catalog, ScanFailure> {
    let session = connect(settings, false).await?;
    let local = select::<(String,)>(&session, PARTITIONER, ()).await?.pop();
    let (partitioner,) = local.ok_or_else(|| unexpected("system.local is empty"))?;

    // Tables are listed first, so that one that is being created is not taken to have no columns.
    let (mut names, views) = (ids(&session, TABLES).await?, ids(&session, VIEWS).await?);
    names.extend(views.clone());
    let mut tables = HashMap::<_, Columns>::new();
    for row in select(&session, COLUMNS, ()).await? {
        let (keyspace, table, name, kind, position, cql_type, order): ColumnRow = row;
        let columns = tables.entry(TableName::new(keyspace, table)).or_default();
        match &*kind {
            "partition_key" => {}
            "clustering" => columns
                .clustering
                .push((position, cql_type, order == "desc")),
            _ => columns.others.push((name, cql_type)),
        }
    }
    for row in select(&session, DROPPED, ()).await? {
        let (keyspace, table, name, cql_type): (String, String, String, _) = row;
        if let Some(columns) = tables.get_mut(&TableName::new(keyspace, table)) {
            // A live column of the same name comes later, and so counts.
            columns.others.insert(0, (name.into_bytes(), cql_type));
        }
    }

    let layouts = names.iter().filter_map(|(&id, name)| {
        let Columns { clustering, others } = tables.get_mut(name)?;
        clustering.sort();
        let types = clustering.iter().map(|(_, cql_type, _)| &**cql_type);
        let descending = clustering.iter().map(|&(.., is)| is);
        let others = others.iter().map(|(name, cql_type)| (&**name, &**cql_type));
        Some((id, Layout::new(types, others).descending(descending)))
    });
    Ok(Catalog {
        layouts: layouts.collect(),
        names,
        views: views.into_keys().collect(),
        other_partitioner: !partitioner.ends_with("Murmur3Partitioner"),
    })
}

async fn ids(session: &Session, query: &str) -> Result<HashMap<TableId, TableName>, ScanFailure> {
    let rows = select::<(String, String, Option<CqlValue>)>(session, query, ()).await?;
    let named = rows.into_iter().filter_map(|(keyspace, table, id)| {
        Some((
            TableId(id?.as_uuid()?.as_u128()),
            TableName::new(keyspace, table),
        ))
    });
    Ok(named.collect())
}
