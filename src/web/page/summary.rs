//! The verdict, and the few figures behind it.

use maud::{Markup, html};

use super::numbers::signed;
use super::tone::{Tone, state_of};
use crate::model::{Assessment, Scope};
use crate::view::sentence::{relation, sentence};

pub struct Headline {
    tone: Tone,
    /// Of the form "Verdict: reason."
    pub sentence: String,
}

impl Headline {
    pub fn new(node: &Assessment, fault: Option<&str>) -> Self {
        match fault {
            Some(fault) => Self {
                tone: Tone::Down,
                sentence: format!("Not measuring: {fault}. Restart the exporter."),
            },
            // Without other zones this scope is the cluster's.
            None => Self {
                tone: node.scopes.ordering.verdict().into(),
                sentence: sentence(&node.scopes.ordering, Scope::Ordering, node),
            },
        }
    }

    pub fn title(&self) -> &str {
        self.parts().0
    }

    fn parts(&self) -> (&str, &str) {
        self.sentence
            .split_once(": ")
            .unwrap_or((&self.sentence, ""))
    }
}

pub fn render(headline: &Headline, node: Option<&Assessment>) -> Markup {
    let (title, reason) = headline.parts();
    html! {
        section #summary {
            div #verdict .(headline.tone) {
                (headline.tone.icon())
                h1 { strong { (title) span .unseen { ":" } } " " span .reason { (reason) } }
            }
            @if let Some(node) = node { (zones(node)) (figures(node)) }
        }
    }
}

/// What is proven in this zone, and what holds against each other one.
fn zones(node: &Assessment) -> Markup {
    let Some(own) = node.zone.as_ref().filter(|_| !node.zones.is_empty()) else {
        return Markup::default();
    };
    let here = &node.scopes.zone;
    let line = |tone: Tone, text: Markup| html! { li .(tone) { (tone.icon()) span { (text) } } };
    html! {
        ul #zones .lines {
            (line(here.verdict().into(), html! {
                b { "This zone, " (own) "." } " " (sentence(here, Scope::Cluster, node))
            }))
            @for zone in &node.zones {
                (line(zone.relation.into(), html! {
                    b { "Zone " (zone.zone) } " is " (relation(zone)) "."
                }))
            }
        }
    }
}

fn figures(node: &Assessment) -> Markup {
    let unmeasured = || ("–".to_owned(), "no peer measured".to_owned());
    let spread = node.cluster.spread.map_or_else(unmeasured, |spread| {
        let (lower, upper) = (spread.lower.to_string(), spread.upper.to_string());
        let note = match lower == upper {
            true => "fastest minus slowest".to_owned(),
            false => format!("{lower} to {upper}"),
        };
        (spread.estimate.to_string(), note)
    });
    let offset = node.cluster.node_offset.map_or_else(unmeasured, |offset| {
        (signed(offset.estimate()), format!("± {}", offset.error()))
    });
    let budget = (node.budget.to_string(), "for any two clocks".to_owned());
    let figures = [
        ("Spread", spread),
        ("Budget", budget),
        ("This clock vs. median", offset),
        ("Peers measured", peers(node)),
    ];
    html! {
        dl {
            @for (name, (value, note)) in figures {
                div { dt { (name) } dd { b { (value) } " " small { (note) } } }
            }
        }
    }
}

fn peers(node: &Assessment) -> (String, String) {
    let count = |word| {
        node.peers
            .iter()
            .filter(|peer| state_of(peer).1 == word)
            .count()
    };
    let probed = node.peers.len();
    let mut states: Vec<_> = ["over", "down", "unknown", "ordered", "within"]
        .into_iter()
        .filter(|&word| count(word) > 0)
        .map(|word| format!("{}\u{a0}{word}", count(word)))
        .collect();
    if node.sampled {
        states.push(format!("{}\u{a0}listed", node.peer_targets));
    }
    match probed {
        0 => ("0".to_owned(), "none to probe".to_owned()),
        _ => (
            format!("{} of {probed}", probed - count("down")),
            states.join(", "),
        ),
    }
}
