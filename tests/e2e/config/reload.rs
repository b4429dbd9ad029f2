//! SIGHUP.

use std::fs;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};

use crate::support::{
    ANY_PORT, Exporter, Metrics, PATIENCE, Process, Scrape, Signal, exporter_command, free_address,
    peers_config, wait_until,
};

const RELOADED: &str = "clockskew_config_last_reload_successful";

fn probes(scrape: &Scrape, peer: &Exporter) -> f64 {
    let probes = scrape.peer("clockskew_peer_probes_total", peer.peers);
    probes.unwrap_or_default()
}

#[test]
fn peers_that_stay_keep_their_history() {
    let [stays, leaves, joins] = [(); 3].map(|()| Exporter::start(""));
    let node = Exporter::start(&peers_config([stays.peers, leaves.peers]));
    let before = node.scrape_until("several rounds", |it| probes(it, &stays) > 20.0);

    // No round is due for an hour, so what is known of the old peer can only be history.
    let slow = peers_config([stays.peers, joins.peers]).replace("200ms", "1h");
    node.reload(format!("budget = '2s'\n{slow}"));
    let after = node.scrape_until("the new peer is measured", |it| {
        it.peer("clockskew_peer_up", joins.peers) == Some(1.0)
    });

    assert!(probes(&after, &stays) >= probes(&before, &stays));
    assert_eq!(after.peer("clockskew_peer_up", stays.peers), Some(1.0));
    assert!(!after.text.contains(&format!("\"{}\"", leaves.peers)));
    assert_eq!(after.value("clockskew_budget_seconds", &[]), 2.0);
    let id = |scrape: &Scrape| scrape.all("clockskew_node_info", &[])[0].clone();
    assert_eq!(id(&after), id(&before));
}

#[test]
fn a_longer_interval_does_not_revive_a_dead_peer() {
    let peer = Exporter::start("");
    let config = peers_config([peer.peers]);
    let node = Exporter::start(&config);
    node.scrape_until("it is up", |it| it.peers("within") == 1);
    drop(peer);
    node.scrape_until("it is down", |it| it.peers("down") == 1);

    node.reload(format!("budget = '2s'\n{}", config.replace("200ms", "1h")));
    let after = node.scrape_until("the reload", |it| {
        it.value("clockskew_budget_seconds", &[]) == 2.0
    });
    assert_eq!(after.peers("down"), 1, "{after}");
}

#[test]
fn a_bad_file_changes_nothing_and_says_why() {
    let peer = Exporter::start("");
    let good = peers_config([peer.peers]);
    let node = Exporter::start(&good);

    for (bad, why) in [
        (
            Some("budget = '9s'\n[peers]\ntimeout = 1"),
            "config.toml:3: peers.timeout: expected a duration with a unit",
        ),
        (
            Some("budget = '9s'\nweb.config_file = 'absent.yml'"),
            "absent.yml",
        ),
        (None, "config.toml: No such file"),
    ] {
        match bad {
            Some(text) => fs::write(node.config_path(), text).unwrap(),
            None => fs::remove_file(node.config_path()).unwrap(),
        }
        node.signal(Signal::SIGHUP);
        assert_eq!(node.wait_for_log(why)["level"], "ERROR");
        let refused = probes(&node.scrape(), &peer);
        let scrape = node.scrape_until("probing goes on", |it| probes(it, &peer) > refused);
        assert_eq!(scrape.value(RELOADED, &[]), 0.0);
        assert_eq!(scrape.value("clockskew_budget_seconds", &[]), 0.005);

        node.reload(&good);
        node.scrape_until("a good file is taken", |it| it.value(RELOADED, &[]) == 1.0);
    }
}

#[test]
fn a_new_listen_address_is_said_to_need_a_restart() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let listen_on = |web: SocketAddr| {
        let config = format!("web.listen = '{web}'\npeers.listen = '{ANY_PORT}'");
        fs::write(&file, config).unwrap();
    };
    let first = free_address();
    listen_on(first);
    let mut node = Process::spawn(exporter_command().arg("--config.file").arg(file.path()));
    let logged = |text| move |node: &Process| node.stderr().contains(text).then_some(());
    node.wait_for("it listens", logged("listening"));

    listen_on(free_address());
    node.signal(Signal::SIGHUP);
    node.wait_for("it warns", logged("a new listen address needs a restart"));
    assert_eq!(first.scrape().value(RELOADED, &[]), 1.0);
}

#[test]
fn replacing_the_peers_a_thousand_times_leaves_nothing_behind() {
    // It answers on every loopback address, so that each generation has a peer with measurements.
    let everywhere = (Ipv4Addr::UNSPECIFIED, 0).into();
    let peer = Exporter::builder().peers_address(everywhere).start();
    let node = Exporter::start("");

    let replace = |generation: u16| {
        let [high, low] = generation.to_be_bytes();
        let ip = Ipv4Addr::new(127, 1, high, low);
        let silent = UdpSocket::bind((ip, 0)).unwrap();
        let live = SocketAddr::from((ip, peer.peers.port()));
        let peers = peers_config([live, silent.local_addr().unwrap()]);
        node.reload(format!("{peers}files = ['absent-{generation}.json']"));
        silent.set_read_timeout(Some(PATIENCE)).unwrap();
        silent.recv(&mut [0; 128]).expect("a probe");
        live
    };
    let footprint = |generations: std::ops::Range<u16>| {
        let live = generations.fold(ANY_PORT, |_, generation| replace(generation));
        let scrape = node.scrape_until("the last generation is tried", |it| {
            it.peer("clockskew_peer_up", live) == Some(1.0)
        });
        for name in ["clockskew_peer_up", "clockskew_peer_probes_total"] {
            assert_eq!(scrape.all(name, &[]).len(), 2);
        }
        assert!(scrape.all("clockskew_discovery_up", &[]).len() <= 1);
        wait_until("old sockets are closed", || {
            node.scrape().value("process_open_fds", &[]) < 30.0
        });
        (scrape.samples.len(), node.process.resident_bytes())
    };

    let (early_series, early_bytes) = footprint(0..200);
    let (series, bytes) = footprint(200..1_200);
    eprintln!("series {early_series} -> {series}, bytes {early_bytes} -> {bytes}");
    // A few series come and go with what is proven about drift and the time daemon.
    assert!(series < early_series + 20, "{early_series} -> {series}");
    assert!(bytes < early_bytes + (1 << 20), "{early_bytes} -> {bytes}");
}
