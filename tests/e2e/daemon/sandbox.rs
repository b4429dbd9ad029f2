//! Hosts that refuse a system call, as real seccomp filters.

use std::env::consts::ARCH;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::thread;

use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use super::PROBES;
use crate::support::{Exporter, ExporterBuilder, Metrics, free_address, peers_config};

/// A system call, and the values that its arguments must have, by position.
type Call<'a> = (libc::c_long, &'a [(u8, libc::c_int)]);

/// The calls do nothing and return `errno`; 0 makes them seem to succeed.
fn start_without(calls: &[Call<'_>], errno: libc::c_int, exporter: ExporterBuilder) -> Exporter {
    let condition = |&(position, value): &(u8, libc::c_int)| {
        let (width, equal) = (SeccompCmpArgLen::Dword, SeccompCmpOp::Eq);
        SeccompCondition::new(position, width, equal, value as u64).unwrap()
    };
    // No conditions make no rule, and a call without rules always matches.
    let rules = |&(call, arguments): &Call<'_>| {
        let rule = SeccompRule::new(arguments.iter().map(condition).collect());
        (call, Vec::from_iter(rule))
    };
    let filter = SeccompFilter::new(
        calls.iter().map(rules).collect(),
        SeccompAction::Allow,
        SeccompAction::Errno(errno as u32),
        ARCH.try_into().unwrap(),
    );
    let program = BpfProgram::try_from(filter.unwrap()).unwrap();
    // A filter binds one thread and what it starts.
    let filtered = move || {
        seccompiler::apply_filter(&program).unwrap();
        exporter.start()
    };
    thread::spawn(filtered).join().unwrap()
}

#[track_caller]
fn assert_logged_once(node: &Exporter, text: &str) {
    node.wait_for_log(text);
    node.check_while(PROBES, 40, |_| {});
    assert_eq!(node.log().matches(text).count(), 1, "{}", node.log());
}

#[test]
fn without_adjtimex_only_the_kernel_s_series_are_absent() {
    let peer = Exporter::start("");
    let calls = [
        (libc::SYS_adjtimex, &[][..]),
        (libc::SYS_clock_adjtime, &[]),
    ];
    let builder = Exporter::builder().config(peers_config([peer.peers]));
    let node = start_without(&calls, libc::EPERM, builder);

    let scrape = node.scrape_until("probing works", |scrape| scrape.peers("within") == 1);
    for name in [
        "clockskew_kernel_synchronised",
        "clockskew_kernel_max_error_seconds",
        "clockskew_time_daemon_silence_seconds",
    ] {
        assert!(peer.scrape().get(name, &[]).is_some(), "{name}");
        assert_eq!(scrape.get(name, &[]), None, "{name}");
    }
    assert_logged_once(&node, "adjtimex is refused");
}

#[test]
fn where_timestamping_is_ignored_or_refused_userspace_stamps_hold_the_truth() {
    let timestamping = [(1, libc::SOL_SOCKET), (2, libc::SO_TIMESTAMPING)];
    for errno in [0, libc::ENOPROTOOPT] {
        let peer = Exporter::builder().offset("200ms").start();
        let builder = Exporter::builder().config(peers_config([peer.peers]));
        let node = start_without(&[(libc::SYS_setsockopt, &timestamping)], errno, builder);
        peer.reload(peers_config([node.peers]));

        let scrape = node.scrape_until("it probes", |scrape| scrape.peers("over") == 1);
        assert_eq!(scrape.timestamping(peer.peers), Some("userspace"));
        scrape.skew(peer.peers).unwrap().assert_holds(0.2, 0.0);
        let scrape = peer.scrape_until("it answers", |scrape| scrape.peers("over") == 1);
        scrape.skew(node.peers).unwrap().assert_holds(-0.2, 0.0);
        assert_logged_once(&node, "the kernel gives no packet timestamps");
    }
}

#[test]
fn without_ipv6_the_default_addresses_work_and_an_ipv6_peer_is_down() {
    let peer = Exporter::start("");
    let any = SocketAddr::from((Ipv6Addr::UNSPECIFIED, 0));
    let builder = Exporter::builder().web_address(any).peers_address(any);
    let builder = builder.config(peers_config([&*peer.peers.to_string(), "[::1]:9"]));
    let calls = [(libc::SYS_socket, &[(0, libc::AF_INET6)][..])];
    let node = start_without(&calls, libc::EAFNOSUPPORT, builder);
    assert!(node.web.is_ipv4() && node.peers.is_ipv4());

    let local = |address: SocketAddr| SocketAddr::from((Ipv4Addr::LOCALHOST, address.port()));
    local(node.web).scrape_until("it probes", |scrape| {
        scrape.peers("within") == 1 && scrape.down_reason("[::1]:9") == Some("network")
    });
    peer.reload(peers_config([local(node.peers)]));
    peer.scrape_until("it answers", |scrape| scrape.peers("within") == 1);
}

#[test]
fn without_ipv6_its_wildcard_leaves_the_port_to_a_listed_ipv4_address() {
    let ipv4 = free_address();
    let wildcard = format!("--web.listen-address=[::]:{}", ipv4.port());
    let builder = Exporter::builder().arg(wildcard).web_address(ipv4);
    let calls = [(libc::SYS_socket, &[(0, libc::AF_INET6)][..])];
    let node = start_without(&calls, libc::EAFNOSUPPORT, builder);
    assert_eq!((node.web, node.get("/metrics").status), (ipv4, 200));
}
