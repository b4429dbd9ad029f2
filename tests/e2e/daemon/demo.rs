//! `demo`, the first thing that a user runs.

use std::net::{SocketAddr, TcpListener};

use crate::support::{ANY_PORT, Metrics, Process, Signal, exporter_command, isolated, run};

#[test]
#[ignore = "needs a network namespace; run tests/run"]
fn it_needs_no_network_and_serves_five_nodes_from_the_default_port_on() {
    isolated(|| {
        let mut demo = Process::spawn(exporter_command().arg("demo"));
        let text = demo.wait_for("the introduction", |demo| {
            Some(demo.stdout()).filter(|text| text.contains("Ctrl-C"))
        });
        for words in ["simulated", "VERDICT", "over (outlier)", "is ahead"] {
            assert!(text.contains(words), "{text}");
        }

        let address = |word: &str| {
            word.strip_prefix("http://")?
                .strip_suffix('/')?
                .parse()
                .ok()
        };
        let nodes: Vec<SocketAddr> = text.split_whitespace().filter_map(address).collect();
        assert_eq!((nodes.len(), nodes[0].port()), (5, 10123), "{text}");
        for node in &nodes {
            node.scrape_until("only a node with an offset is an outlier", |scrape| {
                let is_fast = scrape.value("clockskew_simulated_offset_seconds", &[]) == 0.2;
                scrape.sum("clockskew_peer_up", &[]) == 4.0
                    && scrape.sum("clockskew_ntp_up", &[]) == 3.0
                    && scrape.sum("clockskew_node_outlier", &[]) == f64::from(is_fast)
                    && scrape.sum("clockskew_peer_outlier", &[]) == f64::from(!is_fast)
            });
        }

        nodes[0].scrape_until("the simulated writes show every finding", |scrape| {
            let shadowed = |table| {
                let labels = [("table", table), ("kind", "shadowed")];
                scrape.sum("clockskew_writes_superseded_total", &labels) > 0.0
            };
            ["carts", "orders", "sessions"].map(shadowed) == [true, true, false]
                && scrape.sum("clockskew_stored_future_timestamp_seconds", &[]) > 86_000.0
                && scrape.sum("clockskew_write_gap_seconds_count", &[]) > 0.0
                && scrape.sum("clockskew_unwatched_clients", &[]) == 1.0
        });

        demo.signal(Signal::SIGINT);
        assert_eq!((demo.wait().code(), &*demo.stderr()), (Some(0), ""));
    });
}

#[test]
fn a_port_in_use_names_the_flag_that_moves_it() {
    let taken = TcpListener::bind(ANY_PORT).unwrap();
    let flag = format!("--web.listen-address={}", taken.local_addr().unwrap());
    let result = run(exporter_command().args(["demo", &flag]));
    assert_eq!(result.code, Some(3));
    let expected = "--web.listen-address: expected a free port";
    assert!(result.stderr.contains(expected), "{}", result.stderr);
}
