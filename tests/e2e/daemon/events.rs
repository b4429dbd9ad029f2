//! `/api/v1/events`, and the log that carries the same events.

use std::fs;

use serde_json::Value;

use crate::stored::data_directory::{DataDirectory, now_micros};
use crate::support::{Exporter, free_address, peers_config, repository, wait_for};

fn events(exporter: &Exporter) -> Vec<Value> {
    let mut answer = exporter.get("/api/v1/events").json();
    serde_json::from_value(answer["events"].take()).unwrap()
}

/// Waits for an event of this kind and with this field, later than `after`.
#[track_caller]
fn next(exporter: &Exporter, after: &Value, kind: &str, field: (&str, Value)) -> Value {
    wait_for(&format!("a {kind} event with {field:?}"), || {
        events(exporter).into_iter().find(|event| {
            let is_later = event["sequence"].as_u64() > after["sequence"].as_u64();
            is_later && event["kind"] == kind && event[field.0] == field.1
        })
    })
}

#[test]
fn an_incident_is_told_alike_by_the_route_and_the_log() {
    let data = DataDirectory::new();
    data.add("shop/orders", 1, 0);
    let (others, faulty) = (Exporter::mesh(["0s", "0s"]), free_address());
    let start_faulty = |offset| {
        Exporter::builder()
            .peers_address(faulty)
            .offset(offset)
            .start()
    };
    let exporter = &Exporter::start(&format!(
        "{}[sstables]\ndirectories = [{:?}]\ninterval = '200ms'\n",
        peers_config([others[0].peers, others[1].peers, faulty]),
        data.path()
    ));

    let fast = start_faulty("200ms");
    let named = next(exporter, &Value::Null, "outlier", ("state", "named".into()));
    assert_eq!(named["peer"], faulty.to_string());
    assert!((named["offset_seconds"].as_f64().unwrap() - 0.2).abs() < 0.05);
    next(
        exporter,
        &Value::Null,
        "verdict",
        ("verdict", "over".into()),
    );

    let future = now_micros() + 3_600_000_000;
    data.add("shop/carts", 1, future);
    let found = next(exporter, &named, "future_data", ("table", "carts".into()));
    assert_eq!(found["timestamp_us"], future);
    let age = now_micros() as f64 / 1e6 - found["timestamp_seconds"].as_f64().unwrap();
    assert!((0.0..60.0).contains(&age), "{age}");

    drop(fast);
    fs::remove_dir_all(data.table("shop/carts")).unwrap();
    let lost = next(exporter, &found, "outlier", ("state", "unmeasured".into()));
    next(exporter, &found, "future_data", ("found", false.into()));
    let _fixed = start_faulty("0s");
    next(exporter, &lost, "outlier", ("state", "cleared".into()));
    next(exporter, &lost, "verdict", ("verdict", "within".into()));

    let served = events(exporter);
    let logged = wait_for("the log has caught up", || {
        let mut lines = exporter.events();
        lines.retain(|line| line.get("sequence").is_some());
        (lines.len() >= served.len()).then_some(lines)
    });
    let manual = fs::read_to_string(repository("docs/incidents.md")).unwrap();
    for ((event, line), sequence) in served.iter().zip(&logged).zip(1..) {
        assert_eq!(event["sequence"], sequence);
        for field in ["sequence", "kind", "message"] {
            assert_eq!(event[field], line[field]);
        }
        for field in event.as_object().unwrap().keys() {
            assert!(manual.contains(&format!("`{field}`")), "{field}");
        }
    }
}
