//! Hours of a fleet's series, written straight into Prometheus's storage. Times are in seconds
//! from `MIDNIGHT`.

#![allow(dead_code, reason = "the tests and the benchmark each use a part")]

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::Path;

use tempfile::NamedTempFile;

use crate::support::tool;

/// 2026-01-01T00:00:00Z.
pub const MIDNIGHT: i64 = 1_767_225_600;
pub const INTERVAL: i64 = 10;
/// promtool reads its whole input for each block, so it is given one block at a time.
const BLOCK: i64 = 7_200;

type Value = Box<dyn Fn(i64) -> Option<f64>>;

/// Hosts named `host-0`, `host-1` and so on, with a budget of 5 ms.
#[derive(Default)]
pub struct Fleet {
    cluster: String,
    hosts: usize,
    faults: Vec<Fault>,
    /// A host cannot be scraped.
    outages: Vec<(usize, Range<i64>)>,
    /// A host is not even tried.
    absences: Vec<(usize, Range<i64>)>,
    unproven: Range<i64>,
    extras: Vec<(usize, String, Value)>,
}

struct Fault {
    during: Range<i64>,
    size: f64,
}

impl Fleet {
    pub fn new(cluster: &str, hosts: usize) -> Self {
        Self {
            cluster: cluster.into(),
            hosts,
            ..Self::default()
        }
    }

    /// Every host proves this spread, and names nobody.
    pub fn spread(mut self, during: Range<i64>, size: f64) -> Self {
        self.faults.push(Fault { during, size });
        self
    }

    /// The same, but one host names itself.
    pub fn outlier(self, host: usize, during: Range<i64>, offset: f64) -> Self {
        let fleet = self.spread(during.clone(), offset.abs());
        fleet.steady(
            host,
            "clockskew_node_outlier_offset_seconds",
            during,
            offset,
        )
    }

    pub fn outage(mut self, host: usize, during: Range<i64>) -> Self {
        self.outages.push((host, during));
        self
    }

    pub fn absent(mut self, hosts: Range<usize>, during: Range<i64>) -> Self {
        self.absences
            .extend(hosts.map(|host| (host, during.clone())));
        self
    }

    pub fn unproven(self, unproven: Range<i64>) -> Self {
        Self { unproven, ..self }
    }

    /// `series` is a metric's name, and any labels of its own.
    pub fn with(
        mut self,
        host: usize,
        series: &str,
        value: impl Fn(i64) -> Option<f64> + 'static,
    ) -> Self {
        self.extras.push((host, series.into(), Box::new(value)));
        self
    }

    pub fn steady(self, host: usize, series: &str, during: Range<i64>, value: f64) -> Self {
        self.with(host, series, move |time| {
            during.contains(&time).then_some(value)
        })
    }

    /// The spread of the worst fault in this time, over a little noise.
    fn proven(&self, host: usize, time: Range<i64>) -> f64 {
        let overlaps = |it: &&Fault| it.during.start < time.end && time.start < it.during.end;
        let size = self
            .faults
            .iter()
            .filter(overlaps)
            .map(|it| it.size)
            .fold(0.0, f64::max);
        let noise = (time.end * 7_919 + host as i64 * 104_729) % 50_000;
        size + noise as f64 / 1e9
    }

    fn write(&self, out: &mut impl Write, host: usize, during: Range<i64>) {
        let own = |spans: &[(usize, Range<i64>)]| {
            let spans = Vec::from_iter(
                spans
                    .iter()
                    .filter(|it| it.0 == host)
                    .map(|it| it.1.clone()),
            );
            move |time| spans.iter().any(|span| span.contains(&time))
        };
        let (is_absent, is_down) = (own(&self.absences), own(&self.outages));
        let mut write = |series: &str, value: &dyn Fn(i64) -> Option<f64>| {
            let (name, own) = series
                .trim_end_matches('}')
                .split_once('{')
                .unwrap_or((series, ""));
            let cluster = self
                .cluster
                .replace('\\', r"\\")
                .replace('"', "\\\"")
                .replace('\n', r"\n");
            let labels =
                format!(r#"job="clockskew",cluster="{cluster}",instance="host-{host}",{own}"#);
            let series = format!("{name}{{{}}}", labels.trim_end_matches(','));
            let first = during.start + host as i64 % INTERVAL;
            for time in (first..during.end).step_by(INTERVAL as usize) {
                let is_scraped = !is_absent(time) && (name == "up" || !is_down(time));
                if let Some(value) = value(time).filter(|_| is_scraped) {
                    writeln!(out, "{series} {value} {}", MIDNIGHT + time).unwrap();
                }
            }
        };
        let now = |time| self.proven(host, time..time + 1);
        let verdict = |time| match now(time) > 0.005 {
            true => 2.0,
            false => f64::from(self.unproven.contains(&time)),
        };
        write("up", &|time| Some(f64::from(!is_down(time))));
        write("clockskew_budget_seconds", &|_| Some(0.005));
        write(r#"clockskew_verdict_code{scope="ordering"}"#, &|time| {
            Some(verdict(time))
        });
        write("clockskew_offset_spread_lower_bound_seconds", &|time| {
            Some(now(time))
        });
        write("clockskew_offset_spread_upper_bound_seconds", &|time| {
            Some(now(time) + 0.000_4)
        });
        write("clockskew_offset_spread_peak_seconds", &|time| {
            Some(self.proven(host, time - 60..time + 1))
        });
        for (_, series, value) in self.extras.iter().filter(|it| it.0 == host) {
            write(series, value);
        }
    }
}

/// Fills a storage folder with the first `seconds` of the day.
pub fn store(fleets: &[Fleet], seconds: i64, storage: &Path) {
    for start in (0..seconds).step_by(BLOCK as usize) {
        let file = NamedTempFile::new().unwrap();
        let mut out = BufWriter::new(File::create(&file).unwrap());
        for fleet in fleets {
            (0..fleet.hosts)
                .for_each(|host| fleet.write(&mut out, host, start..seconds.min(start + BLOCK)));
        }
        writeln!(out, "# EOF").unwrap();
        out.flush().unwrap();
        let mut promtool = tool("promtool");
        promtool.args(["tsdb", "create-blocks-from", "openmetrics"]);
        let output = promtool.arg(file.path()).arg(storage).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
}
