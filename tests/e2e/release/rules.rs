//! Exporters are upgraded first: the release's rules must page on what today's export.

use std::fs;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Version, released};
use crate::alerts::shipped::target;
use crate::support::{Exporter, Metrics, Prometheus, peers_config, wait_for_within};

/// Several times what the released timings take.
const PATIENCE: Duration = Duration::from_secs(240);

fn released_prometheus(targets: Vec<Value>) -> Prometheus {
    let text = fs::read_to_string(released("config/prometheus/prometheus.yml")).unwrap();
    let mut config: Value = serde_saphyr::from_str(&text).unwrap();
    config["rule_files"] = json!([released("config/prometheus").join("*.rules.yml")]);
    config["scrape_configs"][0]["static_configs"] = targets.into();
    config["alerting"] = json!({});
    Prometheus::start(&config.to_string())
}

#[test]
#[ignore = "needs the release and Prometheus; run tests/run"]
fn the_released_rules_page_for_new_exporters_and_find_right_ones_healthy() {
    let healthy = Exporter::mesh(["0s"; 3]);
    let one_fast = Exporter::mesh(["0s", "0s", "200ms"]);
    // Only the rules can compare the last two, through the old hosts that both probe.
    let databases = [(); 2].map(|()| Version::Old.exporter("").start());
    let config = peers_config(databases.iter().map(|it| it.peers));
    let applications = ["3ms", "-3ms"].map(|it| Version::New.exporter(&config).offset(it).start());

    let hosts = [
        ("healthy", "db", &healthy[..]),
        ("one-fast", "db", &one_fast),
        ("mixed", "db", &databases),
        ("mixed", "app", &applications),
    ];
    let targets = hosts.into_iter().flat_map(|(cluster, role, nodes)| {
        let numbered = nodes.iter().enumerate();
        numbered.map(move |(n, node)| target(cluster, &format!("{role}-{n}"), node.web))
    });
    let prometheus = released_prometheus(targets.collect());

    for (cluster, name, begins, ends) in [
        ("one-fast", "ClockSkewOverBudget", "db-2 is ", "ms ahead"),
        ("one-fast", "ClockSkewOutlier", "db-2 is ", "ms ahead"),
        (
            "mixed",
            "ClockSkewOverBudget",
            "app-0 is ",
            "ahead of app-1",
        ),
    ] {
        wait_for_within(PATIENCE, &format!("{name} fires in {cluster}"), || {
            let alerts = prometheus.api("alerts", &[]);
            let mut alerts = alerts["alerts"].as_array().unwrap().iter();
            let alert = alerts.find(|it| {
                it["state"] == "firing"
                    && it["labels"]["cluster"] == cluster
                    && it["labels"]["alertname"] == name
            })?;
            let summary = alert["annotations"]["summary"].as_str().unwrap();
            assert!(summary.starts_with(begins), "{summary}");
            assert!(summary.ends_with(ends), "{summary}");
            Some(())
        });
    }
    prometheus.wait_for("cluster:clockskew_verdict:code{cluster='healthy'} == 0");
    let paged = "max_over_time(ALERTS{cluster='healthy', severity='critical'}[1h])";
    assert_eq!(prometheus.query(paged), []);
    let failed = "prometheus_rule_evaluation_failures_total";
    assert_eq!(prometheus.scrape().sum(failed, &[]), 0.0);
}
