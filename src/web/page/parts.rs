//! The pieces that sections are made of.

use maud::{Markup, Render, html};

use super::numbers::amount;
use super::tone::Tone;

/// The longest that a list gets. The JSON has the rest.
pub const SHOWN: usize = 10;

pub fn section(id: &str, title: &str, caption: &str, body: Markup) -> Markup {
    html! {
        section #(id) {
            header { h2 { (title) } p { (caption) } }
            (body)
        }
    }
}

/// One thing that was found: a table, a partition or a client.
pub struct Item {
    pub name: String,
    pub figure: String,
    pub detail: Markup,
}

/// The first few of `total` items.
pub fn items(tone: Tone, total: usize, items: impl Iterator<Item = Item>) -> Markup {
    html! {
        ul .items .(tone) {
            @for item in items.take(SHOWN) {
                li { code { (breakable(&item.name)) } " " b { (item.figure) } " " small { (item.detail) } }
            }
        }
        (rest(total))
    }
}

/// A row of figures for each of the first few tables.
pub fn figures<const N: usize>(heads: [&str; N], rows: &[(Markup, [Markup; N])]) -> Markup {
    html! {
        table .figures {
            thead { tr { th .name { "Table" } @for head in heads { th { (head) } } } }
            tbody {
                @for (name, cells) in rows.iter().take(SHOWN) {
                    tr { th .name scope="row" { (name) } @for cell in cells { td { (cell) } } }
                }
            }
        }
        (rest(rows.len()))
    }
}

fn rest(total: usize) -> Markup {
    html! { @if total > SHOWN { p .note { "And " (amount((total - SHOWN) as u64)) " more." } } }
}

/// A name that wraps between its parts, if it must.
pub fn breakable(name: &str) -> Markup {
    html! { @for part in name.split_inclusive(['.', ':']) { (part) wbr; } }
}

/// Something that the verdict does not say.
pub struct Notice {
    pub tone: Tone,
    title: String,
    text: String,
    /// The id of the section with the details.
    section: Option<&'static str>,
}

impl Notice {
    pub fn new(tone: Tone, title: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            tone,
            title: title.into(),
            text: text.into(),
            section: None,
        }
    }

    pub fn see(mut self, section: &'static str) -> Self {
        self.section = Some(section);
        self
    }
}

impl Render for Notice {
    fn render(&self) -> Markup {
        html! {
            li .notice .(self.tone) {
                (self.tone.icon())
                span {
                    b { (self.title) "." } " " (self.text)
                    @if let Some(id) = self.section { " " a href={ "#" (id) } { "Details" } }
                }
            }
        }
    }
}
