//! What the scans of stored data have found.

use maud::{Markup, html};

use super::numbers::{counted, in_utc};
use super::parts::{Item, Notice, items, section};
use super::tone::Tone;
use crate::model::{Finding, Store, StoreDoubt, StoreReport};
use crate::skew::Verdict;

const ID: &str = "stored";

pub fn render(sources: &[StoreReport]) -> Markup {
    if sources.is_empty() {
        return Markup::default();
    }
    let caption = "A timestamp from the future wins over every write until that time comes.";
    let sources = html! { @for it in sources { (source(it)) } };
    section(ID, "Stored data", caption, sources)
}

pub fn notices(sources: &[StoreReport]) -> impl Iterator<Item = Notice> {
    let blind = sources.iter().filter_map(|source| {
        let doubt = (source.failure.as_ref()).filter(|&doubt| *doubt != StoreDoubt::Starting)?;
        let text = format!("{}: {doubt}.", name_of(source));
        let title = "Stored data may hide future timestamps";
        Some(Notice::new(Tone::Unknown, title, text))
    });
    future_data(sources).into_iter().chain(blind)
}

fn future_data(sources: &[StoreReport]) -> Option<Notice> {
    let findings = sources.iter().flat_map(|source| &source.findings);
    let worst = findings.max_by_key(|finding| finding.lead)?;
    let text = format!(
        "{} is affected until {}.",
        table_name(&worst.keyspace, &worst.table),
        in_utc(worst.timestamp)
    );
    let title = "Stored data holds timestamps from the future";
    Some(Notice::new(Tone::Over, title, text).see(ID))
}

/// The commit log knows some tables only by their id.
pub fn table_name(keyspace: &str, table: &str) -> String {
    match keyspace {
        "" => table.to_owned(),
        _ => format!("{keyspace}.{table}"),
    }
}

pub fn name_of(source: &StoreReport) -> String {
    let kind = match source.source {
        Store::Sstable => "SSTables",
        Store::CommitLog => "Commit log",
        Store::Cql => "Cassandra",
        Store::Postgres => "PostgreSQL",
    };
    format!("{kind} {}", source.database).trim_end().to_owned()
}

fn source(source: &StoreReport) -> Markup {
    let future = source.future_tables.unwrap_or(0);
    let badge = match source.verdict {
        Verdict::Within => Tone::Within.badge("clean"),
        Verdict::Unknown if source.up => Tone::Neutral.badge("no tables named"),
        Verdict::Unknown => Tone::Unknown.badge("cannot tell"),
        Verdict::Over => Tone::Over.badge(&format!("{} ahead", counted(future as u64, "table"))),
    };
    html! {
        article {
            h3 {
                span { (name_of(source)) } " " (badge)
                @if let Some(age) = source.scan_age { " " small { "scanned " (age) " ago" } }
            }
            @if let Some(failure) = &source.failure { p .note { (failure) } }
            (items(Tone::Over, future, source.findings.iter().map(finding)))
        }
    }
}

fn finding(finding: &Finding) -> Item {
    Item {
        name: table_name(&finding.keyspace, &finding.table),
        figure: format!("{} ahead", finding.lead),
        detail: html! {
            "Affected until " (in_utc(finding.timestamp)) "; found in " (finding.location)
            @if let Some(cause) = finding.likely_cause { "; likely " (cause.explanation()) }
        },
    }
}
