//! Walks data directories, and remembers what it read.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Component, Path, PathBuf};
use std::{fs, io};

use nix::dir::{Dir, Type};
use nix::fcntl::OFlag;
use nix::sys::stat::{Mode, fstat};

use super::file::{File, FileError};
use super::layout::{self, Role};
use super::statistics::SUFFIX;
use crate::label::Tally;
use crate::model::{
    FileState, Newest, Scan, ScanFailure, ScanReason, Sstable, TableName, Timestamp,
};
use crate::stored::TablePattern;

/// A device and an inode: the same however the directory was reached.
type DirectoryId = (u64, u64);

/// Everything that one scan found.
#[derive(Debug, Default)]
pub struct Listing {
    directories: HashMap<DirectoryId, TableDirectory>,
    excluded: u64,
    /// Directories that could not be listed, or that should have held SSTables.
    pub failures: Vec<ScanFailure>,
    /// The bad files that the scan before did not report.
    pub newly_bad: Vec<(PathBuf, FileError)>,
}

impl Listing {
    /// In no particular order.
    pub fn directories(&self) -> impl Iterator<Item = &TableDirectory> {
        self.directories.values()
    }

    pub fn tally(&self) -> Tally<FileState> {
        let files = self.directories().flat_map(|it| it.files.values());
        let mut tally: Tally<_> = files.map(File::state).collect();
        tally.add(FileState::Excluded, self.excluded);
        tally
    }

    /// The newest timestamp of each directory.
    pub fn summary(&self) -> Scan {
        let files = self.tally();
        let examined = files.iter().any(|(it, count)| it.is_settled() && count > 0);
        let tables = self.directories().filter_map(|directory| {
            let (timestamp, name) = directory.newest()?;
            Some(Newest {
                table: directory.table.clone(),
                timestamp,
                location: directory.path.join(name).display().to_string(),
            })
        });
        Scan {
            tables: examined.then(|| tables.collect()),
            failure: self.failure(),
            files: Some(files),
            ..Scan::default()
        }
    }

    /// Every file that was read, and one line for each directory or file that was not.
    pub fn details(&self) -> (Vec<Sstable>, Vec<String>) {
        let mut read = Vec::new();
        let mut problems: Vec<_> = self.failures.iter().map(ToString::to_string).collect();
        for directory in self.directories() {
            for (name, file) in &directory.files {
                let path = directory.path.join(&**name).display().to_string();
                match file.contents {
                    Ok(range) => read.push(Sstable {
                        path,
                        table: directory.table.clone(),
                        timestamps: range.map(|range| (range.min, range.max)),
                    }),
                    Err(error) => problems.push(format!("{path}: {error}")),
                }
            }
        }
        problems.sort();
        (read, problems)
    }

    /// The first reason why a scan that finds nothing is not proof of clean data.
    pub fn failure(&self) -> Option<ScanFailure> {
        let files = self.tally();
        let total: u64 = files.iter().map(|(_, count)| count).sum();
        let unread = files.iter().filter(|(state, _)| !state.is_settled());
        let unread: u64 = unread.map(|(_, count)| count).sum();
        // Files that are still being written are normal, unless there is nothing else.
        let is_normal = unread == files.get(FileState::Incomplete) && unread < total;
        let bad_files = (!is_normal).then(|| {
            let message = format_args!("{unread} of {total} SSTables could not be read");
            ScanFailure::new(ScanReason::BadFiles, message)
        });
        self.failures.first().cloned().or(bad_files)
    }
}

#[derive(Debug)]
pub struct TableDirectory {
    pub path: PathBuf,
    pub table: TableName,
    pub files: HashMap<Box<OsStr>, File>,
}

impl TableDirectory {
    /// The highest timestamp, and the name of its file.
    pub fn newest(&self) -> Option<(Timestamp, &OsStr)> {
        let files = self.files.iter();
        let maxima = files.filter_map(|(name, file)| Some((file.contents.ok()??.max, &**name)));
        maxima.max()
    }
}

pub struct Scanner {
    roots: Vec<PathBuf>,
    exclude: Vec<TablePattern>,
    listing: Listing,
}

impl Scanner {
    pub fn new(roots: Vec<PathBuf>, exclude: Vec<TablePattern>) -> Self {
        Self {
            roots,
            exclude,
            listing: Listing::default(),
        }
    }

    /// Reads the files that are new or have changed, calling `progress` for each.
    pub fn scan(&mut self, progress: impl FnMut()) -> &Listing {
        let mut walk = Walk {
            exclude: &self.exclude,
            previous: std::mem::take(&mut self.listing).directories,
            listing: Listing::default(),
            visited: HashMap::new(),
            tables: HashSet::new(),
            buffer: Vec::new(),
            progress,
        };
        self.roots.iter().for_each(|root| walk.root(root));
        self.listing = walk.listing;
        &self.listing
    }
}

struct Walk<'a, P> {
    exclude: &'a [TablePattern],
    previous: HashMap<DirectoryId, TableDirectory>,
    listing: Listing,
    /// Whether each leads to SSTables. A link can show a directory in a role that hides its tables.
    visited: HashMap<(DirectoryId, Role), bool>,
    tables: HashSet<DirectoryId>,
    buffer: Vec<u8>,
    progress: P,
}

impl<P: FnMut()> Walk<'_, P> {
    fn root(&mut self, root: &Path) {
        let found = spelled_out(root).and_then(|full| self.visit(root, Role::of_root(&full)));
        match found {
            Ok(true) => {}
            Ok(false) => {
                let message = "no SSTables; expected a data, keyspace or table directory";
                let failure = ScanFailure::new(ScanReason::NoSstables, message);
                self.listing.failures.push(failure.about(root.display()));
            }
            Err(error) => self.cannot_list(root, &error),
        }
    }

    /// False if the directory and those below it are known to hold no SSTables.
    fn visit(&mut self, path: &Path, role: Role) -> io::Result<bool> {
        // Files are reached through the open directory, which spares a path lookup for each.
        let flags = OFlag::O_RDONLY | OFlag::O_DIRECTORY | OFlag::O_CLOEXEC;
        let mut directory = Dir::open(path, flags, Mode::empty())?;
        let id = fstat(&directory).map(|it| (it.st_dev, it.st_ino))?;
        if let Some(&found) = self.visited.get(&(id, role)) {
            return Ok(found);
        }
        self.visited.insert((id, role), false);
        let mut sstables = Vec::new();
        let mut children = Vec::new();
        for entry in directory.iter() {
            let entry = entry?;
            let name = entry.file_name().to_bytes();
            if name.ends_with(SUFFIX.as_bytes()) {
                // Copies made on a Mac gain a hidden twin of every file.
                if role.holds_sstables() && !name.starts_with(b".") {
                    sstables.push(OsStr::from_bytes(name).into());
                }
            } else if let Some(role) = role.of_child(&String::from_utf8_lossy(name)) {
                let is_link = entry.file_type() == Some(Type::Symlink);
                children.push((is_link, path.join(OsStr::from_bytes(name)), role));
            }
        }

        let mut found = !sstables.is_empty();
        if found && self.tables.insert(id) {
            self.table(id, path, &directory, sstables)?;
        }
        // However deep the walk, it holds one directory open.
        drop(directory);
        // A table is named by the first path to it, which should be its own and not a link beside it.
        children.sort_by_key(|&(is_link, ..)| is_link);
        for (_, child, role) in children {
            found |= self.visit(&child, role).unwrap_or_else(|error| {
                use io::ErrorKind::{NotADirectory, NotFound};
                let is_absent = match error.kind() {
                    // A link that leads nowhere may be a table on a disk that is not mounted.
                    NotFound => !child.is_symlink(),
                    kind => kind == NotADirectory,
                };
                if !is_absent {
                    self.cannot_list(&child, &error);
                }
                !is_absent
            });
        }
        self.visited.insert((id, role), found);
        Ok(found)
    }

    fn table(
        &mut self,
        id: DirectoryId,
        path: &Path,
        directory: &Dir,
        names: Vec<Box<OsStr>>,
    ) -> io::Result<()> {
        let table = layout::table_of(&spelled_out(path)?);
        if self.exclude.iter().any(|pattern| pattern.matches(&table)) {
            self.listing.excluded += names.len() as u64;
            return Ok(());
        }
        let known = self.previous.remove(&id).map(|it| it.files);
        let known = known.unwrap_or_default();
        let mut files = HashMap::with_capacity(names.len());
        for name in names {
            let before = known.get(&name);
            if let Some(file) = before.filter(|file| file.is_unchanged(directory, &name)) {
                files.insert(name, *file);
            } else if let Some(file) = File::read(directory, &name, &mut self.buffer) {
                (self.progress)();
                if let Err(error) = file.contents
                    && before.map(File::state) != Some(file.state())
                {
                    self.listing.newly_bad.push((path.join(&*name), error));
                }
                files.insert(name, file);
            }
        }
        let path = path.to_owned();
        let directory = TableDirectory { path, table, files };
        self.listing.directories.insert(id, directory);
        Ok(())
    }

    fn cannot_list(&mut self, path: &Path, error: &io::Error) {
        let failure = ScanFailure::new(ScanReason::Directory, error).about(path.display());
        self.listing.failures.push(failure);
    }
}

/// The path with the names that `.` and `..` stand for. Links are kept where possible, because a
/// table that was moved to another disk is named by its link.
pub(super) fn spelled_out(path: &Path) -> io::Result<PathBuf> {
    if path.components().any(|part| part == Component::ParentDir) {
        fs::canonicalize(path)
    } else {
        path::absolute(path)
    }
}
