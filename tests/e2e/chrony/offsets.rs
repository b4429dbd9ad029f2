//! chronyd as a peer, as the tier and as a client.

use crate::support::{Chronyd, Exporter, Metrics, Scrape, peers_config, tier_config, wait_for};

/// How well a chronyd holds the offset it was given, in seconds, even on a busy machine.
const SLACK: f64 = 50e-6;

#[test]
#[ignore = "needs chronyd; run tests/run"]
fn a_chronyd_peer_is_measured_in_interleaved_mode() {
    for truth in [0.2, -0.005, 3600.0] {
        let server = Chronyd::with_offset(truth);
        let peer = server.address;
        let node = Exporter::start(&(peers_config([peer]) + "[ntp]\ninterval = \"100ms\""));

        let scrape = node.scrape_until("a tight interleaved measurement", |scrape| {
            scrape.timestamping(peer) == Some("interleaved")
                && scrape.skew(peer).is_some_and(|skew| skew.error < 0.001)
        });
        scrape.skew(peer).unwrap().assert_holds(truth, SLACK);
        node.check_while("clockskew_peer_probes_total", 10, |scrape| {
            if let Some(skew) = scrape.skew(peer) {
                skew.assert_holds(truth, SLACK);
            }
        });
    }
}

#[test]
#[ignore = "needs chronyd; run tests/run"]
fn a_chronyd_peer_is_polled_gently_and_proves_nothing_about_its_host() {
    let server = Chronyd::with_offset(0.2);
    let other = Exporter::start("");
    let node = Exporter::start(&peers_config([server.address, other.peers]));
    let probes = |scrape: &Scrape, peer| scrape.peer("clockskew_peer_probes_total", peer);

    let scrape = node.scrape_until("many rounds pass", |it| {
        probes(it, other.peers) > Some(40.0)
    });
    assert_eq!(probes(&scrape, server.address), Some(1.0));
    scrape
        .skew(server.address)
        .unwrap()
        .assert_holds(0.2, SLACK);
    assert_eq!([scrape.peers("unknown"), scrape.peers("over")], [1, 0]);
    assert_eq!(scrape.peer("clockskew_peer_info", server.address), None);
    assert_eq!(
        scrape.value("clockskew_offset_spread_peak_seconds", &[]),
        0.0
    );
}

#[test]
#[ignore = "needs chronyd; run tests/run"]
fn tier_servers_are_measured_with_the_right_sign_and_size() {
    let truths = [0.2, -0.2];
    let servers = truths.map(Chronyd::with_offset);
    let addresses = servers.each_ref().map(|server| server.address);
    let node = Exporter::start(&tier_config(addresses));

    let scrape = node.scrape_until("tight measurements", |scrape| {
        let tight = |server| scrape.ntp_offset(server).is_some_and(|it| it.error < 0.005);
        addresses.iter().all(tight)
    });
    for (server, truth) in addresses.into_iter().zip(truths) {
        scrape
            .ntp_offset(server)
            .unwrap()
            .assert_holds(truth, SLACK);
        let server = [("server", &*server.to_string())];
        assert_eq!(scrape.value("clockskew_ntp_up", &server), 1.0);
        assert_eq!(scrape.value("clockskew_ntp_stratum", &server), 2.0);
        assert_eq!(scrape.value("clockskew_ntp_leap", &server), 0.0);
    }
    let lower = scrape.value("clockskew_ntp_offset_spread_lower_bound_seconds", &[]);
    let upper = scrape.value("clockskew_ntp_offset_spread_upper_bound_seconds", &[]);
    assert!(0.37 < lower && lower <= 0.4 + SLACK, "{lower}");
    assert!((0.4 - SLACK..0.43).contains(&upper), "{upper}");
}

#[test]
#[ignore = "needs chronyd; run tests/run"]
fn an_independent_client_reads_the_same_server_alike() {
    let server = Chronyd::with_offset(0.2);
    let node = Exporter::start(&tier_config([server.address]));
    let scrape = node.scrape_until("the server is measured", |scrape| {
        scrape.sum("clockskew_ntp_up", &[]) == 1.0
    });
    let ours = |name| scrape.sum(name, &[]);

    let config = rsntp::Config::default().bind_address(([127, 0, 0, 1], 0).into());
    let theirs = rsntp::SntpClient::with_config(config)
        .synchronize(server.address)
        .unwrap();
    let gap = theirs.clock_offset().as_secs_f64() - ours("clockskew_ntp_offset_seconds");
    let errors =
        theirs.round_trip_delay().as_secs_f64() / 2.0 + ours("clockskew_ntp_offset_error_seconds");
    assert!(gap.abs() <= errors + 2.0 * SLACK, "{gap} {errors}");
    assert_eq!(ours("clockskew_ntp_stratum"), f64::from(theirs.stratum()));
}

#[test]
#[ignore = "needs chronyd; run tests/run"]
fn the_tier_names_the_wrong_one_of_two_nodes() {
    let tier = Chronyd::with_offset(0.0);
    let fast = Exporter::builder().offset("600ms").start();
    let good = Exporter::start(&(peers_config([fast.peers]) + &tier_config([tier.address])));

    let scrape = good.scrape_until("the fast node is named", |scrape| {
        scrape.peer("clockskew_peer_outlier", fast.peers) == Some(1.0)
    });
    assert_eq!(scrape.value("clockskew_node_outlier", &[]), 0.0);
    let source = [("source", "tier")];
    assert_eq!(scrape.value("clockskew_trusted_time_source", &source), 1.0);
}

#[test]
#[ignore = "needs chronyd; run tests/run"]
fn an_unsynchronised_chronyd_is_flagged_and_not_used() {
    let server = Chronyd::start("");
    let node = Exporter::start(&tier_config([server.address]));

    let scrape = node.scrape_until("it is flagged", |scrape| {
        scrape.sum("clockskew_ntp_servers", &[("state", "unsynchronised")]) == 1.0
    });
    assert_eq!(scrape.value("clockskew_ntp_up", &[]), 0.0);
    assert!(scrape.ntp_offset(server.address).is_none());
}

#[test]
#[ignore = "needs chronyd; run tests/run"]
fn chronyd_never_takes_its_time_from_the_exporter() {
    let node = Exporter::start("");
    let port = node.peers.port();
    let client = Chronyd::start(&format!(
        "server 127.0.0.1 port {port} minpoll -4 maxpoll -4"
    ));

    // Field 31 of `ntpdata` counts the packets received.
    wait_for("chronyd has had many replies", || {
        let data = client.chronyc("ntpdata");
        let received: u32 = data.trim().split(',').nth(31)?.parse().ok()?;
        (received >= 30).then_some(())
    });
    let source = client.chronyc("sources");
    assert!(source.starts_with("^,?,127.0.0.1,"), "{source}");
    assert!(client.chronyc("tracking").contains("Not synchronised"));
    assert!(!client.process.stderr().contains("Selected source"));
}
