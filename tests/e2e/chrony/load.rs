//! A busy processor is not skew.

use crate::support::{
    Chronyd, Exporter, Metrics, Process, free_address, peers_config, tier_config, tool, wait_until,
};

#[test]
#[ignore = "needs chronyd and stress-ng; run tests/run"]
fn equal_clocks_under_load_are_never_over_budget() {
    let tier = Chronyd::local();
    let addresses = [(); 3].map(|()| free_address());
    let config = peers_config(addresses) + &tier_config([tier.address]);
    let nodes = addresses.map(|it| {
        Exporter::builder()
            .config(&config)
            .peers_address(it)
            .start()
    });
    let mut load = Process::spawn(tool("stress-ng").args(["--cpu", "8", "--timeout", "4s"]));

    let mut measurements = 0;
    wait_until("the load ends", || {
        for scrape in nodes.iter().map(Metrics::scrape) {
            let skews = addresses.iter().filter_map(|peer| scrape.skew(peer));
            for estimate in skews.chain(scrape.ntp_offset(tier.address)) {
                estimate.assert_holds(0.0, 1e-6);
                measurements += 1;
            }
        }
        !load.is_running()
    });
    assert!(load.wait().success());
    assert!(measurements > 10, "only {measurements} measurements");

    for scrape in nodes.iter().map(Metrics::scrape) {
        let over = [("verdict", "over")];
        assert_eq!(scrape.value("clockskew_verdict_seconds_total", &over), 0.0);
        assert_eq!(
            scrape.value("clockskew_offset_spread_peak_seconds", &[]),
            0.0
        );
        assert_eq!(scrape.sum("clockskew_peer_jumps_total", &[]), 0.0);
        assert_eq!(scrape.sum("clockskew_clock_steps_total", &[]), 0.0);
    }
}
