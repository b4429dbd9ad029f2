//! Prometheus's `file_sd` format, in JSON or YAML.

use std::fmt;
use std::path::Path;

use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::config::{DEFAULT_PORT, from_text, limits};
use crate::peers::{Member, Target, Zone};

/// A file named `*.json` is JSON, and any other is YAML.
pub fn parse(path: &Path, text: &str) -> Result<Vec<Member>, String> {
    let is_json = path
        .extension()
        .is_some_and(|e| e.eq_ignore_ascii_case("json"));
    let list: Option<List> = match text.trim() {
        "" => None,
        _ if is_json => serde_json::from_str(text).map_err(|error| error.to_string())?,
        _ => serde_norway::from_str(text).map_err(|error| error.to_string())?,
    };
    // A file is empty for a moment whenever it is rewritten in place.
    let list = list.ok_or("the file is empty; write [] for a list without targets")?;
    Ok(list.0)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a group with `targets` and `labels`")]
struct Group {
    targets: Option<Vec<Address>>,
    labels: Option<Labels>,
}

#[derive(Deserialize)]
#[serde(expecting = "labels by name")]
struct Labels {
    zone: Option<String>,
}

struct Address(Target);

impl<'de> Deserialize<'de> for Address {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let parse = |text: &str| Target::parse(text, DEFAULT_PORT).map(Self);
        from_text(deserializer, r#""host" or "host:port""#, parse)
    }
}

/// The members of all groups. It is filled group by group, so that YAML aliases cannot multiply
/// a small file past the limit.
struct List(Vec<Member>);

impl<'de> Deserialize<'de> for List {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for List {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of groups, each with `targets`")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut groups: A) -> Result<Self, A::Error> {
        while let Some(Group { targets, labels }) = groups.next_element()? {
            let unfinished = || de::Error::custom("a group has no `targets`; write [] for none");
            let targets = targets.ok_or_else(unfinished)?;
            if self.0.len() + targets.len() > limits::TARGETS {
                return Err(de::Error::custom(super::too_many_targets()));
            }
            let zone = labels.and_then(|labels| Zone::new(&labels.zone?));
            let member = |Address(target)| Member {
                target,
                zone: zone.clone(),
            };
            self.0.extend(targets.into_iter().map(member));
        }
        Ok(self)
    }
}
