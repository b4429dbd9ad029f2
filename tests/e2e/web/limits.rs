//! Stalled HTTP clients, against the limits that the binary ships with.

use std::collections::VecDeque;
use std::io::{Read, Write};
use std::net::TcpStream;

use crate::support::{Exporter, Metrics, PATIENCE};

/// As `docs/limits.md` states it.
const CONNECTIONS: usize = 128;
const PROBES: &str = "clockskew_peer_probes_total";

fn stall(exporter: &Exporter, bytes: &[u8]) -> TcpStream {
    let mut client = TcpStream::connect(exporter.web).unwrap();
    client.set_read_timeout(Some(PATIENCE)).unwrap();
    client.write_all(bytes).unwrap();
    client
}

#[test]
fn stalled_clients_stop_neither_scrapes_nor_probes_and_memory_stays_flat() {
    let [exporter, peer] = &Exporter::mesh(["0s", "0s"]);
    let unfinished = format!("GET /metrics HTTP/1.1\r\ncookie: {}", "a".repeat(15_000));
    let mut clients = VecDeque::new();
    let mut crowd = |count: usize| {
        for _ in 0..count {
            clients.push_back(stall(exporter, unfinished.as_bytes()));
            // No client leaves until the exporter has told it to.
            if clients.len() > CONNECTIONS {
                let mut status = [0; 12];
                clients
                    .pop_front()
                    .unwrap()
                    .read_exact(&mut status)
                    .unwrap();
                assert!([b"HTTP/1.1 503", b"HTTP/1.1 408"].contains(&&status));
            }
        }
        let probes = exporter.scrape().sum(PROBES, &[]);
        exporter.scrape_until("probing goes on", |scrape| {
            scrape.sum(PROBES, &[]) > probes && scrape.peers("within") == 1
        });
        peer.scrape_until("probes are answered", |scrape| scrape.peers("within") == 1);
        exporter.process.resident_bytes()
    };

    let full = crowd(CONNECTIONS * 3);
    // Keeping just the headers of these would take 30 MB.
    let later = crowd(2_000);
    assert!(
        later < full + (2 << 20),
        "grew from {full} to {later} bytes"
    );
    let warnings = exporter
        .log()
        .matches("limit of 128 HTTP connections")
        .count();
    assert!((1..=2).contains(&warnings), "{}", exporter.log());
}
