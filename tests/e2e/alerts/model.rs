//! A fleet on paper: the series that its exporters would publish, judged by promtool.
//!
//! Times and offsets are seconds. As in a real Prometheus, each host is scraped at its own phase.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::shipped::RULE_FILES;
use crate::support::{repository, succeed, tool};

const BUDGET: f64 = 0.005;
const NEAR_ERROR: f64 = 0.000_1;
/// Sites are 80 ms apart, and one direction is 30 ms slower than the other.
const FAR_ERROR: f64 = 0.040;
const FAR_BIAS: f64 = 0.015;

pub struct Host {
    name: String,
    site: u8,
    clock: Box<dyn Fn(f64) -> f64>,
    /// `None` probes every other host.
    peers: Option<Vec<String>>,
    outlier: bool,
    scraped: bool,
}

pub fn host(name: impl Into<String>) -> Host {
    Host {
        name: name.into(),
        site: 0,
        clock: Box::new(|_| 0.0),
        peers: None,
        outlier: false,
        scraped: true,
    }
}

impl Host {
    pub fn offset(self, offset: f64) -> Self {
        self.clock(move |_| offset)
    }

    /// The offset from true time at each moment.
    pub fn clock(mut self, clock: impl Fn(f64) -> f64 + 'static) -> Self {
        self.clock = Box::new(clock);
        self
    }

    pub fn site(self, site: u8) -> Self {
        Self { site, ..self }
    }

    pub fn probing(mut self, peers: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.peers = Some(peers.into_iter().map(Into::into).collect());
        self
    }

    /// The exporter's vote names this host whenever it is over budget.
    pub fn outlier(mut self) -> Self {
        self.outlier = true;
        self
    }

    pub fn unscraped(mut self) -> Self {
        self.scraped = false;
        self
    }

    fn probes(&self, other: &Self) -> bool {
        let listed = self
            .peers
            .as_ref()
            .is_none_or(|it| it.contains(&other.name));
        listed && self.name != other.name
    }

    fn read(&self, peer: &Self, time: f64) -> Reading {
        let truth = (peer.clock)(time) - (self.clock)(time);
        let direction = f64::from(peer.site.cmp(&self.site) as i8);
        let far = peer.site != self.site;
        Reading {
            skew: truth + direction * FAR_BIAS,
            error: if far { FAR_ERROR } else { NEAR_ERROR },
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Reading {
    skew: f64,
    error: f64,
}

impl Reading {
    fn state(self) -> &'static str {
        if self.skew.abs() + self.error <= BUDGET {
            "within"
        } else if self.skew.abs() - self.error > BUDGET {
            "over"
        } else {
            "unknown"
        }
    }
}

/// A host with the peers that it probes.
struct View<'a> {
    host: &'a Host,
    peers: Vec<&'a Host>,
}

impl View<'_> {
    /// Its own clock comes last.
    fn readings(&self, time: u32) -> Vec<Reading> {
        let read = |peer: &&Host| self.host.read(peer, time.into());
        let peers = self.peers.iter().map(read);
        peers.chain([Reading::default()]).collect()
    }

    fn proven_spread(&self, time: u32) -> f64 {
        let (mut fastest, mut slowest) = (0.0_f64, 0.0_f64);
        for Reading { skew, error } in self.readings(time) {
            fastest = fastest.max(skew - error);
            slowest = slowest.min(skew + error);
        }
        fastest - slowest
    }

    fn scrape(&self, time: u32) -> BTreeMap<String, f64> {
        let mut samples = BTreeMap::new();
        let name = &self.host.name;
        let mut add = |metric: &str, labels: &str, value: f64| {
            let series = format!(r#"{metric}{{job="clockskew", instance="{name}", {labels}}}"#);
            *samples.entry(series).or_default() += value;
        };

        let mut readings = self.readings(time);
        for (peer, reading) in self.peers.iter().zip(&readings) {
            let label = format!("peer={:?}", peer.name);
            let info = format!("{label}, id={:?}", peer.name);
            add("clockskew_peer_info", &info, 1.0);
            add("clockskew_relative_skew_seconds", &label, reading.skew);
            add(
                "clockskew_relative_skew_error_seconds",
                &label,
                reading.error,
            );
            for state in ["within", "over", "unknown"] {
                let count = f64::from(state == reading.state());
                add("clockskew_peers", &format!("state={state:?}"), count);
            }
        }

        readings.sort_by(|a, b| a.skew.total_cmp(&b.skew));
        let offset = -readings[readings.len() / 2].skew;
        let named = self.host.outlier && (self.host.clock)(time.into()).abs() > BUDGET;
        let last_minute = time.saturating_sub(60)..=time;
        let peak = last_minute.fold(0.0, |peak, time| self.proven_spread(time).max(peak));
        let spread = self.proven_spread(time);
        add("up", "", 1.0);
        add("clockskew_budget_seconds", "", BUDGET);
        add("clockskew_node_info", &format!("id={name:?}"), 1.0);
        add("clockskew_node_offset_seconds", "", offset);
        add("clockskew_node_outlier", "", named.into());
        add("clockskew_offset_spread_lower_bound_seconds", "", spread);
        add("clockskew_offset_spread_peak_seconds", "", peak);
        samples
    }
}

/// Collects expectations, for [`Fleet::check`] to hand to promtool.
#[must_use]
pub struct Fleet {
    hosts: Vec<Host>,
    duration: u32,
    scrape_interval: u32,
    alert_cases: Vec<Value>,
    query_cases: Vec<Value>,
}

impl Fleet {
    pub fn new(duration: u32, hosts: impl IntoIterator<Item = Host>) -> Self {
        Self {
            hosts: hosts.into_iter().collect(),
            duration,
            scrape_interval: 10,
            alert_cases: Vec::new(),
            query_cases: Vec::new(),
        }
    }

    pub fn scraped_every(mut self, seconds: u32) -> Self {
        self.scrape_interval = seconds;
        self
    }

    /// The page stands at the end, with this summary and proven spread.
    pub fn pages(mut self, summary: &str, spread: &str) -> Self {
        let description = format!(
            "Clocks are proven at least {spread} apart, against a budget of 5ms. \
             A later write can lose to an earlier one."
        );
        self.alert_cases.push(json!({
            "eval_time": format!("{}s", self.duration),
            "alertname": "ClockSkewOverBudget",
            "exp_alerts": [{
                "exp_labels": {"severity": "critical"},
                "exp_annotations": {
                    "summary": summary,
                    "description": description,
                    "runbook": "docs/runbook.md#clockskewoverbudget",
                },
            }],
        }));
        self
    }

    /// These alerts fire at some time, and no other does.
    pub fn raises(self, alerts: &[&str]) -> Self {
        self.ever(r#"ALERTS{alertstate="firing"}"#, "alertname", alerts)
    }

    /// The values that a label of the selected series takes during the whole run.
    pub fn ever(mut self, selector: &str, label: &str, values: &[&str]) -> Self {
        let sample = |value| json!({"labels": format!("{{{label}={value:?}}}"), "value": 1});
        self.query_cases.push(json!({
            "eval_time": format!("{}s", self.duration),
            "expr": format!("group by ({label}) (max_over_time({selector}[1d]))"),
            "exp_samples": values.iter().map(sample).collect::<Vec<_>>(),
        }));
        self
    }

    #[track_caller]
    pub fn check(self) {
        let cases = json!({
            "rule_files": [repository(RULE_FILES[0]), repository(RULE_FILES[1])],
            "evaluation_interval": "10s",
            // The slowest order: the alerts read what was recorded an interval ago.
            "group_eval_order": ["clockskew.skew", "clockskew.fleet"],
            "tests": [{
                "interval": "1s",
                "input_series": self.series(),
                "alert_rule_test": self.alert_cases,
                "promql_expr_test": self.query_cases,
            }],
        });
        let file = NamedTempFile::new().unwrap();
        fs::write(&file, cases.to_string()).unwrap();
        succeed(tool("promtool").args(["test", "rules"]).arg(file.path()));
    }

    fn series(&self) -> Vec<Value> {
        let mut series = BTreeMap::new();
        let silence = vec!["_".to_owned(); self.duration as usize + 1];
        let scraped = self.hosts.iter().filter(|host| host.scraped);
        for (index, host) in (0..).zip(scraped) {
            let peers = self.hosts.iter().filter(|it| host.probes(it)).collect();
            let view = View { host, peers };
            let phase = index * 7 % self.scrape_interval;
            for time in (phase..=self.duration).step_by(self.scrape_interval as usize) {
                for (name, value) in view.scrape(time) {
                    let values = series.entry(name).or_insert_with(|| silence.clone());
                    values[time as usize] = value.to_string();
                }
            }
        }
        series
            .into_iter()
            .map(|(name, values)| json!({"series": name, "values": values.join(" ")}))
            .collect()
    }
}
