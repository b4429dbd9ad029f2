//! What the scans of stored data have found.

use maud::{Markup, html};

use super::tone::Tone;
use super::{in_utc, section};
use crate::model::{Finding, Store, StoreReport, StoredReport};
use crate::skew::Verdict;

/// The rest are in the JSON and the metrics.
const FINDINGS_SHOWN: usize = 10;

pub fn render(report: &StoredReport) -> Markup {
    if report.sources.is_empty() {
        return Markup::default();
    }
    let caption = "A timestamp from the future wins over every write until that time comes.";
    let sources = html! { @for it in &report.sources { (source(it)) } };
    section("stored", "Stored data", caption, sources)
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
        Verdict::Over if future == 1 => Tone::Over.badge("1 table ahead"),
        Verdict::Over => Tone::Over.badge(&format!("{future} tables ahead")),
    };
    html! {
        article {
            h3 {
                span { (name_of(source)) } " " (badge)
                @if let Some(age) = source.scan_age { " " small { "scanned " (age) " ago" } }
            }
            @if let Some(failure) = &source.failure { p { (failure) } }
            ul { @for it in source.findings.iter().take(FINDINGS_SHOWN) { (finding(it)) } }
            @if future > FINDINGS_SHOWN {
                p { "And " (future - FINDINGS_SHOWN) " more, none further ahead." }
            }
        }
    }
}

fn finding(finding: &Finding) -> Markup {
    html! {
        li {
            code { (finding.keyspace) "." (finding.table) } " " b { (finding.lead) " ahead" } " "
            small {
                "Affected until " (in_utc(finding.timestamp)) "; found in " (finding.location)
                @if let Some(cause) = finding.likely_cause { "; likely " (cause.explanation()) }
            }
        }
    }
}
