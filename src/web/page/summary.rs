//! The verdict, and the few figures behind it.

use super::html::{Html, html};
use super::scale::signed;
use super::tone::{Tone, state_of};
use crate::model::{Assessment, Relation, Scope};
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

pub fn render(headline: &Headline, node: Option<&Assessment>) -> Html {
    let (title, reason) = headline.parts();
    html!(
        r#"<section id="summary"><div id="verdict" class="{tone}">{icon}
<h1><strong>{title}<span class="unseen">:</span></strong> <span class="reason">{reason}</span></h1>
</div>{zones}{figures}</section>"#,
        tone = headline.tone,
        icon = headline.tone.icon(),
        title,
        reason,
        zones = node.and_then(zones).unwrap_or_default(),
        figures = node.map(figures).unwrap_or_default(),
    )
}

/// What is proven in this zone, and what holds against each other one.
fn zones(node: &Assessment) -> Option<Html> {
    let own = node.zone.as_ref().filter(|_| !node.zones.is_empty())?;
    let line = |tone: Tone, title: String, text: String| {
        html!(
            "<li class=\"{tone}\">{icon}<span><b>{title}</b> {text}</span></li>\n",
            tone,
            icon = tone.icon(),
            title,
            text
        )
    };
    let here = line(
        node.scopes.zone.verdict().into(),
        format!("This zone, {own}."),
        sentence(&node.scopes.zone, Scope::Cluster, node),
    );
    let others = node.zones.iter().map(|zone| {
        let tone = match zone.relation {
            Relation::Within | Relation::Ordered => Tone::Within,
            Relation::Unordered | Relation::Unmeasured => Tone::Unknown,
            Relation::Over => Tone::Over,
        };
        line(
            tone,
            format!("Zone {}", zone.zone),
            format!("is {}.", relation(zone)),
        )
    });
    let lines = Html::from_iter([here].into_iter().chain(others));
    Some(html!("<ul id=\"zones\">{lines}</ul>", lines))
}

fn figures(node: &Assessment) -> Html {
    let unmeasured = || ("–".to_owned(), "needs a measured peer".to_owned());
    let spread = node.cluster.spread.map_or_else(unmeasured, |spread| {
        let (lower, upper) = (spread.lower.to_string(), spread.upper.to_string());
        let note = match lower == upper {
            true => "fastest minus slowest".to_owned(),
            false => format!("between {lower} and {upper}"),
        };
        (spread.estimate.to_string(), note)
    });
    let offset = node.cluster.node_offset.map_or_else(unmeasured, |offset| {
        (
            signed(offset.estimate()),
            format!("± {} from the median", offset.error()),
        )
    });
    let budget = (node.budget.to_string(), "for any two clocks".to_owned());
    let figures = [
        ("Spread", spread),
        ("Budget", budget),
        ("This clock", offset),
        ("Peers answering", peers(node)),
    ];
    let figures = figures.into_iter().map(|(name, (value, note))| {
        html!(
            "<div><dt>{name}</dt><dd><b>{value}</b> <small>{note}</small></dd></div>\n",
            name,
            value,
            note
        )
    });
    html!("<dl>{figures}</dl>", figures = Html::from_iter(figures))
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
    // One name on the list is usually this host's.
    if node.peer_targets > probed + 1 {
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
