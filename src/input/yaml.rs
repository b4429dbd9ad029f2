//! YAML, read as a stream and within limits, since a small file can stand for a huge value.

use serde::de::DeserializeOwned;
use serde_path_to_error::Track;
pub use serde_saphyr::DuplicateKeyPolicy as RepeatedKeys;
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{Error, MergeKeyPolicy, Options, UserMessageFormatter};

use super::limits::{YAML_ALIASES, YAML_DEPTH, YAML_NODES, YAML_REPEATED_NODES, YAML_TEXT_BYTES};

/// A merge key, `<<`, is an ordinary key here. An error names the key and the line.
pub fn parse<T: DeserializeOwned>(text: &str, repeated_keys: RepeatedKeys) -> Result<T, String> {
    let mut track = Track::new();
    let options = options(repeated_keys);
    let value = serde_saphyr::with_deserializer_from_str_with_options(text, options, |reader| {
        T::deserialize(serde_path_to_error::Deserializer::new(reader, &mut track))
    });
    value.map_err(|error| describe(&error, &track.path()))
}

fn options(repeated_keys: RepeatedKeys) -> Options {
    serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_nodes: YAML_NODES,
            // A node is two events at most.
            max_events: usize::MAX,
            max_depth: YAML_DEPTH,
            max_aliases: YAML_ALIASES,
            max_anchors: YAML_ALIASES,
            enforce_alias_anchor_ratio: false,
            max_merge_keys: usize::MAX,
            max_recorded_anchor_events: YAML_REPEATED_NODES,
            max_recorded_anchor_bytes: YAML_TEXT_BYTES,
            max_total_scalar_bytes: YAML_TEXT_BYTES,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: usize::MAX },
        duplicate_keys: repeated_keys,
        merge_keys: MergeKeyPolicy::AsOrdinary,
        null_as_string: true,
        // A snippet could show a key or a password.
        with_snippet: false,
    }
}

fn describe(error: &Error, path: &serde_path_to_error::Path) -> String {
    let place = error.location().map(|at| format!(" at line {}", at.line()));
    let place = place.unwrap_or_default();
    if let Some((limit, what)) = exceeded_limit(error) {
        return format!("more than the limit of {limit} {what}{place}");
    }
    let problem = match error.original_error() {
        Error::Unexpected { expected, .. } => match *expected {
            "mapping start" => format!("expected a map{place}"),
            "sequence start" => format!("expected a list{place}"),
            "string scalar" => format!("expected one value{place}"),
            other => format!("expected {other}{place}"),
        },
        // The value may be a secret that was put in the wrong place.
        Error::SerdeInvalidType { expected, .. } => format!("expected {expected}{place}"),
        error => error.render_with_formatter(&UserMessageFormatter),
    };
    let names_key = matches!(error.original_error(), Error::SerdeUnknownField { .. });
    match path.iter().next() {
        Some(_) if !names_key => format!("{path}: {problem}"),
        _ => problem,
    }
}

fn exceeded_limit(error: &Error) -> Option<(usize, &'static str)> {
    let depth = (YAML_DEPTH, "levels of nesting");
    // The scanner looks ahead through brackets, and meets its own limit first.
    if matches!(error.original_error(), Error::ExternalMessage { msg, .. } if msg.contains("limit exceeded"))
    {
        return Some(depth);
    }
    Some(match error.budget_breach()? {
        BudgetBreach::Nodes { .. } => (YAML_NODES, "values, with aliases expanded"),
        BudgetBreach::Depth { .. } => depth,
        BudgetBreach::Aliases { .. } => (YAML_ALIASES, "aliases"),
        BudgetBreach::Anchors { .. } => (YAML_ALIASES, "anchors"),
        BudgetBreach::RecordedAnchorEvents { .. } => (YAML_REPEATED_NODES, "values under anchors"),
        BudgetBreach::ScalarBytes { .. } | BudgetBreach::RecordedAnchorBytes { .. } => {
            (YAML_TEXT_BYTES, "bytes of text, with aliases expanded")
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use serde::de::IgnoredAny;

    use super::*;

    #[test]
    fn a_file_that_stands_for_a_huge_value_is_refused_by_a_stated_limit() {
        let doubling = (1..30).map(|n| format!("- &a{n} [*a{0}, *a{0}]\n", n - 1));
        for (text, limit) in [
            (format!("- &a x\n{}", "- *a\n".repeat(2_000_000)), "aliases"),
            ("{a: ".repeat(1_000_000), "levels of nesting"),
            ("[".repeat(1_000_000), "levels of nesting"),
            ("- ".repeat(1_000_000), "levels of nesting"),
            ("? ".repeat(1_000_000), "levels of nesting"),
            (
                format!("- &a0 x\n{}", String::from_iter(doubling)),
                "values under anchors",
            ),
            (
                format!("- &a {}\n{}", "x".repeat(1 << 20), "- *a\n".repeat(99)),
                "bytes of text",
            ),
            (
                format!("- &a [{}]\n{}", "x,".repeat(999), "- *a\n".repeat(9_999)),
                "values, with aliases expanded",
            ),
        ] {
            let error = parse::<IgnoredAny>(&text, RepeatedKeys::PassThrough).unwrap_err();
            let is_stated = error.starts_with("more than the limit of") && error.contains(limit);
            assert!(is_stated, "{}: {error}", &text[..12]);
        }
    }
}
