//! What one node costs as its peer list grows.

use std::net::{Ipv4Addr, SocketAddr};
use std::thread::sleep;

use crate::figures;
use crate::support::{Exporter, Metrics};
use crate::usage::{cpu_time, datagrams_sent, resident_mebibytes};

const WITNESSES: usize = 16;

pub fn run() {
    println!("| Peers listed | Probed | Probes a second | Series | CPU, ms a second | MiB |");
    println!("|--:|--:|--:|--:|--:|--:|");
    for listed in [100, 1_000, 10_000] {
        let first = Ipv4Addr::new(127, 1, 0, 1).to_bits();
        let ips = (first..first + listed).map(|bits| Ipv4Addr::from_bits(bits).to_string());
        let node = Exporter::start(&format!("peers.targets = {:?}", Vec::from_iter(ips)));

        // Only the hosts that it tries need to exist.
        let tried = node.scrape_until("it has chosen", |it| it.peers("down") >= WITNESSES);
        let start = |peer: SocketAddr| Exporter::builder().peers_address(peer).start();
        let _hosts: Vec<_> = (tried.all("clockskew_peer_up", &[]).iter())
            .map(|series| start(series.label("peer").parse().unwrap()))
            .collect();
        node.scrape_until("only the witnesses are probed", |it| {
            it.peers("within") == WITNESSES && it.all("clockskew_peer_up", &[]).len() == WITNESSES
        });

        let length = figures::duration(30);
        let (cpu, datagrams) = (cpu_time(&node.process), datagrams_sent());
        sleep(length);
        let each_second = |total: f64| total / length.as_secs_f64();
        let cpu = each_second((cpu_time(&node.process) - cpu).as_secs_f64() * 1e3);
        let probes = each_second((datagrams_sent() - datagrams) as f64 / 2.0);
        let scrape = node.scrape();
        let (probed, series) = (scrape.peers("within"), scrape.samples.len());
        let memory = resident_mebibytes(&node.process);
        println!("| {listed} | {probed} | {probes:.1} | {series} | {cpu:.2} | {memory:.1} |");
    }
}
