//! Scrapes a modelled world, and holds the rules to what is expected of it.
//!
//! As in a real Prometheus, each host is scraped at its own phase.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::engine;
use super::model::{Exporter, Host, Link, View, World};
use crate::alerts::routing;
use crate::alerts::shipped::{RULE_FILES, RUNBOOK, items, yaml};

pub const PAGE: &str = "ClockSkewOverBudget";
pub const OUTLIER: &str = "ClockSkewOutlier";
pub const NEAR: &str = "ClockSkewNearBudget";
pub const FIRING: &str = r#"ALERTS{alertstate="firing"}"#;
pub const VERDICT: &str = "cluster:clockskew_verdict:code";

/// Collects expectations, for [`Fleet::check`] to hand to the engine.
#[must_use]
pub struct Fleet {
    world: World,
    duration: u32,
    scrape_interval: u32,
    evaluation_interval: u32,
    replicas: &'static [&'static str],
    alert_cases: Vec<Value>,
    query_cases: Vec<Value>,
}

impl Fleet {
    /// Sites are 60 ms apart in round trip, and are not declared.
    pub fn new(duration: u32, hosts: impl IntoIterator<Item = Host>) -> Self {
        Self {
            world: World {
                hosts: hosts.into_iter().collect(),
                link: |_| Some([0.03; 2]),
                zoned: false,
            },
            duration,
            scrape_interval: 10,
            evaluation_interval: 10,
            replicas: &[""],
            alert_cases: Vec::new(),
            query_cases: Vec::new(),
        }
    }

    pub fn zoned(mut self) -> Self {
        self.world.zoned = true;
        self
    }

    pub fn link(mut self, link: Link) -> Self {
        self.world.link = link;
        self
    }

    pub fn scraped_every(mut self, seconds: u32) -> Self {
        self.scrape_interval = seconds;
        self
    }

    pub fn evaluated_every(mut self, seconds: u32) -> Self {
        self.evaluation_interval = seconds;
        self
    }

    /// Two servers scrape and record into one store, each under its own `replica` label.
    pub fn replicated(mut self) -> Self {
        self.replicas = &["0", "1"];
        self
    }

    /// The page stands at the end, with this summary and proven spread.
    pub fn pages(self, summary: &str, spread: &str) -> Self {
        let description = format!(
            "Clocks are proven at least {spread} apart, against a budget of 5ms. \
             A later write can lose to an earlier one."
        );
        let labels = json!({"severity": "critical"});
        self.stands(PAGE, &[(labels, summary)], &description)
    }

    /// At the end this alert stands with just these labels and summaries.
    pub fn stands(mut self, name: &str, alerts: &[(Value, &str)], description: &str) -> Self {
        let anchor = name.to_lowercase();
        let alert = |(labels, summary): &(Value, &str)| {
            json!({"exp_labels": labels, "exp_annotations": {
                "summary": summary,
                "description": description,
                "runbook": format!("docs/runbook.md#{anchor}"),
                "runbook_url": format!("{RUNBOOK}#{anchor}"),
            }})
        };
        self.alert_cases.push(json!({
            "eval_time": format!("{}s", self.duration),
            "alertname": name,
            "exp_alerts": alerts.iter().map(alert).collect::<Vec<_>>(),
        }));
        self
    }

    /// The alert fired once, without a break, and this tells whether it still does at the end.
    pub fn fires_once(self, name: &str, stands: bool) -> Self {
        let firing = format!(r#"group(ALERTS{{alertstate="firing", alertname="{name}"}})"#);
        let span = format!("[{}s:{}s]", self.duration, self.evaluation_interval);
        let changes = format!("changes(({firing} or vector(0)){span})");
        self.ends(&changes, &[("", if stands { 1.0 } else { 2.0 })])
    }

    /// These alerts fire at some time, and no other does.
    pub fn raises(self, alerts: &[&str]) -> Self {
        self.ever(FIRING, "alertname", alerts)
    }

    /// The first of these alerts fires. No others do but the rest, which start after it, end before
    /// it, and are inhibited by it in a real Alertmanager.
    pub fn notifies_once(self, alerts: &[&str]) -> Self {
        routing::assert_inhibits(alerts[0], &alerts[1..]);
        let (step, names) = (self.evaluation_interval, alerts.join("|"));
        let first = format!(
            r#"ALERTS{{alertstate="firing", alertname="{}"}}"#,
            alerts[0]
        );
        let stray = format!(r#"ALERTS{{alertstate="firing", alertname!~"{names}"}}"#);
        let span = format!("[{}s:{step}s]", self.duration);
        let alone = format!(
            "{FIRING} unless on (alertname) {first} unless on () ({first} and {first} offset {step}s)"
        );
        self.ends(
            &format!("count(max_over_time({first}[1d])) > bool 0"),
            &[("", 1.0)],
        )
        .ever(&stray, "alertname", &[])
        .ends(
            &format!("group by (alertname) (max_over_time(({alone}){span}))"),
            &[],
        )
    }

    /// The values that a label of the selected series takes during the whole run.
    pub fn ever(self, selector: &str, label: &str, values: &[&str]) -> Self {
        let labels: Vec<_> = values.iter().map(|it| format!("{label}={it:?}")).collect();
        let samples: Vec<_> = labels.iter().map(|it| (it.as_str(), 1.0)).collect();
        let query = format!("group by ({label}) (max_over_time({selector}[1d]))");
        self.ends(&query, &samples)
    }

    /// The labels and values that a query gives at the end, apart from any name or replica.
    pub fn ends(mut self, query: &str, samples: &[(&str, f64)]) -> Self {
        let sample = |&(labels, value)| json!({"labels": format!("{{{labels}}}"), "value": value});
        self.query_cases.push(json!({
            "eval_time": format!("{}s", self.duration),
            "expr": format!("max without (replica) (1 * ({query}))"),
            "exp_samples": samples.iter().map(sample).collect::<Vec<_>>(),
        }));
        self
    }

    #[track_caller]
    pub fn check(self) {
        let rules = NamedTempFile::new().unwrap();
        fs::write(&rules, json!({"groups": self.groups()}).to_string()).unwrap();
        let groups = self.groups();
        // The slowest order: each group reads what the others recorded an interval ago.
        let order: Vec<_> = groups.iter().rev().map(|group| &group["name"]).collect();
        let cases = json!({
            "rule_files": [rules.path()],
            "evaluation_interval": format!("{}s", self.evaluation_interval),
            "group_eval_order": order,
            "tests": [{
                "interval": "1s",
                "input_series": self.series(),
                "alert_rule_test": self.alert_cases,
                "promql_expr_test": self.query_cases,
            }],
        });
        engine::check(&cases.to_string());
    }

    fn groups(&self) -> Vec<Value> {
        let [recording, alerts] = [0, 1].map(|n| items(&yaml(RULE_FILES[n])["groups"]).to_vec());
        let mut groups = Vec::new();
        for replica in self.replicas {
            for mut group in recording.clone() {
                if !replica.is_empty() {
                    group["name"] = format!("{}.{replica}", group["name"].as_str().unwrap()).into();
                    for rule in group["rules"].as_array_mut().unwrap() {
                        rule["labels"]["replica"] = json!(replica);
                    }
                }
                groups.push(group);
            }
        }
        [groups, alerts].concat()
    }

    fn series(&self) -> Vec<Value> {
        let (world, mut series) = (&self.world, Vec::new());
        let scraped = (world.hosts.iter()).filter(|host| host.exporter != Exporter::Unscraped);
        for (index, host) in (0..).zip(scraped) {
            let mut values = BTreeMap::<_, Vec<String>>::new();
            let (step, phase) = (
                self.scrape_interval as usize,
                index * 7 % self.scrape_interval,
            );
            for time in (phase..=self.duration).step_by(step) {
                let scrape = View { world, host, time }.scrape();
                for key in scrape.keys() {
                    values.entry(key.clone()).or_default();
                }
                for (key, values) in &mut values {
                    values.resize(time as usize, "_".into());
                    values.push(scrape.get(key).map_or("stale".into(), f64::to_string));
                }
            }
            for ((metric, labels), values) in values {
                series.extend(self.replicas.iter().map(|replica| {
                    let mut target = format!(r#"job="clockskew",instance="{}","#, host.name);
                    if !replica.is_empty() {
                        target += &format!(r#"replica="{replica}",rack="{index}","#);
                    }
                    let labels = format!("{target}{labels}");
                    let name = format!("{metric}{{{}}}", labels.trim_end_matches(','));
                    json!({"series": name, "values": values.join(" ")})
                }));
            }
        }
        series
    }
}
