//! Every measured clock as an error bar against the budget.

use super::html::{Html, html};
use super::scale::{Scale, Share, signed};
use super::section;
use super::tone::Tone;
use crate::label::Label;
use crate::skew::{Interval, Nanos};
use crate::snapshot::{
    Failure, Measurement, NodeReport, PeerKind, PeerReport, ServerReport, Snapshot,
};
use crate::stored::NodeClock;

struct Row<'a> {
    name: &'a str,
    note: Option<String>,
    tone: Tone,
    outlier: bool,
    reading: Reading,
}

enum Reading {
    /// This host, which the others are measured from.
    Reference,
    Measured {
        skew: Interval,
        round_trip: Option<Nanos>,
    },
    Missing(&'static str),
}

pub fn render(snapshot: &Snapshot) -> Html {
    let node = &snapshot.node;
    let databases = snapshot.stored.sources.iter().flat_map(|source| {
        let row = |clock| Row::database(clock, &source.database, node.budget);
        source.nodes.iter().map(row)
    });
    let mut hosts = worst_first(node.peers.iter().map(Row::peer));
    hosts.insert(0, Row::this_host(node));
    let groups = [
        ("Hosts", hosts),
        (
            "NTP servers",
            worst_first(node.tier.servers.iter().map(Row::server)),
        ),
        ("Database servers", worst_first(databases)),
    ];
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

fn worst_first<'a>(rows: impl Iterator<Item = Row<'a>>) -> Vec<Row<'a>> {
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_key(|row| (!row.outlier, row.tone));
    rows
}

impl<'a> Row<'a> {
    fn this_host(node: &NodeReport) -> Self {
        let outlier = node.cluster.node_outlier;
        Self {
            name: "This host",
            note: None,
            tone: if outlier { Tone::Over } else { Tone::Neutral },
            outlier,
            reading: Reading::Reference,
        }
    }

    fn peer(peer: &'a PeerReport) -> Self {
        let note = match (peer.kind, peer.time_to_budget) {
            (Some(PeerKind::NtpServer), _) => Some("plain NTP, not an exporter".to_owned()),
            (_, Some(left)) if left > Nanos::ZERO => Some(format!("over budget in {left}")),
            _ => None,
        };
        Self {
            name: peer.peer.as_str(),
            note,
            tone: peer.state.into(),
            outlier: peer.outlier == Some(true),
            reading: Reading::new(peer.measurement, peer.failure),
        }
    }

    fn server(server: &'a ServerReport) -> Self {
        Self {
            name: server.server.as_str(),
            note: server.stratum.map(|stratum| format!("stratum {stratum}")),
            tone: server.verdict.map_or(Tone::Down, Tone::from),
            outlier: false,
            reading: Reading::new(server.measurement, server.failure),
        }
    }

    fn database(clock: &'a NodeClock, database: &str, budget: Nanos) -> Self {
        let measured = |skew| Reading::Measured {
            skew,
            round_trip: None,
        };
        Self {
            name: &clock.node,
            note: Some(match clock.generator_lead.filter(|&lead| lead > budget) {
                Some(lead) => format!("{database}, stamping {lead} ahead of its own clock"),
                None => database.to_owned(),
            }),
            tone: clock
                .offset
                .map_or(Tone::Down, |offset| offset.verdict(budget).into()),
            outlier: false,
            reading: clock
                .offset
                .map_or(Reading::Missing("It did not answer"), measured),
        }
    }

    fn reach(&self) -> Option<Nanos> {
        match self.reading {
            Reading::Measured { skew, .. } => Some(skew.at_most()),
            _ => None,
        }
    }

    fn render(&self, scale: Scale) -> Html {
        let state = match self.tone {
            tone if self.outlier => tone.badge("outlier"),
            Tone::Neutral => Html::default(),
            tone => tone.badge(tone.as_str()),
        };
        let (plot, skew, round_trip) = match self.reading {
            Reading::Reference => (
                bar(Interval::ZERO, self.tone, scale),
                html!("<small>reference</small>"),
                None,
            ),
            Reading::Missing(why) => (
                html!("<p>{why}</p>", why),
                html!("<small>no data</small>"),
                None,
            ),
            Reading::Measured { skew, round_trip } => {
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
            name = self.name,
            note = self.note.as_deref().unwrap_or_default(),
            state,
            plot,
            skew,
            round_trip = round_trip.map(Html::text).unwrap_or_default(),
        )
    }
}

impl Reading {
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
