//! The commit log's part of what `scan` prints.

use std::iter;

use serde::Serialize;

use super::table::align;
use crate::model::{
    Cause, FutureWrite, Lead, LogCounts, LogReport, TableId, Timestamp, UpdateState, WriteKind,
};

/// The most hex digits of a key that the table shows.
const KEY_DIGITS: usize = 48;
const IN_CLEAR: &str = "The commit log holds every value in clear. Only partition keys are shown.";

#[derive(Serialize)]
pub struct Writes<'a> {
    writes: Vec<Write<'a>>,
    commit_log: Summary<'a>,
}

#[derive(Serialize)]
struct Summary<'a> {
    #[serde(flatten)]
    counts: &'a LogCounts,
    truncated: bool,
    out_of_sight: Option<String>,
}

#[derive(Serialize)]
struct Write<'a> {
    keyspace: Option<&'a str>,
    table: Option<&'a str>,
    table_id: TableId,
    key_hex: String,
    token: Option<i64>,
    kind: WriteKind,
    timestamp_us: Timestamp,
    until: String,
    lead_seconds: Lead,
    likely_cause: Option<Cause>,
    segment: &'a str,
}

impl<'a> Writes<'a> {
    pub fn new(log: &'a LogReport) -> Self {
        let updates = log.counts.updates.get(UpdateState::WithoutSchema);
        let out_of_sight = format!(
            "{} had no schema, which takes a [[cassandra]] login. Only the lowest timestamp and a \
            partition delete show then, so a batch or a repair can hide a future write behind a \
            past one.",
            counted(updates, "update"),
        );
        Self {
            writes: log.writes.iter().map(Write::new).collect(),
            commit_log: Summary {
                counts: &log.counts,
                truncated: log.truncated,
                out_of_sight: (updates > 0).then_some(out_of_sight),
            },
        }
    }

    pub fn table(&self) -> Vec<String> {
        if self.writes.is_empty() {
            return Vec::new();
        }
        let has_cause = self.writes.iter().any(|it| it.likely_cause.is_some());
        let cause = if has_cause { "LIKELY CAUSE" } else { "" };
        let head = [
            "TABLE",
            "UNTIL (UTC)",
            "LEAD",
            "WRITE",
            "TOKEN",
            "KEY",
            cause,
        ];
        let rows = iter::once(head.map(String::from)).chain(self.writes.iter().map(Write::row));
        align(&rows.collect::<Vec<_>>(), &[2, 4])
    }

    pub fn notes(&self) -> Vec<String> {
        let unseen = self.commit_log.out_of_sight.iter();
        let unseen = unseen.map(|text| format!("Out of sight: {text}"));
        unseen.chain([IN_CLEAR.to_owned()]).collect()
    }
}

impl<'a> Write<'a> {
    fn new(future: &'a FutureWrite) -> Self {
        let write = &future.write;
        Self {
            keyspace: write.table.as_ref().map(|name| &*name.keyspace),
            table: write.table.as_ref().map(|name| &*name.table),
            table_id: write.table_id,
            key_hex: write.key.iter().map(|byte| format!("{byte:02x}")).collect(),
            token: write.token,
            kind: write.kind,
            timestamp_us: write.timestamp,
            until: write.timestamp.to_string(),
            lead_seconds: future.lead,
            likely_cause: future.likely_cause,
            segment: &write.segment,
        }
    }

    fn row(&self) -> [String; 7] {
        let more = if self.key_hex.len() > KEY_DIGITS {
            "…"
        } else {
            ""
        };
        [
            match self.keyspace.zip(self.table) {
                Some((keyspace, table)) => format!("{keyspace}.{table}"),
                None => format!("id {}", self.table_id),
            },
            self.until.clone(),
            format!("{:+}", self.lead_seconds),
            self.kind.to_string().replace('_', " "),
            self.token.map_or("-".into(), |token| token.to_string()),
            format!("0x{:.KEY_DIGITS$}{more}", self.key_hex),
            self.likely_cause.map_or("", Cause::explanation).into(),
        ]
    }
}

/// The future partitions, as the subject of a sentence.
pub fn tally(log: &LogReport) -> String {
    let bound = if log.truncated { "at least " } else { "" };
    let partitions = counted(log.writes.len() as u64, "partition");
    format!("{bound}{partitions} in the commit log")
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
