//! The exporter on a host in trouble. `docs/limits.md` states what is tested here.

mod files;
mod log;
mod passwords;
mod resources;
mod signals;
mod threads;

use std::fs;
use std::path::Path;

use crate::support::{Exporter, Metrics};

const PROBES: &str = "clockskew_peer_probes_total";
const DISCOVERY_UP: &str = "clockskew_discovery_up";

/// Scrapes are answered, and show new readings of a peer that is within budget.
#[track_caller]
fn assert_measuring(node: &Exporter, peer: impl ToString) {
    let labels = [("peer", &*peer.to_string())];
    let before = node.scrape().sum(PROBES, &labels);
    node.scrape_until("it goes on measuring", |scrape| {
        scrape.sum(PROBES, &labels) >= before + 16.0
            && scrape.get("clockskew_peer_up", &labels) == Some(1.0)
            && scrape.peers("within") > 0
    });
}

fn replace(path: &Path, text: &str) {
    let draft = path.with_file_name(".draft");
    fs::write(&draft, text).unwrap();
    fs::rename(draft, path).unwrap();
}

/// Settings that find the peers in this file, and read it often.
fn listed_in(file: &Path) -> String {
    format!("peers = {{ files = [{file:?}], interval = '200ms', refresh_interval = '200ms' }}\n")
}
