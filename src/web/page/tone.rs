//! How a state looks. Each has its own shape and word, so none depends on colour.

use maud::{Markup, html};

use crate::label::{Label, labels};
use crate::model::{PeerReport, PeerState, Relation};
use crate::skew::Verdict;

labels! {
    /// Worst first. The label names a class in the style sheet and an icon in the page.
    pub enum Tone {
        Over = "over",
        Down = "down",
        Unknown = "unknown",
        Within = "within",
        Neutral = "neutral",
    }
}

impl Tone {
    pub fn icon(self) -> Markup {
        icon(self.as_str())
    }

    pub fn badge(self, word: &str) -> Markup {
        html! { span .badge .(self) { (self.icon()) (word) } }
    }
}

/// `shape` is an id in `shapes.svg`.
pub fn icon(shape: &str) -> Markup {
    html! { svg .icon aria-hidden="true" { use href={ "#" (shape) } {} } }
}

impl From<Verdict> for Tone {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Within => Self::Within,
            Verdict::Over => Self::Over,
            Verdict::Unknown => Self::Unknown,
        }
    }
}

impl From<Relation> for Tone {
    fn from(relation: Relation) -> Self {
        match relation {
            Relation::Within | Relation::Ordered => Self::Within,
            Relation::Unordered | Relation::Unmeasured => Self::Unknown,
            Relation::Over => Self::Over,
        }
    }
}

/// A peer's tone, and the word for its state.
pub fn state_of(peer: &PeerReport) -> (Tone, &'static str) {
    let tone = match peer.state {
        PeerState::Unknown if peer.ordered == Some(true) => return (Tone::Within, "ordered"),
        PeerState::Within => Tone::Within,
        PeerState::Over => Tone::Over,
        PeerState::Unknown => Tone::Unknown,
        PeerState::Down => Tone::Down,
    };
    (tone, peer.state.as_str())
}
