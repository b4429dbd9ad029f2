//! Puts what was found together into incidents. Nothing here asks Prometheus.

use std::cmp::Reverse;

use crate::model::{
    AffectedTable, Blame, DataGap, Edge, GapKind, Incident, IncidentKind, Span, SuspectRange,
    Timestamp,
};
use crate::skew::{Nanos, WallTime};

/// Trouble that resumes sooner than this is the same incident.
pub const RESPITE: Nanos = Nanos::from_secs(300);
/// How far a finding may lie outside an incident's times, and still be put down to it.
const SLACK: Nanos = Nanos::from_secs(60);

/// A time of trouble, and the most that clocks were proven off during it.
#[derive(Clone, Copy, Debug)]
pub struct Episode {
    pub kind: IncidentKind,
    pub span: Span,
    pub size: Nanos,
    /// How long it may have gone on before it showed, besides the wait for a scrape.
    pub delay: Nanos,
}

impl Episode {
    /// `other` must not start before this does.
    pub fn absorb(&mut self, other: &Self) {
        self.kind = self.kind.min(other.kind);
        self.span = self.span.hull(other.span);
        self.size = self.size.max(other.size);
    }
}

/// A time during which a table showed timestamps from the future.
pub struct Finding {
    pub span: Span,
    pub table: AffectedTable,
}

/// Findings that no watched clock accounts for, and that most likely share a writer.
struct Group {
    span: Span,
    tables: Vec<AffectedTable>,
}

impl Group {
    /// It began with the others, or while one of them still lay ahead in the same table.
    fn takes(&self, finding: &Finding) -> bool {
        let Finding { span, table } = finding;
        let is_under =
            |it: &AffectedTable| it.name == table.name && table.newest <= later(it.newest, SLACK);
        span.start - self.span.start < RESPITE || self.tables.iter().any(is_under)
    }
}

pub struct Timeline<'a> {
    pub window: Span,
    /// Between scrapes.
    pub interval: Nanos,
    pub gaps: &'a [DataGap],
}

impl Timeline<'_> {
    pub fn incidents(
        &self,
        episodes: Vec<(Episode, Blame)>,
        mut findings: Vec<Finding>,
    ) -> Vec<Incident> {
        let episodes = episodes.into_iter();
        let mut incidents: Vec<_> = episodes
            .map(|(it, blame)| self.incident(it, blame))
            .collect();

        findings.sort_by_key(|it| it.span);
        let mut unexplained: Vec<Group> = Vec::new();
        for finding in findings {
            if let Some(incident) = incidents.iter_mut().rfind(|it| accounts_for(it, &finding)) {
                self.add_table(incident, &finding.table);
            } else if let Some(group) = unexplained.iter_mut().rfind(|it| it.takes(&finding)) {
                group.span = group.span.hull(finding.span);
                group.tables.push(finding.table);
            } else {
                unexplained.push(Group {
                    span: finding.span,
                    tables: vec![finding.table],
                });
            }
        }
        for Group { span, tables } in unexplained {
            let episode = Episode {
                kind: IncidentKind::FutureData,
                span,
                size: Nanos::ZERO,
                delay: Nanos::ZERO,
            };
            let mut incident = self.incident(episode, Blame::default());
            tables
                .iter()
                .for_each(|table| self.add_table(&mut incident, table));
            incidents.push(incident);
        }
        incidents.sort_by_key(|it| it.span);
        incidents
    }

    fn incident(&self, episode: Episode, blame: Blame) -> Incident {
        let Episode {
            kind,
            span,
            size,
            delay,
        } = episode;
        // Up to one scrape passes before a change is measured, and another before it is fetched.
        let around = span.widened(self.interval * 2 + delay, self.interval * 2);
        let hides = |gap: &&DataGap| {
            gap.kind == GapKind::NoData
                || blame
                    .hosts
                    .iter()
                    .any(|it| Some(&it.host) == gap.host.as_ref())
        };
        let gaps = || self.gaps.iter().filter(hides).map(|gap| gap.span);
        let earliest = gaps()
            .filter(|it| it.contains(around.start))
            .map(|it| it.start)
            .min();
        let latest = gaps()
            .filter(|it| it.contains(around.end))
            .map(|it| it.end)
            .max();
        let edge = |time, gap: Option<WallTime>| match gap {
            Some(_) => Edge::Gap,
            None if self.window.contains(time) => Edge::Seen,
            None => Edge::Window,
        };

        let (behind, ahead) = reach(size, &blame);
        let possible = Span::new(
            earliest.unwrap_or(around.start),
            latest.unwrap_or(around.end),
        );
        let suspect = possible.widened(behind, ahead);
        Incident {
            kind,
            span,
            began: edge(around.start, earliest),
            ended: edge(around.end, latest),
            size: (kind != IncidentKind::FutureData).then_some(size),
            blame,
            tables: Vec::new(),
            suspect_timestamps: SuspectRange {
                from: stamp(suspect.start),
                to: stamp(suspect.end),
            },
        }
    }

    fn add_table(&self, incident: &mut Incident, table: &AffectedTable) {
        let range = &mut incident.suspect_timestamps;
        range.to = range.to.max(later(table.newest, self.interval));
        match incident.tables.iter_mut().find(|it| it.name == table.name) {
            None => incident.tables.push(table.clone()),
            Some(known) => {
                known.lead = known.lead.max(table.lead);
                known.newest = known.newest.max(table.newest);
                known.likely_cause = known.likely_cause.or(table.likely_cause);
                known.future_writes = known.future_writes.saturating_add(table.future_writes);
                known.lost_writes = known.lost_writes.saturating_add(table.lost_writes);
            }
        }
        incident
            .tables
            .sort_by_key(|it| Reverse((it.lost_writes, it.lead)));
    }
}

/// How far behind and ahead of true time a write can have been stamped.
fn reach(size: Nanos, blame: &Blame) -> (Nanos, Nanos) {
    let hosts = blame.hosts.iter().map(|it| it.offset);
    let offsets: Vec<_> = hosts
        .chain(blame.zones.iter().map(|it| it.offset))
        .collect();
    let furthest = |sign: i64| {
        let on_side = offsets
            .iter()
            .map(|&it| it * sign)
            .filter(|&it| it > Nanos::ZERO);
        on_side.max().unwrap_or_default()
    };
    // Whatever part of the spread the names do not account for may lie on either side.
    let (behind, ahead) = (furthest(-1), furthest(1));
    let rest = (size - behind - ahead).max(Nanos::ZERO);
    (behind + rest, ahead + rest)
}

/// A flush can show a write long after it was made, so its timestamp decides, and not the time.
fn accounts_for(incident: &Incident, finding: &Finding) -> bool {
    // Offsets are only sampled, so a lead may be somewhat more than any of them.
    let (_, ahead) = reach(incident.size.unwrap_or_default(), &incident.blame);
    finding.span.start >= incident.span.start - SLACK
        && !finding.table.lead.exceeds(ahead * 2)
        && finding.table.newest <= later(incident.suspect_timestamps.to, SLACK)
}

fn stamp(WallTime(time): WallTime) -> Timestamp {
    Timestamp(time.0 / 1_000)
}

fn later(Timestamp(micros): Timestamp, by: Nanos) -> Timestamp {
    Timestamp(micros.saturating_add(by.0 / 1_000))
}
