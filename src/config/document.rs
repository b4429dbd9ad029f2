//! A parsed TOML file that knows the line of every key.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::error::{Error, Origin};

pub struct Document<'a> {
    path: &'a Path,
    text: &'a str,
    root: Spanned<DeTable<'a>>,
}

impl<'a> Document<'a> {
    pub fn parse(path: &'a Path, text: &'a str) -> Result<Self, Error> {
        let (root, faults) = DeTable::parse_recoverable(text);
        let document = Self { path, text, root };
        match faults.iter().min_by_key(|fault| start(fault)) {
            None => Ok(document),
            Some(fault) => {
                let key = match (fault.message(), fault.span()) {
                    ("duplicate key", Some(span)) => text.get(span).map(str::to_owned),
                    _ => key_at(document.root.get_ref(), start(fault)),
                };
                let origin = document.origin_at(start(fault), key.as_deref());
                Err(origin.error(fault.message()))
            }
        }
    }

    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T, Error> {
        let deserializer = toml::Deserializer::from(self.root.clone());
        serde_path_to_error::deserialize(deserializer).map_err(|fault| {
            let key = fault.path().iter().next().map(|_| fault.path().to_string());
            let origin = self.origin_at(start(fault.inner()), key.as_deref());
            origin.error(reword(fault.inner().message()))
        })
    }

    /// Where `section.key` is set, or failing that its section.
    pub fn origin(&self, section: &str, key: &str) -> Origin {
        let table = self.root.get_ref().get(section);
        let value = table.and_then(|table| table.get_ref().get(key)).or(table);
        let offset = value.map_or(0, |value| value.span().start);
        self.origin_at(offset, Some(&format!("{section}.{key}")))
    }

    /// Where one of the `[[section]]` tables begins.
    pub fn entry_origin(&self, section: &str, index: usize) -> Origin {
        let tables = self.root.get_ref().get(section);
        let table = tables.and_then(|tables| tables.get_ref().get(index));
        let offset = table.map_or(0, |table| table.span().start);
        self.origin_at(offset, Some(&format!("{section}[{index}]")))
    }

    /// What relative paths start from.
    pub fn directory(&self) -> PathBuf {
        self.path.parent().unwrap_or(self.path).to_owned()
    }

    fn origin_at(&self, offset: usize, key: Option<&str>) -> Origin {
        let before = self.text.bytes().take(offset);
        let line = Origin::line(self.path, 1 + before.filter(|&b| b == b'\n').count());
        key.into_iter().fold(line, Origin::key)
    }
}

fn start(fault: &toml::de::Error) -> usize {
    fault.span().map_or(0, |span| span.start)
}

/// The dotted key whose value holds this offset, in what could be parsed of a broken file.
fn key_at(table: &DeTable<'_>, offset: usize) -> Option<String> {
    table.iter().find_map(|(key, value)| {
        let within = |value: &Spanned<DeValue<'_>>| key_at(value.get_ref().as_table()?, offset);
        let inner = match value.get_ref() {
            DeValue::Array(items) => items.iter().find_map(within),
            _ => within(value),
        };
        let holds = (value.span().start..=value.span().end).contains(&offset);
        match inner {
            Some(inner) => Some(format!("{key}.{inner}")),
            None => holds.then(|| key.to_string()),
        }
    })
}

/// Puts serde's messages in TOML's terms, and drops the value that they quote: it could be a
/// password.
fn reword(message: &str) -> String {
    let Some((found, expected)) = message.rsplit_once(", expected ") else {
        return message.replace("missing field", "expected the key");
    };
    match expected {
        _ if found.starts_with("unknown field") => format!("unknown key, expected {expected}"),
        "a sequence" => "expected a list in square brackets".into(),
        _ if expected.starts_with("struct ") => "expected a table".into(),
        _ => format!("expected {expected}"),
    }
}
