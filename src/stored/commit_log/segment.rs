//! The entries of one segment, which the database may still be writing.
//!
//! ```text
//! segment: header  section…
//! section: marker  entry…    or    marker  plain length  compressed entries
//! marker:  offset of the next marker  CRC
//! entry:   size  CRC  mutation  CRC
//! ```
//!
//! A marker stays zero until its section is complete, and nothing marks the end of a segment.

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

use super::compression::Compression;
use super::header::{Header, HeaderError, Version, array, checksum};

const MARKER_BYTES: u64 = 8;
/// An entry's size and its two checksums.
const FRAME_BYTES: u64 = 12;

/// A number and a checksum: a marker, or the start of an entry.
type Pair = (u64, [u8; 4]);
const UNWRITTEN: Pair = (0, [0; 4]);

/// Where the next entry of a segment lies. It stays valid as the segment grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    marker: u64,
    /// Among the section's plain bytes.
    entry: u64,
}

impl Position {
    fn at(marker: u64) -> Self {
        Self { marker, entry: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("an entry is damaged")]
    Entry,
    #[error("a section is damaged")]
    Section,
    #[error("an entry or a compressed section is too large to read")]
    Oversized,
    #[error("a marker is damaged, which hides all that follows")]
    Marker,
    #[error("the file ends inside a section")]
    Truncated,
    #[error("unreadable: {0}")]
    Unreadable(io::ErrorKind),
}

impl Fault {
    /// Whether the reader has stayed where it was. It steps over any other fault. The database can
    /// cause these for a moment, so they deserve a second try.
    pub fn blocks(self) -> bool {
        matches!(self, Self::Marker | Self::Truncated | Self::Unreadable(_))
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::Truncated,
            kind => Self::Unreadable(kind),
        }
    }
}

#[derive(Clone, Copy)]
enum Section {
    /// Its marker is still zero, and writers are filling it in no set order.
    Open,
    Complete {
        plain_bytes: u64,
        next: u64,
    },
}

pub struct Segment<R> {
    source: BufReader<R>,
    header: Header,
    limit: u64,
    position: Position,
    /// Present while `source` stands at `position`, or `buffer` holds its compressed section.
    section: Option<Section>,
    /// The latest mutation, or else a section's plain bytes and then its compressed block.
    buffer: Vec<u8>,
    mutation: Range<usize>,
}

impl<R: Read + Seek> Segment<R> {
    /// `None` if nothing has been written yet. The reader's buffer never outgrows `limit` bytes: an
    /// entry, or a section in both its forms, that would is [`Fault::Oversized`].
    pub fn open(source: R, limit: u32) -> Result<Option<Self>, HeaderError> {
        let mut source = BufReader::new(source);
        source.rewind()?;
        Ok(Header::read(&mut source)?.map(|header| Self {
            source,
            header,
            limit: limit.into(),
            position: Position::at(header.length),
            section: None,
            buffer: Vec::new(),
            mutation: 0..0,
        }))
    }

    pub fn version(&self) -> Version {
        self.header.version
    }

    pub fn position(&self) -> Position {
        self.position
    }

    /// Goes on from where another reader of the same segment stopped.
    pub fn resume(&mut self, position: Position) {
        (self.position, self.section) = (position, None);
    }

    pub fn is_compressed(&self) -> bool {
        self.header.compression.is_some()
    }

    /// Whether a complete section has been passed. The database finishes older segments first.
    pub fn has_passed_a_section(&self) -> bool {
        self.position.marker > self.header.length
    }

    /// Whether the buffer holds entries that would have to be expanded again without it.
    pub fn needs_its_buffer(&self) -> bool {
        self.is_compressed() && self.position.entry > 0
    }

    /// Lets the readers of several segments share one buffer.
    pub fn swap_buffer(&mut self, other: &mut Vec<u8>) {
        std::mem::swap(&mut self.buffer, other);
        self.section = None;
    }

    /// The next mutation, or `None` if there is no more yet. Any outcome may be followed by another
    /// call, which sees what has been written since.
    pub fn next_entry(&mut self) -> Result<Option<&[u8]>, Fault> {
        loop {
            let section = match self.section.take() {
                Some(section) => Some(section),
                None => self.enter()?,
            };
            let found = match section {
                None => return Ok(None),
                Some(Section::Open) => match self.open_entry()? {
                    Some(found) => found,
                    None => return Ok(None),
                },
                Some(Section::Complete { plain_bytes, next }) => {
                    self.complete_entry(plain_bytes, next)?
                }
            };
            if found {
                match section {
                    Some(Section::Complete { plain_bytes, next })
                        if self.position.entry == plain_bytes =>
                    {
                        self.position = Position::at(next);
                    }
                    _ => self.section = section,
                }
                return Ok(Some(&self.buffer[self.mutation.clone()]));
            }
        }
    }

    /// Reads the marker afresh, and goes to the position's entry.
    fn enter(&mut self) -> Result<Option<Section>, Fault> {
        let Position { marker, entry } = self.position;
        self.source.seek(SeekFrom::Start(marker))?;
        let next = match pair(&mut self.source) {
            Err(Fault::Truncated) if self.source.seek(SeekFrom::End(0))? >= marker => {
                return Ok(None);
            }
            Ok(UNWRITTEN) => None,
            pair => Some(self.next_marker(marker, pair?).ok_or(Fault::Marker)?),
        };
        let stored_bytes = |next| next - marker - MARKER_BYTES;
        let Some(compression) = self.header.compression else {
            self.source.seek_relative(entry.cast_signed())?;
            return Ok(Some(next.map_or(Section::Open, |next| Section::Complete {
                plain_bytes: stored_bytes(next),
                next,
            })));
        };
        let Some(next) = next else { return Ok(None) };
        let expanded = self.expand(compression, stored_bytes(next));
        if expanded.is_err_and(|fault| !fault.blocks()) {
            self.position = Position::at(next);
        }
        let plain_bytes = expanded?;
        Ok(Some(Section::Complete { plain_bytes, next }))
    }

    fn next_marker(&self, offset: u64, (next, sum): Pair) -> Option<u64> {
        (next >= offset + MARKER_BYTES && sum == self.header.marker_checksum(offset))
            .then_some(next)
    }

    /// Gives the plain length. No checksum covers either length.
    fn expand(&mut self, compression: Compression, stored_bytes: u64) -> Result<u64, Fault> {
        let block_bytes = stored_bytes.checked_sub(4).ok_or(Fault::Section)?;
        let plain_bytes = u64::from(u32::from_be_bytes(array(&mut self.source)?));
        if block_bytes + plain_bytes > self.limit {
            return Err(Fault::Oversized);
        }
        let both = sized(&mut self.buffer, plain_bytes + block_bytes);
        let (plain, block) = both.split_at_mut(plain_bytes as usize);
        self.source.read_exact(block)?;
        let is_whole = compression.expand(block, plain);
        is_whole.then_some(plain_bytes).ok_or(Fault::Section)
    }

    /// Whether an entry was read. If not, the section is used up.
    fn complete_entry(&mut self, plain_bytes: u64, next: u64) -> Result<bool, Fault> {
        let room = plain_bytes.saturating_sub(self.position.entry);
        let entry = match room {
            0 => Ok(None),
            1..FRAME_BYTES => Err(Fault::Section),
            _ => {
                let start = match self.is_compressed() {
                    true => pair(&mut &self.buffer[self.position.entry as usize..]),
                    false => pair(&mut self.source),
                };
                start.and_then(|start| self.entry(start, room)).map(Some)
            }
        };
        match entry {
            Ok(Some((length, outcome))) => {
                self.position.entry += length;
                // Entering the section again would expand it again, for every damaged entry.
                if outcome == Err(Fault::Entry) {
                    self.section = Some(Section::Complete { plain_bytes, next });
                }
                outcome.map(|()| true)
            }
            Err(fault) if fault.blocks() => Err(fault),
            rest => {
                self.position = Position::at(next);
                rest.map(|_| false)
            }
        }
    }

    /// The same, or `None` to wait. Only checksums tell what is whole here, so nothing is damage.
    fn open_entry(&mut self) -> Result<Option<bool>, Fault> {
        let offset = self.position.marker + MARKER_BYTES + self.position.entry;
        let entry = match pair(&mut self.source) {
            Ok(UNWRITTEN) => return Ok(None),
            // A marker in the entry's place shows that the section is complete after all.
            Ok(pair) if self.next_marker(offset, pair).is_some() => {
                self.position = Position::at(offset);
                return Ok(Some(false));
            }
            pair => pair.and_then(|pair| self.entry(pair, u64::MAX)),
        };
        match entry {
            Ok((length, Ok(()))) => {
                self.position.entry += length;
                Ok(Some(true))
            }
            Err(fault @ Fault::Unreadable(_)) => Err(fault),
            _ => Ok(None),
        }
    }

    /// The length of an entry whose size is sound, and whether its mutation is now in the buffer.
    fn entry(&mut self, start: Pair, room: u64) -> Result<(u64, Result<(), Fault>), Fault> {
        let (mutation_bytes, size) = (start.0, (start.0 as u32).to_be_bytes());
        let length = mutation_bytes + FRAME_BYTES;
        if start.1 != checksum(&[&size]) || length > room {
            return Err(Fault::Section);
        }
        if mutation_bytes > self.limit {
            return Ok((length, Err(Fault::Oversized)));
        }
        let expanded_at = self.is_compressed().then_some(self.position.entry as usize);
        let from = expanded_at.map_or(0, |at| at + size_of::<[u32; 2]>());
        self.mutation = from..from + mutation_bytes as usize;
        let sum = match expanded_at {
            Some(_) => array(&mut &self.buffer[self.mutation.end..])?,
            None => {
                (self.source).read_exact(sized(&mut self.buffer, mutation_bytes))?;
                array(&mut self.source)?
            }
        };
        let is_whole = sum == checksum(&[&size, &self.buffer[self.mutation.clone()]]);
        Ok((length, is_whole.then_some(()).ok_or(Fault::Entry)))
    }
}

fn pair(source: &mut impl Read) -> Result<Pair, Fault> {
    let number = u32::from_be_bytes(array(source)?);
    Ok((number.into(), array(source)?))
}

/// Grows a buffer to no more than is asked, where a `Vec` would double.
fn sized(buffer: &mut Vec<u8>, length: u64) -> &mut [u8] {
    let length = length as usize;
    buffer.reserve_exact(length.saturating_sub(buffer.len()));
    buffer.resize(length, 0);
    buffer
}
