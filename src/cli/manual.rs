//! Keeps the manual pages and shell completions that the packages install equal to the flags.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::{env, fs};

use clap::CommandFactory;
use clap_complete::Shell;
use tempfile::TempDir;

use super::Cli;

const NAME: &str = env!("CARGO_PKG_NAME");

fn generate(folder: &Path) {
    clap_mangen::generate_to(Cli::command(), folder).unwrap();
    for shell in [Shell::Bash, Shell::Zsh, Shell::Fish] {
        clap_complete::generate_to(shell, &mut Cli::command(), NAME, folder).unwrap();
    }
    // The name that bash-completion has always looked for.
    fs::rename(folder.join(format!("{NAME}.bash")), folder.join(NAME)).unwrap();
}

fn files(folder: &Path) -> BTreeMap<OsString, String> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let read = |entry: fs::DirEntry| (entry.file_name(), fs::read_to_string(entry.path()).unwrap());
    entries.map(read).collect()
}

#[test]
fn the_manual_and_the_completions_match_the_golden_ones() {
    let shipped = Path::new(env!("CARGO_MANIFEST_DIR")).join("deploy/manual");
    if env::var_os("UPDATE_GOLDEN").is_some() {
        generate(&shipped);
    }
    let fresh = TempDir::new().unwrap();
    generate(fresh.path());
    assert!(
        files(fresh.path()) == files(&shipped),
        "run UPDATE_GOLDEN=1 cargo test --lib golden"
    );
}
