//! The start of an update: all that can be read without its table's schema.
//!
//! ```text
//! table id  [epoch]  key  flags  bases  [static names]  names  [deletion]  rows
//! ```

use super::bytes::{Bytes, Malformed, ensure};
use super::header::Version;
use crate::model::{TableId, Timestamp};

const EMPTY: u8 = 0x01;
const HAS_DELETION: u8 = 0x04;
const HAS_STATIC_ROW: u8 = 0x08;
const HAS_ESTIMATE: u8 = 0x10;
/// The base is stored as its distance from 22 September 2015.
const ORIGIN: Base = Base(Timestamp(1_442_880_000_000_000));

/// The timestamp that all others in an update are counted from, and so their lowest.
#[derive(Clone, Copy)]
pub struct Base(pub Timestamp);

impl Base {
    #[inline]
    pub fn timestamp(self, bytes: &mut Bytes) -> Result<Timestamp, Malformed> {
        Ok(Timestamp(self.0.0.wrapping_add_unsigned(bytes.vint()?)))
    }

    /// A timestamp, and the coordinator's time in seconds.
    pub fn deletion(self, bytes: &mut Bytes) -> Result<Timestamp, Malformed> {
        let timestamp = self.timestamp(bytes)?;
        bytes.vint().map(|_| timestamp)
    }
}

/// A list of column names.
#[derive(Clone, Copy)]
pub struct Names<'a> {
    pub count: usize,
    first: Bytes<'a>,
}

impl<'a> Names<'a> {
    #[inline]
    fn read(bytes: &mut Bytes<'a>) -> Result<Self, Malformed> {
        let (count, first) = (bytes.count()?, *bytes);
        (0..count).try_for_each(|_| bytes.with_length().map(drop))?;
        Ok(Self { count, first })
    }

    pub fn iter(mut self) -> impl Iterator<Item = &'a [u8]> {
        (0..self.count).map_while(move |_| self.first.with_length().ok())
    }
}

#[derive(Clone, Copy)]
pub struct Head<'a> {
    pub table: TableId,
    pub epoch_bytes: usize,
    pub key: &'a [u8],
    /// The key with its length before it.
    pub encoded_key: &'a [u8],
    /// Absent in an empty update.
    pub contents: Option<Contents<'a>>,
    /// From the end of the head to the end of the entry.
    pub rest: Bytes<'a>,
}

#[derive(Clone, Copy)]
pub struct Contents<'a> {
    pub base: Base,
    /// Present if there is a static row.
    pub statics: Option<Names<'a>>,
    pub regulars: Names<'a>,
    pub deletion: Option<Timestamp>,
}

impl<'a> Head<'a> {
    pub fn read(mut bytes: Bytes<'a>, version: Version) -> Result<Self, Malformed> {
        let table = TableId(u128::from_be_bytes(bytes.array()?));
        let at_epoch = bytes;
        if version.has_epochs() {
            bytes.vint()?;
        }
        let at_key = bytes;
        let key = bytes.with_length()?;
        ensure(key.len() <= u16::MAX.into())?;
        let encoded_key = bytes.since(at_key);
        let flags = bytes.byte()?;
        ensure(are_flags(flags))?;
        let contents = (flags != EMPTY).then(|| Contents::read(&mut bytes, flags));
        Ok(Self {
            table,
            epoch_bytes: at_key.since(at_epoch).len(),
            key,
            encoded_key,
            contents: contents.transpose()?,
            rest: bytes,
        })
    }
}

impl<'a> Contents<'a> {
    fn read(bytes: &mut Bytes<'a>, flags: u8) -> Result<Self, Malformed> {
        let base = Base(ORIGIN.timestamp(bytes)?);
        let (_local_time, _ttl) = (bytes.vint()?, bytes.vint()?);
        let statics = (flags & HAS_STATIC_ROW != 0).then(|| Names::read(bytes));
        let (statics, regulars) = (statics.transpose()?, Names::read(bytes)?);
        let deletion = (flags & HAS_DELETION != 0).then(|| base.deletion(bytes));
        Ok(Self {
            base,
            statics,
            regulars,
            deletion: deletion.transpose()?,
        })
    }
}

/// Whether this byte can follow an update's key.
pub fn are_flags(byte: u8) -> bool {
    byte == EMPTY || byte & !(HAS_DELETION | HAS_STATIC_ROW) == HAS_ESTIMATE
}
