//! `scan`: reports future timestamps in SSTables once.

use std::iter;
use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};

use super::{check, print};
use crate::clock::Clock;
use crate::config::{self, Flags};
use crate::skew::{TrustedTime, Verdict};
use crate::snapshot::NodeReport;
use crate::stored::sstable::{Audit, FileReport, Scanner};
use crate::stored::{Cause, TablePattern};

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
    let listing = scanner.scan(|| progress.inc(1));
    progress.finish_and_clear();

    let alone = flags.config_file.is_none() && flags.peers.is_empty() && flags.ntp.is_empty();
    let (trusted, silent) = if alone {
        (TrustedTime::LOCAL, Vec::new())
    } else {
        let report = check::measure(&settings, clock)?;
        (report.cluster.trusted_time, silent_targets(&report))
    };
    let audit = Audit::new(listing, clock.wall(), trusted, &silent, settings.budget);
    print(if args.json {
        serde_json::to_string_pretty(&audit)?
    } else {
        render(&audit)
    })?;
    Ok(audit.verdict)
}

fn silent_targets(report: &NodeReport) -> Vec<String> {
    let peers = report.peers.iter().map(|it| (&it.peer, &it.measurement));
    let servers = report.tier.servers.iter();
    let all = peers.chain(servers.map(|it| (&it.server, &it.measurement)));
    let silent = all.filter(|(_, measurement)| measurement.is_none());
    silent.map(|(target, _)| target.to_string()).collect()
}

fn render(audit: &Audit) -> String {
    let rows: Vec<_> = audit.notable().filter_map(row).collect();
    // The conclusion may already quote a problem.
    let problems = audit.problems.iter();
    let problems = problems.filter(|&problem| !audit.conclusion.contains(problem));
    let problems = problems.map(|problem| format!("Not read: {problem}"));
    let paragraphs = [
        table(rows),
        problems.collect(),
        vec![audit.conclusion.clone()],
    ];
    let paragraphs = paragraphs.iter().filter(|lines| !lines.is_empty());
    let paragraphs = paragraphs.map(|lines| {
        // A file's name must not be able to steer the terminal.
        let lines = lines.iter().map(|line| line.replace(char::is_control, "?"));
        lines.collect::<Vec<_>>().join("\n")
    });
    paragraphs.collect::<Vec<_>>().join("\n\n")
}

fn row(file: &FileReport) -> Option<[String; 5]> {
    Some([
        format!("{}.{}", file.keyspace, file.table),
        file.max_timestamp_us?.to_string(),
        file.lead.map_or("-".into(), |lead| format!("{lead:+}")),
        file.path.clone(),
        file.likely_cause.map_or("", Cause::explanation).into(),
    ])
}

fn table(rows: Vec<[String; 5]>) -> Vec<String> {
    if rows.is_empty() {
        return Vec::new();
    }
    let has_cause = rows.iter().any(|[.., cause]| !cause.is_empty());
    let cause = if has_cause { "LIKELY CAUSE" } else { "" };
    let head = ["TABLE", "NEWEST (UTC)", "LEAD", "FILE", cause].map(String::from);
    let rows = || iter::once(&head).chain(&rows);
    let width = |column: usize| rows().map(|row| row[column].chars().count()).max();
    let [a, b, c, d] = [0, 1, 2, 3].map(|column| width(column).unwrap_or(0));
    let lines = rows().map(|[table, newest, lead, file, cause]| {
        let line = format!("{table:a$}  {newest:b$}  {lead:>c$}  {file:d$}  {cause}");
        line.trim_end().to_owned()
    });
    lines.collect()
}
