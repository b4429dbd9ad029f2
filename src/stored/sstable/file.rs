//! Reading one `Statistics.db` from a directory that a database is changing.

use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use nix::dir::Dir;
use nix::fcntl::{AtFlags, OFlag, openat, readlinkat};
use nix::sys::stat::{Mode, fstatat};

use super::statistics::{self, Format, ParseError, SUFFIX, Timestamps};
use crate::model::FileState;

/// Real files have a few kilobytes.
const MAX_MEBIBYTES: u64 = 16;
/// How long a database may take to finish an SSTable after it last touched this file.
const WRITE_TIME: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FileError {
    #[error("{0}, perhaps because it is still being written")]
    Incomplete(ParseError),
    #[error(transparent)]
    Damaged(ParseError),
    #[error("larger than the limit of {MAX_MEBIBYTES} MiB")]
    Oversized,
    #[error("unreadable: {0}")]
    Unreadable(io::ErrorKind),
    #[error("not a regular file")]
    Special,
    #[error("unknown SSTable format version")]
    UnknownVersion,
}

impl FileError {
    pub fn state(self) -> FileState {
        match self {
            Self::Incomplete(_) => FileState::Incomplete,
            Self::Damaged(_) => FileState::Damaged,
            Self::Oversized => FileState::Oversized,
            Self::Unreadable(_) | Self::Special => FileState::Unreadable,
            Self::UnknownVersion => FileState::UnknownVersion,
        }
    }
}

impl From<io::Error> for FileError {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error.kind())
    }
}

/// Changes whenever a file is replaced or written to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Revision {
    inode: u64,
    size: u64,
    modified: (i64, i64),
}

impl From<&Metadata> for Revision {
    fn from(metadata: &Metadata) -> Self {
        Self {
            inode: metadata.ino(),
            size: metadata.size(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct File {
    pub contents: Result<Option<Timestamps>, FileError>,
    /// What was read. Absent if another attempt might give another result.
    revision: Option<Revision>,
}

impl File {
    /// `None` if compaction has removed it since it was listed.
    pub(super) fn read(directory: &Dir, name: &OsStr, buffer: &mut Vec<u8>) -> Option<Self> {
        let is_link = || readlinkat(directory, name).is_ok();
        match Self::try_read(directory, name, buffer) {
            Ok(file) => Some(file),
            Err(FileError::Unreadable(io::ErrorKind::NotFound)) if !is_link() => None,
            Err(error) => Some(Self {
                contents: Err(error),
                revision: None,
            }),
        }
    }

    fn try_read(directory: &Dir, name: &OsStr, buffer: &mut Vec<u8>) -> Result<Self, FileError> {
        let format = Format::of(&name.to_string_lossy()).ok_or(FileError::UnknownVersion)?;
        // Opening a named pipe would otherwise wait for ever.
        let flags = OFlag::O_RDONLY | OFlag::O_NONBLOCK | OFlag::O_CLOEXEC;
        let file = openat(directory, name, flags, Mode::empty()).map_err(io::Error::from)?;
        let file = fs::File::from(file);
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(FileError::Special);
        }
        if metadata.len() > MAX_MEBIBYTES << 20 {
            return Err(FileError::Oversized);
        }
        buffer.clear();
        file.take(metadata.len()).read_to_end(buffer)?;
        match statistics::parse(buffer, format) {
            Err(error) if is_being_written(directory, name, &metadata) => {
                Err(FileError::Incomplete(error))
            }
            contents => Ok(Self {
                contents: contents.map_err(FileError::Damaged),
                revision: Some(Revision::from(&metadata)),
            }),
        }
    }

    pub(super) fn is_unchanged(&self, directory: &Dir, name: &OsStr) -> bool {
        fstatat(directory, name, AtFlags::empty()).is_ok_and(|now| {
            let now = Revision {
                inode: now.st_ino,
                size: now.st_size.cast_unsigned(),
                modified: (now.st_mtime, now.st_mtime_nsec),
            };
            self.revision == Some(now)
        })
    }

    pub fn state(&self) -> FileState {
        match self.contents {
            Ok(Some(_)) => FileState::Read,
            Ok(None) => FileState::NoTimestamps,
            Err(error) => error.state(),
        }
    }
}

/// Both databases write components under their final names, and the table of contents last.
fn is_being_written(directory: &Dir, name: &OsStr, metadata: &Metadata) -> bool {
    let is_recent = metadata.modified().is_ok_and(|modified| {
        let distance = modified.elapsed().unwrap_or_else(|ahead| ahead.duration());
        distance < WRITE_TIME
    });
    let contents = name.to_string_lossy().replace(SUFFIX, "-TOC.txt");
    is_recent && fstatat(directory, contents.as_str(), AtFlags::empty()).is_err()
}
