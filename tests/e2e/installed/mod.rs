//! What ships, run where it is meant to run. `tests/installed` builds it and runs these.

mod container;
mod files;
mod kubernetes;
mod service;

use std::path::PathBuf;

use crate::support::repository;

const NAME: &str = env!("CARGO_PKG_NAME");
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The release file whose name ends so.
#[track_caller]
fn released(ending: &str) -> PathBuf {
    let files = repository("target/dist").read_dir();
    let mut paths = files
        .expect("run tests/installed")
        .map(|it| it.unwrap().path());
    paths
        .find(|path| path.to_str().unwrap().ends_with(ending))
        .expect(ending)
}
