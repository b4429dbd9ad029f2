//! A postmortem as Markdown that also reads well in a terminal.

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};

use super::events::side;
use super::table::printable;
use crate::model::{
    AffectedTable, Blame, BudgetAction, BudgetAdvice, ClusterAccount, DataGap, Edge, GapKind,
    Incident, IncidentKind, LabelledTable, NamedHost, Postmortem, Span,
};

/// The most items in one list. The JSON has them all.
const LISTED: usize = 20;

pub struct Markdown<'a>(pub &'a Postmortem);

impl Display for Markdown<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Postmortem {
            window,
            clusters,
            warnings,
        } = self.0;
        writeln!(f, "# Clock skew from {} to {}", window.start, window.end)?;
        for warning in warnings {
            writeln!(
                f,
                "\nPrometheus warned, so this may be incomplete: {}",
                Code(warning)
            )?;
        }
        if clusters.is_empty() {
            writeln!(
                f,
                "\n**Cannot tell:** Prometheus holds no data from any exporter for this window. \
                 Check the window, `--cluster`, and that this is the server that scrapes them."
            )?;
        }
        clusters.iter().try_for_each(|it| cluster(f, it))
    }
}

fn cluster(f: &mut Formatter<'_>, account: &ClusterAccount) -> fmt::Result {
    match &*account.cluster {
        "" => writeln!(f, "\n## Hosts without a cluster label\n")?,
        name => writeln!(f, "\n## Cluster {}\n", Code(name))?,
    }
    let is_whole = account.gaps.is_empty() && account.omitted_hosts == 0;
    match (account.incidents.len(), is_whole) {
        (0, true) => write!(f, "**No incidents.**")?,
        (0, false) => write!(f, "**No incidents in the data, but it has gaps.**")?,
        (count, true) => write!(f, "**{}.**", Count(count, "incident"))?,
        (count, false) => write!(f, "**{}, and gaps in the data.**", Count(count, "incident"))?,
    }
    writeln!(
        f,
        " {}, scraped every {}.",
        Count(account.host_count, "host"),
        account.scrape_interval
    )?;
    if !account.has_rules {
        writeln!(
            f,
            "\nThe recording rules were not loaded, so this leaves out zones that were off their NTP \
             servers, and skew that no one host could prove."
        )?;
    }
    if !account.has_stored_data {
        writeln!(
            f,
            "\nNo host watches stored data, so nothing is known of future timestamps or lost writes."
        )?;
    }
    if account.omitted_findings > 0 {
        writeln!(
            f,
            "\nLeft out, as their leads were the smallest: {}.",
            Count(account.omitted_findings, "finding")
        )?;
    }
    for (number, it) in (1..).zip(&account.incidents) {
        incident(f, number, it)?;
    }
    if !is_whole {
        gaps(f, account)?;
    }
    advice(f, &account.advice)
}

fn incident(f: &mut Formatter<'_>, number: usize, it: &Incident) -> fmt::Result {
    let title = match it.kind {
        IncidentKind::Skew => "clocks over budget",
        IncidentKind::ZoneOffTier => "a zone off its NTP servers",
        IncidentKind::FutureData => "timestamps from the future",
    };
    writeln!(f, "\n### Incident {number}: {title}\n")?;
    let began = match it.began {
        Edge::Seen => "",
        Edge::Gap => ", or earlier, during a gap in the data",
        Edge::Window => ", or before this window",
    };
    writeln!(f, "- **Start:** {}{began}", it.span.start)?;
    let (end, length) = (it.span.end, it.span.length());
    match it.ended {
        Edge::Seen if it.span.start == end => writeln!(f, "- **End:** {end}, within one scrape")?,
        Edge::Seen => writeln!(f, "- **End:** {end}, after {length}")?,
        Edge::Gap => writeln!(
            f,
            "- **End:** unknown; the data has a gap from {end}, after {length}"
        )?,
        Edge::Window => writeln!(f, "- **End:** still open at {end}, after {length}")?,
    }
    match (it.size, it.kind) {
        (Some(size), IncidentKind::Skew) => writeln!(
            f,
            "- **Size:** clocks were proven {size} apart at the worst"
        )?,
        (Some(size), _) => writeln!(
            f,
            "- **Size:** {size} at the worst, on the word of those servers"
        )?,
        (None, _) => {
            let lead = it.tables.iter().map(|table| table.lead).max();
            lead.map_or(Ok(()), |lead| {
                writeln!(f, "- **Size:** up to {lead} in the future")
            })?;
        }
    }
    blame(f, it.kind, &it.blame)?;
    if it.tables.is_empty() {
        writeln!(
            f,
            "- **Tables:** none was seen with a future timestamp, which does not rule out lost writes"
        )?;
    } else {
        writeln!(f, "- **Tables:**")?;
        list(f, "  ", it.tables.iter().map(table))?;
    }
    let (from, to) = (it.suspect_timestamps.from, it.suspect_timestamps.to);
    writeln!(
        f,
        "- **Suspect timestamps:** {from} to {to}, or `writetime` {} to {}",
        from.0, to.0
    )
}

fn blame(f: &mut Formatter<'_>, kind: IncidentKind, blame: &Blame) -> fmt::Result {
    let Blame {
        hosts,
        zones,
        extremes,
    } = blame;
    if kind == IncidentKind::FutureData {
        return writeln!(
            f,
            "- **Hosts:** no watched clock accounts for it; look for a writer without an exporter, or one that sets its own timestamps"
        );
    }
    if hosts.is_empty() && zones.is_empty() {
        let ends = extremes.as_ref().map(|it| {
            format!(
                "; the fastest was {} and the slowest {}",
                Code(&it.fastest),
                Code(&it.slowest)
            )
        });
        return writeln!(
            f,
            "- **Hosts:** none could be blamed{}",
            ends.unwrap_or_default()
        );
    }
    writeln!(f, "- **Hosts:**")?;
    list(
        f,
        "  ",
        zones.iter().map(|it| {
            format!(
                "Zone {} was at least {} against its NTP servers.",
                Code(&it.zone),
                side(it.offset)
            )
        }),
    )?;
    list(f, "  ", hosts.iter().map(host))
}

fn host(it: &NamedHost) -> String {
    let mut text = format!("{} was up to {}.", Code(&it.host), side(it.offset));
    match (it.likely_cause, &it.source) {
        (Some(cause), Some(source)) => {
            text += &format!(" Likely cause: {} ({}).", cause.explanation(), Code(source))
        }
        (Some(cause), None) => text += &format!(" Likely cause: {}.", cause.explanation()),
        (None, _) => text += " No likely cause was recorded.",
    }
    if it.simulated {
        text += " It ran with `--simulate-offset`, so this may have been a drill.";
    }
    text
}

fn table(it: &AffectedTable) -> String {
    let mut text = format!(
        "{} was up to {} ahead, until {}.",
        table_name(&it.name),
        it.lead,
        it.newest
    );
    if it.future_writes > 0 || it.lost_writes > 0 {
        text += &format!(
            " Writes on one replica: {} stamped ahead, {} lost to those.",
            it.future_writes, it.lost_writes
        );
    }
    if let Some(cause) = it.likely_cause {
        text += &format!(" Likely cause: {}.", cause.explanation());
    }
    text
}

fn table_name(
    LabelledTable {
        database,
        keyspace,
        table,
    }: &LabelledTable,
) -> String {
    let name = match &**keyspace {
        "" => Code(table).to_string(),
        _ => Code(&format!("{keyspace}.{table}")).to_string(),
    };
    match &**database {
        "" => name,
        _ => format!("{name} in {}", Code(database)),
    }
}

fn gaps(f: &mut Formatter<'_>, account: &ClusterAccount) -> fmt::Result {
    writeln!(
        f,
        "\n### Gaps in the data\n\nAn incident could have passed unseen in these, the longest first.\n"
    )?;
    let mut gaps: Vec<_> = account.gaps.iter().collect();
    gaps.sort_by_key(|it| Reverse(it.span.length()));
    list(f, "", gaps.into_iter().map(gap))?;
    if account.omitted_hosts > 0 {
        writeln!(
            f,
            "- {} besides missed fewer scrapes.",
            Count(account.omitted_hosts, "host")
        )?;
    }
    Ok(())
}

fn gap(it: &DataGap) -> String {
    let what = match it.kind {
        GapKind::NoData => "no host was scraped".to_owned(),
        GapKind::HostDown => format!(
            "{} could not be scraped",
            Code(it.host.as_deref().unwrap_or_default())
        ),
        GapKind::ScanFailed => "at least one host could not judge its stored data".to_owned(),
        GapKind::Unproven => {
            "at least one host could not tell whether its peers were within budget".to_owned()
        }
    };
    let Span { start, end } = it.span;
    format!("{start} to {end} ({}): {what}.", it.span.length())
}

fn advice(f: &mut Formatter<'_>, it: &BudgetAdvice) -> fmt::Result {
    let (budget, suggested) = (it.budget, it.suggested.unwrap_or(it.budget));
    writeln!(f, "\n### Budget\n")?;
    match it.action {
        BudgetAction::Keep => writeln!(f, "**Keep the budget of {budget}.**"),
        BudgetAction::Lower => writeln!(
            f,
            "**Lower the budget from {budget} to {suggested}.** The writes need that, and the clocks can hold it."
        ),
        BudgetAction::Raise => writeln!(
            f,
            "**Raise the budget from {budget} to {suggested}.** The clocks cannot be proven closer, and the writes can bear it."
        ),
        BudgetAction::Unprotected => writeln!(
            f,
            "**The budget of {budget} does not protect every table, and these clocks cannot be held to one that would.** Bring them closer, or give each cell one writer, or use lightweight transactions."
        ),
        BudgetAction::Unprovable => writeln!(
            f,
            "**The clocks could not be proven within the budget of {budget}.** Between distant zones that is expected. Otherwise bring them closer, and raise it only if the writes can bear that."
        ),
        BudgetAction::Unknown => writeln!(
            f,
            "**Cannot tell whether the budget of {budget} suits these clocks.**"
        ),
    }?;
    match it.held {
        Some(held) => writeln!(
            f,
            "\n- Outside incidents, each host proved its peers within {held} of each other 99% of the time."
        ),
        None => writeln!(f, "\n- No spread was measured outside incidents."),
    }?;
    match &it.tightest {
        Some(it) => writeln!(
            f,
            "- Overwrites come closest in {}, where 99.9% are over {} apart. That overstates the risk where one host stamps both.",
            table_name(&it.name),
            it.floor
        ),
        None => writeln!(
            f,
            "- What the writes can bear is unknown: too few overwrites were measured. `[commit_log]` measures them."
        ),
    }
}

fn list(
    f: &mut Formatter<'_>,
    indent: &str,
    items: impl ExactSizeIterator<Item = String>,
) -> fmt::Result {
    let more = items.len().saturating_sub(LISTED);
    let rest = (more > 0).then(|| format!("And {more} more, which `--json` lists."));
    items
        .take(LISTED)
        .chain(rest)
        .try_for_each(|item| writeln!(f, "{indent}- {item}"))
}

struct Count(usize, &'static str);

impl Display for Count {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(count, noun) = self;
        write!(f, "{count} {noun}{}", if *count == 1 { "" } else { "s" })
    }
}

/// Users' text as a code span, in which no character has a meaning to Markdown or to a terminal.
struct Code<'a>(&'a str);

impl Display for Code<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let text = printable(self.0);
        let longest_run = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest_run + 1);
        let pad = if longest_run > 0 || text.is_empty() {
            " "
        } else {
            ""
        };
        write!(f, "{fence}{pad}{text}{pad}{fence}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_can_end_its_code_span_or_its_line() {
        for (text, shown) in [
            ("db-1:10123", "`db-1:10123`"),
            ("<b>*a*</b>\n# b\x1b[2J", "`<b>*a*</b>?# b?[2J`"),
            ("`a`` [b](c)", "``` `a`` [b](c) ```"),
            ("", "`  `"),
        ] {
            assert_eq!(Code(text).to_string(), shown);
        }
    }
}
