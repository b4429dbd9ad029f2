//! The `file_sd` files that match one pattern, each with its last good list.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::walk::{self, leads_nowhere, unless_absent};
use super::{Outcome, file_sd, too_many_targets};
use crate::input::{limits, read_text};
use crate::model::{ListedPeer, Zone};

/// A file that is rewritten in place must rest this long, since half a YAML file often parses.
const SETTLING_TIME: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FilePattern {
    pub glob: String,
    /// Replaces the port of every target, for files that list another exporter.
    pub port: Option<u16>,
    /// For groups without a `zone` label.
    pub zone: Option<Zone>,
}

/// Tells one state of a file from the next. It is only compared, never read as a time.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Version {
    inode: u64,
    length: u64,
    changed: (i64, i64),
}

impl Version {
    /// `None` if nothing is there. Only a regular file has one: opening a pipe would block.
    fn of(path: &Path) -> io::Result<Option<Self>> {
        match unless_absent(path.metadata())? {
            Some(metadata) if metadata.is_file() => Ok(Some(Self {
                inode: metadata.ino(),
                length: metadata.len(),
                changed: (metadata.ctime(), metadata.ctime_nsec()),
            })),
            Some(_) => Err(io::Error::other("not a regular file")),
            None if path.is_symlink() => Err(leads_nowhere()),
            None => Ok(None),
        }
    }
}

/// Each match, with its version or the reason why it has none.
type Listing = BTreeMap<PathBuf, Result<Version, String>>;

/// The last good list of each file, and the version that it came from.
#[derive(Default)]
pub struct Files {
    lists: BTreeMap<PathBuf, (Version, Vec<ListedPeer>)>,
}

impl Files {
    /// Blocks, for the disk and while changed files settle.
    pub(super) fn refresh(&mut self, pattern: &FilePattern, refresh_interval: Duration) -> Outcome {
        let settle = || std::thread::sleep(SETTLING_TIME.min(refresh_interval));
        let error = self.update(pattern, settle).err();
        let members = self.lists.values().flat_map(|(_, list)| list).cloned();
        Outcome {
            members: Some(members.collect()),
            error,
        }
    }

    /// Takes what it can from every file, and returns the first fault.
    fn update(&mut self, pattern: &FilePattern, settle: impl FnOnce()) -> Result<(), String> {
        let before = list(&pattern.glob)?;
        let known = self
            .lists
            .iter()
            .map(|(path, (version, _))| (path, Some(version)));
        if known.eq(before.iter().map(|(path, it)| (path, it.as_ref().ok()))) {
            return Ok(());
        }
        // At start-up there is no list to protect, and nothing to gain by waiting.
        if !self.lists.is_empty() {
            settle();
        }
        let after = list(&pattern.glob)?;
        self.lists
            .retain(|path, _| before.contains_key(path) || after.contains_key(path));

        let mut total: usize = self.lists.values().map(|(_, list)| list.len()).sum();
        let mut fault = None;
        for (path, version) in after {
            let last = self.lists.get(&path);
            // A file that has only just appeared is left to settle until the next refresh.
            let Some(earlier) = before.get(&path) else {
                continue;
            };
            if last.is_some_and(|(known, _)| Ok(*known) == version) {
                continue;
            }
            let others = total - last.map_or(0, |(_, list)| list.len());
            let read = |version| {
                Ok((
                    version,
                    read(&path, earlier.clone()?, version, limits::TARGETS - others)?,
                ))
            };
            match version.and_then(read) {
                Ok((version, members)) => {
                    total = others + members.len();
                    self.lists.insert(path, (version, pattern.apply(members)));
                }
                Err(error) => fault = fault.or(Some(format!("{}: {error}", path.display()))),
            }
        }
        fault.map_or(Ok(()), Err)
    }
}

impl FilePattern {
    fn apply(&self, mut members: Vec<ListedPeer>) -> Vec<ListedPeer> {
        for member in &mut members {
            if let Some(port) = self.port {
                member.target = member.target.with_port(port);
            }
            member.zone = member.zone.take().or_else(|| self.zone.clone());
        }
        members
    }
}

fn list(glob: &str) -> Result<Listing, String> {
    // Editors and atomic writers keep their unfinished copies under hidden names.
    let hidden = |path: &Path| {
        path.file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    // `peers/*` means the files there, but a directory named `a.yml` is a mistake.
    let is_any_name = Path::new(glob).ends_with("*");
    let mut listing = Listing::new();
    for path in walk::matches(glob)? {
        if hidden(&path) && !hidden(Path::new(glob)) || is_any_name && path.is_dir() {
            continue;
        }
        let version = Version::of(&path).map_err(|error| error.to_string());
        listing.extend(version.transpose().map(|version| (path, version)));
        if listing.len() > limits::TARGETS {
            return Err(format!("more than the limit of {} files", limits::TARGETS));
        }
    }
    if listing.is_empty() {
        return Err("no file matches".into());
    }
    Ok(listing)
}

fn read(
    path: &Path,
    earlier: Version,
    version: Version,
    room: usize,
) -> Result<Vec<ListedPeer>, String> {
    let text = read_text(path, limits::DISCOVERY_FILE_BYTES).map_err(|error| error.to_string())?;
    // A file that is renamed into place is whole, and has a new inode.
    let rewritten = |from: Version, to: Version| from.inode == to.inode && from != to;
    let now = Version::of(path).ok().flatten();
    if rewritten(earlier, version) || now.is_none_or(|now| rewritten(version, now)) {
        return Err("the file is still being written".into());
    }
    let members = file_sd::parse(path, &text)?;
    if members.len() > room {
        return Err(too_many_targets());
    }
    Ok(members)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use tempfile::TempDir;

    use super::*;

    struct Folder(TempDir);

    impl Folder {
        fn path(&self, name: &str) -> PathBuf {
            self.0.path().join(name)
        }

        fn write(&self, name: &str, hosts: &str) {
            fs::write(self.path(name), format!("- targets: [{hosts}]")).unwrap();
        }

        /// The hosts after a refresh, and whether it succeeded.
        fn refresh(&self, files: &mut Files, while_settling: impl FnOnce()) -> (String, bool) {
            let glob = self.path("*.yml").display().to_string();
            let pattern = FilePattern {
                glob,
                port: None,
                zone: None,
            };
            let up = files.update(&pattern, while_settling).is_ok();
            let members = files.lists.values().flat_map(|(_, list)| list);
            (members.map(|member| member.target.host()).collect(), up)
        }
    }

    fn two_files() -> (Folder, Files) {
        let (folder, mut files) = (Folder(TempDir::new().unwrap()), Files::default());
        folder.write("1.yml", "a, b");
        folder.write("2.yml", "c");
        folder.write(".draft.yml", "x");
        let first = folder.refresh(&mut files, || panic!("start-up waited"));
        assert_eq!(first, ("abc".into(), true));
        (folder, files)
    }

    #[test]
    fn a_broken_file_keeps_its_list_while_the_others_move_on() {
        let (folder, mut files) = two_files();
        folder.write("1.yml", "[");
        folder.write("2.yml", "d, e");
        assert_eq!(folder.refresh(&mut files, || ()), ("abde".into(), false));
    }

    #[test]
    fn a_match_that_is_no_regular_file_is_a_failure_and_keeps_its_list() {
        let replacements: [fn(&Path); 4] = [
            |path| nix::unistd::mkfifo(path, nix::sys::stat::Mode::S_IRWXU).unwrap(),
            |path| fs::create_dir(path).unwrap(),
            |path| std::os::unix::fs::symlink("gone", path).unwrap(),
            |path| std::os::unix::fs::symlink(path, path).unwrap(),
        ];
        for replace in replacements {
            let (folder, mut files) = two_files();
            fs::remove_file(folder.path("1.yml")).unwrap();
            replace(&folder.path("1.yml"));
            folder.write("2.yml", "d, e");
            assert_eq!(folder.refresh(&mut files, || ()), ("abde".into(), false));
        }
    }

    #[test]
    fn a_half_written_file_is_not_believed_even_if_it_parses() {
        let (folder, mut files) = two_files();
        folder.write("1.yml", "a");
        let write_on = || folder.write("1.yml", "a, b, x");
        assert_eq!(folder.refresh(&mut files, write_on), ("abc".into(), false));
        assert_eq!(folder.refresh(&mut files, || ()), ("abxc".into(), true));
    }

    #[test]
    fn a_file_renamed_into_place_is_believed_at_once() {
        let (folder, mut files) = two_files();
        folder.write("1.yml", "a");
        let rename = || fs::rename(folder.path(".draft.yml"), folder.path("1.yml")).unwrap();
        assert_eq!(folder.refresh(&mut files, rename), ("xc".into(), true));
    }

    #[test]
    fn a_deleted_file_drops_its_targets_unless_it_returns_or_was_the_last() {
        let (folder, mut files) = two_files();
        fs::remove_file(folder.path("1.yml")).unwrap();
        let restore = || folder.write("1.yml", "a, b");
        assert_eq!(folder.refresh(&mut files, restore), ("abc".into(), true));

        fs::remove_file(folder.path("1.yml")).unwrap();
        assert_eq!(folder.refresh(&mut files, || ()), ("c".into(), true));
        fs::remove_file(folder.path("2.yml")).unwrap();
        assert_eq!(folder.refresh(&mut files, || ()), ("c".into(), false));
    }
}
