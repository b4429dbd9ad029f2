//! Real processes and sockets. `tests/sim/measuring.rs` has the other scenarios.

use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use super::PROBES;
use crate::support::{
    Chronyd, Exporter, Link, Metrics, Relay, Scrape, free_address, peers_config, tier_config, tool,
};

fn is_near(value: Option<f64>, truth: f64) -> bool {
    value.is_some_and(|value| (value - truth).abs() < 0.001)
}

#[test]
fn every_node_reports_the_spread_and_names_only_the_wrong_one() {
    for (offset, seconds) in [("200ms", 0.2), ("-200ms", -0.2_f64)] {
        let nodes = Exporter::mesh(["0s", "0s", offset]);
        let wrong = nodes[2].peers;
        for node in &nodes {
            let is_wrong = node.peers == wrong;
            let scrape = node.scrape_until("the spread is measured closely", |scrape| {
                let bound = |name| is_near(scrape.get(name, &[]), 0.2);
                // Comparing two peers takes a second reading of each.
                scrape.sum("clockskew_peer_up", &[]) == 2.0
                    && (is_wrong || scrape.sum("clockskew_peer_outlier", &[]) > 0.0)
                    && bound("clockskew_offset_spread_lower_bound_seconds")
                    && bound("clockskew_offset_spread_upper_bound_seconds")
            });
            let own_offset = if is_wrong { seconds } else { 0.0 };
            let gauge = |name| scrape.get(name, &[]);
            assert!(is_near(gauge("clockskew_offset_spread_seconds"), 0.2));
            assert!(is_near(gauge("clockskew_node_offset_seconds"), own_offset));
            let ahead = scrape.get("clockskew_future_timestamp_seconds", &[("cause", "ahead")]);
            assert!(is_near(ahead, own_offset.max(0.0)), "{scrape}");

            assert_eq!(gauge("clockskew_node_outlier"), Some(is_wrong.into()));
            let named = scrape.sum("clockskew_peer_outlier", &[]);
            assert_eq!(named, f64::from(!is_wrong));
            if !is_wrong {
                scrape.skew(wrong).unwrap().assert_holds(seconds, 0.0);
                assert_eq!(scrape.peer("clockskew_peer_outlier", wrong), Some(1.0));
            }
        }
    }
}

#[test]
fn exporters_reach_interleaved_mode_and_a_node_leaves_itself_out() {
    let [node, peer] = &Exporter::mesh(["0s", "0s"]);
    let scrape = node.scrape_until("interleaving", |scrape| {
        scrape.timestamping(peer.peers) == Some("interleaved")
            && scrape.peer("clockskew_peer_up", node.peers).is_none()
    });
    scrape.skew(peer.peers).unwrap().assert_holds(0.0, 0.0);
    let id = |scrape: &Scrape, name| scrape.all(name, &[])[0].label("id").to_owned();
    assert_eq!(
        id(&scrape, "clockskew_peer_info"),
        id(&peer.scrape(), "clockskew_node_info")
    );
}

#[test]
fn a_peer_a_year_off_is_reported_whole() {
    let [node, peer] = &Exporter::mesh(["0s", "-8760h"]);
    let scrape = node.scrape_until("it is over", |scrape| scrape.peers("over") == 1);
    let skew = scrape.skew(peer.peers).unwrap();
    skew.assert_holds(-365.0 * 86_400.0, 0.0);
}

#[test]
fn a_slow_lopsided_path_is_unknown_and_delays_no_other_peer() {
    let (near, far) = (Exporter::start(""), Exporter::start(""));
    let [out, back] = [760, 40].map(|millis| Link::delayed(Duration::from_millis(millis)));
    let relay = Relay::start(far.peers, out, back);
    let node = Exporter::start(&(peers_config([near.peers, relay.address]) + "timeout = \"5s\""));

    let first = node.scrape_until("both answer", |scrape| {
        (scrape.peers("within"), scrape.peers("unknown")) == (1, 1)
    });
    first.skew(relay.address).unwrap().assert_holds(0.0, 0.0);
    let answered = |node: &Exporter| node.scrape().sum("clockskew_responder_requests_total", &[]);
    assert!(answered(&near) >= answered(&far));
    node.check_while(PROBES, 100, |scrape| {
        assert_eq!(scrape.peers("over"), 0);
        let peak = scrape.get("clockskew_offset_spread_peak_seconds", &[]);
        assert_eq!(peak.unwrap_or(0.0), 0.0);
    });
}

#[test]
#[ignore = "needs promtool and chronyd; run tests/run"]
fn promtool_finds_nothing_wrong_with_a_live_scrape_or_the_golden_one() {
    let (peer, server) = (Exporter::builder().offset("1s").start(), Chronyd::local());
    let config =
        peers_config([peer.peers, free_address()]) + &tier_config([server.address, free_address()]);
    let live = Exporter::start(&config).scrape_until("all have been tried", |scrape| {
        scrape.peers("over") == 1 && scrape.ntp_offset(server.address).is_some()
    });

    for text in [
        &live.text,
        include_str!("../../../src/web/metrics/golden.prom"),
    ] {
        let mut promtool = tool("promtool");
        promtool.args(["check", "metrics"]);
        let piped = promtool.stdin(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        let stdin = child.stdin.as_mut().unwrap();
        stdin.write_all(text.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let complaints = String::from_utf8_lossy(&output.stderr);
        assert_eq!((output.status.code(), &*complaints), (Some(0), ""));
    }
}
