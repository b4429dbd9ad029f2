//! A build without the `cassandra` feature, which refuses the settings that would lead here.

use super::{Member, Settings};
use crate::clock::Clock;
use crate::model::{Scan, ScanFailure, ScanReason};
use crate::stored::commit_log::Catalog;
use crate::stored::monitor::Watch;

const MISSING: &str = "this build has no Cassandra driver; build with --features cassandra";
pub const BUILT_IN: Result<(), &str> = Err(MISSING);

pub async fn members(_: &Settings) -> Result<Vec<Member>, ScanFailure> {
    Err(ScanFailure::new(ScanReason::Config, MISSING))
}

pub async fn schema(_: &Settings) -> Result<Catalog, ScanFailure> {
    Err(ScanFailure::new(ScanReason::Config, MISSING))
}

pub struct Watcher;

impl Watcher {
    pub fn new(_: &Settings, _: Clock) -> Self {
        Self
    }
}

impl Watch for Watcher {
    async fn scan(&mut self) -> Scan {
        Scan::failed(ScanFailure::new(ScanReason::Config, MISSING))
    }
}
