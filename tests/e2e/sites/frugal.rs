//! `per_peer = false`, above the mesh limit.

use serde_json::json;

use super::pager::{milliseconds, page, wait_until};
use crate::alerts::shipped::{Monitoring, target};
use crate::support::{Chronyd, Exporter, free_address};

#[test]
#[ignore = "needs chronyd, Prometheus and Alertmanager; run tests/run"]
fn three_zones_take_at_most_100_series_a_host_and_still_page() {
    const HOSTS: usize = 36;
    const BAD: usize = 7;
    let servers = [0.0; 3].map(Chronyd::with_offset);
    let addresses = [(); HOSTS].map(|()| free_address());
    let zoned = addresses.iter().zip(["a", "b", "c"].iter().cycle());
    let list: Vec<_> = zoned
        .map(|(at, zone)| json!({"address": at, "zone": zone}))
        .collect();
    let config = json!({
        "metrics": {"per_peer": false},
        "peers": {"targets": list, "witnesses": 16, "interval": "3s", "timeout": "3s"},
        "ntp": {"servers": servers.each_ref().map(|it| it.address)},
    });
    let config = toml::to_string(&config).unwrap();
    let start = |(n, &address)| {
        let host = Exporter::builder().config(&config).peers_address(address);
        host.offset(if n == BAD { "200ms" } else { "0s" }).start()
    };
    let hosts: Vec<_> = addresses.iter().enumerate().map(start).collect();
    let targets = hosts.iter().enumerate();
    let targets = targets.map(|(n, host)| target("main", &format!("db-{n}"), host.web));
    let monitoring = Monitoring::start(targets.collect());

    let size = milliseconds(
        &page(&monitoring, "ClockSkewOverBudget"),
        "db-7 is",
        "ahead",
    );
    assert!((199.0..201.0).contains(&size), "{size}");

    // Only a host that has measured all it should has its full number of series.
    wait_until(
        &monitoring,
        &format!(
            "count(sum by (instance) (clockskew_peers{{state!='down'}}) >= 15 \
               unless on (instance) clockskew_peers{{state='down'}} > 0 \
               and on (instance) clockskew_ntp_servers{{state='usable'}} == 3 \
               and on (instance) count by (instance) (clockskew_order_margin_seconds) == 2 \
             ) == {HOSTS}"
        ),
    );
    let most = monitoring.prometheus.query("max(scrape_samples_scraped)")[0].value;
    println!("at most {most} series a host");
    assert!(most <= 100.0, "{most}");
}
