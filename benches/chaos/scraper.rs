//! Scrapes four times a second, plants faults, and holds each answer against the truth.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use clockskew_exporter::skew::Nanos;
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::Script;
use crate::figures::{Samples, at_most};
use crate::host::Host;
use crate::peers::Peer;
use crate::support::{Metrics, Scrape, http};

const PACE: Duration = Duration::from_millis(250);
const FAULT: Nanos = Nanos::from_millis(200);
/// For a fault to show, and to stop showing.
const ROUNDS: u32 = 3;
/// A fault that has not shown by then is counted as never seen.
const HOPELESS: Duration = Duration::from_secs(20);
const ROWS: usize = 15;

struct Answer {
    seconds: f64,
    mebibytes: f64,
    descriptors: f64,
    threads: f64,
}

#[derive(Default)]
pub struct Watched {
    answers: Vec<Answer>,
    failures: BTreeMap<String, usize>,
    false_overs: usize,
    /// The rounds and the seconds until each fault was seen.
    sightings: Vec<(u32, f64)>,
    unseen: usize,
    future_writes: f64,
    last: Option<Scrape>,
}

pub fn watch(host: &Host, mut script: Script) -> Watched {
    let mut watched = Watched::default();
    while script.goes_on() {
        let calm = Instant::now() + Duration::from_secs_f64(script.dice.random_range(4.0..12.0));
        while Instant::now() < calm.min(script.end) {
            watched.scrape(host, &script, None);
        }
        let peer = host.lasting.choose(&mut script.dice).unwrap();
        let offset = *[FAULT, -FAULT].choose(&mut script.dice).unwrap();
        if Instant::now() + HOPELESS < script.end {
            watched.plant(host, &script, peer, offset);
        }
    }
    watched
}

impl Watched {
    fn plant(&mut self, host: &Host, script: &Script, peer: &Peer, offset: Nanos) {
        let (planted, round) = (Instant::now(), peer.rounds());
        peer.set_offset(offset);
        loop {
            if self.scrape(host, script, Some(peer)) {
                (self.sightings).push((peer.rounds() - round, planted.elapsed().as_secs_f64()));
                break;
            }
            if planted.elapsed() > HOPELESS {
                self.unseen += 1;
                break;
            }
        }
        let (cleared, round) = (Instant::now(), peer.rounds());
        peer.set_offset(Nanos::ZERO);
        while peer.rounds() < round + ROUNDS && cleared.elapsed() < HOPELESS {
            self.scrape(host, script, Some(peer));
        }
    }

    /// Returns whether the one peer that may be over is shown as over.
    fn scrape(&mut self, host: &Host, script: &Script, faulty: Option<&Peer>) -> bool {
        script.sleep(PACE);
        let began = Instant::now();
        let response = http::try_get(&host.url("/metrics"), &[]);
        let seconds = began.elapsed().as_secs_f64();
        let scrape = match response {
            Ok(response) if response.status == 200 => Scrape::parse(&response.body),
            failed => {
                let cause = failed.map_or_else(|it| it.to_string(), |it| it.status.to_string());
                *self.failures.entry(cause).or_default() += 1;
                return false;
            }
        };
        let value = |name| scrape.value(name, &[]);
        self.answers.push(Answer {
            seconds,
            mebibytes: value("process_resident_memory_bytes") / f64::from(1 << 20),
            descriptors: value("process_open_fds"),
            threads: value("process_threads"),
        });

        let skew = faulty.and_then(|peer| scrape.skew(peer.address));
        let is_shown =
            skew.is_some_and(|it| it.value.abs() - it.error > value("clockskew_budget_seconds"));
        let is_over = scrape.value("clockskew_verdict_code", &[("scope", "cluster")]) == 2.0;
        let (over, is_named) = (
            scrape.peers("over"),
            scrape.sum("clockskew_node_outlier", &[]) > 0.0,
        );
        self.false_overs +=
            usize::from(over > usize::from(is_shown) || is_over && faulty.is_none() || is_named);
        let future = scrape.sum("clockskew_writes_future_total", &[]);
        self.future_writes = self.future_writes.max(future);
        self.last = Some(scrape);
        is_shown && is_over && over == 1
    }

    pub fn print(&self) {
        let column =
            |answers: &[Answer], of: fn(&Answer) -> f64| Samples::from_iter(answers.iter().map(of));
        let columns: [fn(&Answer) -> f64; 4] = [
            |it| it.seconds * 1e3,
            |it| it.mebibytes,
            |it| it.descriptors,
            |it| it.threads,
        ];
        let row = |name: &str, answers: &[Answer]| {
            let cells = columns.map(|of| column(answers, of));
            let cells =
                cells.map(|it| format!("{:.1} / {:.1}", it.percentile(50), it.percentile(100)));
            println!("| {name} | {} |", cells.join(" | "));
        };
        println!(
            "\n| Median / most | Scrape, ms | MiB | Descriptors | Threads |\n|---|--:|--:|--:|--:|"
        );
        for (number, part) in (1..).zip(self.answers.chunks(self.answers.len().div_ceil(ROWS))) {
            row(&format!("Part {number}"), part);
        }
        row("Whole run", &self.answers);

        let [times, memory, descriptors, _] = columns;
        let (last, times) = (self.last.as_ref().unwrap(), column(&self.answers, times));
        println!(
            "\n- Scrapes: {}, with a p99 of {:.1} ms; failed: {:?}",
            times.len(),
            times.percentile(99),
            self.failures
        );
        let waits: Samples = self.sightings.iter().map(|&(_, seconds)| seconds).collect();
        println!(
            "- Faults seen: {}, after {:.1} s at most",
            waits.len(),
            waits.percentile(100)
        );
        for name in [
            "clockskew_panics_total",
            "clockskew_log_lines_dropped_total",
            "clockskew_commit_log_updates_total",
            "process_cpu_seconds_total",
        ] {
            println!("- At the end, `{name}`: {}", last.sum(name, &[]));
        }

        let third = self.answers.len() / 3;
        let growth = |of| {
            let median = |answers| column(answers, of).percentile(50);
            median(&self.answers[2 * third..]) / median(&self.answers[third..2 * third])
        };
        let rounds = self
            .sightings
            .iter()
            .map(|&(rounds, _)| rounds)
            .max()
            .unwrap();
        println!();
        at_most(
            "Failed scrapes",
            self.failures.values().sum::<usize>() as f64,
            0.0,
        );
        at_most("Slowest scrape, seconds", times.percentile(100) / 1e3, 1.0);
        at_most("Scrapes with a false over", self.false_overs as f64, 0.0);
        at_most("Writes falsely found future", self.future_writes, 0.0);
        at_most("Faults never seen", self.unseen as f64, 0.0);
        at_most(
            "Rounds until a fault was seen",
            rounds.into(),
            ROUNDS.into(),
        );
        at_most("Memory, last third over middle third", growth(memory), 1.05);
        at_most("Descriptors, likewise", growth(descriptors), 1.05);
    }
}
