//! One timestamp in an update, and what it applies to. Everything is borrowed from the entry.

use super::clustering::Clustering;
use crate::model::{Timestamp, WriteKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Write<'a> {
    pub timestamp: Timestamp,
    pub change: Change<'a>,
}

/// A `row` of `None` is the partition's static row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change<'a> {
    /// Rows that were not decoded. None of their timestamps is lower than this one.
    Undecoded,
    /// The mark that `INSERT` leaves on a row.
    Row {
        row: Option<Clustering<'a>>,
    },
    Cell {
        row: Option<Clustering<'a>>,
        column: &'a [u8],
        /// Which element or field, in a column that has a cell for each.
        path: Option<&'a [u8]>,
        deleted: bool,
    },
    /// Of all such elements. Assigning the whole column also makes one, a microsecond earlier.
    ColumnDelete {
        row: Option<Clustering<'a>>,
        column: &'a [u8],
    },
    RowDelete {
        row: Option<Clustering<'a>>,
    },
    /// The bounds are in the order of storage.
    RangeDelete {
        start: Bound<'a>,
        end: Bound<'a>,
    },
    PartitionDelete,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bound<'a> {
    /// Without values if the range is open at this end.
    pub prefix: Clustering<'a>,
    pub inclusive: bool,
}

impl<'a> Change<'a> {
    /// The one row that it applies to, unless that is the static row.
    pub fn row(&self) -> Option<Clustering<'a>> {
        match *self {
            Self::Row { row }
            | Self::Cell { row, .. }
            | Self::ColumnDelete { row, .. }
            | Self::RowDelete { row } => row,
            Self::Undecoded | Self::RangeDelete { .. } | Self::PartitionDelete => None,
        }
    }

    #[inline]
    pub fn kind(&self) -> WriteKind {
        match self {
            Self::Undecoded => WriteKind::Unknown,
            Self::Row { .. } => WriteKind::Row,
            Self::Cell { deleted: false, .. } => WriteKind::Cell,
            Self::Cell { .. } | Self::ColumnDelete { .. } => WriteKind::CellDelete,
            Self::RowDelete { .. } => WriteKind::RowDelete,
            Self::RangeDelete { .. } => WriteKind::RangeDelete,
            Self::PartitionDelete => WriteKind::PartitionDelete,
        }
    }
}
