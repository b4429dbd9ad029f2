//! Clock events, and the state of this host's own clock.

use super::html::{Html, html};
use super::section;
use crate::model::{Assessment, ClockEvent, Leap, TimeSource};
use crate::skew::WallTime;

const EVENTS_SHOWN: usize = 10;

pub fn render(node: &Assessment) -> Html {
    html!(
        "<div class=\"pair\">{events}{state}</div>",
        events = section("events", "Clock events", "", events(&node.activity.events)),
        state = section("host", "This host", "", state(node)),
    )
}

pub fn date_and_time(time: WallTime) -> String {
    time.to_string().replace('T', " ").replace('Z', " UTC")
}

fn events(events: &[ClockEvent]) -> Html {
    if events.is_empty() {
        return html!("<p class=\"empty\">No step, jump, suspend or stall since start-up.</p>");
    }
    let newest = events.iter().rev().take(EVENTS_SHOWN);
    list(newest.map(|event| (date_and_time(event.time), event.to_string())))
}

fn state(node: &Assessment) -> Html {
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

fn list(entries: impl Iterator<Item = (String, String)>) -> Html {
    let entries = entries
        .map(|(term, text)| html!("<div><dt>{term}</dt><dd>{text}</dd></div>\n", term, text));
    html!(
        "<dl class=\"facts\">{entries}</dl>",
        entries = Html::from_iter(entries)
    )
}
