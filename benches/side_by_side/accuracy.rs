//! How far each method's reading is from the true skew, which on one machine is zero.

use std::net::{IpAddr, Ipv4Addr};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use crate::far::Far;
use crate::figures::{self, Samples, at_least, at_most};
use crate::rivals::{self, ChronyClient, NodeExporter};
use crate::support::{Chronyd, Exporter, Metrics, Process, tool, wait_until};

/// Bursts of four at this interval are chronyd's 16 packets a second.
const INTERVAL: Duration = Duration::from_millis(250);
/// Lets chronyd fill its regression before it is judged.
const WARM_UP: usize = 64;

pub fn run() {
    let far = Far::new();
    let (loopback, veth) = (Ipv4Addr::LOCALHOST.into(), Far::IP.into());
    let _servers = (servers(loopback), far.run(|| servers(veth)));
    for loaded in [false, true] {
        let length = figures::duration(150);
        let _stress = loaded.then(|| stress(length * 2));
        let cells = thread::scope(|scope| {
            let cells = [loopback, veth].map(|ip| scope.spawn(move || measure(ip, length)));
            cells.map(|cell| cell.join().unwrap())
        });
        for (link, errors) in ["loopback", "veth"].into_iter().zip(cells) {
            let load = if loaded { "stress-ng --cpu 8" } else { "idle" };
            println!("### {link}, {load}\n");
            errors.print(loaded);
        }
    }
}

fn servers(ip: IpAddr) -> (Exporter, Chronyd) {
    let exporter = Exporter::builder().peers_address((ip, 10123).into());
    (exporter.start(), rivals::ntp_server(ip))
}

/// Its workers end with it.
fn stress(limit: Duration) -> Process {
    let timeout = format!("--timeout={}", limit.as_secs() + 60);
    Process::spawn(tool("stress-ng").args(["--cpu=8", &timeout]))
}

struct Errors {
    exporter: Samples,
    chronyd: Samples,
    regression: Samples,
    node_exporter: Samples,
}

fn measure(server: IpAddr, length: Duration) -> Errors {
    let exporter = Exporter::start(&format!(
        "[peers]\ntargets = [\"{server}\"]\ninterval = \"{INTERVAL:?}\""
    ));
    let (chronyd, node_exporter) = (ChronyClient::start(server), NodeExporter::start(server));
    wait_until("chronyd warms up", || chronyd.estimates().len() >= WARM_UP);
    let (measured, estimated) = (chronyd.measurements().len(), chronyd.estimates().len());

    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    let began = Instant::now();
    while began.elapsed() < length {
        let scrape = exporter.scrape();
        let skew = scrape.value("clockskew_relative_skew_seconds", &[]);
        let error = scrape.value("clockskew_relative_skew_error_seconds", &[]);
        assert!(skew.abs() <= error, "{skew} ± {error} misses the truth");
        ours.push(skew);
        sleep(INTERVAL / 2);
        let scrape = node_exporter.web.scrape();
        theirs.extend(scrape.get("node_ntp_offset_seconds", &[]));
        sleep(INTERVAL / 2);
    }

    Errors {
        exporter: ours.into_iter().collect(),
        chronyd: chronyd.measurements().drain(measured..).collect(),
        regression: chronyd.estimates().drain(estimated..).collect(),
        node_exporter: theirs.into_iter().collect(),
    }
}

impl Errors {
    fn print(&self, loaded: bool) {
        println!("| Method | Samples | Median, µs | p99, µs |\n|---|--:|--:|--:|");
        for (method, errors) in [
            ("clockskew-exporter", &self.exporter),
            ("chronyd, interleaved and filtered", &self.chronyd),
            ("chronyd's regression", &self.regression),
            ("node_exporter", &self.node_exporter),
        ] {
            let [median, p99] = [50, 99].map(|percent| errors.percentile(percent) * 1e6);
            println!("| {method} | {} | {median:.3} | {p99:.3} |", errors.len());
        }
        println!();
        let ours = self.exporter.percentile(99);
        let ratio = |theirs: &Samples| theirs.percentile(99) / ours;
        at_most("p99 over chronyd's", ratio(&self.chronyd).recip(), 0.5);
        if loaded {
            let ratio = ratio(&self.node_exporter);
            at_least("node_exporter's p99 over ours", ratio, 1000.0);
        }
        println!();
    }
}
