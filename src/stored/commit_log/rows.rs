//! The rows and range markers of an update, which only the table's layout can tell apart.

use super::bytes::{Bytes, Malformed, ensure};
use super::clustering::Clustering;
use super::head::{Base, Contents, Names};
use super::layout::{Layout, Shape, Width};
use super::write::{Bound, Change, Write};
use crate::model::Timestamp;

mod row {
    pub const END: u8 = 0x01;
    pub const MARKER: u8 = 0x02;
    pub const HAS_TIMESTAMP: u8 = 0x04;
    pub const HAS_EXPIRY: u8 = 0x08;
    pub const HAS_DELETION: u8 = 0x10;
    pub const HAS_ALL_COLUMNS: u8 = 0x20;
    pub const HAS_COLUMN_DELETIONS: u8 = 0x40;
    pub const HAS_MORE_FLAGS: u8 = 0x80;
    // Among those further flags.
    pub const STATIC: u8 = 0x01;
    pub const SHADOWABLE: u8 = 0x02;
}

mod cell {
    pub const DELETED: u8 = 0x01;
    pub const EXPIRING: u8 = 0x02;
    pub const NO_VALUE: u8 = 0x04;
    pub const ROWS_TIMESTAMP: u8 = 0x08;
    pub const ROWS_EXPIRY: u8 = 0x10;
    pub const ALL: u8 = 0x1f;
}

/// Stands in for the deletion of a column that has none.
const NO_DELETION: Timestamp = Timestamp(i64::MIN);

type Column<'a> = (&'a [u8], Shape);

pub struct Rows<'a> {
    base: Base,
    clustering: &'a [Width],
    statics: Option<Vec<Column<'a>>>,
    regulars: Vec<Column<'a>>,
}

impl<'a> Rows<'a> {
    pub fn new(contents: &Contents<'a>, layout: &'a Layout) -> Result<Self, Malformed> {
        let columns = |names: Names<'a>| -> Result<_, Malformed> {
            ensure(names.count <= layout.column_count())?;
            let mut columns = Vec::with_capacity(names.count);
            for name in names.iter() {
                columns.push((name, layout.shape(name)?));
            }
            Ok(columns)
        };
        Ok(Self {
            base: contents.base,
            clustering: layout.clustering()?,
            statics: contents.statics.map(columns).transpose()?,
            regulars: columns(contents.regulars)?,
        })
    }

    /// Visits every write, and gives what follows the update.
    pub fn walk(
        &self,
        bytes: Bytes<'a>,
        visit: impl FnMut(Write<'a>),
    ) -> Result<Bytes<'a>, Malformed> {
        let mut walk = Walk {
            bytes,
            base: self.base,
            range: None,
            visit,
        };
        if let Some(columns) = &self.statics {
            let flags = walk.bytes.byte()?;
            walk.row(flags, None, columns)?;
        }
        let _estimated_rows = walk.bytes.vint()?;
        loop {
            match walk.bytes.byte()? {
                row::END => return ensure(walk.range.is_none()).map(|()| walk.bytes),
                row::MARKER => walk.marker(self.clustering)?,
                flags => walk.row(flags, Some(self.clustering), &self.regulars)?,
            }
        }
    }
}

struct Walk<'a, V> {
    bytes: Bytes<'a>,
    base: Base,
    /// The start of a deleted range whose end is still to come.
    range: Option<Bound<'a>>,
    visit: V,
}

impl<'a, V: FnMut(Write<'a>)> Walk<'a, V> {
    fn emit(&mut self, timestamp: Timestamp, change: Change<'a>) {
        (self.visit)(Write { timestamp, change });
    }

    fn marker(&mut self, widths: &'a [Width]) -> Result<(), Malformed> {
        // Whether it closes a range and whether it opens one, each inclusively or not.
        let (closes, opens) = match self.bytes.byte()? {
            0 => (Some(false), None),
            1 => (None, Some(true)),
            2 => (Some(false), Some(true)),
            5 => (Some(true), Some(false)),
            6 => (Some(true), None),
            7 => (None, Some(false)),
            _ => return Err(Malformed),
        };
        let count = u16::from_be_bytes(self.bytes.array()?);
        let widths = widths.get(..count.into()).ok_or(Malformed)?;
        let prefix = Clustering::read(&mut self.bytes, widths)?;
        let bound = |inclusive| Bound { prefix, inclusive };
        match (self.range.take(), closes.map(bound)) {
            (Some(start), Some(end)) => {
                let timestamp = self.base.deletion(&mut self.bytes)?;
                self.emit(timestamp, Change::RangeDelete { start, end });
            }
            (None, None) => {}
            _ => return Err(Malformed),
        }
        self.range = opens.map(bound);
        if self.range.is_some() {
            // The marker that closes the range repeats this.
            self.base.deletion(&mut self.bytes)?;
        }
        Ok(())
    }

    /// The static row has no `clustering`.
    fn row(
        &mut self,
        flags: u8,
        clustering: Option<&'a [Width]>,
        columns: &[Column<'a>],
    ) -> Result<(), Malformed> {
        let has = |flag| flags & flag != 0;
        let more = has(row::HAS_MORE_FLAGS).then(|| self.bytes.byte());
        let more = more.transpose()?.unwrap_or(0) & !row::SHADOWABLE;
        ensure(!has(row::END | row::MARKER) && more == clustering.map_or(row::STATIC, |_| 0))?;
        let row = clustering.map(|widths| Clustering::read(&mut self.bytes, widths));
        let row = row.transpose()?;

        let written = has(row::HAS_TIMESTAMP).then(|| self.base.timestamp(&mut self.bytes));
        let written = written.transpose()?;
        if let Some(timestamp) = written {
            self.emit(timestamp, Change::Row { row });
        }
        if has(row::HAS_EXPIRY) {
            let (_ttl, _local_time) = (self.bytes.vint()?, self.bytes.vint()?);
        }
        if has(row::HAS_DELETION) {
            let timestamp = self.base.deletion(&mut self.bytes)?;
            self.emit(timestamp, Change::RowDelete { row });
        }
        let mut subset = match has(row::HAS_ALL_COLUMNS) {
            true => Subset::Absent(0),
            false => Subset::read(&mut self.bytes, columns.len())?,
        };
        for (index, &(column, shape)) in columns.iter().enumerate() {
            let cells = match shape {
                _ if !subset.has(index) => 0,
                Shape::Simple(_) => 1,
                Shape::Complex => {
                    if has(row::HAS_COLUMN_DELETIONS) {
                        let timestamp = self.base.deletion(&mut self.bytes)?;
                        if timestamp != NO_DELETION {
                            self.emit(timestamp, Change::ColumnDelete { row, column });
                        }
                    }
                    self.bytes.count()?
                }
            };
            (0..cells).try_for_each(|_| self.cell(row, written, (column, shape)))?;
        }
        ensure(subset.is_used_up())
    }

    fn cell(
        &mut self,
        row: Option<Clustering<'a>>,
        rows_timestamp: Option<Timestamp>,
        (column, shape): Column<'a>,
    ) -> Result<(), Malformed> {
        let bytes = &mut self.bytes;
        let flags = bytes.byte()?;
        let has = |flag| flags & flag != 0;
        ensure(!has(!cell::ALL))?;
        let timestamp = match has(cell::ROWS_TIMESTAMP) {
            true => rows_timestamp.ok_or(Malformed)?,
            false => self.base.timestamp(bytes)?,
        };
        if has(cell::DELETED | cell::EXPIRING) && !has(cell::ROWS_EXPIRY) {
            let _local_time = bytes.vint()?;
            if has(cell::EXPIRING) {
                let _ttl = bytes.vint()?;
            }
        }
        let (path, width) = match shape {
            Shape::Simple(width) => (None, width),
            Shape::Complex => (Some(bytes.with_length()?), Width::Variable),
        };
        if !has(cell::NO_VALUE) {
            width.read(bytes)?;
        }
        let change = Change::Cell {
            row,
            column,
            path,
            deleted: has(cell::DELETED),
        };
        self.emit(timestamp, change);
        Ok(())
    }
}

/// Which of the update's columns a row has. It must be asked about each in turn.
enum Subset<'a> {
    /// A bit for each column that is left, the next one lowest.
    Absent(u64),
    /// From 64 columns on: the indices of those present or of those absent, whichever are fewer.
    Listed { indices: Bytes<'a>, present: bool },
}

impl<'a> Subset<'a> {
    fn read(bytes: &mut Bytes<'a>, columns: usize) -> Result<Self, Malformed> {
        let (absent, columns) = (bytes.vint()?, columns as u64);
        if columns < 64 || absent == 0 {
            return Ok(Self::Absent(absent));
        }
        let others = columns.checked_sub(absent).ok_or(Malformed)?;
        let (present, start) = (others < columns / 2, *bytes);
        (0..if present { others } else { absent }).try_for_each(|_| bytes.vint().map(drop))?;
        let indices = Bytes(bytes.since(start));
        Ok(Self::Listed { indices, present })
    }

    #[inline]
    fn has(&mut self, index: usize) -> bool {
        match self {
            Self::Absent(bits) => std::mem::replace(bits, *bits >> 1) & 1 == 0,
            Self::Listed { indices, present } => {
                let mut after = *indices;
                let is_listed = after.vint() == Ok(index as u64);
                if is_listed {
                    *indices = after;
                }
                is_listed == *present
            }
        }
    }

    fn is_used_up(&self) -> bool {
        matches!(
            self,
            Self::Absent(0)
                | Self::Listed {
                    indices: Bytes([]),
                    ..
                }
        )
    }
}
