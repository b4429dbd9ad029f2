//! What the page says of its own host.

use super::{Tab, inspect};
use crate::chrony::tracking::{fast_host, following, server};
use crate::support::{Exporter, Metrics, peers_config};

#[test]
#[ignore = "needs Chromium and chronyd; run tests/run"]
fn a_wrong_host_shows_its_likely_cause_its_gate_and_what_chronyd_follows() {
    let wrong = server(9, 0.2);
    let (daemon, chrony) = following(&wrong);
    let (host, peers) = fast_host(&chrony);
    let mut tab = Tab::open(&host.url("/"));
    let cause = "Likely cause. This host is off because its server 127.0.0.9 is wrong";
    tab.wait_for_text(".notice:first-child", cause);
    tab.wait_for_text(".notice", "The gate is shut");
    let facts = tab.text("#host");
    for fact in [
        "Gate shut: this host is 200 ms ahead of its peers",
        "chronyd follows 127.0.0.9, at stratum 3 Its last update",
    ] {
        assert!(facts.contains(fact), "{facts}");
    }
    inspect(&mut tab, "cause");

    let right = Exporter::start(&(peers_config([host.peers, peers[0].peers]) + &chrony));
    let mut other = Tab::open(&right.url("/"));
    let notices = other.wait_for_text(".notice", "Its own status page may say why");
    assert!(!notices.contains("gate") && !notices.contains("Likely"));
    assert!(other.text("#host").contains("Gate open"));
    other.wait_for_text("#host", "Correction pending +200 ms");

    drop(daemon);
    tab.wait_for_text("#host", "chronyd has exited");
    tab.wait_for_text(".notice", "its time daemon has stopped");
}
