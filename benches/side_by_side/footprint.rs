//! Processor time, memory and scrape time in a mesh of 17.

use std::net::{IpAddr, Ipv4Addr};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::figures::{self, Samples, at_most};
use crate::rivals::{self, NTP_PORT, NodeExporter};
use crate::support::{Chronyd, Exporter, Metrics, Process, http, wait_until};
use crate::usage::{cpu_time, datagrams_sent, resident_mebibytes};

const PEERS: usize = 16;
const SCRAPES: usize = 2000;

fn hosts(subnet: u8, count: usize) -> Vec<IpAddr> {
    let host = |number| Ipv4Addr::new(127, 0, subnet, number).into();
    (1..).map(host).take(count).collect()
}

pub fn run() {
    let mesh = hosts(1, PEERS + 1);
    let tier = hosts(2, 3);
    let _tier: Vec<_> = tier.iter().copied().map(rivals::ntp_server).collect();

    println!("| Mesh | Packets sent a second | CPU, ms a second | CPU, µs a packet |");
    println!("|---|--:|--:|--:|");
    let chronyds = chronyd_mesh(&mesh);
    let theirs = cpu_per_packet("chronyd", chronyds.iter().map(|it| &it.process));
    let their_memory = resident_mebibytes(&chronyds[0].process);
    drop(chronyds);
    let exporters = exporter_mesh(&mesh, &tier);
    let ours = cpu_per_packet("clockskew-exporter", exporters.iter().map(|it| &it.process));
    println!();
    at_most("CPU over chronyd's", ours / theirs, 1.0);
    println!("- chronyd's resident memory: {their_memory:.1} MiB");

    scrapes_and_memory(&exporters[0], &NodeExporter::start(tier[0]));
}

/// Four packets a second to each peer, like the exporter's default.
fn chronyd_mesh(mesh: &[IpAddr]) -> Vec<Chronyd> {
    let start = |&ip: &IpAddr| {
        let others = mesh.iter().filter(|&&other| other != ip);
        let sources: String = others.map(|&other| rivals::source(other, -2)).collect();
        let directives = format!("local stratum 1\nbindacqaddress {ip}\n{sources}");
        Chronyd::start_on((ip, NTP_PORT).into(), &directives)
    };
    let chronyds: Vec<_> = mesh.iter().map(start).collect();
    for chronyd in &chronyds {
        wait_until("chronyd polls all its sources at full rate", || {
            chronyd.chronyc("sources").matches(",-2,377,").count() == PEERS
        });
    }
    chronyds
}

fn exporter_mesh(mesh: &[IpAddr], tier: &[IpAddr]) -> Vec<Exporter> {
    let quoted = |ips: &[IpAddr]| ips.iter().map(IpAddr::to_string).collect::<Vec<_>>();
    let (targets, servers) = (quoted(mesh), quoted(tier));
    let config = format!("peers.targets = {targets:?}\nntp.servers = {servers:?}");
    let start = |&ip: &IpAddr| {
        let builder = Exporter::builder().config(&config);
        builder.peers_address((ip, 10123).into()).start()
    };
    let exporters: Vec<_> = mesh.iter().map(start).collect();
    for exporter in &exporters {
        exporter.scrape_until("all peers are up", |it| it.peers("within") == PEERS);
    }
    exporters
}

/// Prints the mean of the mesh's members.
fn cpu_per_packet<'a>(name: &str, mesh: impl Iterator<Item = &'a Process> + Clone) -> f64 {
    let totals = || {
        let cpu: Duration = mesh.clone().map(cpu_time).sum();
        (cpu.as_secs_f64(), datagrams_sent() as f64)
    };
    let (length, before) = (figures::duration(60), totals());
    sleep(length);
    let after = totals();
    let each_second = |total: f64| total / length.as_secs_f64() / (PEERS + 1) as f64;
    let cpu = each_second(after.0 - before.0);
    let packets = each_second(after.1 - before.1);
    let (millis, micros) = (cpu * 1e3, cpu / packets * 1e6);
    println!("| {name} | {packets:.1} | {millis:.2} | {micros:.1} |");
    cpu / packets
}

fn scrapes_and_memory(exporter: &Exporter, node_exporter: &NodeExporter) {
    let rivals = [
        ("clockskew-exporter", &exporter.process, exporter.web),
        ("node_exporter", &node_exporter.process, node_exporter.web),
    ];
    let before = rivals.map(|(_, process, _)| resident_mebibytes(process));

    // In turns, each on a connection that stays open, as Prometheus does.
    let agent = http::agent();
    let turn = |_| {
        rivals.map(|(.., web)| {
            sleep(Duration::from_millis(5));
            let began = Instant::now();
            let mut response = agent.get(web.url("/metrics")).call().unwrap();
            response.body_mut().read_to_vec().unwrap();
            began.elapsed().as_secs_f64() * 1e3
        })
    };
    let turns: Vec<_> = (0..SCRAPES).map(turn).collect();

    println!("\n| Process | Series | Scrape median, ms | p99, ms | MiB at first | MiB after |");
    println!("|---|--:|--:|--:|--:|--:|");
    let [ours, theirs] = [0, 1].map(|index| {
        let ((name, process, web), before) = (rivals[index], before[index]);
        let times: Samples = turns.iter().map(|turn| turn[index]).collect();
        let (median, p99) = (times.percentile(50), times.percentile(99));
        let (series, after) = (web.scrape().samples.len(), resident_mebibytes(process));
        println!("| {name} | {series} | {median:.2} | {p99:.2} | {before:.1} | {after:.1} |");
        (p99, after)
    });
    println!();
    at_most("Scrape p99 over node_exporter's", ours.0 / theirs.0, 1.0);
    at_most("Memory over node_exporter's", ours.1 / theirs.1, 0.5);
}
