//! The simulation at full size: a thousand node-days of faults, and fleets of up to 10,000 hosts.

#[path = "../tests/sim/world/mod.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod world;

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;
use std::{env, panic, thread};

use world::{Checked, chaos, fleet, ms, secs};

const RUN_SECONDS: f64 = 3_600.0;
const RUNS_A_DAY: u64 = 24;

fn main() {
    let chosen = env::var("NODE_DAYS").map(|text| text.parse().expect("whole days"));
    random_histories(chosen.unwrap_or(1_000));
    fleets();
}

/// A breach of an invariant names its seed, and fails the run once the other seeds are done.
fn random_histories(node_days: u64) {
    let (began, seeds, node_hours) = (Instant::now(), AtomicU64::new(0), AtomicU64::new(0));
    let work = || {
        let mut runs = Vec::new();
        while node_hours.load(Ordering::Relaxed) < node_days * RUNS_A_DAY {
            let seed = seeds.fetch_add(1, Ordering::Relaxed);
            let Ok(world) = panic::catch_unwind(|| chaos::run(seed, secs(1.0), RUN_SECONDS)) else {
                node_hours.fetch_add(1, Ordering::Relaxed);
                continue;
            };
            node_hours.fetch_add(world.hosts().len() as u64, Ordering::Relaxed);
            runs.push(world.checked);
        }
        runs
    };
    let runs: Vec<Checked> = thread::scope(|scope| {
        let cores = thread::available_parallelism().unwrap().get();
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        let finished = workers.into_iter().map(|worker| worker.join().unwrap());
        finished.flatten().collect()
    });

    let total = |count: fn(&Checked) -> u64| runs.iter().map(count).sum::<u64>();
    println!("\n## Random histories\n");
    println!("| Clusters | Node-days | Intervals | Over verdicts | Excursions | Seconds |");
    println!("|--:|--:|--:|--:|--:|--:|");
    println!(
        "| {} | {} | {} | {} | {} | {} |",
        runs.len(),
        node_hours.into_inner() / RUNS_A_DAY,
        total(|run| run.intervals),
        total(|run| run.over),
        total(|run| run.excursions),
        began.elapsed().as_secs(),
    );
    let breaches = seeds.into_inner() - runs.len() as u64;
    assert_eq!(breaches, 0, "seeds that broke an invariant");
}

fn fleets() {
    println!("\n## Fleets\n");
    println!(
        "| Hosts | Probed | Probes a second | Busiest witness's replies | Series | ±3 ms proven as |"
    );
    println!("|--:|--:|--:|--:|--:|--:|");
    for hosts in [100, 1_000, 10_000] {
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
