//! What the scans of stored data have found.

use super::html::{Html, html};
use super::section;
use super::tone::Tone;
use crate::model::{Finding, Store, StoreReport, StoredReport};
use crate::skew::Verdict;

/// The rest are in the JSON and the metrics.
const FINDINGS_SHOWN: usize = 10;

pub fn render(report: &StoredReport) -> Html {
    if report.sources.is_empty() {
        return Html::default();
    }
    let caption = "A timestamp from the future wins over every write until that time comes.";
    section(
        "stored",
        "Stored data",
        caption,
        report.sources.iter().map(source).collect(),
    )
}

fn source(source: &StoreReport) -> Html {
    let name = match source.source {
        Store::Sstable => "SSTables",
        Store::CommitLog => "Commit log",
        Store::Cql => "Cassandra",
        Store::Postgres => "PostgreSQL",
    };
    let future = source.future_tables.unwrap_or(0);
    let badge = match source.verdict {
        Verdict::Within => Tone::Within.badge("clean"),
        Verdict::Unknown if source.up => Tone::Neutral.badge("no tables named"),
        Verdict::Unknown => Tone::Unknown.badge("cannot tell"),
        Verdict::Over if future == 1 => Tone::Over.badge("1 table ahead"),
        Verdict::Over => Tone::Over.badge(&format!("{future} tables ahead")),
    };
    let age = source
        .scan_age
        .map(|age| html!("<small>scanned {age} ago</small>", age));
    let failure = source
        .failure
        .as_ref()
        .map(|failure| html!("<p>{failure}</p>", failure));
    let more = future.checked_sub(FINDINGS_SHOWN).filter(|&more| more > 0);
    let more = more.map(|more| html!("<p>And {more} more, none further ahead.</p>", more));
    html!(
        "<article><h3><span>{name} {database}</span> {badge} {age}</h3>{failure}<ul>\n{findings}</ul>{more}</article>\n",
        name,
        database = &source.database,
        badge,
        age = age.unwrap_or_default(),
        failure = failure.unwrap_or_default(),
        findings = Html::from_iter(source.findings.iter().take(FINDINGS_SHOWN).map(finding)),
        more = more.unwrap_or_default(),
    )
}

fn finding(finding: &Finding) -> Html {
    let cause = finding
        .likely_cause
        .map(|cause| html!("; likely {cause}", cause = cause.explanation()));
    html!(
        "<li><code>{keyspace}.{table}</code> <b>{lead} ahead</b> <small>{timestamp} in {location}{cause}</small></li>\n",
        keyspace = &finding.keyspace,
        table = &finding.table,
        lead = finding.lead,
        timestamp = finding.timestamp,
        location = &finding.location,
        cause = cause.unwrap_or_default(),
    )
}
