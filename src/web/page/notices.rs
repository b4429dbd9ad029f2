//! What an operator must know that the verdict does not say.

use maud::{Markup, html};

use super::numbers::signed;
use super::parts::Notice;
use super::tone::Tone;
use super::{clients, host, stored, writes};
use crate::model::{Assessment, Culprit, DiscoveryReport, Snapshot, TierReport, Warning};
use crate::skew::{Nanos, Verdict};

pub fn render(snapshot: &Snapshot) -> Markup {
    let node = &snapshot.node;
    let (sources, zoned) = (&node.stored.sources, !node.zones.is_empty());
    let mut notices: Vec<_> = host::notices(node).collect();
    notices.extend(node.stored.writes.as_ref().and_then(writes::notice));
    notices.extend(stored::notices(sources));
    notices.extend(node.warnings.iter().map(|&it| warning(it, zoned)));
    notices.extend(tier(&node.tier));
    notices.extend(clients::notices(sources));
    notices.extend(snapshot.discovery.iter().filter_map(discovery));
    notices.extend(reload(snapshot));
    notices.extend(advice(node));
    notices.extend(simulation(snapshot.simulated_offset));
    notices.extend(witnesses(node));
    notices.sort_by_key(|notice| notice.tone);
    html! { @if !notices.is_empty() { ul #notices .lines { @for it in notices { (it) } } } }
}

fn advice(node: &Assessment) -> Vec<Notice> {
    let culprits = node.scopes.cluster.culprits();
    let is_fast = |culprit: &Culprit| culprit.offset > Nanos::ZERO;
    let cases = [
        (
            culprits.iter().any(is_fast),
            "What to do about a fast clock",
            "Its writes hide later ones. Stop it from stamping writes, and fix its time source. \
             Stepping it back is not enough: restart its database or application too.",
        ),
        (
            !culprits.iter().all(is_fast),
            "What to do about a slow clock",
            "Its writes and deletes lose to older data. Stop it from stamping writes, fix its time \
             source, and step it forward. Nothing needs a restart.",
        ),
        (
            node.verdict == Verdict::Over && culprits.is_empty(),
            "What to do",
            "Compare the fastest and the slowest host with the NTP servers, and stop the one that \
             is off from stamping writes.",
        ),
    ];
    let cases = cases.into_iter().filter(|&(applies, ..)| applies);
    // Only a host itself knows its likely cause.
    let pointer = match node.cluster.node_outlier || culprits.is_empty() {
        true => "",
        false => " Its own status page may say why it is off.",
    };
    let notice = |(_, title, text)| Notice::new(Tone::Neutral, title, format!("{text}{pointer}"));
    cases.map(notice).collect()
}

fn warning(warning: Warning, zoned: bool) -> Notice {
    match warning {
        Warning::RecentlyOver(peak) => Notice::new(
            Tone::Unknown,
            "Over budget a moment ago",
            format!("Clocks were at least {peak} apart within the last minute."),
        ),
        Warning::SteppedBack(lead) => Notice::new(
            Tone::Over,
            "This clock stepped back",
            format!(
                "A database or driver that was running here may still stamp writes {lead} ahead, \
                 until it is restarted."
            ),
        ),
        Warning::OffTier(offset) => {
            let title = match zoned {
                true => "This zone is off its NTP tier",
                false => "The cluster is off the NTP tier",
            };
            let side = match offset.estimate() > Nanos::ZERO {
                true => "ahead of",
                false => "behind",
            };
            let size = offset.estimate().abs();
            let text = format!("Its median is {size} {side} the NTP servers.");
            Notice::new(Tone::Unknown, title, text)
        }
        Warning::TierSplit(spread) => Notice::new(
            Tone::Unknown,
            "The NTP servers disagree",
            format!(
                "They are {} apart, so hosts that follow different ones will be too.",
                spread.estimate
            ),
        ),
    }
}

fn tier(tier: &TierReport) -> Option<Notice> {
    let mut servers = tier.servers.iter().flat_map(|name| &name.addresses);
    let all_failed = !tier.servers.is_empty() && servers.all(|it| it.failure.is_some());
    let text = "Hosts that follow them are free to drift, and nothing shows whether all the clocks \
                are wrong together.";
    all_failed.then(|| Notice::new(Tone::Unknown, "No NTP server is usable", text))
}

fn discovery(report: &DiscoveryReport) -> Option<Notice> {
    let source = &report.source;
    let text = match report.targets {
        _ if report.up => return None,
        0 => format!("No host is known from {source}. The log says why."),
        known => format!(
            "What was read from {source} is in use, {known} in all, but hosts may be missing. \
             The log says why."
        ),
    };
    Some(Notice::new(
        Tone::Unknown,
        "Peer discovery is failing",
        text,
    ))
}

fn reload(snapshot: &Snapshot) -> Option<Notice> {
    let text = "The earlier configuration is still running. The log says why.";
    (!snapshot.last_reload_successful)
        .then(|| Notice::new(Tone::Unknown, "The last reload was refused", text))
}

fn simulation(offset: Nanos) -> Option<Notice> {
    let text = format!(
        "This process adds {} to every reading it makes. The host's real clock is untouched.",
        signed(offset)
    );
    (offset != Nanos::ZERO).then(|| Notice::new(Tone::Neutral, "The offset is simulated", text))
}

fn witnesses(node: &Assessment) -> Option<Notice> {
    let text = format!(
        "This page speaks for this host and {} of the {} that are listed. Each of the others \
         measures itself against the same witnesses, and Prometheus compares them all.",
        node.peers.len(),
        node.peer_targets
    );
    (node.sampled).then(|| Notice::new(Tone::Neutral, "Only witnesses are probed", text))
}
