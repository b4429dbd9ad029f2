//! What chronyd says that it follows, and the likely causes that rest on that.
//!
//! These chronyds leave the machine's clock alone. The exporter's simulated offset plays the clock
//! that they would have steered; `guest::causes` has one that really does.

use std::net::SocketAddr;

use crate::support::{
    Chronyd, Exporter, Metrics, Scrape, free_address, free_port, peers_config, tier_config,
};

const CAUSE: &str = "clockskew_likely_cause_info";
const SOURCE: &str = "clockskew_time_source_info";

/// A chronyd with a command port, and the section that names it.
fn daemon(directives: &str) -> (Chronyd, String) {
    let port = free_port();
    let daemon = Chronyd::start(&format!("cmdport {port}\n{directives}"));
    (
        daemon,
        format!("[chrony]\naddress = \"127.0.0.1:{port}\"\n"),
    )
}

pub fn following(server: &Chronyd) -> (Chronyd, String) {
    let (host, port) = (server.address.ip(), server.address.port());
    // It would take a server whose own source has its address for a loop.
    daemon(&format!(
        "server {host} port {port} minpoll -2 maxpoll -2\nbindacqaddress 127.0.0.100"
    ))
}

pub fn server(host: u8, offset: f64) -> Chronyd {
    Chronyd::with_offset_on(([127, 0, 0, host], free_port()).into(), offset, "")
}

/// A host that is 200 ms fast, and its two peers.
pub fn fast_host(config: &str) -> (Exporter, [Exporter; 2]) {
    let peers = [(); 2].map(|()| Exporter::start(""));
    let config = peers_config(peers.iter().map(|peer| peer.peers)) + config;
    (
        Exporter::builder().config(config).offset("200ms").start(),
        peers,
    )
}

#[test]
#[ignore = "needs chronyd; run tests/run"]
fn the_source_and_its_figures_are_those_that_chronyc_shows() {
    for offset in [0.25, -3_600.0] {
        let server = server(7, offset);
        let (daemon, config) = following(&server);
        let scrape = Exporter::start(&config).scrape_until("it follows the server", |scrape| {
            scrape.get(SOURCE, &[("source", "127.0.0.7")]) == Some(1.0)
        });
        let tracking = daemon.chronyc("tracking");
        let shown = |index| {
            tracking
                .split(',')
                .nth(index)
                .unwrap()
                .parse::<f64>()
                .unwrap()
        };
        let ours = |name| scrape.value(&format!("clockskew_time_source_{name}"), &[]);
        assert_eq!((ours("stratum"), shown(2)), (3.0, 3.0));
        for expected in [shown(4), offset] {
            assert!(
                (ours("correction_seconds") - expected).abs() < 0.02,
                "{scrape}"
            );
        }
        assert!(
            (0.0..30.0).contains(&ours("update_age_seconds")),
            "{scrape}"
        );
    }
}

#[test]
#[ignore = "needs chronyd; run tests/run"]
fn a_daemon_that_is_absent_or_follows_nothing_has_no_source_and_a_reload_finds_another() {
    let state = |scrape: &Scrape| {
        let source = scrape.all(SOURCE, &[]).pop();
        let source = source.map(|it| it.label("source").to_owned());
        (scrape.get("clockskew_chrony_up", &[]), source)
    };
    let exporter = Exporter::start(&format!("chrony.address = '{}'", free_address()));
    let wait_for = |up, source: Option<&str>| {
        let expected = (up, source.map(String::from));
        exporter.scrape_until(&format!("{expected:?}"), |it| state(it) == expected)
    };
    wait_for(Some(0.0), None);

    let (_idle, config) = daemon("");
    exporter.reload(config);
    wait_for(Some(1.0), None);

    let (local, config) = daemon("local stratum 10");
    exporter.reload(config);
    wait_for(Some(1.0), Some("local"));
    drop(local);
    wait_for(Some(0.0), None);
    let status = exporter.get("/api/v1/status").json();
    assert_eq!(status["clock"]["chrony"]["exited"], true);

    exporter.reload("");
    wait_for(None, None);
}

#[test]
#[ignore = "needs chronyd; run tests/run"]
fn a_wrong_source_is_another_server_or_a_wrong_one_as_the_tier_shows() {
    let [a, b, wrong] = [(2, 0.0), (3, 0.0), (9, 0.2)].map(|(host, offset)| server(host, offset));
    let (_daemon, chrony) = following(&wrong);
    let tiers: [(&[SocketAddr], _); 3] = [
        (&[a.address, b.address], "other_server"),
        (&[a.address, b.address, wrong.address], "server_wrong"),
        (&[], "server_wrong"),
    ];
    for (tier, cause) in tiers {
        let (host, _peers) = fast_host(&(tier_config(tier) + &chrony));
        host.scrape_until(cause, |scrape| {
            scrape.get(CAUSE, &[("cause", cause), ("source", "127.0.0.9")]) == Some(1.0)
        });
        let diagnosis = &host.get("/api/v1/status").json()["diagnosis"];
        assert_eq!(diagnosis["source"], "127.0.0.9");
        host.wait_for_log("chronyd follows 127.0.0.9");
        assert_eq!(host.wait_for_log(cause)["kind"], "likely_cause");
    }
}

/// As in a paging drill. chronyd has a correction to make, and the clock shows no sign of it.
#[test]
#[ignore = "needs chronyd; run tests/run"]
fn nothing_is_said_of_a_wrong_clock_whose_daemon_and_server_are_right() {
    let right = server(2, 0.0);
    let (daemon, chrony) = following(&right);
    let (host, _peers) = fast_host(&chrony);
    host.scrape_until("it is named, and chronyd follows", |scrape| {
        scrape.value("clockskew_node_outlier", &[]) == 1.0 && scrape.sum(SOURCE, &[]) == 1.0
    });
    host.check_while("clockskew_peer_probes_total", 120, |scrape| {
        assert_eq!(scrape.get(CAUSE, &[]), None, "{scrape}");
    });

    drop(daemon);
    host.scrape_until("the daemon is dead", |scrape| {
        scrape.get(CAUSE, &[("cause", "daemon_dead")]) == Some(1.0)
    });
}
