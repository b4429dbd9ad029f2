//! Processor time and memory beside a node at full load, and decoding beside Cassandra's reader.

use std::fs::{self, File};
use std::hint::black_box;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clockskew_exporter::stored::cassandra;
use clockskew_exporter::stored::commit_log::{Reading, Segment, decode};
use nix::time::{ClockId, clock_getcpuclockid};
use nix::unistd::Pid;
use tempfile::TempDir;

use crate::lab::{Application, JAVA_OPTIONS, exporters, verdict};
use crate::servers::{Cassandra, Setup, runtime};
use crate::support::{Metrics, repository, succeed, tool, tool_path};

const ROUNDS: u32 = 5;
const WRITES_A_ROUND: u64 = 200_000;
const READINGS: usize = 12;

pub fn run() {
    let (classes, jars) = (TempDir::new().unwrap(), tool_path("cassandra"));
    let class_path = format!(
        "--class-path={}:{1}:{1}/*",
        classes.path().display(),
        jars.display()
    );
    let mut javac = tool("javac");
    javac.args([
        "-proc:none",
        "-Xlint:all,-path,-classfile",
        "-Werror",
        &class_path,
        "-d",
    ]);
    succeed(
        javac
            .arg(classes.path())
            .arg(repository("benches/writes/CommitLogTiming.java")),
    );
    let nodes = Cassandra::cluster([Setup {
        java_options: &format!("{JAVA_OPTIONS} {class_path}"),
        ..Setup::default()
    }]);
    let application = Application::new(&nodes);
    application.define("CREATE TABLE shop.timings (path text PRIMARY KEY)");
    application.define("CREATE TRIGGER timing ON shop.timings USING 'CommitLogTiming'");
    following(&nodes, &application);
    decoding(&nodes[0]);
}

fn seconds(clock: ClockId) -> f64 {
    Duration::from(clock.now().unwrap()).as_secs_f64()
}

/// The rows of `cassandra-stress`: five columns of 34 bytes, here under a million random keys.
fn following(nodes: &[Cassandra], application: &Application) {
    application.define(
        "CREATE TABLE shop.rows (k bigint PRIMARY KEY, a blob, b blob, c blob, d blob, e blob)",
    );
    let insert = "INSERT INTO shop.rows (k, a, b, c, d, e) VALUES (?, ?, ?, ?, ?, ?)";
    let (insert, [exporter, peer, _other]) =
        (Arc::new(application.prepare(insert)), exporters(nodes));
    let clocks = [exporter.process.id(), nodes[0].process_id()]
        .map(|id| clock_getcpuclockid(Pid::from_raw(id.cast_signed())).unwrap());

    println!("| Writes a second | Exporter, CPU s | Cassandra | Ratio | Sampled | Lag, ms |");
    println!("|--:|--:|--:|--:|--:|--:|");
    let mut ratio = f64::NAN;
    for _ in 0..ROUNDS {
        let (insert, began, before) = (insert.clone(), Instant::now(), clocks.map(seconds));
        application.flood(WRITES_A_ROUND, move |_| {
            let [a, b, c, d, e] = [(); 5].map(|()| rand::random::<[u8; 34]>().to_vec());
            (
                insert.clone(),
                (rand::random_range(0..1_000_000_i64), a, b, c, d, e),
            )
        });
        let (scrape, after) = (exporter.scrape(), clocks.map(seconds));
        let rate = WRITES_A_ROUND as f64 / began.elapsed().as_secs_f64();
        let [ours, theirs] = [0, 1].map(|index| after[index] - before[index]);
        let sampled = scrape.value("clockskew_write_sampled_ratio", &[("table", "rows")]);
        let lag = scrape.value("clockskew_commit_log_lag_seconds", &[]) * 1e3;
        ratio = ours / theirs;
        println!("| {rate:.0} | {ours:.2} | {theirs:.1} | {ratio:.4} | {sampled} | {lag:.0} |");
    }
    let all = (u64::from(ROUNDS) * WRITES_A_ROUND) as f64;
    exporter.scrape_until("every write has been read", |scrape| {
        scrape.value("clockskew_commit_log_updates_total", &[("state", "read")]) >= all
    });
    let [following, plain] = [exporter, peer].map(|it| it.process.resident_bytes() >> 20);
    println!("\n- Resident: {following} MiB, and {plain} MiB in a peer that does not follow");
    let met = verdict(ratio <= 0.03);
    println!("- CPU over Cassandra's in the last round: {ratio:.4}; target at most 0.03: {met}");
}

/// The least processor time of several readings of one full segment, in turns.
fn decoding(node: &Cassandra) {
    let segments = fs::read_dir(node.commit_log()).unwrap();
    let mut segments: Vec<_> = segments.map(|it| it.unwrap().path()).collect();
    segments.sort();
    // The last is a spare, and the one before it is being written.
    let (full, folder) = (&segments[segments.len() - 3], TempDir::new().unwrap());
    let copy = folder.path().join(full.file_name().unwrap());
    fs::copy(full, &copy).unwrap();
    let settings = toml::from_str(&node.connection("main").replace("[[cassandra]]", "")).unwrap();
    let catalog = runtime().block_on(cassandra::schema(&settings)).unwrap();

    let ours = || {
        let (began, mut entries) = (seconds(ClockId::CLOCK_THREAD_CPUTIME_ID), 0);
        let mut segment = Segment::open(File::open(&copy).unwrap(), 1 << 24)
            .unwrap()
            .unwrap();
        let version = segment.version();
        while let Some(entry) = segment.next_entry().unwrap() {
            let decoded = decode(entry, version, &catalog, |update| {
                assert_eq!(update.reading, Reading::Whole);
                update.writes(|write| _ = black_box(write));
            });
            entries += decoded.map(|()| 1).unwrap();
        }
        (entries, seconds(ClockId::CLOCK_THREAD_CPUTIME_ID) - began)
    };
    let (mut least, mut entries) = ([f64::MAX; 2], 0);
    for _ in 0..READINGS {
        let (ours, theirs) = (ours(), theirs(node, &copy));
        assert_eq!(ours.0, theirs.0);
        (least, entries) = ([least[0].min(ours.1), least[1].min(theirs.1)], ours.0);
    }
    let [ours, theirs] = least.map(|seconds| entries as f64 / seconds);
    let (ratio, met) = (ours / theirs, verdict(ours >= 3.0 * theirs));
    println!("- Of {entries} entries, {ours:.0} a second, and {theirs:.0} by CommitLogReader");
    println!("- Decoding speed over CommitLogReader's: {ratio:.1}; target at least 3: {met}");
}

fn theirs(node: &Cassandra, segment: &Path) -> (u64, f64) {
    node.run(format!(
        "INSERT INTO shop.timings (path) VALUES ('{}')",
        segment.display()
    ));
    let result = fs::read_to_string(segment.with_file_name("result")).unwrap();
    let (entries, seconds) = result.split_once(' ').unwrap();
    (entries.parse().unwrap(), seconds.parse().unwrap())
}
