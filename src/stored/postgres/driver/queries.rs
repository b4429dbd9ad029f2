//! What is asked of PostgreSQL.

use tokio_postgres::types::Type;

use super::connection::Connection;
use crate::clock::Clock;
use crate::model::Newest;
use crate::model::{ScanFailure, ScanReason, Timestamp};
use crate::skew::{Interval, Nanos, WallTime};
use crate::stored::name::{ColumnName, quote};
use crate::stored::server_clock::{BURST, ServerClock, TimedQuery};

const CLOCK: &str = "SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::int8";
const RESOLUTION: Nanos = Nanos::from_micros(1);

/// A transaction gets an id when it first writes. Both ends of the age are the server's clock.
const OLDEST_WRITE_TRANSACTION: &str = "
    SELECT pg_is_in_recovery(),
           pg_has_role('pg_read_all_stats', 'USAGE'),
           extract(epoch FROM clock_timestamp() - least(
               (SELECT min(xact_start) FROM pg_stat_activity
                WHERE datname = current_database() AND backend_xid IS NOT NULL
                  AND backend_type <> 'autovacuum worker'),
               (SELECT min(prepared) FROM pg_prepared_xacts WHERE database = current_database())
           ))::float8";

pub async fn clock_offset(
    connection: &Connection,
    clock: Clock,
) -> Result<Option<Interval>, ScanFailure> {
    let burst = connection.read_only(|client| async move {
        let mut server = ServerClock::default();
        for _ in 0..BURST {
            let (exchange, row) = TimedQuery::time(clock, client.query_typed_one(CLOCK, &[])).await;
            let shown = WallTime(Nanos::from_micros(row?.try_get(0)?));
            server.add(exchange, shown, RESOLUTION);
        }
        Ok(server.offset())
    });
    burst.await
}

/// The newest finite value, if any. `infinity` is a marker that no clock produces, and must not
/// hide the values below it.
pub async fn newest(
    connection: &Connection,
    name: &ColumnName,
    time_zone: Option<&str>,
) -> Result<Option<Newest>, ScanFailure> {
    let (table, column) = (name.table.quoted(), quote(&name.column));
    let micros = connection.read_only(|client| async move {
        if let Some(zone) = time_zone {
            let set = "SELECT set_config('TimeZone', $1, true)";
            client.query_typed(set, &[(&zone, Type::TEXT)]).await?;
        }
        let describe = format!("SELECT (SELECT {column} FROM {table} LIMIT 0)");
        let described = client.query_typed_one(&describe, &[]).await?;
        let kind = described.columns()[0].type_();
        if ![Type::TIMESTAMPTZ, Type::TIMESTAMP].contains(kind) {
            let message = format_args!("expected a timestamp column, found {kind}");
            return Err(ScanFailure::new(ScanReason::Schema, message));
        }
        let query = format!(
            "SELECT {} FROM (SELECT max({column}) FROM {table} WHERE {column} < 'infinity') t (at)",
            earliest_micros("at"),
        );
        let row = client.query_typed_one(&query, &[]).await?;
        Ok(row.try_get::<_, Option<f64>>(0)?)
    });
    Ok(micros.await?.map(|micros| Newest {
        table: name.table.clone(),
        // The cast saturates: PostgreSQL's range ends 30 years after this one.
        timestamp: Timestamp(micros as i64),
        location: format!("column {}", name.column),
    }))
}

/// SQL for microseconds since 1970. When daylight saving ends, an hour of local times occurs
/// twice. PostgreSQL picks the later, which would put the first hour's rows in the future.
fn earliest_micros(value: &str) -> String {
    format!(
        "(least(extract(epoch FROM {value}::timestamptz), \
        extract(epoch FROM ({value} - interval '1 hour')::timestamptz) + 3600) * 1000000)::float8"
    )
}

/// Zero if there is none. `None` on a standby, which cannot see the primary's transactions.
pub async fn oldest_write_transaction(
    connection: &Connection,
) -> Result<Option<Nanos>, ScanFailure> {
    let row = connection.read_only(|client| async move {
        Ok(client
            .query_typed_one(OLDEST_WRITE_TRANSACTION, &[])
            .await?)
    });
    let row = row.await?;
    let (is_standby, sees_all): (bool, bool) = (row.try_get(0)?, row.try_get(1)?);
    if is_standby {
        return Ok(None);
    }
    if !sees_all {
        let message = "other users' transactions are hidden: \
            grant pg_read_all_stats, or set write_transactions = false";
        return Err(ScanFailure::new(ScanReason::Denied, message));
    }
    let seconds: Option<f64> = row.try_get(2)?;
    Ok(Some(Nanos::from_secs_f64(seconds.unwrap_or(0.0).max(0.0))))
}
