//! Clock events, and the state of this host's own clock.

use maud::{Markup, html};

use super::numbers::in_utc;
use super::parts::{SHOWN, section};
use crate::model::{Assessment, ClockEvent, Leap, TimeSource};

pub fn render(node: &Assessment) -> Markup {
    html! {
        div .pair {
            (section("events", "Clock events", "", events(&node.activity.events)))
            (section("host", "This host", "", state(node)))
        }
    }
}

fn events(events: &[ClockEvent]) -> Markup {
    if events.is_empty() {
        return html! { p .empty { "No step, jump, suspend or stall since start-up." } };
    }
    let newest = events.iter().rev().take(SHOWN);
    list(newest.map(|event| (in_utc(event.time), event.to_string())))
}

fn state(node: &Assessment) -> Markup {
    let clock = &node.activity.clock;
    let trusted = match node.cluster.trusted_time.source {
        _ if node.cluster.trusted_time.disputed => "disputed by the only NTP server",
        TimeSource::Cluster => "the cluster's median",
        TimeSource::Tier => "the NTP servers",
        TimeSource::Local => "this clock, unconfirmed",
        TimeSource::None => "none: the clocks disagree",
    };
    let daemon = clock.time_daemon.map(|daemon| match daemon.up {
        Some(true) => format!("at work, last seen {} ago", daemon.silence),
        Some(false) => "not at work".to_owned(),
        None => "not seen yet".to_owned(),
    });
    let kernel = clock.kernel.map(|kernel| match kernel.synchronised {
        true => format!("synchronised, within {}", kernel.max_error),
        false => "not marked as synchronised".to_owned(),
    });
    let leap = clock
        .kernel
        .map(|kernel| kernel.leap)
        .filter(|leap| matches!(leap, Leap::Insert | Leap::Delete));
    let drift = node.cluster.node_drift;
    let facts = [
        ("Trusted time", Some(trusted.to_owned())),
        (
            "Drift",
            drift.map(|drift| format!("{:+.2} ppm against the median", drift.as_ppm())),
        ),
        ("Time daemon", daemon),
        ("Kernel", kernel),
        (
            "Leap second",
            leap.map(|leap| format!("{leap} at midnight UTC")),
        ),
        ("Clock source", clock.clocksource.clone()),
    ];
    list(
        facts
            .into_iter()
            .filter_map(|(name, fact)| Some((name.to_owned(), fact?))),
    )
}

fn list(entries: impl Iterator<Item = (String, String)>) -> Markup {
    html! {
        dl .facts { @for (term, text) in entries { div { dt { (term) } dd { (text) } } } }
    }
}
