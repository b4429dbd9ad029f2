//! Servers, names and addresses that mislead. The budget is 5 ms.

mod addresses;
mod identities;
mod mock;
mod names;
mod rules;
mod servers;

use std::net::SocketAddr;
use std::process::Command;

use crate::support::{Exporter, Finished, Metrics, Scrape, free_address, peers_config, run};

const PROBES: &str = "clockskew_peer_probes_total";
const POLLS: &str = "clockskew_ntp_requests_total";

/// Three hosts in one list, the last one off by `offset`. `prepare` adds to each one's settings.
fn trio(offset: &str, prepare: impl Fn(usize) -> (Command, String)) -> [Exporter; 3] {
    let addresses = [(); 3].map(|()| free_address());
    [0, 1, 2].map(|n| {
        let (command, settings) = prepare(n);
        let node = Exporter::builder().command(command);
        let node = node.config(peers_config(addresses) + &settings);
        let node = node.offset(["0s", "0s", offset][n]);
        node.peers_address(addresses[n]).start()
    })
}

/// Once it has heard its servers, every host must name the last one and no other, and go on so.
#[track_caller]
fn assert_the_last_is_named(nodes: &[Exporter; 3]) {
    let wrong = nodes[2].peers;
    for node in nodes {
        let named = |scrape: &Scrape| -> Vec<SocketAddr> {
            let flag = |host: &SocketAddr| match *host == node.peers {
                true => scrape.get("clockskew_node_outlier", &[]),
                false => scrape.peer("clockskew_peer_outlier", host),
            };
            let hosts = nodes.iter().map(|it| it.peers);
            hosts.filter(|host| flag(host) == Some(1.0)).collect()
        };
        node.scrape_until("the peers and the servers are measured", |it| {
            it.sum("clockskew_peer_up", &[]) == 2.0 && it.sum("clockskew_ntp_up", &[]) > 0.0
        });
        node.check_while(POLLS, 10, |it| {
            let right = named(it).into_iter().find(|&host| host != wrong);
            assert_eq!(right, None, "{} names a right host\n{it}", node.peers);
        });
        node.scrape_until("the wrong host is named", |it| named(it) == [wrong]);
    }
}

/// Runs `check` or `scan` on a host that has no exporter.
fn once(mut command: Command, arguments: &str) -> Finished {
    let own = format!("--peers.listen-address={}", free_address());
    run(command.args(arguments.split(' ')).arg(own))
}

#[track_caller]
fn assert_exits(finished: &Finished, code: i32) {
    assert_eq!(finished.code, Some(code), "{finished:#?}");
}
