//! A writer that is 30 ms fast and runs no exporter, and a right one that writes the same cells.

use std::thread::sleep;
use std::time::{Duration, Instant};

use scylla::statement::prepared::PreparedStatement;

use crate::following::counts;
use crate::lab::{Application, exporters, now_micros, verdict};
use crate::servers::Cassandra;
use crate::shipped::{Monitoring, items, target};
use crate::support::Metrics;

const FAST_MICROS: i64 = 30_000;
const TRIALS: i64 = 1_000;
const PAGES: u64 = 3;

pub fn run() {
    let nodes = [Cassandra::start("")];
    let application = Application::new(&nodes);
    counted(&nodes, &application);
    let times = (0..PAGES).map(|round| time_to_page(&nodes, &application, round));
    let slowest = times.fold(0.0, f64::max);
    println!(
        "- Slowest page: {slowest:.0} s; target under 60 s: {}",
        verdict(slowest < 60.0)
    );
}

struct Cells<'a> {
    application: &'a Application,
    write: PreparedStatement,
    read: PreparedStatement,
}

impl<'a> Cells<'a> {
    fn new(application: &'a Application, table: &str) -> Self {
        application.define(&format!(
            "CREATE TABLE shop.{table} (k bigint PRIMARY KEY, v bigint)"
        ));
        let write = format!("UPDATE shop.{table} USING TIMESTAMP ? SET v = ? WHERE k = ?");
        Self {
            application,
            write: application.prepare(&write),
            read: application.prepare(&format!("SELECT v FROM shop.{table} WHERE k = ?")),
        }
    }

    /// The right client writes as soon as the fast one is answered. Whether its value is lost.
    fn trial(&self, key: i64) -> bool {
        for (value, lead) in [(1_i64, FAST_MICROS), (2, 0)] {
            (self.application).execute(&self.write, (now_micros() + lead, value, key));
        }
        self.application.execute(&self.read, (key,)) != Some(2)
    }
}

fn counted(nodes: &[Cassandra], application: &Application) {
    let (cells, [exporter, _peers @ ..]) = (Cells::new(application, "counted"), exporters(nodes));
    let mut lost = 0;
    for key in 0..TRIALS {
        lost += u32::from(cells.trial(key));
        sleep(Duration::from_millis(10));
    }
    sleep(Duration::from_secs(5));
    let [_, shadowed, late] = counts(&exporter.scrape(), &[("table", "counted")]);
    let share = f64::from(shadowed) / f64::from(lost);
    println!(
        "- {lost} of {TRIALS} updates were lost; {shadowed} counted as shadowed, {late} as late"
    );
    println!(
        "- Counted: {share:.3}; target at least 0.90: {}",
        verdict(share >= 0.9)
    );
}

/// With the shipped rules, routing and timings, from the writer's first write.
fn time_to_page(nodes: &[Cassandra], application: &Application, round: u64) -> f64 {
    let table = format!("paged_{round}");
    let (cells, exporters) = (Cells::new(application, &table), exporters(nodes));
    let hosts = exporters.iter().zip(["db-1", "db-2", "db-3"]);
    let monitoring = Monitoring::start(
        hosts
            .map(|(it, name)| target("main", name, it.web))
            .collect(),
    );
    monitoring.prometheus.wait_for("count(up == 1) == 3");
    // Another phase of the scrapes and evaluations each time.
    sleep(Duration::from_secs(10) * round as u32 / PAGES as u32);

    let began = Instant::now();
    for key in 0..600 {
        cells.trial(key);
        sleep(Duration::from_millis(200));
        let notifications = monitoring.webhook.notifications();
        let pages = notifications.iter().filter(|it| it["receiver"] == "pager");
        let mut alerts = pages.flat_map(|page| items(&page["alerts"]));
        if let Some(alert) = alerts.find(|it| it["labels"]["alertname"] == "ClockSkewWritesLost") {
            assert_eq!(alert["labels"]["table"], table);
            let seconds = began.elapsed().as_secs_f64();
            println!(
                "- After {seconds:.0} s: {}",
                alert["annotations"]["summary"]
            );
            return seconds;
        }
    }
    panic!("no page in two minutes");
}
