//! Prometheus's `file_sd` format, in JSON or YAML.

use std::fmt;
use std::path::Path;

use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::input::yaml::{self, RepeatedKeys};
use crate::input::{from_text, limits, values};
use crate::model::{DEFAULT_PORT, ListedPeer, Target, Zone};

/// A file named `*.json` is JSON, and any other is YAML.
pub fn parse(path: &Path, text: &str) -> Result<Vec<ListedPeer>, String> {
    let is_json = path
        .extension()
        .is_some_and(|e| e.eq_ignore_ascii_case("json"));
    let members = match text.trim() {
        "" => None,
        _ if is_json => serde_json::from_str::<Option<List<true>>>(text)
            .map_err(|error| error.to_string())?
            .map(|list| list.0),
        _ => {
            yaml::parse::<Option<List<false>>>(text, RepeatedKeys::PassThrough)?.map(|list| list.0)
        }
    };
    // A file is empty for a moment whenever it is rewritten in place.
    members.ok_or_else(|| "the file is empty; write [] for a list without targets".into())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a group with `targets` and `labels`")]
struct Group {
    targets: Option<values::List<Address, { limits::TARGETS }>>,
    labels: Option<Labels>,
}

#[derive(Deserialize)]
#[serde(expecting = "labels by name")]
struct Labels {
    zone: Option<String>,
    /// YAML's merge key. Ignoring it, like other labels, would lose the zone.
    #[serde(rename = "<<")]
    inherited: Option<Box<Labels>>,
}

impl Labels {
    fn zone(self) -> Option<String> {
        self.zone.or_else(|| self.inherited?.zone())
    }
}

struct Address(Target);

impl<'de> Deserialize<'de> for Address {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let parse = |text: &str| Target::parse(text, DEFAULT_PORT).map(Self);
        from_text(deserializer, r#""host" or "host:port""#, parse)
    }
}

/// The members of all groups. It is filled group by group, so that YAML aliases cannot multiply
/// a small file past the limit. Only where a file that parses is `WHOLE` may a group lack targets.
struct List<const WHOLE: bool>(Vec<ListedPeer>);

impl<'de, const WHOLE: bool> Deserialize<'de> for List<WHOLE> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(Vec::new()))
    }
}

impl<'de, const WHOLE: bool> Visitor<'de> for List<WHOLE> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of groups, each with `targets`")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut groups: A) -> Result<Self, A::Error> {
        while let Some(Group { targets, labels }) = groups.next_element()? {
            let unfinished = || de::Error::custom("a group has no `targets`; write [] for none");
            let targets = targets.map(|list| list.0);
            let targets = targets.or(WHOLE.then(Vec::new)).ok_or_else(unfinished)?;
            if self.0.len() + targets.len() > limits::TARGETS {
                return Err(de::Error::custom(super::too_many_targets()));
            }
            let zone = labels.and_then(|labels| Zone::new(&labels.zone()?));
            let member = |Address(target)| ListedPeer {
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
        let show = |ListedPeer { target, zone }| {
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
    fn null_targets_in_json_and_merged_labels_in_yaml_are_understood() {
        assert_eq!(read("a.json", r#"[{"targets": null}]"#), Ok(vec![]));
        let yaml = "- {targets: [a], labels: &eu {zone: eu}}\n- {targets: [b], labels: {<<: *eu}}";
        assert_eq!(read("a.yml", yaml).unwrap(), ["a:10123 eu", "b:10123 eu"]);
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
