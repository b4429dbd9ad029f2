//! Where the metrics are served.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer};

use crate::input::from_text;

const EXPECTED: &str = r#"a path of letters, digits and "-._~", such as "/metrics""#;
/// The other routes are below these.
const RESERVED: [&str; 2] = ["api", "-"];

/// A path that needs no escaping in an address, and that no other route has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TelemetryPath {
    relative: String,
}

impl TelemetryPath {
    /// A link from the status page, which works behind a proxy that adds a prefix.
    pub fn relative(&self) -> &str {
        &self.relative
    }
}

impl Default for TelemetryPath {
    fn default() -> Self {
        let relative = "metrics".into();
        Self { relative }
    }
}

impl fmt::Display for TelemetryPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "/{}", self.relative)
    }
}

impl FromStr for TelemetryPath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let relative = text.trim().trim_start_matches('/').to_owned();
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-._~".contains(letter);
        let is_name = |part: &str| part.chars().all(is_plain) && ![".", ".."].contains(&part);
        let mut parts = relative.split('/');
        if relative.is_empty() {
            Err("expected a path other than /, which is the status page".into())
        } else if !parts.clone().all(is_name) {
            Err(format!("expected {EXPECTED}"))
        } else if let Some(first) = parts.next().filter(|it| RESERVED.contains(it)) {
            Err(format!(
                "expected a path outside /{first}/, which is in use"
            ))
        } else {
            Ok(Self { relative })
        }
    }
}

impl<'de> Deserialize<'de> for TelemetryPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        from_text(deserializer, EXPECTED, str::parse)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_read_as_people_type_them() {
        for (typed, meant) in [
            ("/metrics", "/metrics"),
            (" metrics ", "/metrics"),
            ("/_status/Clock.v2/", "/_status/Clock.v2/"),
            ("//other.example", "/other.example"),
        ] {
            let path: TelemetryPath = typed.parse().unwrap();
            assert_eq!(path.to_string(), meant);
        }
    }

    #[test]
    fn a_path_that_could_not_be_scraped_is_refused_with_the_cause() {
        for (typed, cause) in [
            ("", "status page"),
            ("/", "status page"),
            ("/-/gate", "outside /-/"),
            ("/api/v1/status", "outside /api/"),
            ("/{name}", "letters"),
            ("/a/../b", "letters"),
            ("/metrics?x=1", "letters"),
            ("http://db-1/metrics", "letters"),
        ] {
            let error = typed.parse::<TelemetryPath>().unwrap_err();
            assert!(error.contains(cause), "{typed}: {error}");
        }
    }
}
