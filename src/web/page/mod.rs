//! The status page: one document, rendered here, that needs no other file.

mod clocks;
mod history;
mod host;
mod html;
mod notices;
mod scale;
mod stored;
mod summary;
mod tone;

use self::html::{Html, Markup, html};
use self::summary::Headline;
use crate::model::Snapshot;

pub struct Page {
    pub body: String,
    /// Lets the page use its own style and script and fetch itself again, and nothing else.
    pub content_security_policy: String,
}

/// `fault` says why the exporter is unhealthy, in which case the snapshot may be frozen.
pub fn render(snapshot: &Snapshot, fault: Option<&str>, hostname: &str) -> Page {
    let node = &snapshot.node;
    let nonce = format!("{:032x}", rand::random::<u128>());
    let headline = Headline::new(node, fault);
    let sections = match fault {
        Some(_) => Html::default(),
        None => Html::from_iter([
            notices::render(snapshot),
            clocks::render(node),
            history::render(node),
            stored::render(&node.stored),
            host::render(node),
        ]),
    };
    let body = html!(
        include_str!("assets/page.html"),
        nonce = &nonce,
        style = Html::trusted(include_str!("assets/page.css")),
        script = Html::trusted(include_str!("assets/refresh.js")),
        hostname,
        title = headline.title(),
        sentence = &headline.sentence,
        summary = summary::render(&headline, fault.is_none().then_some(node)),
        sections,
        time = host::date_and_time(node.time),
        version = snapshot.version,
        id = node.id,
    );
    Page {
        body: body.markup(),
        content_security_policy: format!(
            "default-src 'none'; style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'; \
             connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'"
        ),
    }
}

fn section(id: &str, title: &str, caption: &str, body: Html) -> Html {
    html!(
        "<section id=\"{id}\"><header><h2>{title}</h2><p>{caption}</p></header>\n{body}</section>\n",
        id,
        title,
        caption,
        body
    )
}
