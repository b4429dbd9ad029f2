//! What an operator must know that the verdict does not say.

use maud::{Markup, html};

use super::scale::signed;
use super::tone::Tone;
use crate::model::{Snapshot, Warning};
use crate::skew::{Nanos, Verdict};

pub fn render(snapshot: &Snapshot) -> Markup {
    let node = &snapshot.node;
    let mut notices = Vec::new();
    let mut add = |tone: Tone, title: &str, text: &str| {
        notices.push(html! {
            p .notice .(tone) { (tone.icon()) span { b { (title) "." } " " (text) } }
        });
    };

    if node.verdict == Verdict::Over {
        let text = "Stop the host that is off from stamping writes, then check its time daemon and \
                    sources. Stepping a fast clock back is not enough: restart its database too.";
        add(Tone::Neutral, "What to do", text);
    }
    if snapshot.simulated_offset != Nanos::ZERO {
        let text = format!(
            "This process adds {} to every reading it makes. The host's real clock is untouched.",
            signed(snapshot.simulated_offset)
        );
        add(Tone::Neutral, "The offset is simulated", &text);
    }
    let sources = node.stored.sources.iter();
    if sources.clone().any(|source| !source.findings.is_empty()) {
        let text = "See the tables under Stored data.";
        add(
            Tone::Over,
            "Stored data holds timestamps from the future",
            text,
        );
    }
    for &warning in &node.warnings {
        let (tone, title, text) = warn(warning, !node.zones.is_empty());
        add(tone, title, &text);
    }
    if node
        .activity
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
    html! { @for notice in notices { (notice) } }
}

fn warn(warning: Warning, zoned: bool) -> (Tone, &'static str, String) {
    match warning {
        Warning::RecentlyOver(peak) => (
            Tone::Unknown,
            "Over budget a moment ago",
            format!("Clocks were at least {peak} apart within the last minute."),
        ),
        Warning::SteppedBack(lead) => (
            Tone::Over,
            "This clock stepped back",
            format!(
                "A database or driver that was running here may still stamp writes {lead} ahead, \
                 until it is restarted."
            ),
        ),
        Warning::OffTier(offset) => (
            Tone::Unknown,
            if zoned {
                "This zone is off its NTP tier"
            } else {
                "The cluster is off the NTP tier"
            },
            format!(
                "Its median is {} {} the NTP servers.",
                offset.estimate().abs(),
                if offset.estimate() > Nanos::ZERO {
                    "ahead of"
                } else {
                    "behind"
                }
            ),
        ),
        Warning::TierSplit(spread) => (
            Tone::Unknown,
            "The NTP servers disagree",
            format!(
                "They are {} apart, so hosts that follow different ones will be too.",
                spread.estimate
            ),
        ),
    }
}
