//! Targets that are down, refuse, or have unusual addresses.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::process::Command;

use super::PROBES;
use super::impostor::Impostor;
use crate::support::{
    Exporter, Link, Metrics, Relay, Scrape, free_address, isolated, peers_config, tier_config,
};

fn server_failures(scrape: &Scrape, server: SocketAddr, reason: &str) -> f64 {
    let labels = [("server", &*server.to_string()), ("reason", reason)];
    scrape.sum("clockskew_ntp_failures_total", &labels)
}

#[test]
fn a_peer_that_stops_loses_its_offset_series_and_gets_them_back() {
    let [node, peer] = Exporter::mesh(["0s", "0s"]);
    let address = peer.peers;
    node.scrape_until("it is up", |scrape| scrape.skew(address).is_some());

    drop(peer);
    let scrape = node.scrape_until("it is down", |scrape| {
        scrape.down_reason(address) == Some("refused")
    });
    assert_eq!(scrape.peer("clockskew_peer_up", address), Some(0.0));
    for gone in [
        "clockskew_relative_skew_seconds",
        "clockskew_relative_skew_error_seconds",
        "clockskew_peer_outlier",
        "clockskew_offset_spread_seconds",
        "clockskew_node_offset_seconds",
    ] {
        assert_eq!(scrape.get(gone, &[]), None, "{gone}");
    }

    let _back = Exporter::builder().peers_address(address).start();
    node.scrape_until("it is back", |scrape| scrape.peers("within") == 1);
}

#[test]
fn renewing_every_source_port_needs_no_more_descriptors() {
    const PEERS: usize = 40;
    let peer = Exporter::start("");
    let relays = [(); PEERS].map(|()| Relay::start(peer.peers, Link::default(), Link::default()));
    let mut launcher = Command::new("sh");
    // Probing gets 42 of these.
    launcher.args(["-c", "ulimit -n 88 && exec \"$@\"", "sh"]);
    let config = peers_config(relays.iter().map(|it| it.address)) + "mesh_limit = 40\n";
    let node = Exporter::builder().under(launcher).config(config).start();
    let scrape = node.scrape_until("the ports have changed", |it| {
        it.sum(PROBES, &[]) > 4.0 * 35.0
    });
    let failures = scrape.value("clockskew_probe_failures_total", &[("reason", "network")]);
    assert_eq!(failures, 0.0);
}

#[test]
fn with_every_target_down_a_scrape_waits_for_none_of_them() {
    let (silent, closed) = (Impostor::silent(), free_address());
    let targets = [silent.address, closed];
    // A scrape that waited for this timeout would fail the test.
    let config = peers_config(targets) + "timeout = \"1h\"\n" + &tier_config(targets);
    let node = Exporter::start(&config);

    let scrape = node.scrape_until("all are listed", |scrape| scrape.peers("down") == 2);
    assert_eq!(scrape.value("clockskew_build_info", &[]), 1.0);
    for target in targets {
        assert_eq!(scrape.peer("clockskew_peer_up", target), Some(0.0));
        let labels = [("server", &*target.to_string())];
        assert_eq!(scrape.value("clockskew_ntp_up", &labels), 0.0);
    }
    assert!(!scrape.text.contains("skew_seconds{"), "{scrape}");
    assert!(!scrape.text.contains("offset_seconds{"), "{scrape}");
    assert_eq!(node.get("/-/healthy").status, 200);
}

#[test]
fn a_kiss_or_silence_gives_no_offset_and_a_kiss_slows_the_polling() {
    let impostors = || {
        let [rate, deny] = [*b"RATE", *b"DENY"].map(Impostor::kissing);
        [rate, deny, Impostor::silent()]
    };
    let (peers, servers) = (impostors(), impostors());
    let addresses = |all: &[Impostor; 3]| all.each_ref().map(|one| one.address);
    let node = Exporter::start(&format!(
        "{}timeout = \"1s\"\n{}",
        peers_config(addresses(&peers)),
        tier_config(addresses(&servers))
    ));

    // A silent peer is probed every round, so it counts the rounds.
    let scrape = node.scrape_until("thirty rounds have passed", |_| peers[2].requests() >= 30);
    for (index, reason) in ["rate", "denied", "timeout"].into_iter().enumerate() {
        let (peer, server) = (peers[index].address, servers[index].address);
        assert_eq!(scrape.down_reason(peer), Some(reason));
        assert!(server_failures(&scrape, server, reason) >= 1.0, "{scrape}");
        assert!(scrape.skew(peer).is_none() && scrape.ntp_offset(server).is_none());
    }
    for [rate, deny, _] in [&peers, &servers] {
        assert!((2..=7).contains(&rate.requests()), "{}", rate.requests());
        assert_eq!(deny.requests(), 1);
    }
}

#[test]
#[ignore = "needs a network namespace; run tests/run"]
fn the_default_address_answers_both_families_from_the_address_that_was_probed() {
    isolated(|| {
        let everywhere = Exporter::builder().peers_address((Ipv6Addr::UNSPECIFIED, 10123).into());
        let only_v4 = Exporter::builder().peers_address((Ipv4Addr::UNSPECIFIED, 10124).into());
        let _peers = [everywhere.start(), only_v4.start()];

        // Replies to 127.0.0.9 would leave from 127.0.0.1 if the kernel chose.
        for (typed, label) in [
            ("::1", "[::1]:10123"),
            ("127.0.0.9", "127.0.0.9:10123"),
            ("127.0.0.9:10124", "127.0.0.9:10124"),
        ] {
            let node = Exporter::start(&peers_config([typed]));
            node.scrape_until(typed, |scrape| {
                scrape.timestamping(label) == Some("interleaved")
            });
        }
    });
}

#[test]
fn two_names_for_one_node_count_once() {
    let peer = Exporter::start("");
    let names = [
        peer.peers.to_string(),
        format!("LocalHost:{}", peer.peers.port()),
    ];
    let node = Exporter::start(&peers_config(names));
    node.scrape_until("both names have answered", |scrape| {
        scrape.peers("within") == 1 && scrape.all("clockskew_peer_up", &[]).len() == 1
    });
    node.check_while(PROBES, 20, |scrape| {
        assert!(scrape.all("clockskew_peer_info", &[]).len() <= 1);
    });
}

#[test]
fn a_second_address_of_a_live_node_is_down_once_it_stops_answering() {
    let (own, peer) = (free_address(), Exporter::start(""));
    let detours = [own, peer.peers].map(|to| Relay::start(to, Link::default(), Link::default()));
    let config = peers_config([peer.peers, detours[0].address, detours[1].address]);
    let node = Exporter::builder()
        .config(&config)
        .peers_address(own)
        .start();
    node.scrape_until("every name is recognised", |scrape| {
        scrape.peers("within") == 1 && scrape.all("clockskew_peer_up", &[]).len() == 1
    });
    drop(detours);
    node.scrape_until("both are down", |scrape| {
        (scrape.peers("within"), scrape.peers("down")) == (1, 2)
    });
}
