//! The status page: one document, rendered here, that needs no other file.

mod clients;
mod clocks;
mod gaps;
mod history;
mod host;
mod notices;
mod numbers;
mod parts;
mod scale;
mod stored;
mod summary;
mod tone;
mod writes;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use self::numbers::in_utc;
use self::summary::Headline;
use self::tone::{Tone, icon};
use super::TelemetryPath;
use crate::model::{Snapshot, Store};

// The only markup that is not escaped.
const STYLE: PreEscaped<&str> = PreEscaped(include_str!("assets/page.css"));
const SCRIPT: PreEscaped<&str> = PreEscaped(include_str!("assets/refresh.js"));
const SHAPES: PreEscaped<&str> = PreEscaped(include_str!("assets/shapes.svg"));

const FAVICON: &str = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' \
    viewBox='0 0 20 20' fill='none' stroke='%23778' stroke-width='2' stroke-linecap='round'%3E\
    %3Ccircle cx='10' cy='10' r='8.5'/%3E%3Cpath d='M10 5v5l3.5 2'/%3E%3C/svg%3E";

pub struct Page {
    pub body: String,
    /// Lets the page use its own style and script and fetch itself again, and nothing else.
    pub content_security_policy: String,
}

/// `fault` says why the exporter is unhealthy, in which case the snapshot may be frozen.
pub fn render(
    snapshot: &Snapshot,
    fault: Option<&str>,
    hostname: &str,
    telemetry: &TelemetryPath,
) -> Page {
    let nonce = format!("{:032x}", rand::random::<u128>());
    let headline = Headline::new(&snapshot.node, fault);
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="description" content=(headline.sentence);
                title { (headline.title()) " · " (hostname) " · clockskew-exporter" }
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href=(FAVICON);
                noscript { meta http-equiv="refresh" content="5"; }
                style nonce=(nonce) { (STYLE) }
            }
            body {
                (SHAPES)
                header #top {
                    (icon("logo"))
                    p { b { "clockskew-exporter" } " " span { "on " (hostname) } }
                    nav { a href=(telemetry.relative()) { "Metrics" } " " a href="api/v1/status" { "JSON" } }
                }
                (banners())
                main { (contents(snapshot, &headline, fault.is_none())) }
                script type="module" nonce=(nonce) { (SCRIPT) }
            }
        }
    };
    Page {
        body: document.into_string(),
        content_security_policy: format!(
            "default-src 'none'; style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'; \
             connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'"
        ),
    }
}

/// The script shows these when the page is not current.
fn banners() -> Markup {
    html! {
        div #lost .down role="alert" hidden {
            (Tone::Down.icon())
            p {
                strong {} " "
                span .reason {
                    "Nothing is known about the clocks now. What follows is from " span #age {} " ago."
                }
            }
        }
        p #paused role="status" { "Paused where text is selected" }
    }
}

/// The script pairs old parts with new ones by position, so each is there even when it is empty.
fn contents(snapshot: &Snapshot, headline: &Headline, is_measuring: bool) -> Markup {
    let node = &snapshot.node;
    let (sources, writes) = (&node.stored.sources, node.stored.writes.as_ref());
    let log = sources.iter().find(|it| it.source == Store::CommitLog);
    let doubt = log.and_then(|log| log.failure.as_ref());
    let details = [
        notices::render(snapshot),
        clocks::render(node),
        history::render(node),
        writes.map_or_else(Markup::default, |it| writes::render(it, doubt)),
        writes.map_or_else(Markup::default, |it| gaps::render(it, doubt, node)),
        stored::render(sources),
        clients::render(sources),
        host::render(node),
    ];
    html! {
        div { (summary::render(headline, is_measuring.then_some(node))) }
        @for part in details { div { @if is_measuring { (part) } } }
        footer {
            span { "As of " (in_utc(node.time)) " by this clock" } " "
            span { "Version " (snapshot.version) " · node " (node.id) }
        }
    }
}
