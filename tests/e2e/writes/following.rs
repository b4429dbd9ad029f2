//! An exporter that follows a commit log, and what it shows of it.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{Exporter, Metrics, Scrape, wait_for};

pub const SOURCE: &[(&str, &str)] = &[("source", "commitlog")];

/// More keys may be appended.
pub fn section(directory: &Path) -> String {
    format!("\n[commit_log]\ndirectory = {directory:?}\n")
}

/// Returns once it has read the backlog.
#[track_caller]
pub fn follow(config: &str) -> Exporter {
    let exporter = Exporter::start(config);
    wait_until_up(&exporter);
    exporter
}

#[track_caller]
pub fn wait_until_up(exporter: &Exporter) -> Scrape {
    exporter.scrape_until("the log is followed", |scrape| {
        scrape.get("clockskew_stored_up", SOURCE) == Some(1.0)
    })
}

/// The future, shadowed and late writes of the tables with these labels.
pub fn counts(scrape: &Scrape, labels: &[(&str, &str)]) -> [u32; 3] {
    let superseded = |kind| {
        let labels = [labels, &[("kind", kind)]].concat();
        scrape.sum("clockskew_writes_superseded_total", &labels)
    };
    let future = scrape.sum("clockskew_writes_future_total", labels);
    [future, superseded("shadowed"), superseded("late")].map(|count| count as u32)
}

pub fn missed(scrape: &Scrape, reason: &str) -> u32 {
    scrape.value("clockskew_commit_log_missed_total", &[("reason", reason)]) as u32
}

/// A table's part of the JSON, once it shows a write that is ahead.
#[track_caller]
pub fn table_ahead(exporter: &Exporter, keyspace: &str) -> Value {
    wait_for("a write is ahead", || {
        let status = exporter.get("/api/v1/status").json();
        let mut tables = status["stored"]["writes"]["tables"].as_array()?.iter();
        let table = tables.find(|it| it["keyspace"] == keyspace && it["ahead"][0].is_object());
        table.cloned()
    })
}

pub fn holds_a_deleted_segment(exporter: &Exporter) -> bool {
    let descriptors = fs::read_dir(format!("/proc/{}/fd", exporter.process.id())).unwrap();
    let mut targets = descriptors.filter_map(|it| fs::read_link(it.ok()?.path()).ok());
    targets.any(|target| target.to_string_lossy().ends_with(".log (deleted)"))
}
