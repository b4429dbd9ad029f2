//! A server is as good as it says it is, at best.

use std::net::SocketAddr;

use super::mock::{Claims, Mock};
use super::{POLLS, assert_exits, assert_the_last_is_named, once, trio};
use crate::stored::data_directory::{DataDirectory, now_micros};
use crate::support::{Chronyd, Exporter, Metrics, exporter_command, free_address, tier_config};

const FINDING: &str = "clockskew_stored_future_timestamp_seconds";

/// A Windows domain controller that has only its own clock.
fn vague(offset: f64) -> Mock {
    Mock::start(Claims {
        version: 3,
        root_delay: 0.03125,
        root_dispersion: 10.0,
        offset,
        ..Claims::HONEST
    })
}

fn sstables_config(data: &DataDirectory) -> String {
    let path = data.path();
    format!("[sstables]\ndirectories = [{path:?}]\ninterval = '200ms'\n")
}

#[test]
fn a_vague_server_that_sides_with_the_fast_host_does_not_shift_the_blame() {
    let server = vague(0.2);
    let nodes = trio("200ms", |_| {
        (exporter_command(), tier_config([server.address]))
    });
    assert_the_last_is_named(&nodes);

    let scrape = nodes[0].scrape();
    let labels = [("server", &*server.address.to_string())];
    let claim = |name| scrape.value(&format!("clockskew_ntp_{name}_seconds"), &labels);
    assert_eq!(
        [claim("root_delay"), claim("root_dispersion")],
        [0.03125, 10.0]
    );
    assert!((claim("precision") - 2f64.powi(-20)).abs() < 2e-9);
}

#[test]
fn three_vague_servers_that_agree_do_not_shift_it_either() {
    let servers = [0.2; 3].map(vague);
    let tier = tier_config(servers.iter().map(|it| it.address));
    assert_the_last_is_named(&trio("200ms", |_| (exporter_command(), tier.clone())));
}

#[test]
fn a_vague_server_that_is_slow_makes_no_finding_of_fresh_data() {
    let (server, data) = (vague(-5.0), DataDirectory::new());
    let write = || data.add("shop/orders", 1, now_micros());
    write();
    let settings = tier_config([server.address]) + &sstables_config(&data);
    let nodes = trio("0s", |_| (exporter_command(), settings.clone()));
    let alone = Exporter::start(&settings);
    for node in [&nodes[0], &alone] {
        node.scrape_until("the server is measured and the file is read", |it| {
            it.sum("clockskew_ntp_up", &[]) == 1.0
                && it.sum("clockskew_sstable_files", &[("state", "read")]) == 1.0
        });
        node.check_while(POLLS, 10, |it| {
            write();
            assert_eq!(it.get(FINDING, &[]), None, "{it}");
        });
    }

    write();
    let (path, [a, b, _]) = (data.path().display(), nodes.each_ref().map(|it| it.peers));
    let scan = format!("scan {path} --peer={a},{b} --ntp={}", server.address);
    assert_exits(&once(exporter_command(), &scan), 0);

    data.add("shop/carts", 1, now_micros() + 3_600_000_000);
    nodes[0].scrape_until("data that is ahead is still found", |it| {
        it.get(FINDING, &[("table", "carts")]).is_some()
    });
}

/// The server has the right time, and stamps it to a sixteenth of a second.
fn assert_a_coarse_server_is_never_over(server: SocketAddr) {
    let node = Exporter::start(&tier_config([server]));
    node.scrape_until("it is measured", |it| it.ntp_offset(server).is_some());
    node.check_while(POLLS, 25, |it| {
        let offset = it.ntp_offset(server).expect("the server stays usable");
        offset.assert_holds(0.0, 1e-5);
        let status = node.get("/api/v1/status").json();
        assert_ne!(status["tier"]["servers"][0]["verdict"], "over", "{status}");
    });
    let precision = node.scrape().value("clockskew_ntp_precision_seconds", &[]);
    assert_eq!(precision, 0.0625);
    for _ in 0..3 {
        assert_exits(
            &once(exporter_command(), &format!("check --ntp={server}")),
            1,
        );
    }
}

#[test]
fn the_bound_includes_the_tick_of_a_server_that_rounds_down() {
    let server = Mock::start(Claims {
        precision: -4,
        ..Claims::HONEST
    });
    assert_a_coarse_server_is_never_over(server.address);
}

#[test]
#[ignore = "needs chronyd; run tests/run"]
fn the_bound_includes_the_tick_of_a_server_that_fills_it_with_noise() {
    let server = Chronyd::start("local stratum 1\nclockprecision 0.0625");
    assert_a_coarse_server_is_never_over(server.address);
}

#[test]
#[ignore = "needs chronyd; run tests/run"]
fn a_daemon_that_follows_its_own_clock_cannot_vouch_for_its_host() {
    // With a distance of zero it prefers its own clock to the source that gives it the offset.
    let daemons = [0.0, 0.0, 60.0].map(|offset| {
        Chronyd::with_offset_on(free_address(), offset, "local stratum 10 distance 0")
    });
    let data = DataDirectory::new();
    let write_on_the_fast_host = || data.add("shop/orders", 1, now_micros() + 60_000_000);
    let nodes = trio("60s", |n| {
        let settings = tier_config([daemons[n].address]) + &sstables_config(&data);
        (exporter_command(), settings)
    });
    for (node, daemon) in nodes.iter().zip(&daemons) {
        node.scrape_until("the daemon agrees with its host", |it| {
            let offset = it.ntp_offset(daemon.address);
            offset.is_some_and(|it| it.value.abs() + it.error < 0.005)
                && it.get("clockskew_ntp_stratum", &[]) == Some(10.0)
        });
    }
    assert_the_last_is_named(&nodes);
    assert_eq!(nodes[2].scrape().value("clockskew_ntp_witness", &[]), 0.0);

    write_on_the_fast_host();
    nodes[2].scrape_until("it finds its own future data", |it| {
        it.get(FINDING, &[]).is_some()
    });
    let (path, [a, b, _]) = (data.path().display(), nodes.each_ref().map(|it| it.peers));
    let own = daemons[2].address;
    let scan = format!("scan {path} --peer={a},{b} --ntp={own} --simulate-offset=60s");
    assert_exits(&once(exporter_command(), &scan), 2);
}
