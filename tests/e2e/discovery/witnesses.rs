//! Fleets above the mesh limit.

use std::cmp::Reverse;
use std::fs;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};

use clockskew_exporter::peers::witnesses::rank;
use serde_json::json;
use tempfile::TempDir;

use super::{QUICK, measures, names, probed};
use crate::support::{Exporter, Metrics, free_address, free_port, peers_config};

/// Free addresses, highest rank first.
fn ranked<const N: usize>() -> [SocketAddr; N] {
    let mut addresses = [(); N].map(|()| free_address());
    addresses.sort_by_key(|&address| Reverse(rank(&address.into())));
    addresses
}

fn start_at(address: SocketAddr, config: &str) -> Exporter {
    let builder = Exporter::builder().config(config);
    builder.peers_address(address).start()
}

#[test]
fn nodes_agree_on_witnesses_and_replace_those_that_die() {
    let mut list = ranked::<6>();
    let [first, second, third, fourth, fifth, sixth] = list;
    // Every node has the list in another order.
    let mut start = |address| {
        list.rotate_left(1);
        let config = peers_config(list) + "mesh_limit = 5\nwitnesses = 2";
        start_at(address, &config)
    };
    let [witness, other, _third, _fourth] = [first, second, third, fourth].map(&mut start);
    let nodes = [fifth, sixth].map(&mut start);
    for node in &nodes {
        measures(node, [first, second]);
    }
    measures(&witness, [second, third]);

    drop((witness, other));
    for node in &nodes {
        node.scrape_until("the next two stand in", |it| {
            let up = |peer| it.peer("clockskew_peer_up", peer) == Some(1.0);
            probed(it) == names([first, second, third, fourth])
                && [first, second, third, fourth].map(up) == [false, false, true, true]
        });
    }

    let _back = [first, second].map(&mut start);
    for node in &nodes {
        measures(node, [first, second]);
    }
}

#[test]
fn a_node_also_probes_its_own_zone_which_it_finds_in_the_list_and_two_in_each_other() {
    let [witness, unzoned, other, third, in_file, by_default, own] = ranked();
    let _peers = [witness, other, third, in_file, by_default].map(|address| start_at(address, ""));
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("peers.json");
    let groups = json!([
        { "targets": [witness, other, third], "labels": { "zone": "us" } },
        { "targets": [in_file], "labels": { "zone": "EU" } },
        { "targets": [by_default] },
    ]);
    fs::write(&path, groups.to_string()).unwrap();
    let config = format!(
        "{QUICK}mesh_limit = 3\nwitnesses = 1\n\
         targets = ['{unzoned}', {{ address = '{own}', zone = 'eu' }}]\n\
         files = [{{ path = {path:?}, zone = 'eu' }}]\n"
    );
    let node = start_at(own, &config);
    measures(&node, [witness, other, in_file, by_default]);

    node.reload(config + "zone = 'us'");
    measures(&node, [witness, other, third, in_file, by_default]);
}

#[test]
fn packets_and_series_do_not_grow_with_the_list() {
    const WITNESSES: usize = 4;
    const BURST: f64 = 4.0;

    let loopback = |port| (0x7f01_0000..).map(move |ip| (Ipv4Addr::from_bits(ip), port).into());
    // One socket stands for all hosts but the witnesses, whose addresses are picked to outrank them.
    let crowd = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)).unwrap();
    let others = loopback(crowd.local_addr().unwrap().port()).take(10_000);
    let mut others: Vec<SocketAddr> = others.collect();
    others.sort_by_cached_key(|&address| rank(&address.into()));
    let others = &others[..10_000 - WITNESSES];
    let to_beat = rank(&others[others.len() - 1].into());
    let best = loopback(free_port()).filter(|&at: &SocketAddr| rank(&at.into()) > to_beat);
    let best: Vec<_> = best.take(WITNESSES).collect();
    let witnesses: Vec<_> = best.iter().map(|&at| start_at(at, "")).collect();
    let received = || -> f64 {
        let requests = |it: &Exporter| it.scrape().sum("clockskew_responder_requests_total", &[]);
        witnesses.iter().map(requests).sum()
    };

    let [small, medium, large] = [100, 1_000, 10_000].map(|size| {
        let list = best.iter().chain(others).take(size);
        // No witness may look dead, and call in a stand-in, merely because the machine is busy.
        let config = peers_config(list).replace("200ms", "1h");
        let before = received();
        let node = Exporter::start(&format!("{config}timeout = '1m'\nwitnesses = {WITNESSES}"));
        let scrape = measures(&node, &best);
        assert_eq!(scrape.value("clockskew_peer_targets", &[]), size as f64);
        let packets = received() - before;
        (packets, scrape.samples.len(), node.process.resident_bytes())
    });
    eprintln!("{small:?} {medium:?} {large:?}");

    for (packets, series, _) in [small, medium, large] {
        // Start-up may overlap two rounds.
        assert!(packets <= 2.0 * BURST * WITNESSES as f64, "{packets}");
        assert!(series.abs_diff(small.1) <= 2, "{series} against {small:?}");
    }
    let bytes_per_entry = large.2.saturating_sub(small.2) / 9_900;
    assert!(bytes_per_entry < 1_000, "{bytes_per_entry}");
    crowd.set_nonblocking(true).unwrap();
    assert!(
        crowd.recv(&mut [0; 128]).is_err(),
        "another host was probed"
    );
}
