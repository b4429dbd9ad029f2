//! What the release reports and today's version does not. Additions are no difference.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Sample, Scrape};

/// Labels and fields whose text is for people, or differs between processes or with load.
const FREE_TEXT: [&str; 7] = [
    "conclusion",
    "id",
    "message",
    "mode",
    "problems",
    "timestamping",
    "version",
];

/// Parts of the names of figures that two processes do not share, even in the same situation.
const OWN_FIGURES: [&str; 7] = [
    "_total",
    "process_",
    "_age_",
    "_duration_",
    "_silence_",
    "_kernel_",
    "_drift_",
];

/// Far above the noise of loopback, and far below the offsets in the tests. A lead of hours also
/// shrinks between two scrapes.
fn is_near(old: f64, new: f64) -> bool {
    (old - new).abs() < 0.02 + 0.001 * old.abs()
}

/// Series that are gone, or have other labels, another type or another value.
pub fn of_series(old: &Scrape, new: &Scrape) -> Vec<String> {
    let is_kept = |old: &Sample| {
        let is_own = OWN_FIGURES.iter().any(|part| old.name.contains(part));
        new.all(&old.name, &[]).into_iter().any(|new| {
            fixed_labels(old) == fixed_labels(new) && (is_own || is_near(old.value, new.value))
        })
    };
    let changed = old.samples.iter().filter(|it| !is_kept(it));
    let changed = changed.map(|it| format!("{}{:?}", it.name, fixed_labels(it)));
    changed.chain(of_families(old, new)).collect()
}

/// Metrics that are gone, or have another type or other label names.
pub fn of_families(old: &Scrape, new: &Scrape) -> Vec<String> {
    let families = |scrape: &Scrape| -> BTreeSet<String> {
        let types = scrape.text.lines().filter(|it| it.starts_with("# TYPE"));
        let labels = scrape.samples.iter();
        let labels = labels.map(|it| format!("{}{:?}", it.name, it.labels.keys()));
        types.map(String::from).chain(labels).collect()
    };
    families(old).difference(&families(new)).cloned().collect()
}

fn fixed_labels(sample: &Sample) -> Vec<(&str, &str)> {
    let names = sample.labels.keys().map(String::as_str);
    let fixed = names.filter(|name| !FREE_TEXT.contains(name));
    fixed.map(|name| (name, sample.label(name))).collect()
}

/// Fields that are gone, or have another type, word or truth value.
pub fn of_json(old: &Value, new: &Value) -> Vec<String> {
    of_field("", old, new)
}

fn of_field(path: &str, old: &Value, new: &Value) -> Vec<String> {
    let is_kept = match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            let of_key = |(key, old)| match new.get(key) {
                Some(new) => of_field(&format!("{path}.{key}"), old, new),
                None => vec![format!("{path}.{key} is gone")],
            };
            return old.iter().flat_map(of_key).collect();
        }
        (Value::Array(old), Value::Array(new)) => {
            let of_item = |old| {
                let candidates = new.iter().map(|new| of_field(path, old, new));
                let closest = candidates.min_by_key(Vec::len);
                closest.unwrap_or_else(|| vec![format!("{path} is empty")])
            };
            return old.iter().flat_map(of_item).collect();
        }
        (Value::Null, _) => true,
        (Value::Number(old), Value::Number(new)) => old.is_f64() == new.is_f64(),
        (Value::String(old), Value::String(new)) => {
            old == new || FREE_TEXT.contains(&path.rsplit('.').next().unwrap())
        }
        _ => old == new,
    };
    Vec::from_iter((!is_kept).then(|| format!("{path} was {old}, now {new}")))
}

#[test]
fn what_is_lost_or_changed_is_a_difference_and_what_is_added_is_not() {
    use serde_json::json;

    let old = json!({"peers": [{"state": "over", "skew": 0.2, "id": "a", "failure": null}]});
    let peer = json!({"state": "over", "skew": 0.3, "id": "b", "failure": null, "zone": "eu"});
    assert_eq!(of_json(&old, &json!({"peers": [peer]})), [""; 0]);
    let peer = json!({"state": "Over", "skew": "0.2", "id": null});
    assert_eq!(of_json(&old, &json!({"peers": [peer]})).len(), 4);
    assert_eq!(of_json(&old, &json!({"peers": []})).len(), 1);

    let text = "# TYPE skew gauge\nskew{peer=\"a\",id=\"1\"} 0.2\n";
    let differs = |from, to| {
        let new = Scrape::parse(&text.replace(from, to));
        !of_series(&Scrape::parse(text), &new).is_empty()
    };
    assert!(!differs("\"1\"} 0.2", "\"2\"} 0.201\nadded 1"));
    for (from, to) in [
        ("gauge", "counter"),
        ("0.2", "-0.2"),
        ("\"a\"", "\"b\""),
        ("}", ",zone=\"eu\"}"),
        (",id=\"1\"", ""),
    ] {
        assert!(differs(from, to), "{from} to {to}");
    }
}
