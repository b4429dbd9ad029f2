//! `/api/v1/status`, and the routes around it.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::support::{Exporter, Metrics, free_address, http, peers_config, repository, wait_for};

#[test]
fn the_json_gives_the_verdict_its_reason_and_the_measurements() {
    let [exporter, _, fast] = &Exporter::mesh(["0s", "0s", "200ms"]);
    let status = wait_for("the fast node is named", || {
        let status = exporter.get("/api/v1/status").json();
        let conclusion = status["conclusion"].as_str().unwrap();
        conclusion
            .ends_with(&format!("{} is ahead by 200 ms.", fast.peers))
            .then_some(status)
    });
    assert_eq!(status["verdict"], "over");
    assert_eq!(status["budget_seconds"], 0.005);
    let peers = status["peers"].as_array().unwrap();
    let culprit = peers.iter().find(|peer| peer["outlier"] == true).unwrap();
    assert_eq!(culprit["peer"], fast.peers.to_string());
    let skew = |field: &str| culprit["measurement"]["skew"][field].as_f64().unwrap();
    assert!((skew("seconds") - 0.2).abs() <= skew("error_seconds"));
}

#[test]
fn a_peer_that_is_down_has_a_reason_and_no_figures() {
    let exporter = Exporter::start(&peers_config([free_address()]));
    let status = wait_for("the probe fails", || {
        let status = exporter.get("/api/v1/status").json();
        (status["peers"][0]["failure"] == "refused").then_some(status)
    });
    assert_eq!(status["verdict"], "unknown");
    assert_eq!(status["peers"][0]["measurement"], Value::Null);
    assert_eq!(status["cluster"]["spread"], Value::Null);
}

#[test]
fn the_manual_names_every_field() {
    let peer = Exporter::start("");
    let config = format!(
        "{}files = [\"none.json\"]\n[ntp]\nservers = [\"{}\"]\n[sstables]\ndirectories = [\".\"]\n",
        peers_config([peer.peers]),
        free_address()
    );
    let exporter = Exporter::start(&config);
    exporter.scrape_until("the peer is measured", |scrape| scrape.peers("within") == 1);
    let mut fields = BTreeSet::new();
    collect_fields(&exporter.get("/api/v1/status").json(), &mut fields);
    assert!(fields.contains("round_trip_seconds"));

    let manual = fs::read_to_string(repository("docs/web.md")).unwrap();
    fields.retain(|field| !manual.contains(&format!("`{field}`")));
    assert!(fields.is_empty(), "docs/web.md lacks {fields:?}");
}

fn collect_fields(value: &Value, fields: &mut BTreeSet<String>) {
    // These are keyed by the label values of a metric.
    const TALLIES: [&str; 5] = [
        "probe_failures",
        "ignored_replies",
        "failures",
        "requests",
        "files",
    ];
    for item in value.as_array().into_iter().flatten() {
        collect_fields(item, fields);
    }
    for (name, inner) in value.as_object().into_iter().flatten() {
        fields.insert(name.clone());
        if !TALLIES.contains(&name.as_str()) {
            collect_fields(inner, fields);
        }
    }
}

#[test]
fn routes_only_read_and_are_never_cached() {
    let exporter = Exporter::start("");
    for (path, kind) in [
        ("/", "text/html; charset=utf-8"),
        ("/api/v1/status", "application/json"),
    ] {
        let response = exporter.get(path);
        assert_eq!(response.header("content-type"), Some(kind));
        assert_eq!(response.header("cache-control"), Some("no-store"));
        let posted = http::agent().post(exporter.url(path)).send_empty();
        assert_eq!(posted.unwrap().status(), 405);
    }
    assert_eq!(exporter.get("/probe").status, 404);
}
