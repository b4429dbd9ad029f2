//! Reads the write times of a bounded number of rows, which sees writes that are not yet flushed.

use std::num::NonZeroU16;

use scylla::client::session::Session;
use scylla::value::Row;

use super::ring::{MAX_STEPS, Range, Walk};
use super::session::{select, unexpected};
use crate::model::Newest;
use crate::model::{ScanFailure, ScanReason, TableName, Timestamp};
use crate::stored::name::quote;

const ROWS_PER_PARTITION: usize = 100;
/// The types that every version's `writetime()` accepts.
const SCALARS: &str = "ascii bigint blob boolean date decimal double duration float inet int \
    smallint text time timestamp timeuuid tinyint uuid varint";

pub struct Sampler {
    table: TableName,
    walk: Walk,
    /// The partition with the newest cell so far. It is read in every scan, so a finding lasts
    /// for as long as it is true.
    suspect: Option<i64>,
}

impl Sampler {
    pub fn new(table: TableName) -> Self {
        Self {
            table,
            // Sidecars with the same settings then read different rows.
            walk: Walk::starting_at(rand::random()),
            suspect: None,
        }
    }

    pub async fn sample(
        &mut self,
        session: &Session,
        rows: NonZeroU16,
    ) -> Result<Option<Newest>, ScanFailure> {
        let newest = self.newest(session, rows.get().into()).await;
        newest.map_err(|failure| failure.about(&self.table))
    }

    async fn newest(
        &mut self,
        session: &Session,
        rows: usize,
    ) -> Result<Option<Newest>, ScanFailure> {
        let query = Query::describe(session, &self.table).await?;
        let mut cells = Vec::new();
        if let Some(token) = self.suspect {
            let range = Range::only(token);
            cells = query.read(session, range, ROWS_PER_PARTITION).await?;
        }
        let limit = cells.len() + rows;
        for _ in 0..MAX_STEPS {
            let page = query.read(session, self.walk.next_range(), limit - cells.len());
            cells.extend(page.await.inspect_err(|_| self.walk.failed())?);
            if let Some(last) = cells.get(limit - 1) {
                self.walk.stopped_at(last.token);
                break;
            }
            self.walk.finished();
        }

        let written = cells.iter().filter_map(|it| Some((it.newest?, it.token)));
        let newest = written.max();
        self.suspect = newest.map(|(_, token)| token);
        Ok(newest.map(|((timestamp, column), token)| Newest {
            table: self.table.clone(),
            timestamp,
            location: format!("column {} at token {token}", query.columns[column]),
        }))
    }
}

/// The newest cell of one row.
struct Cell {
    token: i64,
    /// Its write time and the index of its column. Absent if every column is null.
    newest: Option<(Timestamp, usize)>,
}

/// A row of `system_schema.columns`.
#[derive(scylla::DeserializeRow)]
struct Column {
    column_name: String,
    kind: String,
    position: i32,
    #[scylla(rename = "type")]
    cql_type: String,
}

impl Column {
    fn write_time(&self, has_max_write_time: bool) -> Option<String> {
        let function = match &*self.cql_type {
            _ if !matches!(&*self.kind, "regular" | "static") => return None,
            // Counters are merged, not ordered by time.
            "counter" => return None,
            name if SCALARS.split(' ').any(|scalar| scalar == name) => "writetime",
            _ if has_max_write_time => "maxwritetime",
            _ => return None,
        };
        Some(format!("{function}({})", quote(&self.column_name)))
    }
}

struct Query {
    select: String,
    token: String,
    columns: Vec<String>,
}

impl Query {
    async fn describe(session: &Session, table: &TableName) -> Result<Self, ScanFailure> {
        let unusable = |message| Err(ScanFailure::new(ScanReason::Schema, message));
        let local = "SELECT partitioner, release_version FROM system.local WHERE key = 'local'";
        let local = select::<(String, String)>(session, local, ()).await?.pop();
        let (partitioner, version) = local.ok_or_else(|| unexpected("system.local is empty"))?;
        if !partitioner.ends_with("Murmur3Partitioner") {
            return unusable("sampling needs the Murmur3 partitioner");
        }
        let major = version.split('.').next().and_then(|it| it.parse().ok());
        let has_max_write_time = major >= Some(5_u32);

        let schema = "SELECT column_name, kind, position, type FROM system_schema.columns \
            WHERE keyspace_name = ? AND table_name = ?";
        let mut all: Vec<Column> = select(session, schema, (&table.keyspace, &table.table)).await?;
        if all.is_empty() {
            return unusable("no such table; names are case-sensitive");
        }
        all.sort_by_key(|column| column.position);
        let key = all.iter().filter(|column| column.kind == "partition_key");
        let key: Vec<_> = key.map(|column| quote(&column.column_name)).collect();
        let token = format!("token({})", key.join(", "));
        let (selectors, columns): (Vec<_>, Vec<_>) = all
            .into_iter()
            .filter_map(|it| Some((it.write_time(has_max_write_time)?, it.column_name)))
            .unzip();
        if columns.is_empty() {
            return unusable("no column has a write time that CQL can show");
        }
        let selectors = selectors.join(", ");
        Ok(Self {
            select: format!("SELECT {token}, {selectors} FROM {}", table.quoted()),
            token,
            columns,
        })
    }

    async fn read(
        &self,
        session: &Session,
        Range { after, last }: Range,
        limit: usize,
    ) -> Result<Vec<Cell>, ScanFailure> {
        let text = format!(
            "{} WHERE {token} > {after} AND {token} <= {last} \
            PER PARTITION LIMIT {ROWS_PER_PARTITION} LIMIT {limit}",
            self.select,
            token = self.token,
        );
        let rows: Vec<Row> = select(session, text, ()).await?;
        let cells = rows.into_iter().filter_map(|row| {
            let mut values = row.columns.into_iter().map(|value| value?.as_bigint());
            let token = values.next()??;
            let times = values.enumerate();
            let times = times.filter_map(|(column, time)| Some((Timestamp(time?), column)));
            Some(Cell {
                token,
                newest: times.max(),
            })
        });
        Ok(cells.take(limit).collect())
    }
}
