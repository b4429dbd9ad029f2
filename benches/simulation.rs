//! The simulation at full size. See `docs/simulation.md`.

#[path = "../tests/sim/world/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
mod world;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};
use std::{panic, thread};

use clap::{Parser, Subcommand};
use clockskew_exporter::skew::Nanos;
use world::quiet::Quiet;
use world::replay::Recording;
use world::{Tally, World, chaos, fleet, ms};

const DAY: f64 = 86_400.0;

#[derive(Parser)]
struct Arguments {
    /// Without one, runs a thousand node-days of histories and then the fleets.
    #[command(subcommand)]
    part: Option<Part>,
    /// Cargo adds this.
    #[arg(long, global = true, hide = true)]
    bench: bool,
}

#[derive(Subcommand)]
enum Part {
    /// Random clusters with random faults.
    Histories(Histories),
    /// What a host costs in fleets of up to 1,000. Each host holds the whole list, so memory is quadratic.
    Fleets,
    /// A quiet week, through the shipped rules in promtool.
    Week {
        #[arg(long, default_value_t = 1)]
        zones: usize,
    },
}

#[derive(Parser)]
struct Histories {
    /// A run ends by printing the seed to go on from.
    #[arg(long, default_value_t = 0)]
    first_seed: u64,
    #[arg(long, default_value_t = 1_000.0)]
    node_days: f64,
    /// Starts no further seed after this long.
    #[arg(long)]
    time_limit: Option<Nanos>,
    /// The peers.interval of every cluster. Without it the seed decides.
    #[arg(long)]
    interval: Option<Nanos>,
    /// The length of each history.
    #[arg(long, default_value_t = 3_600)]
    rounds: i64,
    /// One for each core by default.
    #[arg(long)]
    threads: Option<usize>,
}

#[derive(Default)]
struct Totals {
    by_interval: BTreeMap<Nanos, Amount>,
    tally: Tally,
    breaches: Vec<u64>,
}

#[derive(Default)]
struct Amount {
    clusters: u64,
    node_days: f64,
}

impl Totals {
    fn add(&mut self, interval: Nanos, world: &World) {
        let amount = self.by_interval.entry(interval).or_default();
        amount.clusters += 1;
        amount.node_days += world.hosts().len() as f64 * world.now().as_secs_f64() / DAY;
        self.tally.merge(&world.tally);
    }

    fn node_days(&self) -> f64 {
        self.by_interval.values().map(|it| it.node_days).sum()
    }
}

fn main() {
    match Arguments::parse().part {
        Some(Part::Histories(wanted)) => histories(&wanted),
        Some(Part::Fleets) => fleets(),
        Some(Part::Week { zones }) => week(zones),
        None => {
            histories(&Histories::parse_from(["histories"]));
            fleets();
        }
    }
}

/// A breach names its seed, and fails the run once the other seeds are done.
fn histories(wanted: &Histories) {
    let (began, seeds) = (Instant::now(), AtomicU64::new(wanted.first_seed));
    let limit = wanted.time_limit.map_or(Duration::MAX, Nanos::to_duration);
    let totals = Mutex::new(Totals::default());
    let work = || {
        loop {
            let seed = seeds.fetch_add(1, Ordering::Relaxed);
            let interval = wanted.interval.unwrap_or(chaos::interval(seed));
            let outcome = panic::catch_unwind(|| chaos::run(seed, interval, wanted.rounds));
            let mut totals = totals.lock().unwrap();
            match outcome {
                Ok(world) => totals.add(interval, &world),
                Err(_) => totals.breaches.push(seed),
            }
            if totals.node_days() >= wanted.node_days || began.elapsed() >= limit {
                break;
            }
        }
    };
    let cores = thread::available_parallelism().unwrap().get();
    thread::scope(|scope| {
        for _ in 0..wanted.threads.unwrap_or(cores) {
            scope.spawn(work);
        }
    });

    let totals = totals.into_inner().unwrap();
    println!("\n## Random histories\n");
    println!("| Interval | Clusters | Node-days | Node-rounds |\n|--:|--:|--:|--:|");
    for (interval, amount) in &totals.by_interval {
        let Amount {
            clusters,
            node_days,
        } = amount;
        let rounds = node_days * DAY / interval.as_secs_f64();
        println!("| {interval} | {clusters} | {node_days:.0} | {rounds:.0} |");
    }
    println!("\n{}", totals.tally);
    println!(
        "{} scrapes in {} s. Go on with --first-seed {}.",
        totals.tally.scrapes,
        began.elapsed().as_secs(),
        seeds.into_inner()
    );
    assert_eq!(totals.breaches, [0; 0], "seeds that breached the oracle");
}

/// promtool keeps all samples in memory, so it gets half a day at a time. The stretches overlap by
/// more than any alert looks back and waits.
fn week(zones: usize) {
    const HOUR: usize = 3_600;
    let (mut quiet, mut recording) = (Quiet::new(zones, HOUR as f64), Recording::default());
    for half_day in 1..=14 {
        recording.keep_last(2 * HOUR);
        quiet.record(12 * HOUR, &mut recording);
        recording.assert_fires(&[]);
        println!(
            "{} hours, {} restarts: no alert",
            half_day * 12,
            quiet.restarts
        );
    }
    println!("\n{}", quiet.world.tally);
}

fn fleets() {
    println!("\n## Fleets\n");
    println!(
        "| Hosts | Probed | Probes a second | Busiest witness's replies | Series | ±3 ms proven as |"
    );
    println!("|--:|--:|--:|--:|--:|--:|");
    for hosts in [100, 1_000] {
        let mut world = fleet::plan(hosts).run(2.5);
        let cost = world.cost(10.0);
        let spread = world.part_two_unwatched_hosts(ms(3.0));
        assert!(spread > ms(5.0), "{spread}");
        println!(
            "| {hosts} | {} | {:.0} | {:.0} | {} | {spread} |",
            cost.most_peers, cost.mean_requests, cost.most_replies, cost.most_series
        );
    }
}
