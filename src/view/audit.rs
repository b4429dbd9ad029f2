//! One scan of SSTables, file by file, and of the commit log, for the `scan` command.

use std::collections::HashSet;
use std::{fmt, iter};

use serde::Serialize;

use super::table::{align, printable};
use super::writes::{self, Writes};
use crate::label::Tally;
use crate::model::{
    Assessment, Cause, FileState, LogReport, SstableReport, StoreDoubt, StoredReport, TimeSource,
};
use crate::skew::{Nanos, Verdict};

#[derive(Serialize)]
pub struct Audit<'a> {
    verdict: Verdict,
    conclusion: String,
    budget_seconds: Nanos,
    trusted_time_source: TimeSource,
    counts: Tally<FileState>,
    /// Every file that was read, the newest first.
    files: &'a [SstableReport],
    /// One line for each directory or file that was not.
    problems: Vec<String>,
    #[serde(flatten)]
    log: Option<Writes<'a>>,
}

impl<'a> Audit<'a> {
    /// The assessment's first source must be the SSTables.
    pub fn new(assessment: &'a Assessment, problems: Vec<String>) -> Self {
        let stored = &assessment.stored;
        let store = &stored.sources[0];
        let (source, budget) = (assessment.cluster.trusted_time.source, assessment.budget);
        let counts = store.files.clone().unwrap_or_default();
        Self {
            verdict: stored.verdict,
            conclusion: conclude(stored, counts.get(FileState::Excluded), source, budget),
            budget_seconds: budget,
            trusted_time_source: source,
            counts,
            files: &store.sstables,
            problems,
            log: log(stored).map(Writes::new),
        }
    }

    /// The newest file, every future one, and one for each other table in a wrong unit.
    fn notable(&self) -> impl Iterator<Item = &SstableReport> {
        let mut tables = HashSet::new();
        self.files.iter().filter(move |file| {
            let is_first = tables.is_empty();
            let is_tables_newest = tables.insert((&file.keyspace, &file.table));
            is_first || file.future || (is_tables_newest && file.likely_cause.is_some())
        })
    }
}

impl fmt::Display for Audit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The conclusion may already quote a problem.
        let problems = self
            .problems
            .iter()
            .filter(|&it| !self.conclusion.contains(it));
        let paragraphs = [
            table(self.notable().filter_map(row).collect()),
            self.log.as_ref().map(Writes::table).unwrap_or_default(),
            problems
                .map(|problem| format!("Not read: {problem}"))
                .collect(),
            self.log.as_ref().map(Writes::notes).unwrap_or_default(),
            vec![self.conclusion.clone()],
        ];
        let paragraphs = paragraphs.iter().filter(|lines| !lines.is_empty());
        // A file's name must not be able to steer the terminal.
        let paragraphs = paragraphs.map(|lines| {
            lines
                .iter()
                .map(|line| printable(line))
                .collect::<Vec<_>>()
                .join("\n")
        });
        f.write_str(&paragraphs.collect::<Vec<_>>().join("\n\n"))
    }
}

fn log(stored: &StoredReport) -> Option<&LogReport> {
    stored.sources.iter().find_map(|store| store.log.as_ref())
}

fn conclude(stored: &StoredReport, excluded: u64, source: TimeSource, budget: Nanos) -> String {
    let reference = match source {
        TimeSource::Cluster => "the cluster's time",
        TimeSource::Tier => "the NTP tier's time",
        TimeSource::Local | TimeSource::None => "this host's clock",
    };
    let files = &stored.sources[0].sstables;
    let future = files.iter().filter(|file| file.future).count();
    let mut tally = format!("{future} of {} SSTables", files.len());
    if let Some(log) = log(stored) {
        tally += &format!(" and {}", writes::tally(log));
    }
    tally += &format!(" lead {reference} by more than {budget}");
    if excluded > 0 {
        tally += &format!(" ({excluded} excluded)");
    }
    let mut doubts = stored.sources.iter().filter_map(|it| it.failure.as_ref());
    let is_about_time =
        |doubt: &&_| matches!(doubt, StoreDoubt::Unmeasured(_) | StoreDoubt::ListUnread(_));
    match stored.verdict {
        Verdict::Within => format!("Clean: {tally}."),
        Verdict::Over => match doubts.find(is_about_time) {
            Some(doubt) => format!("Future data: {tally}, but {doubt}."),
            None => format!("Future data: {tally}."),
        },
        Verdict::Unknown => match doubts.next() {
            Some(doubt @ StoreDoubt::Unmeasured(_)) => {
                format!("Cannot tell: {tally}, but {doubt}.")
            }
            Some(doubt) => format!("Cannot tell: {doubt}."),
            None => "Cannot tell: every SSTable is excluded.".to_owned(),
        },
    }
}

fn row(file: &SstableReport) -> Option<[String; 5]> {
    Some([
        format!("{}.{}", file.keyspace, file.table),
        file.max_timestamp_us?.to_string(),
        file.lead.map_or("-".into(), |lead| format!("{lead:+}")),
        file.path.clone(),
        file.likely_cause.map_or("", Cause::explanation).into(),
    ])
}

fn table(rows: Vec<[String; 5]>) -> Vec<String> {
    if rows.is_empty() {
        return Vec::new();
    }
    let has_cause = rows.iter().any(|[.., cause]| !cause.is_empty());
    let cause = if has_cause { "LIKELY CAUSE" } else { "" };
    let head = ["TABLE", "NEWEST (UTC)", "LEAD", "FILE", cause].map(String::from);
    align(&iter::once(head).chain(rows).collect::<Vec<_>>(), &[2])
}
