//! Cassandra's commit log.

mod cassandra;
pub mod encode;
pub mod files;
pub mod following;
mod mutations;
mod scan_command;
mod scenarios;
mod segments;
mod shop;
mod tracker;
mod workload;

use std::io::Cursor;
use std::path::Path;

use clockskew_exporter::stored::commit_log::{Bound, Change, Clustering, Segment, Write};
use serde_json::Value;

use crate::support::{Finished, exporter_command, run};

const MS: i64 = 1_000;
pub const DAY: i64 = 86_400_000_000;
/// The most that one entry or section may hold, where a test reads segments itself.
const LIMIT: u32 = 1 << 20;

fn scan(data: &Path, log: &Path, flags: &[&str]) -> Finished {
    let mut command = exporter_command();
    command.arg("scan").arg(data).arg("--commit-log").arg(log);
    run(command.args(flags))
}

fn scan_json(data: &Path, log: &Path, flags: &[&str]) -> Value {
    let finished = scan(data, log, &[flags, &["--json"]].concat());
    serde_json::from_str(&finished.stdout).unwrap_or_else(|_| panic!("{finished:?}"))
}

fn open(bytes: &[u8]) -> Segment<Cursor<&[u8]>> {
    Segment::open(Cursor::new(bytes), LIMIT).unwrap().unwrap()
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// All that a write says, as `CommitLogDump.java` spells it.
fn describe(write: Write) -> String {
    let values = |clustering: Clustering| {
        let values = clustering.values().map(|it| it.map_or("null".into(), hex));
        format!("({})", values.collect::<Vec<_>>().join(","))
    };
    let place = |row: Option<_>| row.map_or("static".into(), values);
    let bound = |it: Bound| values(it.prefix) + if it.inclusive { "in" } else { "ex" };
    let name = String::from_utf8_lossy;
    let change = match write.change {
        Change::Undecoded => "undecoded".into(),
        Change::Row { row } => format!("row {}", place(row)),
        Change::Cell {
            row,
            column,
            path,
            deleted,
        } => {
            let kind = if deleted { "cell_delete" } else { "cell" };
            let path = path.map_or("-".into(), hex);
            format!("{kind} {} {} {path}", place(row), name(column))
        }
        Change::ColumnDelete { row, column } => {
            format!("column_delete {} {}", place(row), name(column))
        }
        Change::RowDelete { row } => format!("row_delete {}", place(row)),
        Change::RangeDelete { start, end } => {
            format!("range_delete {} {}", bound(start), bound(end))
        }
        Change::PartitionDelete => "partition_delete".into(),
    };
    format!("{} {change}", write.timestamp.0)
}
