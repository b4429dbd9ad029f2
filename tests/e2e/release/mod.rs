//! Release 0f58278 keeps working: its own binary and files, side by side with today's.

mod cluster;
mod commands;
mod difference;
mod reports;
mod rules;
mod settings;

use std::path::PathBuf;
use std::process::Command;

use crate::support::{Exporter, ExporterBuilder, exporter_command, tool_path};

/// A file of the release, as `tests/setup/release.sh` unpacked it.
fn released(path: &str) -> PathBuf {
    tool_path(&format!("release/{path}"))
}

#[derive(Clone, Copy, Debug)]
enum Version {
    Old,
    New,
}

impl Version {
    const BOTH: [Self; 2] = [Self::Old, Self::New];

    fn command(self) -> Command {
        match self {
            Self::Old => Command::new(released("clockskew-exporter")),
            Self::New => exporter_command(),
        }
    }

    fn exporter(self, config: &str) -> ExporterBuilder {
        Exporter::builder().command(self.command()).config(config)
    }
}
