//! One exporter through every trouble in `docs/limits.md` at once. Start it with `benches/run chaos`.
//!
//! `CHAOS_SCALE` multiplies the sizes, `CHAOS_SEED` chooses the schedule and `BENCH_SECONDS`
//! shortens the run.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/e2e/stored/data_directory.rs"]
mod data_directory;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/e2e/writes/encode.rs"]
mod encode;
#[allow(dead_code, reason = "the other benchmarks use the rest")]
#[path = "../side_by_side/figures.rs"]
mod figures;
#[path = "../../tests/e2e/support/mod.rs"]
mod support;

mod commit_log;
mod host;
mod peers;
mod scraper;
mod troubles;

use std::time::{Duration, Instant};
use std::{env, thread};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use self::host::Host;
use self::support::faults::Mounts;
use self::support::{Metrics, Signal};

/// What each actor of the run has: its dice, and the time to stop.
pub struct Script {
    pub dice: StdRng,
    pub end: Instant,
}

impl Script {
    pub fn goes_on(&self) -> bool {
        Instant::now() < self.end
    }

    pub fn sleep(&self, time: Duration) -> bool {
        thread::sleep(time.min(self.end.saturating_duration_since(Instant::now())));
        self.goes_on()
    }

    /// Sleeps for a number of seconds in this range, and returns whether the run goes on.
    pub fn rest(&mut self, seconds: std::ops::Range<f64>) -> bool {
        let time = Duration::from_secs_f64(self.dice.random_range(seconds));
        self.sleep(time)
    }
}

fn setting(name: &str) -> usize {
    env::var(name).map_or(1, |text| text.parse().expect("a whole number"))
}

fn main() {
    support::ip("link set lo up");
    let (scale, seed) = (setting("CHAOS_SCALE"), setting("CHAOS_SEED"));
    println!("\n## chaos, at {scale} times the usual sizes, with seed {seed}\n");
    let mut host = Host::start(Mounts::private(), scale);

    let end = Instant::now() + figures::duration(1_800);
    let mut seeds = StdRng::seed_from_u64(seed as u64);
    let mut script = || Script {
        dice: StdRng::from_rng(&mut seeds),
        end,
    };
    thread::scope(|scope| {
        let host = &host;
        let troubles = troubles::ALL.map(|(name, trouble)| {
            let script = script();
            (name, scope.spawn(move || trouble(host, script)))
        });
        let watched = scraper::watch(host, script());
        println!();
        for (name, trouble) in troubles {
            println!("- {name}: {}", trouble.join().unwrap());
        }
        watched.print();
    });

    let over = [("verdict", "over")];
    let accusers = (host.exporters.iter())
        .filter(|it| it.scrape().value("clockskew_verdict_seconds_total", &over) > 0.0);
    figures::at_most(
        "Peers that ever found it over",
        accusers.count() as f64,
        0.0,
    );
    host.node.signal(Signal::SIGTERM);
    println!("- After SIGTERM: {}", host.node.wait());
}
