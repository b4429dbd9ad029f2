//! What an operator must know that the verdict does not say.

use super::html::{Html, html};
use super::scale::signed;
use super::tone::Tone;
use crate::skew::{Nanos, Verdict};
use crate::snapshot::Snapshot;

pub fn render(snapshot: &Snapshot) -> Html {
    let node = &snapshot.node;
    let mut notices = Vec::new();
    let mut add = |tone: Tone, title: &str, text: &str| {
        notices.push(html!(
            "<p class=\"notice {tone}\">{icon}<span><b>{title}.</b> {text}</span></p>\n",
            tone,
            icon = tone.icon(),
            title,
            text
        ));
    };

    if node.verdict == Verdict::Over {
        let text = "Stop the host that is off from stamping writes, then check its time daemon and \
                    sources. Stepping a fast clock back is not enough: restart its database too.";
        add(Tone::Neutral, "What to do", text);
    } else if let Some(peak) = node.cluster.spread_peak.filter(|&peak| peak > node.budget) {
        let text = format!("Clocks were at least {peak} apart within the last minute.");
        add(Tone::Unknown, "Over budget a moment ago", &text);
    }
    if snapshot.simulated_offset != Nanos::ZERO {
        let text = format!(
            "This process adds {} to every reading it makes. The host's real clock is untouched.",
            signed(snapshot.simulated_offset)
        );
        add(Tone::Neutral, "The offset is simulated", &text);
    }
    if node.clock.step_back > node.budget {
        let text = format!(
            "A database or driver that was running here may still stamp writes {} ahead, until \
             it is restarted.",
            node.clock.step_back
        );
        add(Tone::Over, "This clock stepped back", &text);
    }
    let sources = snapshot.stored.sources.iter();
    if sources.clone().any(|source| !source.findings.is_empty()) {
        let text = "See the tables under Stored data.";
        add(
            Tone::Over,
            "Stored data holds timestamps from the future",
            text,
        );
    }
    if let Some(offset) = node.tier.cluster_offset
        && offset.verdict(node.budget) == Verdict::Over
    {
        let side = if offset.estimate() > Nanos::ZERO {
            "ahead of"
        } else {
            "behind"
        };
        let text = format!(
            "Its median is {} {side} the NTP servers.",
            offset.estimate().abs()
        );
        add(Tone::Unknown, "The cluster is off the NTP tier", &text);
    }
    if let Some(spread) = node.tier.spread.filter(|spread| spread.lower > node.budget) {
        let text = format!(
            "They are {} apart, so hosts that follow different ones will be too.",
            spread.estimate
        );
        add(Tone::Unknown, "The NTP servers disagree", &text);
    }
    if node
        .clock
        .time_daemon
        .is_some_and(|it| it.up == Some(false))
    {
        let text = "Nothing is seen to correct this clock, so it is free to drift.";
        add(Tone::Unknown, "No time daemon is at work", text);
    }
    for source in snapshot.discovery.iter().filter(|source| !source.up) {
        let text = format!("The last good list from {} is still in use.", source.source);
        add(Tone::Unknown, "Peer discovery is failing", &text);
    }
    if !snapshot.last_reload_successful {
        let text = "The earlier configuration is still running. The log says why.";
        add(Tone::Unknown, "The last reload was refused", text);
    }
    Html::from_iter(notices)
}
