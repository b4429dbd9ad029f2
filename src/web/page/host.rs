//! Clock events, and the state of this host's own clock.

use maud::{Markup, html};

use super::numbers::{in_utc, signed};
use super::parts::{Notice, SHOWN, section};
use super::tone::Tone;
use crate::model::{Assessment, ChronyReport, ClockEvent, Leap, TimeSource, Upstream};

const ID: &str = "host";

pub fn render(node: &Assessment) -> Markup {
    html! {
        div .pair {
            (section("events", "Clock events", "", events(&node.activity.events)))
            (section(ID, "This host", "", state(node)))
        }
    }
}

pub fn notices(node: &Assessment) -> impl Iterator<Item = Notice> {
    let cause = node.diagnosis.as_ref().map(|diagnosis| {
        let text = format!("This host is off because {diagnosis}.");
        Notice::new(Tone::Over, "Likely cause", text)
    });
    let gate = (!node.gate.is_open()).then(|| {
        let text = "Load balancers that ask /-/gate keep this host out of service.";
        Notice::new(Tone::Over, "The gate is shut", text).see(ID)
    });
    let is_dead = node.activity.clock.time_daemon.and_then(|it| it.up) == Some(false);
    let daemon = is_dead.then(|| {
        let text = "Nothing is seen to correct this clock, so it is free to drift.";
        Notice::new(Tone::Unknown, "No time daemon is at work", text)
    });
    [cause, gate, daemon].into_iter().flatten()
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
    let tracking = clock.chrony.as_ref().and_then(|it| it.tracking.as_ref());
    let mut gate = node.gate.to_string().trim_end_matches('.').to_owned();
    gate[..1].make_ascii_lowercase();
    let facts = [
        ("Gate", Some(gate)),
        ("Trusted time", Some(trusted.to_owned())),
        (
            "Drift",
            drift.map(|drift| format!("{:+.2} ppm against the median", drift.as_ppm())),
        ),
        ("Time daemon", daemon),
        ("chronyd", clock.chrony.as_ref().map(chronyd)),
        (
            "Its last update",
            tracking.map(|it| format!("{} ago", it.update_age)),
        ),
        (
            "Correction pending",
            tracking.map(|it| signed(it.correction)),
        ),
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

fn chronyd(chrony: &ChronyReport) -> String {
    match &chrony.tracking {
        Some(it) if it.source == Upstream::Local => "follows only its own clock".to_owned(),
        Some(it) => format!("follows {}, at stratum {}", it.source, it.stratum),
        None if chrony.up => "follows no source".to_owned(),
        None if chrony.exited => "has exited".to_owned(),
        None => "not answering".to_owned(),
    }
}

fn list(entries: impl Iterator<Item = (String, String)>) -> Markup {
    html! {
        dl .facts { @for (term, text) in entries { div { dt { (term) } dd { (text) } } } }
    }
}
