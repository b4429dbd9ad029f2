//! Finds the programs that `tests/setup/` fetched.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A path inside the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn tools_dir() -> PathBuf {
    env::var_os("CLOCKSKEW_TOOLS").map_or_else(|| repository("target/tools"), PathBuf::from)
}

/// A file or folder under the tools folder. A missing one fails the test.
#[track_caller]
pub fn tool_path(path: &str) -> PathBuf {
    let path = tools_dir().join(path);
    assert!(
        path.exists(),
        "{} is missing; run tests/run",
        path.display()
    );
    path
}

/// A program that a setup script exposed.
#[track_caller]
pub fn tool(name: &str) -> Command {
    Command::new(tool_path(&format!("bin/{name}")))
}
