//! `report`, against a real Prometheus.

mod access;
mod fleet;
mod live;
mod past;

use std::process::Command;

use serde_json::Value;

use crate::support::{exporter_command, succeed};

/// Without the proxies and secrets of whoever runs the tests.
fn report(url: &str, flags: &[&str]) -> Command {
    let mut command = exporter_command();
    command
        .env_clear()
        .args(["report", "--prometheus", url])
        .args(flags);
    command
}

#[track_caller]
fn json(command: &mut Command) -> Value {
    serde_json::from_str(&succeed(command.arg("--json"))).unwrap()
}

#[track_caller]
fn only(list: &Value) -> &Value {
    match &list.as_array().unwrap()[..] {
        [one] => one,
        _ => panic!("expected one item in {list:#}"),
    }
}

#[track_caller]
fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in\n{text}");
    }
}
