//! One target is one clock, and only an exporter's word for it counts.

use std::fs;
use std::net::SocketAddr;
use std::time::Duration;

use tempfile::NamedTempFile;

use super::mock::{Claims, Mock};
use super::{PROBES, assert_exits, once};
use crate::support::{
    Chronyd, Estimate, Exporter, Link, Metrics, Relay, Scrape, exporter_command, free_address,
    peers_config,
};

/// Probes in one round to one peer.
const BURST: u32 = 4;

fn doubt(scrape: &Scrape, peer: SocketAddr) -> Option<&str> {
    let series = scrape.all("clockskew_peer_doubt_info", &[("peer", &peer.to_string())]);
    series.first().map(|it| it.label("reason"))
}

/// Checks every view for this many probes, and returns the last scrape.
#[track_caller]
fn assert_never_within(node: &Exporter, probes: u32) -> Scrape {
    let within =
        |it: &Scrape| it.value("clockskew_verdict_seconds_total", &[("verdict", "within")]);
    let before = within(&node.scrape());
    let last = node.check_while(PROBES, probes, |it| {
        let status = node.get("/api/v1/status").json();
        assert_ne!(status["verdict"], "within", "{status}");
        assert!(!node.get("/").body.contains("Within budget"));
        assert!(
            !it.all("clockskew_verdict_code", &[])
                .iter()
                .any(|it| it.value == 0.0),
            "{it}"
        );
    });
    assert_eq!(within(&last), before);
    assert_eq!(last.all("clockskew_verdict_code", &[]).len(), 3);
    last
}

#[test]
fn an_address_that_answers_from_two_clocks_in_turn_is_never_within() {
    let hosts = ["0s", "200ms"].map(|it| Exporter::builder().offset(it).start());
    for turn in [BURST, 3 * BURST, 1] {
        let balancer = Relay::balancing(hosts.iter().map(|it| it.peers).collect(), turn);
        let node = Exporter::start(&peers_config([balancer.address]));
        // Until the first clock is back, the second may be the first after a restart.
        node.check_while(PROBES, 3 * turn + 2 * BURST, |_| ());
        assert_never_within(&node, 10 * BURST);
        node.scrape_until("the cause is named", |it| {
            let status = node.get("/api/v1/status").json();
            doubt(it, balancer.address) == Some("several_clocks")
                && status["peers"][0]["doubt"] == "several_clocks"
        });
    }
}

#[test]
fn a_balancer_that_keeps_each_source_port_on_one_clock_is_found_out_too() {
    let hosts = ["0s", "200ms"].map(|it| Exporter::builder().offset(it).start());
    let balancer = Relay::balancing_flows(hosts.iter().map(|it| it.peers).collect());
    let node = Exporter::start(&peers_config([balancer.address]));
    node.scrape_until("it is doubted", |it| {
        doubt(it, balancer.address) == Some("several_clocks")
    });
}

#[test]
fn check_does_not_pass_such_an_address() {
    let hosts = ["0s", "200ms"].map(|it| Exporter::builder().offset(it).start());
    for order in [[0, 1], [1, 0]] {
        for turn in [1, BURST] {
            let balancer = Relay::balancing(order.map(|n| hosts[n].peers).into(), turn);
            let result = once(
                exporter_command(),
                &format!("check --peer={}", balancer.address),
            );
            assert!(
                matches!(result.code, Some(1 | 2)),
                "{order:?} {turn} {result:#?}"
            );
        }
    }
}

#[test]
fn a_peer_that_keeps_restarting_is_one_clock() {
    let address = free_address();
    let node = Exporter::start(&peers_config([address]));
    for _ in 0..4 {
        let peer = Exporter::builder().peers_address(address).start();
        let own = peer.scrape().all("clockskew_node_info", &[])[0].clone();
        node.scrape_until("the new process is within", |it| {
            assert_eq!(doubt(it, address), None);
            it.get("clockskew_peer_info", &[("id", own.label("id"))])
                .is_some()
                && it.peers("within") == 1
        });
    }
}

#[test]
fn a_clone_with_a_wrong_clock_does_not_hide_behind_the_id_it_shares() {
    for offsets in [[0.0, 0.2], [0.2, 0.0]] {
        let mut addresses = [(); 2].map(|()| free_address());
        addresses.sort();
        let _clones = [0, 1].map(|n| Mock::start_on(addresses[n], Claims::exporter(7, offsets[n])));
        let node = Exporter::start(&peers_config(addresses));
        node.check_while(PROBES, 4 * BURST, |_| ());
        assert_never_within(&node, 5 * BURST);
        node.scrape_until("the wrong one is over", |it| it.peers("over") == 1);
    }
}

#[test]
fn a_distant_clone_is_not_taken_for_a_near_one_that_its_interval_covers() {
    let near = Mock::start_on(free_address(), Claims::exporter(7, 0.0));
    let clone = Mock::start(Claims::exporter(7, 0.02));
    let far = Link::delayed(Duration::from_millis(30));
    // Of two names for one clock, the first in order stands for both.
    let relay = Relay::start(clone.address, far, far);
    assert!(near.address < relay.address);
    let node = Exporter::start(&peers_config([near.address, relay.address]));
    node.scrape_until("both are shown", |it| {
        it.sum("clockskew_peer_up", &[]) == 2.0
    });
    assert_never_within(&node, 5 * BURST);
}

#[test]
#[ignore = "needs chronyd; run tests/run"]
fn no_view_says_within_while_a_peer_is_an_ordinary_ntp_server() {
    let (server, peer) = (Chronyd::with_offset(0.0), Exporter::start(""));
    let node = Exporter::start(&peers_config([peer.peers, server.address]));
    node.scrape_until("both answer", |it| it.sum("clockskew_peer_up", &[]) == 2.0);
    let scrape = assert_never_within(&node, 10 * BURST);
    assert_eq!(
        scrape.value("clockskew_verdict_code", &[("scope", "cluster")]),
        1.0
    );
    assert_eq!(doubt(&scrape, server.address), Some("ntp_server"));
    let check = format!("check --peer={},{}", peer.peers, server.address);
    assert_exits(&once(exporter_command(), &check), 1);
}

#[test]
fn unsigned_packets_do_not_keep_a_dead_peer_alive() {
    let keys = NamedTempFile::new().unwrap();
    fs::write(&keys, "1 AES128 HEX:000102030405060708090A0B0C0D0E0F").unwrap();
    let setting = format!("key_file = {:?}", keys.path());
    let refusal = Claims {
        leap: 3,
        stratum: 0,
        reference_id: *b"AUTH",
        ..Claims::HONEST
    };
    let keyed = || Exporter::builder().config(format!("[peers]\n{setting}"));
    // Its probes count the rounds, however seldom the other address is tried.
    let living = keyed().start();
    for claims in [Claims::HONEST, Claims::exporter(7, 0.0), refusal] {
        let address = free_address();
        let peer = keyed().peers_address(address).start();
        let node = Exporter::start(&(peers_config([address, living.peers]) + &setting));
        node.scrape_until("both are within", |it| it.peers("within") == 2);

        drop(peer);
        let _successor = Mock::start_on(address, claims);
        let rounds = |it: &Scrape| it.peer(PROBES, living.peers).unwrap() / f64::from(BURST);
        // Three rounds, and those that are under way at either end.
        let limit = rounds(&node.scrape()) + 5.0;
        node.scrape_until("it goes down and stays down", |it| {
            let is_down = it.peer("clockskew_peer_up", address) == Some(0.0);
            assert!(is_down || rounds(it) <= limit, "still up\n{it}");
            rounds(it) > limit + 5.0
        });
    }
}

#[test]
fn between_two_equal_groups_the_error_of_the_own_offset_covers_both() {
    let nodes = Exporter::mesh(["0s", "0s", "200ms", "200ms"]);
    for (node, from_the_others) in nodes.iter().zip([-0.2, -0.2, 0.2, 0.2]) {
        let scrape = node.scrape_until("all are measured", |it| {
            it.peers("within") == 1 && it.peers("over") == 2
        });
        let offset = Estimate {
            value: scrape.value("clockskew_node_offset_seconds", &[]),
            error: scrape.value("clockskew_node_offset_error_seconds", &[]),
        };
        offset.assert_holds(0.0, 1e-9);
        offset.assert_holds(from_the_others, 1e-9);
        assert_eq!(scrape.value("clockskew_node_outlier", &[]), 0.0);
        assert_eq!(scrape.sum("clockskew_peer_outlier", &[]), 0.0);
    }
}
