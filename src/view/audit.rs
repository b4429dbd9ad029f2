//! One scan of SSTables, file by file, for the `scan` command.

use std::collections::HashSet;
use std::{fmt, iter};

use serde::Serialize;

use super::table::{align, printable};
use crate::label::Tally;
use crate::model::{
    Assessment, Cause, FileState, SstableReport, StoreDoubt, StoreReport, TimeSource,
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
}

impl<'a> Audit<'a> {
    pub fn new(assessment: &Assessment, store: &'a StoreReport, problems: Vec<String>) -> Self {
        let (source, budget) = (assessment.cluster.trusted_time.source, assessment.budget);
        let counts = store.files.clone().unwrap_or_default();
        Self {
            verdict: store.verdict,
            conclusion: conclude(store, counts.get(FileState::Excluded), source, budget),
            budget_seconds: budget,
            trusted_time_source: source,
            counts,
            files: &store.sstables,
            problems,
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
            problems
                .map(|problem| format!("Not read: {problem}"))
                .collect(),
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

fn conclude(store: &StoreReport, excluded: u64, source: TimeSource, budget: Nanos) -> String {
    let reference = match source {
        TimeSource::Cluster => "the cluster's time",
        TimeSource::Tier => "the NTP tier's time",
        TimeSource::Local | TimeSource::None => "this host's clock",
    };
    let future = store.sstables.iter().filter(|file| file.future).count();
    let all = store.sstables.len();
    let mut tally = format!("{future} of {all} SSTables lead {reference} by more than {budget}");
    if excluded > 0 {
        tally += &format!(" ({excluded} excluded)");
    }
    match (store.verdict, &store.failure) {
        (Verdict::Within, _) => format!("Clean: {tally}."),
        (Verdict::Over, Some(doubt @ (StoreDoubt::Unmeasured(_) | StoreDoubt::ListUnread(_)))) => {
            format!("Future data: {tally}, but {doubt}.")
        }
        (Verdict::Over, _) => format!("Future data: {tally}."),
        (_, Some(doubt @ StoreDoubt::Unmeasured(_))) => {
            format!("Cannot tell: {tally}, but {doubt}.")
        }
        (_, Some(doubt)) => format!("Cannot tell: {doubt}."),
        (_, None) => "Cannot tell: every SSTable is excluded.".to_owned(),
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
