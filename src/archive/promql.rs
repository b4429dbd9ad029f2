//! Writes values into queries, so that text stays text.

use std::fmt::{self, Write};

use crate::skew::{Nanos, WallTime};

/// A metric's name and the matchers that narrow it.
#[derive(Clone, Debug)]
pub struct Selector(String);

impl Selector {
    pub fn new(metric: &'static str) -> Self {
        Self(format!("{metric}{{"))
    }

    /// An empty value also matches series without the label.
    pub fn with(self, label: &'static str, value: &str) -> Self {
        self.matching(label, "=", value)
    }

    pub fn without(self, label: &'static str, value: &str) -> Self {
        self.matching(label, "!=", value)
    }

    pub fn among<'a>(self, label: &'static str, values: impl IntoIterator<Item = &'a str>) -> Self {
        let escape = |character: char| {
            let backslash = r"\.+*?()|[]{}^$".contains(character).then_some('\\');
            backslash.into_iter().chain([character])
        };
        let literals = values
            .into_iter()
            .map(|it| it.chars().flat_map(escape).collect());
        self.matching(label, "=~", &literals.collect::<Vec<String>>().join("|"))
    }

    /// The samples of the last `length`.
    pub fn last(&self, length: Nanos) -> String {
        format!("{self}[{}]", duration(length))
    }

    fn matching(mut self, label: &str, operator: &str, value: &str) -> Self {
        // Every JSON string is a Go string, but for the surrogate pairs that serde never writes.
        let _ = write!(
            self.0,
            "{label}{operator}{},",
            serde_json::Value::from(value)
        );
        self
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}}}", self.0.trim_end_matches(','))
    }
}

/// Prometheus counts in milliseconds, and refuses an empty range.
pub(super) fn duration(length: Nanos) -> String {
    format!("{}ms", (length.0 / 1_000_000).max(1))
}

pub(super) fn time(WallTime(time): WallTime) -> String {
    format!("{:.3}", time.as_secs_f64())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_cannot_leave_its_string_or_become_a_pattern() {
        let selector = Selector::new("up")
            .with("cluster", "a\"}\\\n")
            .among("instance", ["[::1]:1", "a.b|c"]);
        assert_eq!(
            selector.last(Nanos::from_secs(2)),
            r#"up{cluster="a\"}\\\n",instance=~"\\[::1\\]:1|a\\.b\\|c"}[2000ms]"#
        );
    }
}
