use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;

use super::*;
use crate::judge::clients::Lookout;

const LISTED: u32 = 1;
const CALLER: u32 = 2;
const STRANGER: u32 = 3;

fn host(number: u32) -> IpAddr {
    Ipv4Addr::from_bits(number).into()
}

/// As a database host sees them.
fn connected(hosts: impl IntoIterator<Item = u32>) -> ClientScan {
    let client = |number| Client {
        address: host(number),
        drivers: Default::default(),
        connections: 1,
    };
    ClientScan {
        remote: hosts.into_iter().map(client).collect(),
        on_database_host: true,
        ..ClientScan::default()
    }
}

/// It has listened since that second, and these hosts have probed it.
fn known(since: f64, callers: impl IntoIterator<Item = u32>) -> KnownHosts {
    let mut known = KnownHosts {
        listed: Arc::new([host(LISTED)].into()),
        ..KnownHosts::default()
    };
    known.callers.advance_to(at(since));
    for number in callers {
        known.callers.hear(host(number));
    }
    known
}

fn report(scene: &Scene, known_hosts: KnownHosts, scan: &ClientScan) -> ClientsReport {
    let evidence = Evidence {
        known_hosts,
        ..scene.evidence()
    };
    Lookout::of(&evidence).judge(scan)
}

fn count(scene: &Scene, scan: &ClientScan) -> Result<usize, ClientDoubt> {
    let report = report(scene, known(0.0, [CALLER]), scan);
    assert_ne!(report.unwatched.is_some(), report.doubt.is_some());
    report.unwatched.ok_or_else(|| report.doubt.unwrap())
}

/// A long list with two witnesses, of which these ranks are this host.
fn sampled(own: &[usize]) -> Scene {
    let mut scene = Scene::of(&[0.0; 3]).standing(own, Standing::Own);
    (scene.list.sampled, scene.list.witnesses) = (true, 2);
    scene
}

#[test]
fn a_client_is_watched_if_it_is_listed_or_probes_this_host() {
    let scan = connected([LISTED, CALLER, STRANGER]);
    let report = report(&Scene::of(&[]), known(0.0, [CALLER]), &scan);
    assert_eq!((report.connected, report.unwatched), (3, Some(1)));
    assert_eq!(report.strangers, scan.remote[2..]);
}

#[test]
fn above_the_mesh_limit_only_a_witness_can_call_a_client_unwatched() {
    let scan = connected([STRANGER]);
    assert_eq!(count(&sampled(&[1]), &scan), Ok(1));
    // The third is probed as a stand-in, or as a witness of its zone: not by every host.
    for own in [&[2][..], &[]] {
        assert_eq!(count(&sampled(own), &scan), Err(ClientDoubt::NotProbed));
        assert_eq!(count(&sampled(own), &connected([LISTED])), Ok(0));
    }
}

#[test]
fn an_application_host_that_nobody_lists_does_not_accuse_the_others() {
    let scan = ClientScan {
        on_database_host: false,
        ..connected([STRANGER])
    };
    let scene = Scene::of(&[0.0; 3]);
    assert_eq!(count(&scene, &scan), Err(ClientDoubt::NotProbed));
    assert_eq!(count(&scene.standing(&[0], Standing::Own), &scan), Ok(1));
}

#[test]
fn nobody_is_unwatched_before_the_list_is_known_and_all_have_had_time_to_probe() {
    let (mut scene, scan) = (Scene::of(&[]), connected([STRANGER]));
    let just_started = report(&scene, known(NOW - 1.0, []), &scan);
    assert_eq!(just_started.doubt, Some(ClientDoubt::Starting));
    scene.list.discovery.unread.push("peers.json".into());
    assert_eq!(count(&scene, &scan), Err(ClientDoubt::Starting));
}

#[test]
fn what_was_left_out_is_never_counted_as_watched_or_unwatched() {
    let (scene, too_many) = (Scene::of(&[]), Some(ClientDoubt::TooMany));
    let flooded = report(&scene, known(0.0, 10..30_000), &connected([STRANGER]));
    assert_eq!(flooded.doubt, too_many);
    let partial = ClientScan {
        gap: too_many,
        ..connected([LISTED])
    };
    assert_eq!(count(&scene, &partial), Err(ClientDoubt::TooMany));
}

#[test]
fn a_node_out_of_reach_leaves_what_was_found_but_gives_no_all_clear() {
    let count_of = |host| {
        let scan = ClientScan {
            members_unreached: 1,
            ..connected([host])
        };
        count(&Scene::of(&[]), &scan)
    };
    assert_eq!(count_of(STRANGER), Ok(1));
    assert_eq!(count_of(LISTED), Err(ClientDoubt::Unreached));
}

#[test]
fn all_are_counted_and_fifty_are_named() {
    let report = report(&Scene::of(&[]), known(0.0, []), &connected(10..1_010));
    assert_eq!(
        (report.unwatched, report.strangers.len()),
        (Some(1_000), 50)
    );
}
