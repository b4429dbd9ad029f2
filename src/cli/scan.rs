//! `scan`: reports future timestamps in SSTables once.

use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};

use super::print;
use super::survey::survey;
use crate::clock::Clock;
use crate::config::{self, Flags};
use crate::daemon::Prober;
use crate::model::{DiscoveryProgress, FinishedScan, NodeId, Scan, Store, StoreEvidence};
use crate::peers::Assignment;
use crate::skew::{Nanos, Verdict};
use crate::stored::TablePattern;
use crate::stored::sstable::Scanner;
use crate::view::audit::Audit;

#[derive(clap::Args)]
pub struct Args {
    /// Data, keyspace or table directory [default: those of the configuration file]
    #[arg(value_name = "DIR", required_unless_present = "config_file")]
    directories: Vec<PathBuf>,

    /// Table to leave out, such as shop.orders or 'shop.*'; may be repeated
    #[arg(long, value_name = "KEYSPACE.TABLE", value_delimiter = ',')]
    exclude: Vec<TablePattern>,

    /// Print every file as JSON instead of a table
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    flags: Flags,
}

pub fn run(args: &Args, clock: Clock) -> anyhow::Result<Verdict> {
    let flags = &args.flags;
    let settings = config::load(flags)?;
    let configured = &settings.stored.sstables;
    let directories = match (&args.directories[..], &configured.directories[..]) {
        ([], []) => anyhow::bail!("give a directory, or set sstables.directories"),
        ([], directories) | (directories, _) => directories.to_vec(),
    };
    let exclude = [&args.exclude[..], &configured.exclude].concat();
    let mut scanner = Scanner::new(directories, exclude);

    let style = ProgressStyle::with_template("{spinner} {human_pos} SSTables read")?;
    let progress = ProgressBar::no_length().with_style(style);
    let started = clock.uptime();
    let listing = scanner.scan(|| progress.inc(1));
    progress.finish_and_clear();

    let (sstables, problems) = listing.details();
    let store = StoreEvidence {
        source: Store::Sstable,
        database: String::new(),
        // No second scan is awaited.
        interval: Nanos::MAX,
        latest: Some(FinishedScan {
            scan: Scan {
                sstables,
                ..listing.summary()
            }
            .ranked()
            .into(),
            started,
            finished: clock.uptime(),
        }),
    };

    let alone = flags.config_file.is_none() && flags.peers.is_empty() && flags.ntp.is_empty();
    let prober = if alone {
        let (prober, mut nothing) = (
            Prober::start(NodeId(0), &settings, clock)?,
            Assignment::default(),
        );
        nothing.list.discovery = DiscoveryProgress::COMPLETE;
        prober.assign(nothing);
        prober
    } else {
        survey(settings, clock, Nanos::ZERO, |_| false)?.1
    };
    let assessment = prober.assess(vec![store]);
    let store = &assessment.stored.sources[0];
    let audit = Audit::new(&assessment, store, problems);
    print(if args.json {
        serde_json::to_string_pretty(&audit)?
    } else {
        audit.to_string()
    })?;
    Ok(store.verdict)
}
