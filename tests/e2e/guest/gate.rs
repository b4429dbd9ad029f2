//! The shipped HAProxy configuration in front of three hosts, of which the guest is the third.

use std::collections::BTreeSet;
use std::fs;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

use super::machine::Guest;
use crate::support::{
    Exporter, Metrics, Process, Scrape, http, ip, isolated, repository, tool, wait_until,
};

const HOSTS: [u8; 3] = [1, 2, 3];
/// The address of the guest's network card, at which it finds itself in the list.
const INSIDE: &str = "10.0.2.15";

/// The guest reaches these addresses as it would any other host's.
fn address(host: u8, port: u16) -> SocketAddr {
    (Ipv4Addr::new(192, 0, 2, host), port).into()
}

/// A service that says which host it is.
fn serve(host: u8) {
    let listener = TcpListener::bind(address(host, 8080)).unwrap();
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let _ = client.write_all(&[host]);
        }
    });
}

fn haproxy() -> (Process, NamedTempFile) {
    let mut config = fs::read_to_string(repository("config/haproxy/haproxy.cfg")).unwrap();
    for host in HOSTS {
        let name = format!("app-{host}.example:8080");
        config = config.replace(&name, &address(host, 8080).to_string());
    }
    assert!(!config.contains(".example"), "{config}");
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, config).unwrap();
    let mut command = tool("haproxy");
    command.args(["-db", "-n", "100", "-f"]).arg(file.path());
    (Process::spawn(&mut command), file)
}

/// The hosts that the balancer sends clients to.
fn pool() -> Vec<u8> {
    let ask = |_| {
        let (mut stream, mut host) = (TcpStream::connect("127.0.0.1:80").ok()?, [0]);
        stream.read_exact(&mut host).ok().map(|()| host[0])
    };
    Vec::from_iter((0..6).filter_map(ask).collect::<BTreeSet<_>>())
}

/// With the default interval. Emulation makes for wide intervals, and so for a wide budget.
fn config(third: impl ToString) -> String {
    let [first, second] = [1, 2].map(|host| address(host, 10123).to_string());
    let targets = [first, second, third.to_string()];
    format!("budget = \"100ms\"\n[peers]\nallow = [\"0.0.0.0/0\"]\ntargets = {targets:?}\n")
}

#[test]
#[ignore = "needs QEMU and HAProxy; run tests/run"]
fn a_fast_host_leaves_the_pool_does_not_flap_and_returns_once_it_is_fixed() {
    isolated(|| {
        for host in HOSTS {
            ip(&format!("address add {} dev lo", address(host, 0).ip()));
            serve(host);
        }
        let mut guest = Guest::boot_at(address(3, 10123), &[]);
        guest.start_exporter(&config(INSIDE));
        let outside = [1, 2].map(|host| {
            let (own, config) = (address(host, 10123), config(guest.address));
            let node = Exporter::builder().config(config);
            node.peers_address(own).web_address(own).start()
        });
        let _haproxy = haproxy();
        let agrees = |scrape: &Scrape| scrape.peers("within") == 2;
        guest.scrape_until("the guest agrees", agrees);
        wait_until("all three serve", || pool() == HOSTS);

        let stepped = Instant::now();
        guest.nudge(130);
        wait_until("the fast host leaves", || pool() == [1, 2]);
        eprintln!("it left the pool after {:?}", stepped.elapsed());
        let answer = http::get(&guest.url("/-/gate"));
        assert_eq!(answer.status, 503);
        assert!(answer.body.contains("ahead of its peers"), "{answer:?}");

        let swing = |guest: &mut Guest, millis: i32, outlier: f64| {
            guest.nudge(millis);
            guest.scrape_until("it crosses the budget", |scrape| {
                assert_eq!(pool(), [1, 2]);
                scrape.peers("down") == 0 && scrape.value("clockskew_node_outlier", &[]) == outlier
            });
            // For longer than HAProxy needs to let a host back in.
            guest.check_while("clockskew_peer_probes_total", 24, |_| {
                assert_eq!(pool(), [1, 2]);
            });
        };
        swing(&mut guest, -60, 0.0);
        swing(&mut guest, 60, 1.0);

        let fixed = Instant::now();
        guest.nudge(-130);
        wait_until("it returns", || pool() == HOSTS);
        eprintln!("it returned after {:?}", fixed.elapsed());
        assert!(fixed.elapsed() > Duration::from_secs(28));

        drop((outside, guest));
        let gone = Instant::now();
        wait_until("dead exporters have failed their checks", || {
            gone.elapsed() > Duration::from_secs(3) && pool() == HOSTS
        });
    });
}
