//! One node's memory and descriptors through a quarter of an hour of churn, reloads and scrapes.

use std::collections::VecDeque;
use std::net::Ipv4Addr;
use std::time::{Duration, Instant};

use crate::figures::{self, at_most};
use crate::rivals;
use crate::support::{Exporter, Metrics, peers_config};
use crate::usage::resident_mebibytes;

const PEERS: usize = 16;
const ROWS: u32 = 15;

pub fn run() {
    let tier = rivals::ntp_server(Ipv4Addr::LOCALHOST.into());
    let node = Exporter::start("");
    let mut peers: VecDeque<_> = (0..PEERS).map(|_| Exporter::start("")).collect();
    let (began, mut replaced, mut scrapes) = (Instant::now(), 0, 0);

    println!("| Seconds | Peers replaced | Scrapes | MiB | Descriptors | Series |");
    println!("|--:|--:|--:|--:|--:|--:|");
    let mut rows = Vec::new();
    for row in 1..=ROWS {
        let mut fewest_descriptors = f64::INFINITY;
        while began.elapsed() < figures::duration(900) * row / ROWS {
            peers.pop_front();
            peers.push_back(Exporter::start(""));
            replaced += 1;
            if replaced % 10 == 0 {
                node.reload("budget = 5");
            }
            let list = peers_config(peers.iter().map(|peer| peer.peers));
            node.reload(format!("{list}[ntp]\nservers = [\"{}\"]", tier.address));

            let newest = peers[PEERS - 1].peers;
            node.scrape_until("the newest peer is up", |scrape| {
                scrapes += 1;
                scrape.peer("clockskew_peer_up", newest) == Some(1.0)
            });
            for page in ["/", "/api/v1/status", "/-/healthy"] {
                assert_eq!(node.get(page).status, 200);
            }
            std::thread::sleep(Duration::from_millis(500));
            // The socket of a departed peer closes a moment later, so the floor shows a leak best.
            let open = node.scrape().value("process_open_fds", &[]);
            fewest_descriptors = fewest_descriptors.min(open);
            scrapes += 1;
        }
        let (seconds, series) = (began.elapsed().as_secs(), node.scrape().samples.len());
        let memory = resident_mebibytes(&node.process);
        println!(
            "| {seconds} | {replaced} | {scrapes} | {memory:.2} | {fewest_descriptors} | {series} |"
        );
        rows.push((memory, fewest_descriptors));
    }

    // By then the history that a node keeps has reached its full length.
    let (settled, last) = (rows[rows.len() / 2], rows[rows.len() - 1]);
    println!();
    at_most("Memory, end over middle", last.0 / settled.0, 1.02);
    at_most("Descriptors, end over middle", last.1 / settled.1, 1.0);
}
