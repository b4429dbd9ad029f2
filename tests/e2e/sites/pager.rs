//! What the person on call gets.

use std::time::Duration;

use serde_json::Value;

use crate::alerts::shipped::{Monitoring, items};
use crate::support::wait_for_within;

/// Several times what the shipped timings take.
const PATIENCE: Duration = Duration::from_secs(240);

#[track_caller]
pub fn wait_until(monitoring: &Monitoring, query: &str) {
    wait_for_within(PATIENCE, query, || monitoring.prometheus.query(query).pop());
}

/// The one alert of the first notification, which must be this page.
#[track_caller]
pub fn page(monitoring: &Monitoring, name: &str) -> Value {
    let first = wait_for_within(PATIENCE, "a notification", || {
        monitoring.webhook.notifications().into_iter().next()
    });
    let [alert] = items(&first["alerts"]) else {
        panic!("not one alert: {first}");
    };
    assert_eq!(
        [&first["receiver"], &alert["labels"]["alertname"]],
        ["pager", name],
        "{first}"
    );
    alert.clone()
}

/// Checks a summary of the form `<before> <size>ms <after>`, and returns the size.
#[track_caller]
pub fn milliseconds(alert: &Value, before: &str, after: &str) -> f64 {
    let summary = alert["annotations"]["summary"].as_str().unwrap();
    let size = summary
        .strip_prefix(before)
        .and_then(|rest| rest.strip_suffix(after)?.trim().strip_suffix("ms"));
    size.expect(summary).parse().unwrap()
}

/// Waits until each critical alert that has begun is firing. Then all but the page must be
/// inhibited, so none of them can become a second notification.
#[track_caller]
pub fn assert_it_stays_the_only_one(monitoring: &Monitoring, page: &Value) {
    let name = &page["labels"]["alertname"];
    wait_until(
        monitoring,
        &format!(
            "ALERTS{{alertname={name}, alertstate='firing'}} offset 40s \
             unless on () ALERTS{{severity='critical', alertstate='pending'}}"
        ),
    );
    let mut active = monitoring.alertmanager.alerts();
    active.retain(|alert| alert["status"]["state"] != "suppressed");
    let active: Vec<_> = active.iter().map(|alert| &alert["labels"]).collect();
    assert_eq!(active, [&page["labels"]]);
    let notifications = monitoring.webhook.notifications();
    assert_eq!(notifications.len(), 1, "{notifications:?}");
}
