//! Bad packets and floods, on both sides of the protocol.

use std::net::UdpSocket;

use clockskew_exporter::probe::{NtpTime, Packet};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::PROBES;
use super::impostor::{Impostor, bytes};
use crate::support::{ANY_PORT, Exporter, Metrics, PATIENCE, peers_config};

const REQUESTS: &str = "clockskew_responder_requests_total";

fn connect(exporter: &Exporter) -> UdpSocket {
    let socket = UdpSocket::bind(ANY_PORT).unwrap();
    socket.connect(exporter.peers).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    socket
}

fn request(nonce: u64) -> Vec<u8> {
    bytes(Packet {
        version: 4,
        transmit: NtpTime(nonce),
        ..Packet::default()
    })
}

#[test]
fn bad_requests_are_counted_and_get_no_reply() {
    let exporter = Exporter::start("");
    let socket = connect(&exporter);
    let with_flags = |flags| [&[flags], &request(1)[1..]].concat();
    let bad = [
        ("short", Vec::new()),
        ("short", request(1)[..47].to_vec()),
        ("long", [request(1), vec![0]].concat()),
        ("long", [request(1), vec![0; 60_000]].concat()),
        // A server's reply, and a control message.
        ("malformed", with_flags(0x24)),
        ("malformed", with_flags(0x26)),
    ];
    for (_, packet) in &bad {
        socket.send(packet).unwrap();
    }

    socket.send(&request(7)).unwrap();
    let mut reply = [0; 128];
    assert_eq!(socket.recv(&mut reply).unwrap(), 48);
    assert_eq!(Packet::parse(&reply).unwrap().origin, NtpTime(7));
    let scrape = exporter.scrape();
    for (result, _) in bad {
        assert_eq!(scrape.value(REQUESTS, &[("result", result)]), 2.0);
    }
}

#[test]
fn bad_replies_are_counted_and_the_good_one_among_them_is_used() {
    const HOUR: u64 = 3_600 << 32;
    let server = Impostor::start(|honest| {
        let wrong = Packet {
            receive: NtpTime(honest.receive.0 + HOUR),
            transmit: NtpTime(honest.transmit.0 + HOUR),
            ..honest
        };
        let origin = NtpTime(!honest.origin.0);
        vec![
            bytes(wrong)[..40].to_vec(),
            [bytes(wrong), vec![0; 900]].concat(),
            vec![0xff; 48],
            bytes(Packet { origin, ..wrong }),
            bytes(honest),
            bytes(wrong),
        ]
    });
    let node = Exporter::start(&(peers_config([server.address]) + "[ntp]\ninterval = \"200ms\""));

    let scrape = node.scrape_until("each kind is counted", |scrape| {
        let count = |reason| scrape.sum("clockskew_ignored_replies_total", &[("reason", reason)]);
        let reasons = ["short", "long", "malformed", "unsolicited", "duplicate"];
        reasons.into_iter().all(|reason| count(reason) >= 2.0)
            && scrape.skew(server.address).is_some()
    });
    scrape.skew(server.address).unwrap().assert_holds(0.0, 0.0);
}

#[test]
fn a_reply_after_the_timeout_is_counted_and_not_used() {
    let (mut held, mut holding) = (Vec::new(), true);
    let server = Impostor::start(move |honest| {
        // Every other reply waits for the next request, by when its own has expired.
        held.push(bytes(honest));
        holding = !holding;
        if holding {
            Vec::new()
        } else {
            std::mem::take(&mut held)
        }
    });
    let config =
        peers_config([server.address]) + "timeout = \"150ms\"\n[ntp]\ninterval = \"200ms\"";
    Exporter::start(&config).scrape_until("late replies are counted", |scrape| {
        if let Some(skew) = scrape.skew(server.address) {
            skew.assert_holds(0.0, 0.0);
        }
        scrape.sum("clockskew_ignored_replies_total", &[("reason", "late")]) >= 2.0
    });
}

#[test]
fn under_a_flood_memory_stays_flat_and_probing_goes_on() {
    let [node, _peer] = &Exporter::mesh(["0s", "0s"]);
    let mut dice = StdRng::seed_from_u64(1);
    let mut flood = |waves: usize| {
        for _ in 0..waves {
            // Each wave is a new client, and every other packet is noise.
            let socket = connect(node);
            for _ in 0..250 {
                let noise: Vec<u8> = (0..dice.random_range(0..100))
                    .map(|_| dice.random())
                    .collect();
                socket.send(&noise).unwrap();
                socket.send(&request(dice.random())).unwrap();
            }
        }
        node.scrape()
    };
    let mut flood_until = |requests: f64| {
        let probes = node.scrape().sum(PROBES, &[]);
        let goes_on = (0..1_000).any(|_| {
            let scrape = flood(4);
            assert_eq!(scrape.peers("over"), 0);
            scrape.sum(REQUESTS, &[("result", "basic")]) >= requests
                && scrape.sum(PROBES, &[]) >= probes + 20.0
                && scrape.peers("within") == 1
        });
        assert!(goes_on, "{}", node.scrape());
        node.process.resident_bytes()
    };

    // The first flood touches every slot of the responder's table.
    let (full, later) = (flood_until(30_000.0), flood_until(130_000.0));
    assert!(later < full + (1 << 20), "grew from {full} to {later}");
    assert_eq!(node.get("/-/healthy").status, 200);
}
