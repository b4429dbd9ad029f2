//! Every measured clock as an error bar against the budget.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::numbers::signed;
use super::parts::{breakable, section};
use super::scale::{Scale, Share};
use super::tone::{Tone, state_of};
use crate::label::Label;
use crate::model::{
    Assessment, Culprit, Doubt, Failure, Measurement, NodeClockReport, PeerReport, PeerState,
    ServerReport,
};
use crate::skew::{Interval, Nanos};
use crate::view::table::servers_of;

struct Row {
    name: String,
    note: Option<String>,
    tone: Tone,
    /// The word on its badge, if that is not the tone's.
    badge: Option<&'static str>,
    /// How far it is from the clocks that name it, if they do.
    outlier: Option<Nanos>,
    bar: Bar,
}

enum Bar {
    /// This host, which the others are measured from.
    Reference,
    Measured {
        skew: Interval,
        round_trip: Option<Nanos>,
    },
    Missing(&'static str),
}

pub fn render(node: &Assessment) -> Markup {
    let databases = node.stored.sources.iter().flat_map(|source| {
        let row = |clock| Row::database(clock, &source.database);
        source.nodes.iter().map(row)
    });
    let servers = node.tier.servers.iter().flat_map(servers_of);
    let mut groups = hosts_by_zone(node);
    groups.push((
        "NTP servers".to_owned(),
        worst_first(servers.map(Row::server)),
    ));
    groups.push(("Database servers".to_owned(), worst_first(databases)));
    let rows = || groups.iter().flat_map(|(_, rows)| rows);

    let hint = html! {
        @if node.peers.is_empty() {
            p .empty {
                "No other host is measured. Run the exporter on each host and name the others with "
                code { "--peer HOST" } " or " code { "peers.targets" } "."
            }
        }
    };
    if rows().count() == 1 {
        return section("clocks", "Clocks", "", hint);
    }

    let scale = Scale::covering(node.budget, rows().filter_map(Row::reach));
    let table = html! {
        table {
            thead {
                tr {
                    th .name { span .unseen { "Clock" } }
                    th .state { span .unseen { "State" } }
                    th .plot { (axis(scale)) }
                    th .skew { "Skew" }
                    th .trip { "Round trip" }
                }
            }
            @for (title, rows) in groups.iter().filter(|(_, rows)| !rows.is_empty()) {
                tbody {
                    tr .group { th scope="rowgroup" colspan="5" { (title) } }
                    @for row in rows { (row.render(scale)) }
                }
            }
        }
        (hint)
    };
    let caption = "Each clock minus this one, with its error bar. \
                   The shaded band is the budget; outside it the scale is logarithmic.";
    section("clocks", "Clocks", caption, table)
}

/// This host's zone first.
fn hosts_by_zone(node: &Assessment) -> Vec<(String, Vec<Row>)> {
    let other_zone = |peer: &PeerReport| {
        node.zones
            .iter()
            .position(|it| peer.zone.as_ref() == Some(&it.zone))
    };
    let rows = |zone| {
        worst_first(
            node.peers
                .iter()
                .filter(|peer| other_zone(peer) == zone)
                .map(|peer| Row::peer(peer, node.scopes.cluster.culprits())),
        )
    };
    let mut here = rows(None);
    here.insert(0, Row::this_host(node));
    let title = node
        .zone
        .as_ref()
        .map_or("Hosts".to_owned(), |zone| format!("Hosts in {zone}"));
    let others = (node.zones.iter().enumerate())
        .map(|(index, it)| (format!("Hosts in {}", it.zone), rows(Some(index))));
    [(title, here)].into_iter().chain(others).collect()
}

fn worst_first(rows: impl Iterator<Item = Row>) -> Vec<Row> {
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_cached_key(|row| (row.outlier.is_none(), row.tone, Reverse(row.severity())));
    rows
}

impl Row {
    fn new(name: impl ToString, note: Option<String>, tone: Tone, bar: Bar) -> Self {
        Self {
            name: name.to_string(),
            note,
            tone,
            badge: None,
            outlier: None,
            bar,
        }
    }

    fn this_host(node: &Assessment) -> Self {
        let outlier = node.cluster.node_outlier_offset;
        let tone = outlier.map_or(Tone::Neutral, |_| Tone::Over);
        Self {
            outlier,
            ..Self::new("This host", None, tone, Bar::Reference)
        }
    }

    fn peer(peer: &PeerReport, culprits: &[Culprit]) -> Self {
        let undecided = peer.state == PeerState::Unknown;
        let note = match (peer.doubt, peer.time_to_budget, peer.order_margin) {
            (Some(Doubt::NtpServer), ..) => Some("plain NTP, not an exporter".to_owned()),
            (Some(doubt), ..) => Some(doubt.explanation().to_owned()),
            (_, Some(left), _) if left > Nanos::ZERO => Some(format!("over budget in {left}")),
            (_, _, Some(margin)) if undecided => Some(format!("order margin {}", signed(margin))),
            _ => None,
        };
        let (tone, word) = state_of(peer);
        let named = (culprits.iter()).find(|it| it.peer.as_ref() == Some(&peer.peer));
        Self {
            badge: Some(word),
            outlier: named.map(|culprit| culprit.offset),
            ..Self::new(
                &peer.peer,
                note,
                tone,
                Bar::new(peer.measurement, peer.failure),
            )
        }
    }

    fn server((name, server): (String, &ServerReport)) -> Self {
        let claims = server.stratum.zip(server.quality);
        let note = claims.map(|(stratum, quality)| match quality.root_distance() {
            _ if server.witness == Some(false) => "follows its host's own clock".to_owned(),
            Nanos::ZERO => format!("stratum {stratum}"),
            distance => format!("stratum {stratum}, root distance {distance}"),
        });
        let tone = server.verdict.map_or(Tone::Down, Tone::from);
        Self::new(
            name,
            note,
            tone,
            Bar::new(server.measurement, server.failure),
        )
    }

    fn database(node: &NodeClockReport, database: &str) -> Self {
        let note = match node.clock.generator_lead.filter(|_| node.stamps_ahead) {
            Some(lead) => {
                format!("{database}; its clock stepped back, and it may stamp {lead} ahead")
            }
            None => database.to_owned(),
        };
        let bar =
            (node.clock.offset).map_or(Bar::Missing("It did not answer"), |skew| Bar::Measured {
                skew,
                round_trip: None,
            });
        Self::new(
            &node.clock.node,
            Some(note),
            node.verdict.map_or(Tone::Down, Tone::from),
            bar,
        )
    }

    /// Only of clocks that are over budget, and to the three digits that are shown: rows must not
    /// change places for noise.
    fn severity(&self) -> Option<i64> {
        let skew = match self.bar {
            Bar::Measured { skew, .. } if self.tone == Tone::Over => Some(skew.estimate()),
            _ => None,
        };
        let Nanos(size) = self.outlier.or(skew)?.abs();
        let digit = 10_i64.pow(size.checked_ilog10()?.saturating_sub(2));
        Some(size.saturating_add(digit / 2) / digit * digit)
    }

    fn reach(&self) -> Option<Nanos> {
        match self.bar {
            Bar::Measured { skew, .. } => Some(skew.at_most()),
            _ => None,
        }
    }

    fn render(&self, scale: Scale) -> Markup {
        html! {
            tr .(self.tone) {
                th .name scope="row" {
                    (breakable(&self.name))
                    @if let Some(note) = &self.note { " " small { (note) } }
                }
                td .state {
                    @if self.outlier.is_some() {
                        (self.tone.badge("outlier"))
                    } @else if self.tone != Tone::Neutral {
                        (self.tone.badge(self.badge.unwrap_or(self.tone.as_str())))
                    }
                }
                @match self.bar {
                    Bar::Reference => {
                        td .plot { (bar(Interval::ZERO, self.tone, scale)) }
                        td .skew { small { "reference" } }
                        td .trip {}
                    }
                    Bar::Missing(why) => {
                        td .plot { p { (why) } }
                        td .skew { small { "no data" } }
                        td .trip {}
                    }
                    Bar::Measured { skew, round_trip } => {
                        td .plot { (bar(skew, self.tone, scale)) }
                        td .skew { b { (signed(skew.estimate())) } " " small { "± " (skew.error()) } }
                        td .trip { @if let Some(round_trip) = round_trip { (round_trip) } }
                    }
                }
            }
        }
    }
}

impl Bar {
    fn new(measurement: Option<Measurement>, failure: Option<Failure>) -> Self {
        match measurement {
            Some(Measurement {
                skew, round_trip, ..
            }) => Self::Measured {
                skew,
                round_trip: Some(round_trip),
            },
            None => Self::Missing(failure.map_or("No answer yet", explain)),
        }
    }
}

fn explain(failure: Failure) -> &'static str {
    match failure {
        Failure::Resolve => "The name has no address",
        Failure::Refused => "Nothing listens on that UDP port",
        Failure::Network => "The network cannot reach it",
        Failure::Timeout => "No reply: is it up, and does it let UDP in from here?",
        Failure::Rate => "It asked to be polled less often",
        Failure::Denied => "It refuses to serve this host",
        Failure::Auth => "The two sides' keys differ",
        Failure::Unsynchronised => "It says that it is not synchronised",
        Failure::Invalid => "Its timestamps are impossible",
        Failure::Step => "This clock stepped during the probe",
    }
}

fn across(position: f64) -> Share {
    Share(position.midpoint(1.0))
}

fn axis(scale: Scale) -> Markup {
    html! {
        svg .axis role="img" aria-label="Scale" {
            @for (value, position) in scale.ticks() {
                text x=(across(position)) y="70%" { (signed(value)) }
            }
        }
    }
}

fn bar(skew: Interval, tone: Tone, scale: Scale) -> Markup {
    let x = |value| across(scale.position(value));
    let (low, high) = (x(skew.low()), x(skew.high()));
    html! {
        svg aria-hidden="true" {
            g .bar {
                line x1=(low) x2=(high) y1="50%" y2="50%" {}
                @for end in [low, high] { line x1=(end) x2=(end) y1="36%" y2="64%" {} }
            }
            use href={ "#mark-" (tone) } x=(x(skew.estimate())) y="50%" {}
        }
    }
}
