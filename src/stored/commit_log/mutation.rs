//! An entry's mutation: one update for each table that a statement or batch wrote under one key.

use super::bytes::{Bytes, Malformed, ensure};
use super::catalog::Catalog;
use super::head::Head;
use super::header::Version;
use super::rows::Rows;
use super::search::later_updates;
use super::write::{Change, Write};
use crate::model::{TableId, Timestamp, UpdateState, WriteKind};

/// How much of an update can be seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    Whole,
    /// Only its lowest timestamp and a deletion of the partition.
    WithoutSchema,
    /// The same, because the table's layout does not match the bytes.
    Unfit,
}

impl From<Reading> for UpdateState {
    fn from(reading: Reading) -> Self {
        match reading {
            Reading::Whole => Self::Read,
            Reading::WithoutSchema => Self::WithoutSchema,
            Reading::Unfit => Self::Unfit,
        }
    }
}

pub struct Update<'a> {
    pub table: TableId,
    pub key: &'a [u8],
    pub reading: Reading,
    head: Head<'a>,
    /// Only once they are known to end where the update does.
    rows: Option<Rows<'a>>,
    newest_in_rows: Option<(Timestamp, WriteKind)>,
}

impl<'a> Update<'a> {
    /// The highest of [`Self::writes`], without another walk through them.
    pub fn newest(&self) -> Option<(Timestamp, WriteKind)> {
        let contents = self.head.contents?;
        let rest = match self.rows {
            Some(_) => self.newest_in_rows,
            None => Some((contents.base.0, WriteKind::Unknown)),
        };
        rest.max((contents.deletion).map(|timestamp| (timestamp, WriteKind::PartitionDelete)))
    }

    /// Visits each timestamp, without allocating.
    pub fn writes(&self, mut visit: impl FnMut(Write<'a>)) {
        let Some(contents) = self.head.contents else {
            return;
        };
        if let Some(timestamp) = contents.deletion {
            let change = Change::PartitionDelete;
            visit(Write { timestamp, change });
        }
        match &self.rows {
            Some(rows) => {
                let walked = rows.walk(self.head.rest, visit);
                debug_assert!(walked.is_ok());
            }
            None => visit(Write {
                timestamp: contents.base.0,
                change: Change::Undecoded,
            }),
        }
    }
}

/// Visits the updates in turn. After an error, those that were visited still hold, and others may
/// have been missed.
pub fn decode<'a>(
    entry: &'a [u8],
    version: Version,
    catalog: &'a Catalog,
    mut visit: impl FnMut(&Update<'a>),
) -> Result<(), Malformed> {
    let mut bytes = Bytes(entry);
    if version.has_epochs() {
        let _flags = bytes.byte()?;
    }
    let count = bytes.count()?;
    ensure(count > 0)?;
    // The starts of the updates to come, once it has taken a search to find them.
    let mut found = Vec::new().into_iter();
    for later in (0..count).rev() {
        let head = Head::read(bytes, version)?;
        let known_end = if later == 0 {
            Some(Bytes(&[]))
        } else {
            found.next()
        };
        let is_end = |rest: &Bytes| match known_end {
            Some(end) => rest.0.len() == end.0.len(),
            None => Head::read(*rest, version).is_ok_and(|next| next.key == head.key),
        };
        let mut newest_in_rows = None;
        let note = |write: Write| {
            newest_in_rows = newest_in_rows.max(Some((write.timestamp, write.change.kind())));
        };
        let decoded = match (&head.contents, catalog.layouts.get(&head.table)) {
            (None, _) => Some(Ok((None, head.rest))),
            (Some(_), None) => None,
            (Some(contents), Some(layout)) => Some(
                Rows::new(contents, layout)
                    .and_then(|rows| rows.walk(head.rest, note).map(|end| (Some(rows), end))),
            ),
        };
        let (reading, rows, end) = match decoded {
            Some(Ok((rows, end))) if is_end(&end) => (Reading::Whole, rows, Some(end)),
            Some(_) => (Reading::Unfit, None, known_end),
            None => (Reading::WithoutSchema, None, known_end),
        };
        visit(&Update {
            table: head.table,
            key: head.key,
            reading,
            head,
            rows,
            newest_in_rows,
        });
        bytes = match end {
            Some(end) => end,
            None => {
                let starts = later_updates(&head, later, version, catalog);
                found = starts.ok_or(Malformed)?.into_iter();
                found.next().ok_or(Malformed)?
            }
        };
    }
    Ok(())
}
