//! The checks of Prometheus's and Alertmanager's own tools.

use super::shipped::{self, ROUTING, items};
use crate::support::{repository, succeed, tool};

#[test]
#[ignore = "needs promtool; run tests/run"]
fn every_rule_passes_its_promtool_cases() {
    let files = shipped::case_files();
    assert!(!files.is_empty());
    for file in files {
        succeed(tool("promtool").args(["test", "rules"]).arg(file));
    }
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn the_scrape_configuration_is_valid() {
    let config = repository("config/prometheus/prometheus.yml");
    succeed(tool("promtool").args(["check", "config"]).arg(config));
}

#[test]
#[ignore = "needs amtool; run tests/run"]
fn only_critical_alerts_reach_the_pager() {
    for group in shipped::groups() {
        for rule in items(&group["rules"]) {
            let Some(alert) = rule["alert"].as_str() else {
                continue;
            };
            let severity = rule["labels"]["severity"].as_str().unwrap();
            let receiver = succeed(
                tool("amtool")
                    .args(["config", "routes", "test", "--config.file"])
                    .arg(repository(ROUTING))
                    .args([format!("alertname={alert}"), format!("severity={severity}")]),
            );
            let expected = match severity {
                "critical" => "pager",
                _ => "tickets",
            };
            assert_eq!(receiver.trim(), expected, "{alert}");
        }
    }
}
