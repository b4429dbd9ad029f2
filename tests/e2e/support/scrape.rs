//! Prometheus's text format, parsed.

use std::collections::BTreeMap;
use std::fmt;

use super::http;
use super::wait::{PATIENCE, poll_within};

/// Anything that serves `/metrics`.
pub trait Metrics {
    /// The full address of a path, which starts with a slash.
    fn url(&self, path: &str) -> String;

    #[track_caller]
    fn scrape(&self) -> Scrape {
        let response = http::get(&self.url("/metrics"));
        assert_eq!(response.status, 200, "{}", response.body);
        Scrape::parse(&response.body)
    }

    /// The first scrape for which the condition holds. A failure shows the last one.
    #[track_caller]
    fn scrape_until(&self, what: &str, mut holds: impl FnMut(&Scrape) -> bool) -> Scrape {
        let Some(scrape) = poll_within(PATIENCE, || Some(self.scrape()).filter(&mut holds)) else {
            panic!("waited in vain for: {what}\n{}", self.scrape());
        };
        scrape
    }

    /// Checks every scrape while a counter, summed over its labels, rises by this much.
    #[track_caller]
    fn check_while(&self, counter: &str, rises_by: u32, mut check: impl FnMut(&Scrape)) -> Scrape {
        let goal = self.scrape().sum(counter, &[]) + f64::from(rises_by);
        self.scrape_until(&format!("{counter} reaches {goal}"), |scrape| {
            check(scrape);
            scrape.sum(counter, &[]) >= goal
        })
    }
}

impl Metrics for std::net::SocketAddr {
    fn url(&self, path: &str) -> String {
        format!("http://{self}{path}")
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub name: String,
    pub labels: BTreeMap<String, String>,
    pub value: f64,
}

impl Sample {
    /// A label's value; empty if it is absent, as in PromQL.
    pub fn label(&self, name: &str) -> &str {
        self.labels.get(name).map_or("", String::as_str)
    }

    fn parse(line: &str) -> Option<Self> {
        let (series, value) = line.rsplit_once(' ')?;
        let (name, mut rest) = series.split_once('{').unwrap_or((series, "}"));
        let mut labels = BTreeMap::new();
        while rest != "}" {
            let (label, quoted) = rest.split_once("=\"")?;
            let (text, after) = unquote(quoted)?;
            labels.insert(label.to_owned(), text);
            rest = after.trim_start_matches(',');
        }
        Some(Self {
            name: name.to_owned(),
            labels,
            value: value.parse().ok()?,
        })
    }
}

/// Splits at the closing quote, undoing escapes.
fn unquote(quoted: &str) -> Option<(String, &str)> {
    let mut text = String::new();
    let mut chars = quoted.chars();
    loop {
        text.push(match chars.next()? {
            '"' => return Some((text, chars.as_str())),
            '\\' => match chars.next()? {
                'n' => '\n',
                escaped => escaped,
            },
            plain => plain,
        });
    }
}

/// One reading of `/metrics`. Lookups match series that have at least the given labels.
#[derive(Clone)]
pub struct Scrape {
    pub text: String,
    pub samples: Vec<Sample>,
}

impl Scrape {
    pub fn parse(text: &str) -> Self {
        let samples = data_lines(text)
            .map(|line| Sample::parse(line).unwrap_or_else(|| panic!("bad sample: {line}")))
            .collect();
        Self {
            text: text.to_owned(),
            samples,
        }
    }

    pub fn all(&self, name: &str, labels: &[(&str, &str)]) -> Vec<&Sample> {
        self.samples
            .iter()
            .filter(|sample| sample.name == name)
            .filter(|sample| labels.iter().all(|&(key, text)| sample.label(key) == text))
            .collect()
    }

    /// The value of the one matching series, if there is one.
    #[track_caller]
    pub fn get(&self, name: &str, labels: &[(&str, &str)]) -> Option<f64> {
        let matches = self.all(name, labels);
        assert!(matches.len() < 2, "several series match: {matches:?}");
        matches.first().map(|sample| sample.value)
    }

    /// The value of a series that must be there.
    #[track_caller]
    pub fn value(&self, name: &str, labels: &[(&str, &str)]) -> f64 {
        let Some(value) = self.get(name, labels) else {
            panic!("no {name} with {labels:?} in\n{self}");
        };
        value
    }

    /// The sum of the matching series; 0 if there is none.
    pub fn sum(&self, name: &str, labels: &[(&str, &str)]) -> f64 {
        let matches = self.all(name, labels);
        matches.iter().map(|sample| sample.value).sum()
    }

    /// The value of a series about one peer.
    #[track_caller]
    pub fn peer(&self, name: &str, peer: impl fmt::Display) -> Option<f64> {
        self.get(name, &[("peer", &peer.to_string())])
    }

    /// The best stamps of the last burst to a peer.
    pub fn timestamping(&self, peer: impl fmt::Display) -> Option<&str> {
        self.peer_label("clockskew_peer_timestamping_info", peer, "mode")
    }

    /// Why a peer is down.
    pub fn down_reason(&self, peer: impl fmt::Display) -> Option<&str> {
        self.peer_label("clockskew_peer_down_info", peer, "reason")
    }

    fn peer_label(&self, name: &str, peer: impl fmt::Display, label: &str) -> Option<&str> {
        let matches = self.all(name, &[("peer", &peer.to_string())]);
        matches.first().map(|sample| sample.label(label))
    }

    /// How many peers are `within`, `over`, `unknown` or `down`.
    pub fn peers(&self, state: &str) -> usize {
        self.sum("clockskew_peers", &[("state", state)]) as usize
    }
}

impl fmt::Display for Scrape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        data_lines(&self.text).try_for_each(|line| writeln!(f, "{line}"))
    }
}

fn data_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
}
