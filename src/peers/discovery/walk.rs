//! The paths that match a pattern.
//!
//! The `glob` crate's own walk follows a loop of links round and round, and passes over names that
//! are not UTF-8 without a word.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::ffi::OsStr;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use glob::Pattern;

use crate::input::limits;

/// What a pattern has between two slashes.
enum Part<'a> {
    Literal(&'a OsStr),
    Wildcard(Pattern),
    /// `**`
    AnyDirectories,
}

impl<'a> Part<'a> {
    fn parse(part: &'a OsStr) -> Result<Self, String> {
        // Bytes that are not UTF-8 are replaced alike in the pattern and in the names.
        const SPECIAL: [char; 4] = ['*', '?', '[', char::REPLACEMENT_CHARACTER];
        Ok(match &*part.to_string_lossy() {
            "**" => Self::AnyDirectories,
            text if text.contains(SPECIAL) => {
                Self::Wildcard(Pattern::new(text).map_err(|error| error.to_string())?)
            }
            _ => Self::Literal(part),
        })
    }
}

/// Every match of any kind, even a link that leads nowhere. Fails if a place that might hold one
/// cannot be looked into.
pub fn matches(pattern: &str) -> Result<BTreeSet<PathBuf>, String> {
    let parts: Vec<_> = (Path::new(pattern).iter().map(Part::parse)).collect::<Result<_, _>>()?;
    let mut walk = Walk {
        pending: [(PathBuf::new(), 0)].into(),
        ..Walk::default()
    };
    while let Some((path, matched)) = walk.pending.pop_front() {
        let visited = walk.visit(&path, matched, &parts);
        visited.map_err(|error| format!("{}: {error}", path.display()))?;
    }
    Ok(walk.found)
}

#[derive(Default)]
struct Walk {
    /// Each with the number of parts that it has matched. The shortest way to a directory is first.
    pending: VecDeque<(PathBuf, usize)>,
    /// The device and inode of each directory that was listed, and for which part.
    listed: HashSet<(u64, u64, usize)>,
    entries: usize,
    found: BTreeSet<PathBuf>,
}

impl Walk {
    fn visit(&mut self, path: &Path, matched: usize, parts: &[Part]) -> io::Result<()> {
        let Some(part) = parts.get(matched) else {
            if unless_absent(path.symlink_metadata())?.is_some() {
                self.found.insert(path.to_owned());
            }
            return Ok(());
        };
        let directory = Path::new(".").join(path);
        let id = match unless_absent(directory.metadata())? {
            Some(it) if it.is_dir() => (it.dev(), it.ino(), matched),
            // Its disk may not be mounted.
            None if directory.is_symlink() => return Err(leads_nowhere()),
            _ => return Ok(()),
        };
        let wildcard = match part {
            Part::Literal(name) => {
                self.pending.push_back((path.join(name), matched + 1));
                return Ok(());
            }
            _ if !self.listed.insert(id) => return Ok(()),
            Part::Wildcard(pattern) => Some(pattern),
            Part::AnyDirectories => {
                self.pending.push_back((path.to_owned(), matched + 1));
                None
            }
        };
        for entry in unless_absent(fs::read_dir(directory))?
            .into_iter()
            .flatten()
        {
            self.count_entry()?;
            let name = entry?.file_name();
            let child = path.join(&name);
            self.pending.extend(match wildcard {
                Some(it) => (it.matches(&name.to_string_lossy())).then_some((child, matched + 1)),
                None => child.is_dir().then_some((child, matched)),
            });
        }
        Ok(())
    }

    fn count_entry(&mut self) -> io::Result<()> {
        self.entries += 1;
        match self.entries {
            ..=limits::DIRECTORY_ENTRIES => Ok(()),
            _ => Err(io::Error::other(format!(
                "the pattern leads through more than the limit of {} directory entries",
                limits::DIRECTORY_ENTRIES
            ))),
        }
    }
}

pub fn leads_nowhere() -> io::Error {
    io::Error::other("a link that leads nowhere")
}

pub fn unless_absent<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match result {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        result => result.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::symlink;

    use tempfile::TempDir;

    use super::*;

    fn tree() -> TempDir {
        let folder = TempDir::new().unwrap();
        fs::create_dir_all(folder.path().join("eu/west")).unwrap();
        for name in [&b"a.yml"[..], b"eu/b.yml", b"eu/west/c\xff\n.yml", b"eu/d"] {
            fs::write(folder.path().join(OsStr::from_bytes(name)), "").unwrap();
        }
        folder
    }

    fn found(folder: &TempDir, pattern: &str) -> Result<String, String> {
        let paths = matches(&folder.path().join(pattern).to_string_lossy())?;
        let initial = |path: &PathBuf| char::from(path.file_name().unwrap().as_bytes()[0]);
        Ok(paths.iter().map(initial).collect())
    }

    #[test]
    fn wildcards_match_within_a_name_and_two_stars_across_directories() {
        let folder = tree();
        for (pattern, expected) in [
            ("a.yml", "a"),
            ("x.yml", ""),
            ("a.yml/*", ""),
            ("*.yml", "a"),
            ("*/[bd]*", "bd"),
            ("e?/../a.yml", "a"),
            ("**/*.yml", "abc"),
            ("**/west/**/*.yml", "c"),
        ] {
            assert_eq!(found(&folder, pattern).unwrap(), expected, "{pattern}");
        }
    }

    #[test]
    fn loops_of_links_end_and_each_file_is_found_once() {
        let folder = tree();
        for (link, target) in [
            ("eu/x", ".."),
            ("eu/y", ".."),
            ("eu/west/z", "."),
            ("o", "o"),
        ] {
            symlink(target, folder.path().join(link)).unwrap();
        }
        assert_eq!(found(&folder, "**/*.yml").unwrap(), "abc");
    }

    #[test]
    fn a_directory_that_may_not_be_mounted_is_a_failure() {
        let folder = tree();
        symlink("/no/such/disk", folder.path().join("us")).unwrap();
        let error = found(&folder, "*/*.yml").unwrap_err();
        assert!(error.ends_with("us: a link that leads nowhere"), "{error}");
    }
}
