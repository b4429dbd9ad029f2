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

#[cfg(test)]
mod tests {
    use super::*;

    fn read(name: &str, text: &str) -> Result<Vec<String>, String> {
        let show = |Member { target, zone }| {
            format!("{target} {}", zone.as_ref().map_or("-", Zone::as_str))
        };
        Ok(parse(Path::new(name), text)?
            .into_iter()
            .map(show)
            .collect())
    }

    #[test]
    fn json_and_yaml_give_the_same_members() {
        let json = r#"[{"targets": [" DB-1 ", "::1"], "labels": {"job": "x", "zone": "1"}},
                       {"targets": ["db-2:9"], "labels": null}, {"targets": []}]"#;
        let yaml =
            "---\n- targets:\n  - DB-1\n  - ::1\n  labels: {rack: 7, zone: 1}\n- targets: [db-2:9]";
        for (name, text) in [("a.JSON", json), ("a.yml", json), ("a.yaml", yaml)] {
            let members = read(name, text).unwrap();
            assert_eq!(
                members,
                ["db-1:10123 1", "[::1]:10123 1", "db-2:9 -"],
                "{name}"
            );
        }
    }

    #[test]
    fn only_an_explicit_empty_list_is_empty() {
        assert_eq!(read("a.yml", "[]"), Ok(vec![]));
        for start in [
            "",
            "\n",
            "---\n",
            "# peers\n",
            "-",
            "- tar",
            "- targets:",
            "- targets:\n  -",
        ] {
            assert!(read("a.yml", start).is_err(), "{start:?}");
        }
    }

    #[test]
    fn a_wrong_target_is_named_by_its_line() {
        let error = read("a.yml", "- targets:\n  - db-1\n  - db-2:0\n").unwrap_err();
        assert!(
            error.contains("expected a port") && error.contains("line 3"),
            "{error}"
        );
    }

    #[test]
    fn aliases_cannot_multiply_a_file_past_the_limit() {
        let text = format!(
            "- &a {{targets: [{}]}}\n{}",
            "a,".repeat(1_000),
            "- *a\n".repeat(50_000)
        );
        let error = read("a.yml", &text).unwrap_err();
        assert!(error.contains("limit of 100000 targets"), "{error}");
    }
}
