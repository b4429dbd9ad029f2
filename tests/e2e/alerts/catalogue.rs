//! The rules, their cases, the routing and the documentation name the same things.

use std::collections::BTreeSet;

use serde_json::Value;

use super::shipped::{self, ROUTING, RULE_FILES, RUNBOOK, items, text};

fn rules() -> Vec<Value> {
    let groups = shipped::groups();
    let rules = groups.iter().flat_map(|group| items(&group["rules"]));
    rules.cloned().collect()
}

fn alerts() -> Vec<(String, Value)> {
    let named = |rule: Value| Some((rule["alert"].as_str()?.to_owned(), rule));
    rules().into_iter().filter_map(named).collect()
}

fn alert_names() -> BTreeSet<String> {
    alerts().into_iter().map(|(name, _)| name).collect()
}

#[test]
fn every_alert_links_to_a_full_runbook_entry() {
    let runbook = text("docs/runbook.md");
    for (name, rule) in alerts() {
        let (anchor, annotations) = (name.to_lowercase(), &rule["annotations"]);
        let base = format!("{{{{ or $externalLabels.clockskew_runbook {RUNBOOK:?} }}}}");
        assert_eq!(annotations["runbook"], format!("docs/runbook.md#{anchor}"));
        assert_eq!(annotations["runbook_url"], format!("{base}#{anchor}"));

        let heading = format!("\n### {name}\n");
        let (_, rest) = runbook.split_once(&heading).expect(&heading);
        let entry = rest.split("\n#").next().unwrap();
        for part in ["**Means.**", "**Risk.**", "**Confirm.**", "**Do.**"] {
            assert!(entry.contains(part), "{name} lacks {part}");
        }
    }
}

#[test]
fn the_reference_lists_every_alert_and_recorded_series() {
    let reference = text("docs/alerts.md");
    for rule in rules() {
        let name = rule["alert"].as_str().or(rule["record"].as_str()).unwrap();
        assert!(reference.contains(&format!("`{name}`")), "{name}");
    }
}

#[test]
fn every_alert_has_a_case_that_fires_and_one_that_does_not() {
    let (mut firing, mut quiet) = (BTreeSet::new(), BTreeSet::new());
    for file in shipped::case_files() {
        for test in items(&shipped::yaml(file.to_str().unwrap())["tests"]) {
            for case in items(&test["alert_rule_test"]) {
                let name = case["alertname"].as_str().unwrap().to_owned();
                match items(&case["exp_alerts"]) {
                    [] => quiet.insert(name),
                    _ => firing.insert(name),
                };
            }
        }
    }
    assert_eq!(firing, alert_names());
    assert_eq!(quiet, alert_names());
}

#[test]
fn rules_dashboards_and_the_runbook_read_only_series_that_exist() {
    let words = |text: &str| -> BTreeSet<String> {
        let words = text.split(|it: char| !it.is_alphanumeric() && !"_:".contains(it));
        let series = words.filter(|it| it.contains("clockskew_") && *it != "clockskew_runbook");
        series.map(String::from).collect()
    };
    let mut known = words(&text("src/web/metrics/golden.prom"));
    known.extend(
        rules()
            .iter()
            .filter_map(|it| Some(it["record"].as_str()?.to_owned())),
    );
    let others = [
        "dashboards/fleet.json",
        "dashboards/node.json",
        "docs/runbook.md",
    ];
    for file in RULE_FILES.into_iter().chain(others) {
        let read = words(&text(file));
        let unknown: Vec<_> = read.difference(&known).collect();
        assert!(unknown.is_empty(), "{file}: {unknown:?}");
    }
}

#[test]
fn the_routing_names_only_alerts_that_exist() {
    let (routing, names) = (text(ROUTING), alert_names());
    for matcher in routing.split("\"ClockSkew").skip(1) {
        let (pattern, _) = matcher.split_once('"').unwrap();
        for suffix in pattern.trim_matches(['(', ')']).split('|') {
            let name = format!("ClockSkew{suffix}");
            assert!(suffix == ".+" || names.contains(&name), "{name}");
        }
    }
}
