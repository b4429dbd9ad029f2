use std::net::SocketAddr;

use rand::SeedableRng;
use rand::rngs::StdRng;

use super::*;
use crate::probe::{Mode, Packet};
use crate::skew::testing::*;

const PACE: Pace = Pace {
    interval: Nanos::from_secs(16),
    timeout: Nanos::from_secs(1),
    resolution: Nanos(1),
};

fn address(text: &str) -> SocketAddr {
    (text.parse::<IpAddr>().unwrap(), 123).into()
}

fn tier(names: &[&[&str]]) -> Tier {
    let name = |(number, addresses): (usize, &&[&str])| {
        let target = Target::parse(&format!("ntp-{number}"), 123).unwrap();
        (
            target,
            Addresses::Known(addresses.iter().copied().map(address).collect()),
        )
    };
    let mut tier = Tier::new(PACE);
    tier.assign(
        names.iter().enumerate().map(name).collect(),
        &[address("10.9.9.9").ip()],
    );
    tier
}

/// Runs one moment, and returns who was asked. `edit` may change a reply, or say that none comes.
fn poll(
    tier: &mut Tier,
    secs: f64,
    edit: impl Fn(SocketAddr, &mut Packet) -> bool,
) -> Vec<SocketAddr> {
    let now = Now {
        wall: WallTime(Nanos::from_secs(1_800_000_000) + at(secs).0 + ms(0.5)),
        uptime: at(secs),
    };
    let (mut links, mut rng, mut asked) = (Links::default(), StdRng::seed_from_u64(0), Vec::new());
    tier.handle_timeout(now.uptime);
    while let Some(request) = tier.poll_transmit(now, &mut links, &mut rng) {
        let mut reply = Packet {
            version: 3,
            mode: Mode::Server,
            stratum: 2,
            precision: -20,
            origin: Packet::parse(&request.datagram).unwrap().transmit,
            receive: now.wall.into(),
            transmit: now.wall.into(),
            ..Packet::default()
        };
        if edit(request.to, &mut reply) {
            let arrived = Stamp::Kernel(now.wall);
            tier.handle_reply(request.link, &reply.encode(None), arrived, now.uptime);
        }
        asked.push(request.to);
    }
    asked
}

fn counted(tier: &Tier, secs: f64) -> Vec<SocketAddr> {
    let servers = tier.servers(at(secs)).into_iter();
    servers.filter_map(|server| server.address).collect()
}

#[test]
fn every_address_of_a_name_is_a_server_and_a_shared_one_is_polled_once() {
    let mut tier = tier(&[&["10.0.0.1", "10.0.0.2"], &["10.0.0.2"]]);
    let both = ["10.0.0.1", "10.0.0.2"].map(address);
    assert_eq!(poll(&mut tier, 0.0, |_, _| true), both);
    assert_eq!(counted(&tier, 0.0), both);
    assert_eq!(poll(&mut tier, 15.9, |_, _| true), []);
    let requests: Vec<_> = tier.names(at(0.0)).iter().map(|it| it.requests).collect();
    assert_eq!(requests, [2, 1]);
}

#[test]
fn a_long_list_of_addresses_is_cut_the_same_way_on_every_host() {
    let texts: Vec<_> = (1..=20)
        .rev()
        .map(|host| format!("10.0.0.{host}"))
        .collect();
    let texts: Vec<_> = texts.iter().map(String::as_str).collect();
    let lowest: Vec<_> = texts.iter().rev().take(8).copied().map(address).collect();
    assert_eq!(counted(&tier(&[&texts]), 0.0), lowest);
    assert_eq!(counted(&tier(&[&texts[..]; 64]), 0.0), lowest[..1]);
}

#[test]
fn one_family_counts_and_the_other_takes_over_without_a_gap() {
    let mut tier = tier(&[&["fd00::1", "10.0.0.1"]]);
    let [v4, v6] = ["10.0.0.1", "fd00::1"].map(address);
    assert_eq!(poll(&mut tier, 0.0, |_, _| true), [v4, v6]);
    assert_eq!(counted(&tier, 0.0), [v4]);
    assert_eq!(poll(&mut tier, 16.0, |_, _| true), [v4]);
    for second in 17..100 {
        poll(&mut tier, second.into(), |to, _| to.is_ipv6());
        assert!(
            tier.servers(at(second.into()))[0].answer.is_some(),
            "{second}"
        );
    }
    assert_eq!(counted(&tier, 99.0), [v6]);
}

#[test]
fn a_kiss_holds_for_the_other_family_and_across_a_change_of_addresses() {
    let kiss = |_, reply: &mut Packet| {
        (reply.stratum, reply.reference_id) = (0, *b"RATE");
        true
    };
    let mut tier = tier(&[&["10.0.0.1", "fd00::1"]]);
    poll(&mut tier, 0.0, |to, reply| to.is_ipv6() || kiss(to, reply));
    assert_eq!(poll(&mut tier, 16.0, kiss), []);
    let name = Target::parse("ntp-0", 123).unwrap();
    for host in ["10.0.0.2", "10.0.0.1"] {
        tier.assign(
            vec![(name.clone(), Addresses::Known(vec![address(host)]))],
            &[],
        );
    }
    assert_eq!(poll(&mut tier, 17.0, kiss), []);
    assert_eq!(poll(&mut tier, 32.0, kiss), [address("10.0.0.1")]);
}

#[test]
fn a_silent_family_costs_no_wait() {
    for silent in [SocketAddr::is_ipv4, SocketAddr::is_ipv6] {
        let mut tier = tier(&[&["fd00::1", "10.0.0.1"]]);
        assert!(!tier.all_tried(at(0.0)));
        poll(&mut tier, 0.0, |to, _| !silent(&to));
        assert!(tier.all_tried(at(0.0)) && tier.servers(at(0.0))[0].answer.is_some());
    }
}

#[test]
fn only_a_server_on_a_judged_host_that_follows_itself_is_that_hosts_own_clock() {
    for (host, reference_id, expected) in [
        ("127.0.0.1", [127, 127, 1, 1], true),
        ("10.9.9.9", *b"LOCL", true),
        ("10.0.0.1", *b"LOCL", false),
        ("127.0.0.1", [10, 0, 0, 1], false),
    ] {
        let mut tier = tier(&[&[host]]);
        poll(&mut tier, 0.0, |_, reply| {
            reply.reference_id = reference_id;
            true
        });
        assert_eq!(tier.servers(at(0.0))[0].is_own_clock, expected, "{host}");
    }
}

#[test]
fn root_distance_is_half_the_delay_and_all_the_dispersion_and_has_a_limit() {
    let distance = |seconds: u32| {
        let mut tier = tier(&[&["10.0.0.1"]]);
        poll(&mut tier, 0.0, |_, reply| {
            (reply.root_delay, reply.root_dispersion) = (1 << 16, seconds << 16);
            true
        });
        let server = tier.servers(at(0.0))[0];
        server
            .answer
            .map(|answer| answer.root_distance)
            .ok_or(server.failure)
    };
    assert_eq!(distance(10), Ok(ms(10_500.0)));
    assert_eq!(distance(16), Err(Some(Failure::Unsynchronised)));
}
