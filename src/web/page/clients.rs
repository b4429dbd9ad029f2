//! The hosts that are connected to a database, and whose clocks nothing measures.

use maud::{Markup, html};

use super::numbers::counted;
use super::parts::{Item, Notice, items, section};
use super::stored::name_of;
use super::tone::Tone;
use crate::model::{Client, ClientsReport, StoreReport};

const ID: &str = "clients";

fn reports(sources: &[StoreReport]) -> impl Iterator<Item = (String, &ClientsReport)> {
    (sources.iter()).filter_map(|source| Some((name_of(source), source.clients.as_ref()?)))
}

pub fn render(sources: &[StoreReport]) -> Markup {
    if reports(sources).next().is_none() {
        return Markup::default();
    }
    let caption = "Drivers stamp writes with their own host's clock.";
    let body = html! { @for (name, clients) in reports(sources) { (database(&name, clients)) } };
    section(ID, "Database clients", caption, body)
}

pub fn notices(sources: &[StoreReport]) -> impl Iterator<Item = Notice> {
    reports(sources).filter_map(|(name, clients)| {
        let unwatched = clients.unwatched.filter(|&count| count > 0)?;
        let title = format!(
            "{name} has {}",
            counted(unwatched as u64, "unwatched client")
        );
        let text = "Nothing measures such a host's clock. Run the exporter there, or add its \
                    network to ignore_clients.";
        Some(Notice::new(Tone::Unknown, title, text).see(ID))
    })
}

fn database(name: &str, clients: &ClientsReport) -> Markup {
    let (tone, word) = match clients.unwatched {
        Some(0) => (Tone::Within, "none unwatched".to_owned()),
        Some(count) => (Tone::Unknown, format!("{count} unwatched")),
        None => (Tone::Unknown, "cannot tell".to_owned()),
    };
    html! {
        article {
            h3 {
                span { (name) } " " (tone.badge(&word)) " "
                @if clients.connected > 0 {
                    small {
                        (counted(clients.connected as u64, "host")) " connected"
                        @if clients.ignored > 0 { ", " (clients.ignored) " ignored" }
                    }
                }
            }
            @if clients.members_asked < clients.members {
                p .note {
                    "From " (clients.members_asked) " of " (clients.members)
                    " nodes. Each knows only its own clients."
                }
            }
            @if let Some(doubt) = &clients.doubt {
                p .note { "Some clients may be unwatched: " (doubt) "." }
            }
            (items(tone, clients.stranger_count, clients.strangers.iter().map(stranger)))
        }
    }
}

fn stranger(client: &Client) -> Item {
    let drivers: Vec<_> = client.drivers.iter().map(String::as_str).collect();
    Item {
        name: client.address.to_string(),
        figure: counted(client.connections as u64, "connection"),
        detail: html! { @if drivers.is_empty() { "Unnamed driver" } @else { (drivers.join(", ")) } },
    }
}
