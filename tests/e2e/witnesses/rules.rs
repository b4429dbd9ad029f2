//! The fleet's verdict builds on each host's own.

use std::time::Duration;

use crate::alerts::shipped::{prometheus_config, target};
use crate::support::{Chronyd, Exporter, Prometheus, free_address, peers_config, wait_for_within};

#[test]
#[ignore = "needs chronyd and Prometheus; run tests/run"]
fn the_fleet_is_never_within_while_a_peer_is_an_ordinary_ntp_server() {
    let server = Chronyd::with_offset(0.0);
    let addresses = [(); 2].map(|()| free_address());
    let config = peers_config(addresses.into_iter().chain([server.address]));
    let nodes = addresses.map(|it| {
        Exporter::builder()
            .config(&config)
            .peers_address(it)
            .start()
    });
    let control = Exporter::mesh(["0s"; 2]);
    let clusters = [("mistaken", &nodes), ("control", &control)].into_iter();
    let targets = clusters.flat_map(|(cluster, nodes)| {
        nodes
            .iter()
            .map(move |it| target(cluster, &it.peers.to_string(), it.web))
    });
    let prometheus = Prometheus::start(&prometheus_config(targets.collect()).to_string());

    let both = "cluster:clockskew_verdict:code{cluster='mistaken'} \
                and on () count_over_time(clockskew_budget_seconds{cluster='mistaken'}[5m]) >= 3 \
                and on () cluster:clockskew_verdict:code{cluster='control'} == 0";
    wait_for_within(Duration::from_secs(180), both, || {
        prometheus.query(both).pop()
    });
    let best =
        prometheus.query("min_over_time(cluster:clockskew_verdict:code{cluster='mistaken'}[1h])");
    assert_eq!(best[0].value, 1.0);
}
