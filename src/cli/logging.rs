//! Sets up the log, which goes to standard error.

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::logfmt::Logfmt;
use crate::daemon::Stderr;

#[derive(clap::Args)]
#[group(id = "log")]
pub struct Args {
    /// The least severe messages to log [default: info; warn for commands]
    #[arg(
        long = "log.level",
        global = true,
        value_name = "LEVEL",
        ignore_case = true,
        display_order = 101
    )]
    level: Option<Level>,

    /// How to write the log
    #[arg(
        long = "log.format",
        global = true,
        value_name = "FORMAT",
        ignore_case = true
    )]
    #[arg(default_value = "text", display_order = 102)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Level {
    #[value(alias = "trace")]
    Debug,
    Info,
    #[value(alias = "warning")]
    Warn,
    Error,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Logfmt,
    Json,
}

impl Args {
    /// A command prints its own results, so it is `quiet` by default.
    pub fn init(&self, quiet: bool) {
        let level = self
            .level
            .unwrap_or(if quiet { Level::Warn } else { Level::Info });
        // Libraries log every retry, and we log each failure once. Their debug output can hold secrets.
        let (own, libraries) = match level {
            Level::Debug => (LevelFilter::DEBUG, LevelFilter::WARN),
            Level::Info => (LevelFilter::INFO, LevelFilter::OFF),
            Level::Warn => (LevelFilter::WARN, LevelFilter::OFF),
            Level::Error => (LevelFilter::ERROR, LevelFilter::OFF),
        };
        let filter = Targets::new()
            .with_target(env!("CARGO_CRATE_NAME"), own)
            .with_default(libraries);
        let lines = tracing_subscriber::fmt::layer()
            .with_writer(|| Stderr)
            .with_target(false)
            .log_internal_errors(false);
        let lines = match self.format {
            Format::Text => lines.boxed(),
            Format::Logfmt => lines.event_format(Logfmt).boxed(),
            Format::Json => lines.json().flatten_event(true).boxed(),
        };
        tracing_subscriber::registry()
            .with(lines)
            .with(filter)
            .init();
    }
}
