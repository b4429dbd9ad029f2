//! Real databases on loopback.

#![allow(
    dead_code,
    unused_imports,
    reason = "the tests and the benchmarks each use a part"
)]

mod cassandra;
mod certificates;
mod home_made;
mod postgres;

use std::path::Path;
use std::process::Command;

use crate::support::kernel::in_namespaces;

use tokio::runtime::{Builder, Runtime};

pub use self::cassandra::{Cassandra, FAR_MEMBERS, MEMBERS, Release, Setup};
pub use self::certificates::Certificates;
pub use self::home_made::HomeMade;
pub use self::postgres::Postgres;

/// Of the exporter's own role in both databases.
pub const PASSWORD: &str = "s3cret pass:word@ü";

pub fn runtime() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

/// Runs a program as an ordinary user. Root stays the owner of its files, but loses its powers.
pub fn unprivileged(program: &Path) -> Command {
    if !nix::unistd::geteuid().is_root() {
        return Command::new(program);
    }
    let mut command = in_namespaces(&["--map-user=65534", "--map-group=65534"]);
    command.arg(program);
    command
}
