//! The lowest and highest write timestamp in a `Statistics.db` file. Pure.
//!
//! The file is big-endian. Parts in brackets exist only from Cassandra 4.0's formats on.
//!
//! ```text
//! count  [CRC of the count]
//! count × (section type, offset)  [CRC of the count and these entries]
//! count × (section  [CRC of the section])
//! ```

use crate::model::Timestamp;

pub const SUFFIX: &str = "-Statistics.db";

const STATS_SECTION: u32 = 2;
/// Known formats have three or four.
const MAX_SECTIONS: usize = 16;
const INDEX_ENTRY_BYTES: usize = 8;
const HISTOGRAM_BUCKET_BYTES: usize = 16;
const COMMIT_LOG_POSITION_BYTES: usize = 12;

/// The one way in which format versions differ on the route to the timestamps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Plain,
    Checksummed,
}

impl Format {
    /// `None` for a version that is not known. Only the file's name records it.
    pub fn of(file_name: &str) -> Option<Self> {
        let parts: Vec<_> = file_name.strip_suffix(SUFFIX)?.split('-').collect();
        let ([version, _, "big" | "bti"] | [_, _, .., version @ "ka", _]) = parts[..] else {
            return None;
        };
        match version {
            "ka" | "la" | "ma" | "mb" | "mc" | "md" | "me" | "ms" | "mt" => Some(Self::Plain),
            "na" | "nb" | "nc" | "oa" | "pa" | "da" | "ea" => Some(Self::Checksummed),
            _ => None,
        }
    }

    fn checksum_bytes(self) -> usize {
        match self {
            Self::Plain => 0,
            Self::Checksummed => 4,
        }
    }
}

/// The timestamps of every cell and tombstone in an SSTable lie in this range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timestamps {
    pub min: Timestamp,
    pub max: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    #[error("truncated")]
    Truncated,
    #[error("damaged or truncated: a checksum does not match")]
    Checksum,
    #[error("damaged: the index of sections is not valid")]
    Index,
    #[error("damaged: the lowest timestamp is above the highest")]
    Order,
}

/// `None` for a healthy file that recorded no timestamps.
pub fn parse(bytes: &[u8], format: Format) -> Result<Option<Timestamps>, ParseError> {
    let mut stats = Reader(stats_section(bytes, format)?);
    for _histogram in 0..2 {
        let buckets = stats.length()?;
        stats.take(buckets.saturating_mul(HISTOGRAM_BUCKET_BYTES))?;
    }
    stats.take(COMMIT_LOG_POSITION_BYTES)?;
    match (stats.timestamp()?, stats.timestamp()?) {
        (Timestamp(i64::MIN), Timestamp(i64::MAX)) => Ok(None),
        (min, max) if min <= max => Ok(Some(Timestamps { min, max })),
        _ => Err(ParseError::Order),
    }
}

/// Checks every section on the way.
fn stats_section(bytes: &[u8], format: Format) -> Result<&[u8], ParseError> {
    let mut stats = Err(ParseError::Index);
    let mut rest = bytes;
    for (offset, kind) in index(bytes, format)?.into_iter().rev() {
        let (before, span) = rest.split_at_checked(offset).ok_or(ParseError::Truncated)?;
        let length = span.len().saturating_sub(format.checksum_bytes());
        let mut span = Reader(span);
        let section = span.take(length)?;
        span.verify(format, &[section])?;
        if kind == STATS_SECTION {
            stats = Ok(section);
        }
        rest = before;
    }
    stats
}

/// The offset and type of each section, in order of offset. Old ScyllaDB did not sort them.
fn index(bytes: &[u8], format: Format) -> Result<Vec<(usize, u32)>, ParseError> {
    let mut header = Reader(bytes);
    let count = header.length()?;
    let count_bytes = &bytes[..size_of::<u32>()];
    header.verify(format, &[count_bytes])?;
    if count > MAX_SECTIONS {
        return Err(ParseError::Index);
    }
    let entries = header.take(count * INDEX_ENTRY_BYTES)?;
    header.verify(format, &[count_bytes, entries])?;

    let mut entries = Reader(entries);
    let mut index = Vec::with_capacity(count);
    for _ in 0..count {
        let kind = entries.word()?;
        index.push((entries.length()?, kind));
    }
    index.sort_unstable();
    match index.first() {
        Some(&(first, _)) if first >= bytes.len() - header.0.len() => Ok(index),
        _ => Err(ParseError::Index),
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> Result<&'a [u8], ParseError> {
        self.0.split_off(..length).ok_or(ParseError::Truncated)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], ParseError> {
        let (array, rest) = self.0.split_first_chunk().ok_or(ParseError::Truncated)?;
        self.0 = rest;
        Ok(*array)
    }

    fn word(&mut self) -> Result<u32, ParseError> {
        self.array().map(u32::from_be_bytes)
    }

    fn length(&mut self) -> Result<usize, ParseError> {
        Ok(self.word()? as usize)
    }

    fn timestamp(&mut self) -> Result<Timestamp, ParseError> {
        self.array().map(i64::from_be_bytes).map(Timestamp)
    }

    /// Reads the checksum of these bytes, if the format has one.
    fn verify(&mut self, format: Format, covered: &[&[u8]]) -> Result<(), ParseError> {
        if format == Format::Plain {
            return Ok(());
        }
        let mut checksum = crc32fast::Hasher::new();
        covered.iter().for_each(|part| checksum.update(part));
        let matches = self.word()? == checksum.finalize();
        matches.then_some(()).ok_or(ParseError::Checksum)
    }
}
