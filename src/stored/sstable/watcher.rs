//! The daemon's repeated scan.

use std::path::PathBuf;

use serde::Deserialize;
use tracing::{debug, warn};

use super::{FileError, Scanner};
use crate::input::Pace;
use crate::model::Scan;
use crate::stored::TablePattern;
use crate::stored::monitor::Watch;
use crate::stored::settings::default_interval;

/// Low enough to yield to the database, yet not starve on a busy host.
const NICENESS: i32 = 10;

/// The `[sstables]` section.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub directories: Vec<PathBuf>,
    pub interval: Pace,
    pub exclude: Vec<TablePattern>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            directories: Vec::new(),
            interval: default_interval(),
            exclude: Vec::new(),
        }
    }
}

pub struct Watcher(Scanner);

impl Watcher {
    /// Lowers the priority of the calling thread, which the scans then block.
    pub fn new(settings: &Settings) -> Self {
        if let Err(error) = rustix::process::nice(NICENESS) {
            debug!(%error, "scanning SSTables at normal priority");
        }
        let Settings {
            directories,
            exclude,
            ..
        } = settings.clone();
        Self(Scanner::new(directories, exclude))
    }
}

impl Watch for Watcher {
    async fn scan(&mut self) -> Scan {
        let listing = self.0.scan(|| {});
        for (path, error) in &listing.newly_bad {
            if !matches!(error, FileError::Incomplete(_)) {
                warn!(?path, %error, "cannot read an SSTable");
            }
        }
        listing.summary()
    }
}
