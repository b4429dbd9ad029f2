//! Every measured clock as an error bar against the budget.

use super::html::{Html, html};
use super::scale::{Scale, Share, signed};
use super::section;
use super::tone::{Tone, state_of};
use crate::label::Label;
use crate::model::{
    Assessment, Doubt, Failure, Measurement, NodeClockReport, PeerReport, PeerState, ServerReport,
};
use crate::skew::{Interval, Nanos};
use crate::view::table::servers_of;

struct Row {
    name: String,
    note: Option<String>,
    tone: Tone,
    /// The word on its badge, if that is not the tone's.
    badge: Option<&'static str>,
    outlier: bool,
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

pub fn render(node: &Assessment) -> Html {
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

    let hint = match node.peers.len() {
        0 => html!(
            "<p class=\"empty\">No other host is measured. Run the exporter on each host and name \
             the others with <code>--peer HOST</code> or <code>peers.targets</code>.</p>"
        ),
        _ => Html::default(),
    };
    if rows().count() == 1 {
        return section("clocks", "Clocks", "", hint);
    }

    let scale = Scale::covering(node.budget, rows().filter_map(Row::reach));
    let groups = groups.iter().filter(|(_, rows)| !rows.is_empty()).map(|(title, rows)| {
        html!(
            "<tbody><tr class=\"group\"><th scope=\"rowgroup\" colspan=\"5\">{title}</th></tr>\n{rows}</tbody>",
            title,
            rows = Html::from_iter(rows.iter().map(|row| row.render(scale)))
        )
    });
    let table = html!(
        r#"<table><thead><tr><th class="name"><span class="unseen">Clock</span></th>
<th class="state"><span class="unseen">State</span></th><th class="plot">{axis}</th>
<th class="skew">Skew</th><th class="trip">Round trip</th></tr></thead>
{groups}</table>{hint}"#,
        axis = axis(scale),
        groups = Html::from_iter(groups),
        hint
    );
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
                .map(Row::peer),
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
    rows.sort_by_key(|row| (!row.outlier, row.tone));
    rows
}

impl Row {
    fn new(name: impl ToString, note: Option<String>, tone: Tone, bar: Bar) -> Self {
        Self {
            name: name.to_string(),
            note,
            tone,
            badge: None,
            outlier: false,
            bar,
        }
    }

    fn this_host(node: &Assessment) -> Self {
        let outlier = node.cluster.node_outlier;
        let tone = if outlier { Tone::Over } else { Tone::Neutral };
        Self {
            outlier,
            ..Self::new("This host", None, tone, Bar::Reference)
        }
    }

    fn peer(peer: &PeerReport) -> Self {
        let undecided = peer.state == PeerState::Unknown;
        let note = match (peer.doubt, peer.time_to_budget, peer.order_margin) {
            (Some(Doubt::NtpServer), ..) => Some("plain NTP, not an exporter".to_owned()),
            (Some(doubt), ..) => Some(doubt.explanation().to_owned()),
            (_, Some(left), _) if left > Nanos::ZERO => Some(format!("over budget in {left}")),
            (_, _, Some(margin)) if undecided => Some(format!("order margin {}", signed(margin))),
            _ => None,
        };
        let (tone, word) = state_of(peer);
        Self {
            badge: Some(word),
            outlier: peer.outlier == Some(true),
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
            Some(lead) => format!("{database}, stamping {lead} ahead of its own clock"),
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

    fn reach(&self) -> Option<Nanos> {
        match self.bar {
            Bar::Measured { skew, .. } => Some(skew.at_most()),
            _ => None,
        }
    }

    fn render(&self, scale: Scale) -> Html {
        let state = match self.tone {
            tone if self.outlier => tone.badge("outlier"),
            Tone::Neutral => Html::default(),
            tone => tone.badge(self.badge.unwrap_or(tone.as_str())),
        };
        let (plot, skew, round_trip) = match self.bar {
            Bar::Reference => (
                bar(Interval::ZERO, self.tone, scale),
                html!("<small>reference</small>"),
                None,
            ),
            Bar::Missing(why) => (
                html!("<p>{why}</p>", why),
                html!("<small>no data</small>"),
                None,
            ),
            Bar::Measured { skew, round_trip } => {
                let (estimate, error) = (signed(skew.estimate()), skew.error());
                let text = html!(
                    "<b>{estimate}</b> <small>± {error}</small>",
                    estimate,
                    error
                );
                (bar(skew, self.tone, scale), text, round_trip)
            }
        };
        html!(
            r#"<tr class="{tone}"><th scope="row" class="name">{name} <small>{note}</small></th>
<td class="state">{state}</td><td class="plot">{plot}</td>
<td class="skew">{skew}</td><td class="trip">{round_trip}</td></tr>
"#,
            tone = self.tone,
            name = &self.name,
            note = self.note.as_deref().unwrap_or_default(),
            state,
            plot,
            skew,
            round_trip = round_trip.map(Html::text).unwrap_or_default(),
        )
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
        Failure::Timeout => "No reply: is it up, and is UDP allowed?",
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

fn axis(scale: Scale) -> Html {
    let labels = scale.ticks().map(|(value, position)| {
        html!(
            r#"<text x="{x}" y="70%">{value}</text>"#,
            x = across(position),
            value = signed(value)
        )
    });
    html!(
        r#"<svg class="axis" role="img" aria-label="Scale">{labels}</svg>"#,
        labels = Html::from_iter(labels)
    )
}

fn bar(skew: Interval, tone: Tone, scale: Scale) -> Html {
    let x = |value| across(scale.position(value));
    html!(
        r##"<svg aria-hidden="true"><g class="bar">
<line x1="{low}" x2="{high}" y1="50%" y2="50%"/>
<line x1="{low}" x2="{low}" y1="36%" y2="64%"/><line x1="{high}" x2="{high}" y1="36%" y2="64%"/>
</g><use href="#mark-{tone}" x="{estimate}" y="50%"/></svg>"##,
        low = x(skew.low()),
        high = x(skew.high()),
        estimate = x(skew.estimate()),
        tone
    )
}
