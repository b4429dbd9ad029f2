//! What the commit log shows of future and lost writes, and what it cannot show.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::numbers::{amount, counted, in_utc, percent};
use super::parts::{Item, Notice, breakable, figures, items, section};
use super::stored::table_name;
use super::tone::Tone;
use crate::label::Label;
use crate::model::{
    Missed, PartitionWrite, StoreDoubt, TableReport, UpdateState, WriteKind, WritesReport,
};

const ID: &str = "writes";

/// `doubt` is why the log is not followed in full, if it is not.
pub fn render(report: &WritesReport, doubt: Option<&StoreDoubt>) -> Markup {
    let tables = &report.tables;
    let body = html! {
        (counts(report, doubt))
        (partitions("Future writes still in force", tables, |it| &it.ahead, ahead))
        (partitions("Last lost writes", tables, |it| &it.lost, lost))
        article #sight {
            h3 { "Out of sight" }
            @for limit in limits(report, doubt) { p .note { (limit) } }
        }
    };
    section(
        ID,
        "Writes",
        "From this node's commit log, since the exporter started.",
        body,
    )
}

/// Only while a writer has led in the last minutes, since the counts never fall.
pub fn notice(report: &WritesReport) -> Option<Notice> {
    let recent = (report.tables.iter()).filter_map(|table| Some((table, table.lead_peak?)));
    let (table, lead) = recent.max_by_key(|&(table, lead)| (table.shadowed, lead))?;
    let name = table_name(&table.keyspace, &table.table);
    let (title, text) = match table.shadowed {
        0 => (
            "Writes were stamped in the future",
            format!("Those to {name} lately led by up to {lead}, and so can hide later ones."),
        ),
        lost => (
            "Writes have been lost",
            format!(
                "{name} has lost {} so far, and a writer lately led by up to {lead}.",
                amount(lost)
            ),
        ),
    };
    Some(Notice::new(Tone::Over, title, text).see(ID))
}

/// A table's name, and how much of it is looked at.
pub fn label(table: &TableReport) -> Markup {
    html! {
        (breakable(&table_name(&table.keyspace, &table.table)))
        @if table.sampled < 1.0 { " " small { (percent(table.sampled)) " sampled" } }
    }
}

/// In place of "nothing was seen", which would read as good news.
pub fn cannot_tell() -> Markup {
    html! { p .empty { (Tone::Unknown.badge("cannot tell")) " The log is not followed in full." } }
}

fn counts(report: &WritesReport, doubt: Option<&StoreDoubt>) -> Markup {
    let alarming = |count| html! { @if count > 0 { b .over { (amount(count)) } } @else { "0" } };
    let row = |table: &TableReport| {
        let lead = html! { @if let Some(lead) = table.lead_peak { (lead) } @else { "–" } };
        let late = html! { (amount(table.late)) };
        (
            label(table),
            [alarming(table.shadowed), alarming(table.future), lead, late],
        )
    };
    let troubled = (report.tables.iter()).filter(|it| it.shadowed + it.future + it.late > 0);
    let rows: Vec<_> = troubled.map(row).collect();
    let updates = &report.sight.updates;
    let seen = updates.get(UpdateState::Read) + updates.get(UpdateState::WithoutSchema);
    html! {
        @if rows.is_empty() && doubt.is_some() {
            (cannot_tell())
        } @else if rows.is_empty() {
            p .empty { "No lost, future or late write was seen in " (counted(seen, "update")) "." }
        } @else {
            (figures(["Lost", "Future", "Recent lead", "Late"], &rows))
            p .note {
                "A future write is stamped more than the budget ahead, and a lost one is hidden \
                 by it. A late one is stamped below an earlier one: a slow clock does that, but \
                 so do retries, hints and repair."
            }
        }
    }
}

/// The highest timestamps first.
fn partitions(
    title: &str,
    tables: &[TableReport],
    of: fn(&TableReport) -> &[PartitionWrite],
    words: fn(&PartitionWrite) -> (String, String),
) -> Markup {
    let mut writes: Vec<_> = (tables.iter())
        .flat_map(|table| of(table).iter().map(move |write| (table, write)))
        .collect();
    writes.sort_by_key(|(_, write)| Reverse(write.timestamp));
    let item = |&(table, write): &(&TableReport, &PartitionWrite)| {
        let (figure, story) = words(write);
        Item {
            name: table_name(&table.keyspace, &table.table),
            figure,
            detail: html! {
                (story)
                @if let Some(token) = write.token { "; token " code { (token) } }
                @if let Some(key) = &write.key_hex { "; key " code { "0x" (key) } }
            },
        }
    };
    html! {
        @if !writes.is_empty() {
            article { h3 { (title) } (items(Tone::Over, writes.len(), writes.iter().map(item))) }
        }
    }
}

fn ahead(write: &PartitionWrite) -> (String, String) {
    let (until, kind) = (in_utc(write.timestamp), kind(write.kind));
    (
        format!("led by {}", write.lead),
        format!("Affected until {until} by {kind}"),
    )
}

fn lost(write: &PartitionWrite) -> (String, String) {
    let (stamp, kind) = (in_utc(write.timestamp), kind(write.kind));
    (
        format!("to a lead of {}", write.lead),
        format!("Lost {kind} stamped {stamp}"),
    )
}

fn kind(kind: WriteKind) -> &'static str {
    match kind {
        WriteKind::Unknown => "a write",
        WriteKind::Row => "an insert",
        WriteKind::Cell => "a cell write",
        WriteKind::CellDelete => "a cell delete",
        WriteKind::RowDelete => "a row delete",
        WriteKind::RangeDelete => "a range delete",
        WriteKind::PartitionDelete => "a partition delete",
    }
}

/// Why finding nothing may not mean that nothing happened.
fn limits(report: &WritesReport, doubt: Option<&StoreDoubt>) -> impl Iterator<Item = String> {
    let sight = &report.sight;
    let leads = match (doubt, report.unseen_lead) {
        (Some(doubt), _) => format!("Any lead can pass unseen: {doubt}."),
        (None, Some(lead)) => format!(
            "A lead under {lead} can pass unseen, with the writes that it hides. \
             Writes show in the log up to {} late.",
            sight.lag
        ),
        (None, None) => "There is no trusted time, so no lead can be seen.".to_owned(),
    };
    let is_sampled = report.tables.iter().any(|table| table.sampled < 1.0);
    let standing = [
        (
            sight.buffered,
            "The log is written only at each sync, as with compression or direct I/O. Late writes \
             and gaps are still counted.",
        ),
        (
            !sight.has_schema,
            "Without a schema, which takes a [[cassandra]] login, lost and late writes show \
             only under a partition delete, and a batch can hide a future write.",
        ),
        (
            is_sampled,
            "Not every partition can be followed, so late writes and gaps come from a sample.",
        ),
    ];
    let standing = standing.into_iter().filter(|&(applies, _)| applies);
    let standing = standing.map(|(_, text)| text.to_owned());
    [leads].into_iter().chain(standing).chain(skipped(report))
}

fn skipped(WritesReport { sight, .. }: &WritesReport) -> Option<String> {
    let missed = Missed::ALL.iter().map(|&why| {
        let (noun, rest) = match why {
            Missed::Backlog => ("update", "from before the start"),
            Missed::Deleted => ("segment", "deleted too soon"),
            Missed::Damaged => ("damaged part", "of the log"),
            Missed::Oversized => ("part", "too large to read"),
            Missed::Undecoded => ("mutation", "that could not be decoded"),
            Missed::TooManyTables => ("update", "past the limit on tables"),
            Missed::Forgotten => ("future write", "that there was no room to remember"),
        };
        (sight.missed.get(why), noun, rest)
    });
    let others = [
        (
            sight.updates.get(UpdateState::Unfit),
            "update",
            "that did not fit the schema",
        ),
        (sight.omitted_tables as u64, "table", "past those listed"),
    ];
    let clauses: Vec<_> = (missed.chain(others))
        .filter(|&(count, ..)| count > 0)
        .map(|(count, noun, rest)| format!("{} {rest}", counted(count, noun)))
        .collect();
    (!clauses.is_empty()).then(|| format!("Not judged in full: {}.", clauses.join("; ")))
}
