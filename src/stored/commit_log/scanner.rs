//! Reads every segment of a commit log directory once.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{io, thread};

use super::catalog::Catalog;
use super::header::HeaderError;
use super::mutation::{Update, decode};
use super::newest::{NewestPartitions, Sighting};
use super::segment::{Fault, Segment};
use crate::model::{
    LogCounts, LogScan, LoggedWrite, Newest, Scan, ScanFailure, ScanReason, SegmentState, TableId,
    UpdateState,
};
use crate::stored::TablePattern;

/// Four times the default size of a whole segment.
const LIMIT_BYTES: u32 = 128 << 20;
/// Time for the database to finish what it was seen in the middle of writing.
const SECOND_TRY: Duration = Duration::from_millis(100);

/// What the log holds, and a line for each thing that was not read. `progress` is called for each
/// segment.
pub fn scan(
    directory: &Path,
    catalog: &Catalog,
    exclude: &[TablePattern],
    mut progress: impl FnMut(),
) -> (Scan, Vec<String>) {
    let mut scanner = Scanner {
        catalog,
        excluded: catalog.excluded(exclude),
        newest: NewestPartitions::default(),
        counts: LogCounts::default(),
        unfit: BTreeMap::new(),
        failures: Vec::new(),
    };
    let paths = segments(directory).unwrap_or_else(|error| {
        let failure = ScanFailure::new(ScanReason::Directory, error);
        scanner.failures.push(failure.about(directory.display()));
        Vec::new()
    });
    for (index, path) in paths.iter().enumerate() {
        match scanner.segment(index, path) {
            Ok(()) => scanner.counts.segments.count(SegmentState::Read),
            // Its tables have been flushed since it was listed.
            Err(_) if path.symlink_metadata().is_err_and(|it| is_gone(&it)) => {}
            Err(Problem(state, message)) => {
                scanner.counts.segments.count(state);
                let failure = ScanFailure::new(ScanReason::BadFiles, message);
                scanner.failures.push(failure.about(path.display()));
            }
        }
        progress();
    }
    scanner.finish(&paths)
}

fn is_gone(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::NotFound
}

fn segments(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        let name = entry.file_name();
        let name = name.to_string_lossy();
        if name.starts_with("CommitLog-") && name.ends_with(".log") {
            paths.push(entry.path());
        }
    }
    if paths.is_empty() {
        return Err(io::Error::other("no commit log segments"));
    }
    paths.sort();
    Ok(paths)
}

/// Why a segment was not read in full.
struct Problem(SegmentState, String);

impl From<HeaderError> for Problem {
    fn from(error: HeaderError) -> Self {
        let state = match error {
            HeaderError::Damaged => SegmentState::Damaged,
            HeaderError::Unreadable(_) => SegmentState::Unreadable,
            _ => SegmentState::Unsupported,
        };
        Self(state, error.to_string())
    }
}

impl From<Fault> for Problem {
    fn from(fault: Fault) -> Self {
        let state = match fault {
            Fault::Oversized => SegmentState::Unsupported,
            Fault::Unreadable(_) => SegmentState::Unreadable,
            _ => SegmentState::Damaged,
        };
        Self(state, fault.to_string())
    }
}

fn open(path: &Path) -> Result<Option<Segment<File>>, Problem> {
    // Opening a named pipe would wait for ever.
    if path.metadata().is_ok_and(|it| !it.is_file()) {
        return Err(Problem(
            SegmentState::Unreadable,
            "not a regular file".into(),
        ));
    }
    let open = || Segment::open(File::open(path)?, LIMIT_BYTES);
    let mut opened = open();
    if matches!(opened, Err(HeaderError::Damaged)) {
        thread::sleep(SECOND_TRY);
        opened = open();
    }
    Ok(opened?)
}

struct Scanner<'a> {
    catalog: &'a Catalog,
    excluded: HashSet<TableId>,
    newest: NewestPartitions,
    counts: LogCounts,
    /// How many updates of each table its schema did not fit.
    unfit: BTreeMap<TableId, u64>,
    failures: Vec<ScanFailure>,
}

impl Scanner<'_> {
    /// Reads all that can be read, and gives the first problem.
    fn segment(&mut self, index: usize, path: &Path) -> Result<(), Problem> {
        let Some(mut segment) = open(path)? else {
            return Ok(());
        };
        let (version, catalog) = (segment.version(), self.catalog);
        let (mut outcome, mut blocked_at) = (Ok(()), None);
        loop {
            match segment.next_entry() {
                Ok(None) => return outcome,
                Ok(Some(entry)) => {
                    let decoded = decode(entry, version, catalog, |it| self.update(index, it));
                    let problem = |error| Problem(SegmentState::Undecoded, format!("{error}"));
                    outcome = outcome.and(decoded.map_err(problem));
                }
                Err(fault) if !fault.blocks() => outcome = outcome.and(Err(fault.into())),
                Err(fault) => {
                    if blocked_at.replace(segment.position()) == Some(segment.position()) {
                        return outcome.and(Err(fault.into()));
                    }
                    thread::sleep(SECOND_TRY);
                }
            }
        }
    }

    fn update(&mut self, segment: usize, update: &Update) {
        let state = match self.excluded.contains(&update.table) {
            true => UpdateState::Excluded,
            false => update.reading.into(),
        };
        self.counts.updates.count(state);
        match state {
            UpdateState::Excluded => return,
            UpdateState::Unfit => *self.unfit.entry(update.table).or_default() += 1,
            _ => {}
        }
        if let Some((timestamp, kind)) = update.newest() {
            let is_named = self.catalog.names.contains_key(&update.table);
            let sighting = Sighting {
                timestamp,
                kind,
                segment,
            };
            (self.newest).add(update.table, is_named, update.key, sighting);
        }
    }

    fn finish(mut self, paths: &[PathBuf]) -> (Scan, Vec<String>) {
        let name = |table| self.catalog.names.get(&table).cloned();
        let name_or_id = |table| self.catalog.name_or_id(table);
        for (table, count) in self.unfit {
            let message = format_args!("the schema does not fit {count} of its updates in the log");
            let failure = ScanFailure::new(ScanReason::Schema, message);
            self.failures.push(failure.about(name_or_id(table)));
        }
        let (partitions, omitted) = self.newest.finish();
        let writes = partitions.into_iter();
        let writes: Vec<_> = writes
            .map(|((table_id, key), sighting)| LoggedWrite {
                table_id,
                table: name(table_id),
                token: self.catalog.token(&key),
                key,
                kind: sighting.kind,
                timestamp: sighting.timestamp,
                segment: paths[sighting.segment].display().to_string(),
            })
            .collect();
        let tables = writes.iter().map(|write| Newest {
            table: name_or_id(write.table_id),
            timestamp: write.timestamp,
            location: write.segment.clone(),
        });
        let problems = self.failures.iter().map(ToString::to_string).collect();
        let scan = Scan {
            tables: Some(tables.collect()),
            failure: self.failures.into_iter().next(),
            log: Some(LogScan {
                writes,
                omitted,
                counts: self.counts,
            }),
            ..Scan::default()
        };
        (scan, problems)
    }
}
