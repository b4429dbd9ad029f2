//! The shipped configuration, in Prometheus's and Alertmanager's own tools.

use std::collections::BTreeSet;

use serde_json::Value;

use super::shipped::{self, ROUTING, items};
use crate::support::{Alertmanager, Metrics, Webhook, repository, succeed, tool, wait_for};

fn severity(alert: &str) -> String {
    let groups = shipped::groups();
    let mut rules = groups.iter().flat_map(|group| items(&group["rules"]));
    let rule = rules.find(|rule| rule["alert"] == alert).expect(alert);
    rule["labels"]["severity"].as_str().unwrap().into()
}

fn raise(alertmanager: &Alertmanager, alert: &str, labels: &[&str]) {
    succeed(
        tool("amtool")
            .arg(format!("--alertmanager.url={}", alertmanager.url("")))
            .args(["alert", "add", alert])
            .arg(format!("severity={}", severity(alert)))
            .args(labels),
    );
}

/// While `page` stands, Alertmanager holds back each of the `symptoms`.
#[track_caller]
pub fn assert_inhibits(page: &str, symptoms: &[&str]) {
    let webhook = Webhook::start();
    let alertmanager = shipped::alertmanager(&webhook);
    for alert in [page].iter().chain(symptoms) {
        raise(&alertmanager, alert, &["cluster=main"]);
    }
    wait_for(&format!("only {page} is active"), || {
        let alerts = alertmanager.alerts();
        let active = |it: &Value| it["status"]["state"] == "active";
        let right = |it: &Value| active(it) == (it["labels"]["alertname"] == page);
        (alerts.len() == 1 + symptoms.len() && alerts.iter().all(right)).then_some(())
    });
}

#[test]
#[ignore = "needs Alertmanager; run tests/run"]
fn two_zones_off_their_tiers_share_one_notification() {
    let webhook = Webhook::start();
    let alertmanager = shipped::alertmanager(&webhook);
    for zone in ["clock_zone=a", "clock_zone=b"] {
        raise(&alertmanager, "ClockSkewZoneOffTier", &[zone]);
    }
    let page = webhook.wait_for("a page", |it| it["receiver"] == "pager");
    assert_eq!(items(&page["alerts"]).len(), 2, "{page}");
}

#[test]
#[ignore = "needs Alertmanager; run tests/run"]
fn one_fast_writer_gives_one_notification_whichever_alert_comes_first() {
    const LOST: (&str, &str) = ("ClockSkewWritesLost", "cart");
    const AHEAD: (&str, &str) = ("ClockSkewWriterAhead", "cart");
    const FOUND: (&str, &str) = ("ClockSkewFutureDataFound", "cart");
    const ELSEWHERE: (&str, &str) = ("ClockSkewFutureDataFound", "orders");
    let faults: [(&[_], &[_]); 4] = [
        (&[LOST, AHEAD, FOUND], &[LOST]),
        (&[FOUND, AHEAD, LOST], &[LOST]),
        (&[AHEAD, FOUND], &[FOUND]),
        (&[ELSEWHERE, AHEAD, FOUND, LOST], &[ELSEWHERE, LOST]),
    ];
    let webhook = Webhook::start();
    let alertmanager = shipped::alertmanager(&webhook);
    for (cluster, (raised, _)) in faults.iter().enumerate() {
        for (alert, table) in *raised {
            let labels = [&format!("cluster={cluster}"), &format!("table={table}")];
            raise(&alertmanager, alert, &labels.map(String::as_str));
        }
    }

    for (cluster, (_, told)) in faults.iter().enumerate() {
        let cluster = cluster.to_string();
        let page = webhook.wait_for("a page", |it| it["commonLabels"]["cluster"] == *cluster);
        let labels = items(&page["alerts"]).iter().map(|it| &it["labels"]);
        let names = labels.map(|it| it["alertname"].as_str().zip(it["table"].as_str()).unwrap());
        assert_eq!(page["receiver"], "pager");
        assert_eq!(
            names.collect::<BTreeSet<_>>(),
            told.iter().copied().collect()
        );
    }
    // What was not told is inhibited, so it cannot follow.
    let mut active = alertmanager.alerts();
    active.retain(|it| it["status"]["state"] == "active");
    assert_eq!(
        active.len(),
        faults.iter().map(|it| it.1.len()).sum::<usize>()
    );
    assert_eq!(webhook.notifications().len(), faults.len());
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
