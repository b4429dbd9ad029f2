//! A build without the `postgres` feature, which refuses the settings that would lead here.

use super::Settings;
use crate::clock::Clock;
use crate::model::{Scan, ScanFailure, ScanReason};
use crate::stored::monitor::Watch;

const MISSING: &str = "this build has no PostgreSQL driver; build with --features postgres";
pub const BUILT_IN: Result<(), &str> = Err(MISSING);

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
