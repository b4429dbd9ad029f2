//! The SSTable scan against just reading the same files, and its effect on probing.
//!
//! `cargo bench --bench sstables` needs about 1 GB in the temporary directory.

#[allow(dead_code, reason = "shared with the tests")]
#[path = "../tests/e2e/stored/data_directory.rs"]
mod data_directory;
#[path = "../tests/e2e/support/mod.rs"]
mod support;

use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fs, thread};

use clockskew_exporter::model::FileState;
use clockskew_exporter::stored::sstable::Scanner;

use self::data_directory::{DataDirectory, Statistics, now_micros};
use self::support::{Exporter, Metrics, peers_config};

const SSTABLES_PER_TABLE: usize = 100;
/// They are never opened, but a scan has to list them.
const OTHER_COMPONENTS: [&str; 7] = [
    "CompressionInfo.db",
    "Data.db",
    "Digest.crc32",
    "Filter.db",
    "Index.db",
    "Summary.db",
    "TOC.txt",
];
const ROUNDS: usize = 9;
const PROBE_SAMPLES_PER_ROUND: usize = 15;

fn main() {
    let data = DataDirectory::new();
    let mut files = Vec::new();
    println!("Medians of {ROUNDS} rounds, from the page cache\n");
    println!("| SSTables | Plain reading | Scan | Ratio | Rescan | Ratio |");
    println!("|---|---|---|---|---|---|");
    for count in [10_000, 100_000] {
        while files.len() < count {
            add_table(&data, &mut files);
        }
        nix::unistd::syncfs(fs::File::open(data.path()).unwrap()).unwrap();
        compare_with_reading(&data, &files);
    }
    compare_probe_error(&data);
}

fn add_table(data: &DataDirectory, files: &mut Vec<PathBuf>) {
    let table = data.table(&format!("shop/table_{}", files.len()));
    let empty = table.join("empty.tmp");
    fs::write(&empty, "").unwrap();
    for id in 0..SSTABLES_PER_TABLE {
        let path = |component| table.join(format!("nb-{id}-big-{component}"));
        for component in OTHER_COMPONENTS {
            fs::hard_link(&empty, path(component)).unwrap();
        }
        let statistics = path("Statistics.db");
        fs::write(&statistics, Statistics::up_to(now_micros()).bytes()).unwrap();
        files.push(statistics);
    }
}

/// Plain reading is given the paths, so it does not even list the directories.
fn compare_with_reading(data: &DataDirectory, files: &[PathBuf]) {
    let mut times = [const { Vec::new() }; 3];
    for _ in 0..ROUNDS {
        times[0].push(milliseconds(|| {
            for path in files {
                black_box(fs::read(path).unwrap());
            }
        }));
        let mut scanner = Scanner::new(vec![data.path().into()], Vec::new());
        for scans in &mut times[1..] {
            scans.push(milliseconds(|| {
                let read = scanner.scan(|| {}).tally().get(FileState::Read);
                assert_eq!(read, files.len() as u64);
            }));
        }
    }
    let [plain, scan, rescan] = times.map(|mut times| quantile(&mut times, 0.5));
    println!(
        "| {} | {plain:.0} ms | {scan:.0} ms | {:.2} | {rescan:.0} ms | {:.2} |",
        files.len(),
        scan / plain,
        rescan / plain,
    );
}

/// The two cases take turns, each round with a new process so that it starts with a full scan.
fn compare_probe_error(data: &DataDirectory) {
    let peer = Exporter::start("");
    let idle = peers_config([peer.peers]);
    let directory = data.path();
    let scanning = format!("{idle}[sstables]\ndirectories = [{directory:?}]\ninterval = '100ms'");
    let mut cases = [("No scan", idle), ("Scanning", scanning)].map(|it| (it, Vec::new()));
    for _ in 0..ROUNDS {
        for ((_, config), samples) in &mut cases {
            let node = Exporter::start(config);
            node.scrape_until("the peer is measured", |it| it.peers("within") == 1);
            for _ in 0..PROBE_SAMPLES_PER_ROUND {
                thread::sleep(Duration::from_millis(200));
                let scrape = node.scrape();
                // Both share one clock, so any skew is error.
                let names = ["skew", "skew_error"];
                samples.push(names.map(|name| {
                    let name = format!("clockskew_relative_{name}_seconds");
                    scrape.value(&name, &[]).abs() * 1e6
                }));
            }
        }
    }
    println!("\n| | Error, median | Error, p99 | Bound, median | Bound, p99 |");
    println!("|---|---|---|---|---|");
    for ((name, _), samples) in cases {
        let [error, bound] = [0, 1].map(|column| {
            let mut values: Vec<_> = samples.iter().map(|sample| sample[column]).collect();
            let [median, p99] = [0.5, 0.99].map(|share| quantile(&mut values, share));
            format!("{median:.2} µs | {p99:.2} µs")
        });
        println!("| {name} | {error} | {bound} |");
    }
}

fn milliseconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1e3
}

fn quantile(values: &mut [f64], share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * share).round() as usize]
}
