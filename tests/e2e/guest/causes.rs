//! Faults of a real chronyd that steers the guest's clock. `faults` has the step and the pause.

use super::cluster::{BUDGET, Cluster, likely_cause};
use super::machine::OUTSIDE;
use crate::support::{Chronyd, Metrics, isolated};

const ASK_CHRONYD: &str = "[chrony]\naddress = \"127.0.0.1:323\"\n";

fn chronyd(port: u16, directives: &str) -> String {
    let server = format!("'server {OUTSIDE} port {port} minpoll -1 maxpoll -1'");
    format!("setsid chronyd -d -u root {server} {directives} & daemon=$!")
}

#[test]
#[ignore = "needs QEMU; run tests/run"]
fn a_slew_back_a_dead_daemon_and_a_wrong_server_are_told_apart() {
    isolated(|| {
        let mut cluster = Cluster::start_with(ASK_CHRONYD);
        a_clock_that_was_wrong_from_the_start_is_slewing_back(&mut cluster);
        its_daemon_dies_halfway(&mut cluster);
        a_fast_slew_to_a_wrong_servers_time_is_no_pause(&mut cluster);
    });
}

fn a_clock_that_was_wrong_from_the_start_is_slewing_back(cluster: &mut Cluster) {
    const RATE: f64 = 900e-6;
    let guest = &mut cluster.guest;
    guest.nudge(400);
    guest.run(&chronyd(123, "'maxslewrate 900' 'maxdrift 1'"));
    guest.restart_exporter();
    let scrape = guest.scrape_until("it is slewing back at full speed", |scrape| {
        let excess = scrape.get("clockskew_node_outlier_offset_seconds", &[]);
        let expected = excess.map(|offset| (offset - BUDGET) / RATE);
        let said = scrape.get("clockskew_recovery_seconds", &[]);
        likely_cause(scrape) == Some("slewing")
            && said
                .zip(expected)
                .is_some_and(|(a, b)| (a / b - 1.0).abs() < 0.25)
    });
    let pending = scrape.value("clockskew_time_source_correction_seconds", &[]);
    let offset = scrape.value("clockskew_node_outlier_offset_seconds", &[]);
    assert!((pending + offset).abs() < 0.03, "{pending} {offset}");
    scrape.value("clockskew_time_source_info", &[("source", OUTSIDE)]);
}

/// The kernel goes on slewing at the rate that it was left with, and nothing will stop it in time.
fn its_daemon_dies_halfway(cluster: &mut Cluster) {
    let guest = &mut cluster.guest;
    guest.run("kill -KILL -$daemon");
    let scrape = guest.scrape_until("the daemon is dead", |scrape| {
        likely_cause(scrape) == Some("daemon_dead")
    });
    assert_eq!(scrape.get("clockskew_recovery_seconds", &[]), None);
    assert_eq!(scrape.value("clockskew_chrony_up", &[]), 0.0);

    guest.set_clock();
    cluster.wait_for_agreement();
    assert_eq!(likely_cause(&cluster.guest.scrape()), None);
}

fn a_fast_slew_to_a_wrong_servers_time_is_no_pause(cluster: &mut Cluster) {
    let (guest, server) = (&mut cluster.guest, Chronyd::with_offset(-0.4));
    let jumps = guest.scrape().value("clockskew_node_jumps_total", &[]);
    guest.run(&chronyd(server.address.port(), ""));
    let scrape = guest.scrape_until("its server is wrong", |scrape| {
        assert_ne!(likely_cause(scrape), Some("paused"));
        likely_cause(scrape) == Some("server_wrong")
            && scrape.value("clockskew_node_jumps_total", &[]) > jumps
    });
    scrape.value("clockskew_likely_cause_info", &[("source", OUTSIDE)]);
    for node in &cluster.outside {
        assert_eq!(likely_cause(&node.scrape()), None);
    }
}
