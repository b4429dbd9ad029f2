//! One scan judged file by file, for the `scan` command. Pure.

use std::collections::HashSet;

use serde::Serialize;

use super::statistics::Timestamps;
use super::{FileState, Listing, TableDirectory};
use crate::label::Tally;
use crate::skew::{Nanos, TimeSource, TrustedTime, Verdict, WallTime};
use crate::stored::{Cause, Lead, Timestamp};

#[derive(Serialize)]
pub struct Audit<'a> {
    pub verdict: Verdict,
    pub conclusion: String,
    budget_seconds: Nanos,
    trusted_time_source: TimeSource,
    counts: Tally<FileState>,
    /// Every file that was read, the newest first.
    pub files: Vec<FileReport<'a>>,
    /// One line for each directory or file that was not.
    pub problems: Vec<String>,
}

#[derive(Serialize)]
pub struct FileReport<'a> {
    pub path: String,
    pub keyspace: &'a str,
    pub table: &'a str,
    pub min_timestamp_us: Option<Timestamp>,
    pub max_timestamp_us: Option<Timestamp>,
    #[serde(rename = "lead_seconds")]
    pub lead: Option<Lead>,
    /// Whether the lead exceeds the budget.
    pub future: bool,
    pub likely_cause: Option<Cause>,
}

impl<'a> Audit<'a> {
    /// `wall` must be read after the scan, or a file flushed meanwhile would be in the future.
    /// `silent` names the clocks that were to be compared with and could not be measured.
    pub fn new(
        listing: &'a Listing,
        wall: WallTime,
        trusted: TrustedTime,
        silent: &[String],
        budget: Nanos,
    ) -> Self {
        let now = trusted.offset.map(|offset| wall + offset.high());
        let mut files = Vec::new();
        let mut problems: Vec<_> = listing.failures.iter().map(ToString::to_string).collect();
        for directory in listing.directories() {
            for (name, file) in &directory.files {
                let path = directory.path.join(&**name).display().to_string();
                match file.contents {
                    Ok(range) => files.push(FileReport::new(path, directory, range, now, budget)),
                    Err(error) => problems.push(format!("{path}: {error}")),
                }
            }
        }
        files.sort_by(|a, b| (b.max_timestamp_us, &a.path).cmp(&(a.max_timestamp_us, &b.path)));
        problems.sort();

        let (verdict, conclusion) = conclude(listing, &files, trusted.source, silent, budget);
        Self {
            verdict,
            conclusion,
            budget_seconds: budget,
            trusted_time_source: trusted.source,
            counts: listing.tally(),
            files,
            problems,
        }
    }

    /// The newest file, every future one, and one for each other table in a wrong unit.
    pub fn notable(&self) -> impl Iterator<Item = &FileReport<'a>> {
        let mut tables = HashSet::new();
        self.files.iter().filter(move |file| {
            let is_first = tables.is_empty();
            let is_tables_newest = tables.insert((file.keyspace, file.table));
            is_first || file.future || (is_tables_newest && file.likely_cause.is_some())
        })
    }
}

impl<'a> FileReport<'a> {
    fn new(
        path: String,
        directory: &'a TableDirectory,
        range: Option<Timestamps>,
        now: Option<WallTime>,
        budget: Nanos,
    ) -> Self {
        let max = range.map(|range| range.max);
        let lead = max.zip(now).map(|(max, now)| max.lead_over(now));
        Self {
            path,
            keyspace: &directory.table.keyspace,
            table: &directory.table.table,
            min_timestamp_us: range.map(|range| range.min),
            max_timestamp_us: max,
            lead,
            future: lead.is_some_and(|lead| lead.exceeds(budget)),
            likely_cause: max.and_then(Timestamp::likely_cause),
        }
    }
}

fn conclude(
    listing: &Listing,
    files: &[FileReport],
    source: TimeSource,
    silent: &[String],
    budget: Nanos,
) -> (Verdict, String) {
    let cannot_tell = |why: &str| (Verdict::Unknown, format!("Cannot tell: {why}."));
    let reference = match source {
        TimeSource::Cluster => "the cluster's time",
        TimeSource::Tier => "the NTP tier's time",
        TimeSource::Local => "this host's clock",
        TimeSource::None => return cannot_tell("there is no trusted time to compare with"),
    };
    let future = files.iter().filter(|file| file.future).count();
    let all = files.len();
    let mut tally = format!("{future} of {all} SSTables lead {reference} by more than {budget}");
    if let excluded @ 1.. = listing.tally().get(FileState::Excluded) {
        tally += &format!(" ({excluded} excluded)");
    }
    let unchecked = source == TimeSource::Local && !silent.is_empty();
    if unchecked {
        tally += &format!(", but {} could not be measured", silent.join(", "));
    }
    match listing.failure() {
        _ if future > 0 => (Verdict::Over, format!("Future data: {tally}.")),
        Some(failure) => cannot_tell(&failure.message),
        None if all == 0 => cannot_tell("every SSTable is excluded"),
        None if unchecked => cannot_tell(&tally),
        None => (Verdict::Within, format!("Clean: {tally}.")),
    }
}
