//! A parsed TOML file that knows the line of every key.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use super::error::{Error, Origin};
use crate::input::limits;

pub struct Document<'a> {
    path: &'a Path,
    text: &'a str,
    /// Where each `section`, `section.key` and `section[index]` begins.
    offsets: HashMap<String, usize>,
}

impl<'a> Document<'a> {
    pub fn read<T: DeserializeOwned>(path: &'a Path, text: &'a str) -> Result<(Self, T), Error> {
        let mut document = Self {
            path,
            text,
            offsets: HashMap::new(),
        };
        document.check_size()?;
        let root = document.parse()?;
        document.offsets = offsets(root.get_ref());
        let value = document.deserialize(root)?;
        Ok((document, value))
    }

    /// The parser takes a kilobyte for each table, and two bytes of text can make one.
    fn check_size(&self) -> Result<(), Error> {
        let (mut tables, mut tokens, mut previous) = (0, 0, TokenKind::Newline);
        for token in Source::new(self.text).lex() {
            use TokenKind::{
                Comment, Dot, LeftCurlyBracket, LeftSquareBracket, Newline, Whitespace,
            };
            match (std::mem::replace(&mut previous, token.kind()), token.kind()) {
                (_, Whitespace | Newline | Comment) => continue,
                (LeftSquareBracket, LeftSquareBracket) => {}
                (_, LeftCurlyBracket | LeftSquareBracket | Dot) => tables += 1,
                _ => {}
            }
            tokens += 1;
            let (limit, what) = if tables > limits::TOML_TABLES {
                (limits::TOML_TABLES, "tables and lists")
            } else if tokens > limits::TOML_TOKENS {
                (limits::TOML_TOKENS, "words and signs")
            } else {
                continue;
            };
            let origin = self.origin_at(token.span().start(), None);
            return Err(origin.error(format!("more than the limit of {limit} {what}")));
        }
        Ok(())
    }

    fn parse(&self) -> Result<Spanned<DeTable<'a>>, Error> {
        let (root, faults) = DeTable::parse_recoverable(self.text);
        let Some(fault) = faults.iter().min_by_key(|fault| start(fault)) else {
            return Ok(root);
        };
        let key = match (fault.message(), fault.span()) {
            ("duplicate key", Some(span)) => self.text.get(span).map(str::to_owned),
            _ => key_at(root.get_ref(), start(fault)),
        };
        let origin = self.origin_at(start(fault), key.as_deref());
        Err(origin.error(fault.message()))
    }

    fn deserialize<T: DeserializeOwned>(&self, root: Spanned<DeTable<'a>>) -> Result<T, Error> {
        serde_path_to_error::deserialize(toml::Deserializer::from(root)).map_err(|fault| {
            let key = fault.path().iter().next().map(|_| fault.path().to_string());
            let origin = self.origin_at(start(fault.inner()), key.as_deref());
            origin.error(reword(fault.inner().message()))
        })
    }

    /// Where `section.key` is set, or failing that its section.
    pub fn origin(&self, section: &str, key: &str) -> Origin {
        let key = format!("{section}.{key}");
        let offset = self.offsets.get(&key).or(self.offsets.get(section));
        self.origin_at(*offset.unwrap_or(&0), Some(&key))
    }

    /// Where one of the `[[section]]` tables begins.
    pub fn entry_origin(&self, section: &str, index: usize) -> Origin {
        let key = format!("{section}[{index}]");
        self.origin_at(*self.offsets.get(&key).unwrap_or(&0), Some(&key))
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

/// A section's name is short and it has few entries, unless the file is about to be refused.
fn offsets(root: &DeTable<'_>) -> HashMap<String, usize> {
    let mut offsets = HashMap::new();
    let sections = root.iter().filter(|(name, _)| name.get_ref().len() <= 64);
    for (name, section) in sections.take(limits::SOURCES) {
        let keys = section.get_ref().as_table().into_iter().flatten();
        let keys = keys.map(|(key, value)| (format!("{name}.{key}"), value));
        let entries = section
            .get_ref()
            .as_array()
            .into_iter()
            .flatten()
            .enumerate();
        let entries = entries.map(|(index, value)| (format!("{name}[{index}]"), value));
        let inner = keys.chain(entries).take(limits::SOURCES);
        let all = inner.chain([(name.to_string(), section)]);
        offsets.extend(all.map(|(key, value)| (key, value.span().start)));
    }
    offsets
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
