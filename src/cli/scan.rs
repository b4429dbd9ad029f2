//! `scan`: reports future timestamps in SSTables and the commit log once.

use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};

use super::survey::survey;
use super::{block_on, print};
use crate::clock::Clock;
use crate::config::{self, Flags};
use crate::daemon::Prober;
use crate::model::{DiscoveryProgress, FinishedScan, NodeId, Scan, Store, StoreEvidence};
use crate::peers::Assignment;
use crate::skew::{Nanos, Verdict};
use crate::stored::commit_log::{self, Catalog};
use crate::stored::sstable::{Scanner, table_names};
use crate::stored::{TablePattern, cassandra};
use crate::view::audit::Audit;

#[derive(clap::Args)]
pub struct Args {
    /// Data, keyspace or table directory [default: those of the configuration file]
    #[arg(value_name = "DIR", required_unless_present = "config_file")]
    directories: Vec<PathBuf>,

    /// Also read Cassandra's commit log, for writes that are not yet flushed [default: that of the
    /// configuration file]
    ///
    /// The log holds every value in clear; only partition keys are shown. The schema comes from the
    /// configuration file's first [[cassandra]] connection. Without one, a future write that shares
    /// a batch and a partition with a past one is out of sight.
    #[arg(long, value_name = "DIR")]
    commit_log: Option<PathBuf>,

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

    // The log comes first, so that a write that is flushed meanwhile is in one or the other.
    let started = clock.uptime();
    let connection = settings.stored.cassandra.first();
    let followed = settings.stored.commit_log.as_ref().map(|it| &it.directory);
    let log_exclude = [args.exclude.clone(), settings.stored.excluded_from_log()].concat();
    let log = (args.commit_log.as_ref().or(followed))
        .map(|log| read_log(log, &directories, connection, &log_exclude))
        .transpose()?;
    let files = read_sstables(directories, exclude)?;

    let (mut stores, mut problems) = (Vec::new(), Vec::new());
    for (source, found) in [(Store::Sstable, Some(files)), (Store::CommitLog, log)] {
        let Some((scan, unread)) = found else {
            continue;
        };
        problems.extend(unread);
        stores.push(StoreEvidence {
            source,
            database: String::new(),
            // No second scan is awaited.
            interval: Nanos::MAX,
            latest: Some(FinishedScan {
                scan: scan.ranked().into(),
                started,
                finished: clock.uptime(),
            }),
        });
    }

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
    let assessment = prober.assess(stores, Default::default());
    let audit = Audit::new(&assessment, problems);
    print(if args.json {
        serde_json::to_string_pretty(&audit)?
    } else {
        audit.to_string()
    })?;
    Ok(assessment.stored.verdict)
}

/// A scan, and one line for each thing that it could not read.
type Found = (Scan, Vec<String>);

fn read_sstables(directories: Vec<PathBuf>, exclude: Vec<TablePattern>) -> anyhow::Result<Found> {
    let (mut scanner, progress) = (Scanner::new(directories, exclude), spinner("SSTables")?);
    let listing = scanner.scan(|| progress.inc(1));
    progress.finish_and_clear();
    let (sstables, problems) = listing.details();
    let scan = Scan {
        sstables,
        ..listing.summary()
    };
    Ok((scan, problems))
}

/// A connection that fails leaves a doubt, and the log is still read as far as it can be.
fn read_log(
    log: &Path,
    directories: &[PathBuf],
    connection: Option<&cassandra::Settings>,
    exclude: &[TablePattern],
) -> anyhow::Result<Found> {
    let schema = match connection {
        Some(connection) => block_on(async { Ok(cassandra::schema(connection).await) })?,
        None => Ok(Catalog::default()),
    };
    let failure = schema.as_ref().err().cloned();
    let catalog = (schema.unwrap_or_default()).with_names(table_names(directories));
    let progress = spinner("commit log segments")?;
    let (mut scan, mut problems) = commit_log::scan(log, &catalog, exclude, || progress.inc(1));
    progress.finish_and_clear();
    problems.extend(failure.as_ref().map(ToString::to_string));
    scan.failure = scan.failure.or(failure);
    Ok((scan, problems))
}

fn spinner(things: &'static str) -> anyhow::Result<ProgressBar> {
    let style = ProgressStyle::with_template("{spinner} {human_pos} {msg} read")?;
    Ok(ProgressBar::no_length()
        .with_style(style)
        .with_message(things))
}
