//! Records each host's `/metrics`, and has promtool run the shipped rules over them.

#[path = "../../e2e/support/tools.rs"]
mod tools;

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::fs;

use serde_json::json;
use tempfile::NamedTempFile;

use self::tools::{repository, tool};
use super::World;

/// As in the shipped `prometheus.yml`, for rules too.
pub const SCRAPE_SECONDS: usize = 10;
const RULE_FILES: [&str; 2] = [
    "config/prometheus/recording.rules.yml",
    "config/prometheus/alerts.rules.yml",
];

pub struct Recording {
    /// Every word of the rule files. Series that they do not name would only cost time.
    wanted: HashSet<String>,
    /// Each series of each host, with its value in each scrape.
    series: BTreeMap<(usize, String), Vec<Option<f64>>>,
    scrapes: usize,
}

impl Default for Recording {
    fn default() -> Self {
        let rules = RULE_FILES.map(|file| fs::read_to_string(repository(file)).unwrap());
        let rules = rules.concat();
        assert!(!rules.contains("__name__=~"), "a rule selects by pattern");
        let words = rules.split(|it: char| !it.is_alphanumeric() && it != '_');
        Self {
            wanted: words.map(String::from).collect(),
            series: BTreeMap::new(),
            scrapes: 0,
        }
    }
}

impl Recording {
    pub fn scrape(&mut self, world: &World) {
        for host in world.hosts() {
            let text = match world.is_running(host) {
                true => world.metrics(host) + "up 1\n",
                false => "up 0\n".into(),
            };
            for (series, value) in text.lines().filter_map(|line| line.rsplit_once(' ')) {
                let name = series.split('{').next().unwrap();
                // The process metrics are those of this test.
                if self.wanted.contains(name) && !name.starts_with("process_") {
                    let values = self.series.entry((host, series.into())).or_default();
                    values.resize(self.scrapes, None);
                    values.push(Some(value.parse().unwrap()));
                }
            }
        }
        self.scrapes += 1;
    }

    pub fn keep_last(&mut self, seconds: usize) {
        let dropped = self.scrapes.saturating_sub(seconds / SCRAPE_SECONDS);
        self.scrapes -= dropped;
        self.series.retain(|_, values| {
            values.drain(..dropped.min(values.len()));
            !values.is_empty()
        });
    }

    /// Exactly these alerts must have fired at some time.
    #[track_caller]
    pub fn assert_fires(&self, alerts: &[&str]) {
        let end = format!("{}s", (self.scrapes - 1) * SCRAPE_SECONDS);
        let sample = |name| json!({"labels": format!("{{alertname={name:?}}}"), "value": 1});
        let fired = format!(r#"max_over_time(ALERTS{{alertstate="firing"}}[{end}])"#);
        // Silence means something only if the rules read these series and found them good.
        let good = r#"{__name__=~"cluster:clockskew_(ordering_)?verdict:code"}"#;
        let was_good = format!("count(avg_over_time((min({good}) == bool 0)[{end}:1m]) > 0.5)");
        let input = |((host, series), values): (&(usize, String), &Vec<_>)| json!({"series": labelled(*host, series), "values": notation(values)});
        let cases = json!({
            "rule_files": RULE_FILES.map(repository),
            "evaluation_interval": format!("{SCRAPE_SECONDS}s"),
            "tests": [{
                "interval": format!("{SCRAPE_SECONDS}s"),
                "input_series": self.series.iter().map(input).collect::<Vec<_>>(),
                "promql_expr_test": [
                    {
                        "eval_time": end,
                        "expr": format!("group by (alertname) ({fired})"),
                        "exp_samples": alerts.iter().map(sample).collect::<Vec<_>>(),
                    },
                    {"eval_time": end, "expr": was_good, "exp_samples": [{"labels": "{}", "value": 1}]},
                ],
            }],
        });
        let file = NamedTempFile::new().unwrap();
        fs::write(&file, cases.to_string()).unwrap();
        let mut promtool = tool("promtool");
        let output = promtool
            .args(["test", "rules"])
            .arg(file.path())
            .output()
            .unwrap();
        let said = [output.stdout, output.stderr].concat();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&said)
        );
    }
}

fn labelled(host: usize, series: &str) -> String {
    let target = format!(r#"job="clockskew",cluster="main",instance="host-{host}""#);
    match series.split_once('{') {
        Some((name, labels)) => format!("{name}{{{target},{labels}"),
        None => format!("{series}{{{target}}}"),
    }
}

/// A series that is missing from a scrape goes stale at once, as in Prometheus.
fn notation(values: &[Option<f64>]) -> String {
    let mut text = String::new();
    for run in values.chunk_by(|a, b| a == b) {
        match (run[0], run.len() - 1) {
            (Some(value), 0) => write!(text, "{value} "),
            (Some(value), more) => write!(text, "{value}+0x{more} "),
            (None, 0) => write!(text, "stale "),
            (None, more) => write!(text, "stale _x{more} "),
        }
        .unwrap();
    }
    text + "stale"
}
