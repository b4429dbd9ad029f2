//! Memory and start-up without `[commit_log]`, beside the build that `BENCH_BASELINE` names.

use std::net::TcpStream;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};
use std::{env, fs};

use crate::lab::binary;
use crate::support::{ANY_PORT, Metrics, Process, free_address};

const STARTS: usize = 41;

pub fn run() {
    let baseline = env::var_os("BENCH_BASELINE").map(|path| move || Command::new(&path));
    let mut builds: Vec<(_, &dyn Fn() -> Command, _)> = vec![("This", &binary, Vec::new())];
    if let Some(baseline) = &baseline {
        builds.push(("Baseline", baseline, Vec::new()));
    }
    for _ in 0..STARTS {
        for (_, command, starts) in &mut builds {
            starts.push(start(command()));
        }
    }
    println!("Medians of {STARTS} starts, in turns\n");
    println!("| Build | To the first scrape, ms | CPU, ms | Resident, KiB | Anonymous | Threads |");
    println!("|---|--:|--:|--:|--:|--:|");
    for (name, _, mut starts) in builds {
        let [wall, cpu, resident, anonymous, threads] = [0, 1, 2, 3, 4].map(|column| {
            starts.sort_by(|a: &[f64; 5], b| a[column].total_cmp(&b[column]));
            starts[STARTS / 2][column]
        });
        println!("| {name} | {wall:.1} | {cpu:.1} | {resident} | {anonymous} | {threads} |");
    }
}

fn start(mut command: Command) -> [f64; 5] {
    let (web, began) = (free_address(), Instant::now());
    command.arg(format!("--web.listen-address={web}"));
    let mut process = Process::spawn(command.arg(format!("--peers.listen-address={ANY_PORT}")));
    while TcpStream::connect(web).is_err() {
        assert!(process.is_running());
        sleep(Duration::from_micros(200));
    }
    web.scrape();
    let wall = began.elapsed();
    let id = nix::unistd::Pid::from_raw(process.id().cast_signed());
    let cpu = Duration::from(nix::time::clock_getcpuclockid(id).unwrap().now().unwrap());

    sleep(Duration::from_millis(200));
    let status = fs::read_to_string(format!("/proc/{id}/status")).unwrap();
    let [resident, anonymous, threads] = ["VmRSS:", "RssAnon:", "Threads:"].map(|name| {
        let (_, rest) = status.split_once(name).unwrap();
        rest.split_whitespace().next().unwrap().parse().unwrap()
    });
    let [wall, cpu] = [wall, cpu].map(|time| time.as_secs_f64() * 1e3);
    [wall, cpu, resident, anonymous, threads]
}
