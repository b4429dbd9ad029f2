//! The start of a segment, which says whether and how the rest can be read.
//!
//! ```text
//! version: i32  id: i64  length: u16  JSON  CRC
//! ```

use std::io::{self, BufRead, Read};

use serde_json::{Map, Value};

use super::compression::Compression;

const SCYLLA_MAGIC: [u8; 4] = *b"SCLC";
const FIXED_BYTES: u64 = 4 + 8 + 2 + 4;

/// A version of the format that is understood: 6 to 9, from Cassandra 3.0 to 6.0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version(u32);

impl Version {
    pub fn new(number: u32) -> Option<Self> {
        (6..=9).contains(&number).then_some(Self(number))
    }

    /// Whether a mutation starts with flags, and each update names the epoch of its schema.
    pub(super) fn has_epochs(self) -> bool {
        self.0 >= 9
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum HeaderError {
    #[error("encrypted segments are not supported")]
    Encrypted,
    #[error("ScyllaDB's commit log is not supported")]
    Scylla,
    #[error("commit log version {0} is not supported")]
    Version(u32),
    #[error("the compressor {0} is not supported")]
    Compressor(String),
    #[error("the header is damaged")]
    Damaged,
    #[error("unreadable: {0}")]
    Unreadable(io::ErrorKind),
}

impl From<io::Error> for HeaderError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::Damaged,
            kind => Self::Unreadable(kind),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub version: Version,
    pub compression: Option<Compression>,
    /// Where the first marker lies.
    pub length: u64,
    /// The id as checksums cover it, with its low half first.
    id: [u8; 8],
}

impl Header {
    /// `None` for a file that is empty or all zeros, as a segment is at first.
    pub fn read(source: &mut impl BufRead) -> Result<Option<Self>, HeaderError> {
        if source.fill_buf()?.iter().all(|&byte| byte == 0) {
            let written = source.bytes().find(|byte| !matches!(byte, Ok(0)));
            return (written.transpose()?).map_or(Ok(None), |_| Err(HeaderError::Damaged));
        }
        let number = array(source)?;
        if number == SCYLLA_MAGIC {
            return Err(HeaderError::Scylla);
        }
        let number = u32::from_be_bytes(number);
        let version = Version::new(number).ok_or(HeaderError::Version(number))?;
        let id = u64::from_be_bytes(array(source)?).rotate_left(32);
        let id = id.to_be_bytes();
        let length = u16::from_be_bytes(array(source)?);
        let mut json = vec![0; length.into()];
        source.read_exact(&mut json)?;

        let wide_length = u32::from(length).to_be_bytes();
        if checksum(&[&number.to_be_bytes(), &id, &wide_length, &json]) != array(source)? {
            return Err(HeaderError::Damaged);
        }
        Ok(Some(Self {
            version,
            compression: compression(&json)?,
            length: FIXED_BYTES + u64::from(length),
            id,
        }))
    }

    /// The checksum of a marker that lies at this offset.
    pub fn marker_checksum(&self, offset: u64) -> [u8; 4] {
        checksum(&[&self.id, &(offset as u32).to_be_bytes()])
    }
}

fn compression(json: &[u8]) -> Result<Option<Compression>, HeaderError> {
    let parameters: Map<_, _> = serde_json::from_slice(json).or(Err(HeaderError::Damaged))?;
    if parameters.keys().any(|key| key.starts_with("enc")) {
        return Err(HeaderError::Encrypted);
    }
    match parameters.get("compressionClass") {
        None => Ok(None),
        Some(Value::String(class)) => (Compression::of_class(class).map(Some))
            .ok_or_else(|| HeaderError::Compressor(class.clone())),
        Some(_) => Err(HeaderError::Damaged),
    }
}

#[inline]
pub fn checksum(parts: &[&[u8]]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    parts.iter().for_each(|part| hasher.update(part));
    hasher.finalize().to_be_bytes()
}

pub fn array<const N: usize>(source: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    source.read_exact(&mut bytes).map(|()| bytes)
}
