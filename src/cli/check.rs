//! `check`: measures once, and says whether this host's clock is fit to stamp writes.

use std::num::NonZeroUsize;

use clap::ValueEnum;
use clap::builder::PossibleValue;
use serde::Serialize;

use super::print;
use super::survey::survey;
use crate::clock::Clock;
use crate::config::{self, Flags};
use crate::input::{Period, limits};
use crate::judge::{Demand, fitness};
use crate::label::Label;
use crate::model::{
    Admission, Assessment, NameReport, PeerReport, Scope, Scopes, Zone, ZoneReport,
};
use crate::skew::{Nanos, Spread, Verdict};
use crate::view::sentence::sentence;
use crate::view::{gate, table};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    flags: Flags,

    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,

    /// What the exit code judges
    #[arg(
        long,
        default_value = "cluster",
        ignore_case = true,
        conflicts_with_all = ["min_peers", "gate"]
    )]
    scope: Scope,

    /// Pass when this many peers are within budget and none is over, whatever else is down
    #[arg(long, value_name = "N")]
    min_peers: Option<NonZeroUsize>,

    /// Judge this host alone, as before starting a database: other hosts may be down or wrong
    #[arg(long, conflicts_with = "min_peers")]
    gate: bool,

    /// With --gate, pass when no peer or NTP server can be measured, as at a cold start
    #[arg(long, requires = "gate")]
    allow_alone: bool,

    /// Keep measuring until the check passes or this much time is up
    #[arg(long, value_name = "DURATION")]
    #[arg(value_parser = |text: &str| text.parse().map(|Period(wait)| wait))]
    wait: Option<Nanos>,
}

impl Args {
    /// The verdict on what was asked, and its reason in words.
    fn judge(&self, report: &Assessment) -> (Verdict, String) {
        if self.gate {
            let words = gate::admission(report.admission, report.budget, self.allow_alone);
            return (report.admission.verdict(), words);
        }
        let demand = (self.min_peers).map_or(Demand::Everything(self.scope), Demand::Peers);
        let reason = fitness(report, demand);
        (reason.verdict(), sentence(&reason, self.scope, report))
    }
}

impl ValueEnum for Scope {
    fn value_variants<'a>() -> &'a [Self] {
        Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.as_str()).help(match self {
            Self::Cluster => "Every peer is within budget",
            Self::Zone => "Every peer in this zone is",
            Self::Ordering => "Each peer is within budget, or in another zone and ordered",
        }))
    }
}

#[derive(Serialize)]
struct Json<'a> {
    verdict: Verdict,
    conclusion: &'a str,
    budget_seconds: Nanos,
    spread: Option<Spread>,
    node_outlier: bool,
    scopes: &'a Scopes,
    zone: Option<&'a Zone>,
    zones: &'a [ZoneReport],
    peers: &'a [PeerReport],
    servers: &'a [NameReport],
}

pub fn run(args: &Args, clock: Clock) -> anyhow::Result<Verdict> {
    let mut settings = config::load(&args.flags)?;
    if let Some(wanted) = args.min_peers {
        // This host may be one of the witnesses.
        let enough = wanted.get().saturating_add(1).min(limits::WITNESSES);
        settings.peers.witnesses = settings.peers.witnesses.max(enough);
    }
    // Being alone passes only once the wait is over, because evidence may yet come.
    let passes = |assessment: &_| args.judge(assessment).0 == Verdict::Within;
    let (report, _) = &survey(settings, clock, args.wait.unwrap_or_default(), passes)?;

    let (verdict, mut conclusion) = args.judge(report);
    if report.sampled {
        let listed = report.peer_targets;
        conclusion += &format!(" Of the {listed} hosts listed, only the witnesses were probed.");
    }
    if args.json {
        print(serde_json::to_string_pretty(&Json {
            verdict,
            conclusion: &conclusion,
            budget_seconds: report.budget,
            spread: report.cluster.spread,
            node_outlier: report.cluster.node_outlier,
            scopes: &report.scopes,
            zone: report.zone.as_ref(),
            zones: &report.zones,
            peers: &report.peers,
            servers: &report.tier.servers,
        })?)?;
    } else if report.peers.is_empty() && report.tier.servers.is_empty() {
        print(table::printable(&conclusion))?;
    } else {
        print(format_args!(
            "{}\n{}",
            table::render(report),
            table::printable(&conclusion)
        ))?;
    }
    let excused = args.allow_alone && report.admission == Admission::Alone;
    Ok(if excused { Verdict::Within } else { verdict })
}
