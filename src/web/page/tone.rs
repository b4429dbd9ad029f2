//! How a state looks. Each has its own shape and word, so none depends on colour.

use super::html::{Html, html};
use crate::label::{Label, labels};
use crate::model::{PeerReport, PeerState};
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
    pub fn icon(self) -> Html {
        html!(
            r##"<svg class="icon" aria-hidden="true"><use href="#{tone}"/></svg>"##,
            tone = self
        )
    }

    pub fn badge(self, word: &str) -> Html {
        html!(
            r#"<span class="badge {tone}">{icon}{word}</span>"#,
            tone = self,
            icon = self.icon(),
            word
        )
    }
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
