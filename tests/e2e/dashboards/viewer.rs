//! Sends a dashboard's queries to Prometheus as Grafana would.

use std::collections::BTreeMap;
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::Value;

use super::lab::Lab;
use crate::alerts::shipped::items;

const RANGE_SECONDS: u64 = 300;

/// The latest value of each series, by its legend.
pub type Shown = BTreeMap<String, f64>;

/// Someone who has chosen these values for the variables.
pub struct Viewer<'a> {
    pub lab: &'a Lab,
    pub cluster: &'a str,
    pub instance: &'a str,
}

impl Viewer<'_> {
    /// The choices of a `label_values(selector, label)` variable.
    pub fn options(&self, variable: &Value) -> Vec<String> {
        let query = self.interpolate(&variable["query"]);
        let arguments = query.strip_prefix("label_values(").unwrap();
        let (selector, label) = arguments.trim_end_matches(')').rsplit_once(", ").unwrap();
        let endpoint = format!("label/{label}/values");
        let values = self.lab.prometheus.api(&endpoint, &[("match[]", selector)]);
        let name = |value: &Value| self.lab.with_names(value.as_str().unwrap());
        let mut options: Vec<_> = items(&values).iter().map(name).collect();
        options.sort();
        options
    }

    /// The series that one query of a panel, or an annotation, returns.
    pub fn series(&self, query: &Value) -> Vec<Value> {
        let expr = self.interpolate(&query["expr"]);
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
        let [start, end] = [RANGE_SECONDS, 0].map(|ago| (now.as_secs() - ago).to_string());
        let range = [
            ("query", &*expr),
            ("start", &start),
            ("end", &end),
            ("step", "2"),
        ];
        let data = match query["instant"].as_bool() {
            Some(true) => self.lab.prometheus.api("query", &range[..1]),
            _ => self.lab.prometheus.api("query_range", &range),
        };
        items(&data["result"]).to_vec()
    }

    pub fn show(&self, query: &Value) -> Shown {
        let mut shown = Shown::new();
        for series in self.series(query) {
            let latest = items(&series["values"]).last().unwrap_or(&series["value"]);
            let value = latest[1].as_str().unwrap().parse().unwrap();
            let legend = self.lab.with_names(&legend(query, &series["metric"]));
            let twin = shown.insert(legend, value);
            assert!(
                twin.is_none(),
                "two series share a legend: {}",
                query["expr"]
            );
        }
        shown
    }

    fn interpolate(&self, query: &Value) -> String {
        let query = query.as_str().unwrap();
        query
            .replace("$job", "clockskew")
            .replace("$cluster", self.cluster)
            .replace("$instance", self.instance)
            .replace("$peer", self.lab.address("db-0"))
            .replace("$__range", &format!("{RANGE_SECONDS}s"))
            .replace("$__rate_interval", "20s")
    }
}

/// A table has no legend, so its row stands in.
fn legend(query: &Value, labels: &Value) -> String {
    let labels: BTreeMap<String, String> = serde_json::from_value(labels.clone()).unwrap();
    if query["format"] == "table" {
        return labels.into_values().collect::<Vec<_>>().join(" ");
    }
    let format = query["legendFormat"]
        .as_str()
        .or(query["titleFormat"].as_str());
    labels
        .iter()
        .fold(format.unwrap().into(), |text, (name, value)| {
            text.replace(&format!("{{{{{name}}}}}"), value)
        })
}
