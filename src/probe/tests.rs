//! A client and a responder joined by hand, one packet at a time.

use std::net::{IpAddr, Ipv4Addr};

use proptest::prelude::*;
use rand::SeedableRng;
use rand::rngs::StdRng;

use super::*;
use crate::clock::Reading;
use crate::model::{Failure, Handled, Ignored, NodeId, Now, Stamping};
use crate::skew::testing::*;
use crate::skew::{Interval, Nanos, Uptime, WallTime};

const ID: NodeId = NodeId(7);
const LOOPBACK: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
/// The moment at which NTP's seconds wrap.
const WRAP: WallTime = WallTime(Nanos::from_secs(2_085_978_496));
/// Between a program's reading of the clock and the kernel's stamp.
const HANDLING: Nanos = Nanos::from_millis(1);

struct Pair {
    client: Client,
    keys: Keyring,
    responder: Responder,
    rng: StdRng,
    /// The client's clock.
    time: WallTime,
    /// The responder's clock minus the client's.
    skew: Nanos,
}

impl Pair {
    fn new(skew: Nanos) -> Self {
        Self {
            client: Client::default(),
            keys: Keyring::default(),
            responder: Responder::new(ID, Nanos(1)),
            rng: StdRng::seed_from_u64(1),
            time: WRAP - Nanos::from_millis(10),
            skew,
        }
    }

    fn pass(&mut self, delay: Nanos) -> WallTime {
        self.time = self.time + delay;
        self.time
    }

    fn request(&mut self) -> Datagram {
        let now = Now {
            wall: self.time,
            uptime: Uptime(self.time.0),
        };
        let (timeout, key) = (Nanos::from_secs(1), self.keys.signing_key());
        let request = self.client.request(now, timeout, key, &mut self.rng);
        let left = self.pass(HANDLING);
        self.client.handle_sent(&request, left);
        request
    }

    fn answer(&mut self, request: &[u8]) -> Option<Datagram> {
        let (arrived, now) = (self.time + self.skew, self.pass(HANDLING) + self.skew);
        let responder = &mut self.responder;
        let reply = responder.handle_request(request, LOOPBACK, Some(arrived), now)?;
        let left = self.pass(HANDLING) + self.skew;
        self.responder.handle_sent(&reply, left);
        Some(reply)
    }

    fn receive(&mut self, reply: &[u8]) -> Result<Reply, Ignored> {
        let (arrived, now) = (Stamp::Kernel(self.time), Uptime(self.time.0));
        self.client
            .handle_reply(reply, arrived, now, &self.keys, Nanos(1))
    }

    fn reply(&mut self) -> Datagram {
        let request = self.request();
        self.answer(&request).unwrap()
    }

    fn exchange(&mut self) -> Answer {
        let reply = self.reply();
        self.receive(&reply).unwrap().outcome.unwrap()
    }
}

fn ring(id: u32, byte: u8) -> Keyring {
    Keyring::new(vec![Key::new(id, &[byte; 16]).unwrap()], id).unwrap()
}

#[test]
fn the_second_reply_takes_the_handling_time_out_of_the_first() {
    let mut pair = Pair::new(ms(200.0));
    let (first, second) = (pair.exchange(), pair.exchange());
    assert_eq!(first.stamping, Stamping::Kernel);
    assert_eq!(first.sample.round_trip, HANDLING);
    assert_eq!(second.stamping, Stamping::Interleaved);
    let refined = second.refined.unwrap();
    assert_eq!((refined.at, refined.round_trip), (first.sample.at, ms(0.0)));
    assert_eq!(refined.skew.estimate(), ms(200.0));
}

#[test]
fn a_reply_offers_no_time_and_names_its_node() {
    let reply = Packet::parse(&Pair::new(Nanos::ZERO).reply()).unwrap();
    assert_eq!((reply.leap, reply.stratum), (3, 16));
    assert_eq!((&reply.reference_id, reply.reference), (b"SKEW", ID.0));
}

#[test]
fn a_request_does_not_reveal_the_time() {
    let request = |time| {
        let mut pair = Pair::new(Nanos::ZERO);
        pair.time = time;
        pair.request().to_vec()
    };
    assert_eq!(request(WRAP), request(WRAP + ms(1234.5)));
}

#[test]
fn a_bad_packet_does_not_cancel_the_wait_for_the_good_one() {
    let mut pair = Pair::new(Nanos::ZERO);
    let reply = pair.reply();
    let good = Packet::parse(&reply).unwrap();
    let changed = |change: fn(&mut Packet)| {
        let mut packet = good;
        change(&mut packet);
        packet.encode(None).to_vec()
    };
    for (bytes, reason) in [
        (reply[..47].to_vec(), Ignored::Short),
        ([&reply[..], &[0]].concat(), Ignored::Long),
        (changed(|it| it.mode = Mode::Client), Ignored::Malformed),
        (changed(|it| it.transmit.0 = 0), Ignored::Malformed),
        (changed(|it| it.origin.0 ^= 1), Ignored::Unsolicited),
        (changed(|it| it.origin.0 = 0), Ignored::Unsolicited),
    ] {
        assert_eq!(pair.receive(&bytes).err(), Some(reason));
    }
    assert!(pair.receive(&reply).unwrap().outcome.is_ok());
    assert_eq!(pair.receive(&reply).err(), Some(Ignored::Duplicate));
}

#[test]
fn a_reply_after_the_timeout_is_late() {
    let mut pair = Pair::new(Nanos::ZERO);
    let reply = pair.reply();
    assert_eq!(pair.client.abandon_oldest(), Some(Failure::Timeout));
    assert_eq!(pair.receive(&reply).err(), Some(Ignored::Late));
}

#[test]
fn a_kiss_counts_only_with_our_nonce_and_gives_no_time() {
    for (code, failure) in [
        (b"RATE", Failure::Rate),
        (b"DENY", Failure::Denied),
        (b"RSTR", Failure::Denied),
        (b"INIT", Failure::Unsynchronised),
    ] {
        let mut pair = Pair::new(Nanos::ZERO);
        let mut kiss = Packet::parse(&pair.reply()).unwrap();
        (kiss.stratum, kiss.reference_id) = (0, *code);
        let origin = NtpTime(1);
        let stray = Packet { origin, ..kiss }.encode(None);
        assert_eq!(pair.receive(&stray).err(), Some(Ignored::Unsolicited));
        let reply = pair.receive(&kiss.encode(None)).unwrap();
        assert_eq!(reply.outcome.err(), Some(failure));
    }
}

#[test]
fn a_departure_time_is_given_out_once() {
    let mut pair = Pair::new(Nanos::ZERO);
    pair.exchange();
    let request = pair.request();
    pair.answer(&request);
    pair.answer(&request);
    let requests = &pair.responder.report.requests;
    assert_eq!(requests.get(Handled::Interleaved), 1);
    assert_eq!(requests.get(Handled::Basic), 2);
}

#[test]
fn a_step_makes_the_responder_forget_its_departure_times() {
    let mut pair = Pair::new(Nanos::ZERO);
    let show_clock = |pair: &mut Pair| {
        pair.responder.handle_clock(Reading {
            now: Now {
                wall: pair.time + pair.skew,
                uptime: Uptime(pair.time.0),
            },
            boot_time: Interval::exactly(pair.skew),
            suspended: Interval::ZERO,
        });
    };
    show_clock(&mut pair);
    pair.exchange();
    pair.skew = ms(-5000.0);
    show_clock(&mut pair);
    let answer = pair.exchange();
    assert_eq!(answer.refined, None);
    assert!(answer.sample.skew.contains(pair.skew));
}

#[test]
fn only_equal_keys_give_a_measurement() {
    let none = Keyring::default;
    for (ours, theirs, outcome) in [
        (ring(1, 1), ring(1, 1), None),
        (ring(1, 1), ring(1, 2), Some(Failure::Auth)),
        (ring(1, 1), ring(2, 1), Some(Failure::Auth)),
        (ring(1, 1), none(), Some(Failure::Auth)),
        (none(), ring(1, 1), Some(Failure::Auth)),
    ] {
        let mut pair = Pair::new(Nanos::ZERO);
        (pair.keys, pair.responder.keys) = (ours, theirs);
        let reply = pair.reply();
        let failure = match pair.receive(&reply) {
            Ok(reply) => reply.outcome.err(),
            Err(_) => pair.client.abandon_oldest(),
        };
        assert_eq!(failure, outcome);
    }
}

/// One thing that a network may do next. The index picks among the packets in flight.
#[derive(Clone, Debug)]
enum Move {
    Probe,
    Deliver(prop::sample::Index),
    Copy(prop::sample::Index),
    Lose(prop::sample::Index),
}

fn moves() -> impl Strategy<Value = Vec<(Move, i64)>> {
    let next = prop_oneof![
        3 => Just(Move::Probe),
        6 => any::<prop::sample::Index>().prop_map(Move::Deliver),
        1 => any::<prop::sample::Index>().prop_map(Move::Copy),
        1 => any::<prop::sample::Index>().prop_map(Move::Lose),
    ];
    prop::collection::vec((next, prop_oneof![0..10_i64, 0..500_000_000_i64]), 0..80)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_interval_holds_the_truth_whatever_the_network_does(
        skew in prop_oneof![-1_000..1_000_i64, -(1_i64 << 60)..1 << 60],
        moves in moves(),
    ) {
        let mut pair = Pair::new(Nanos(skew));
        let mut flying = Vec::new();
        for (next, delay) in moves {
            pair.pass(Nanos(delay));
            match next {
                Move::Probe => flying.push(pair.request()),
                _ if flying.is_empty() => {}
                Move::Copy(index) => flying.push(*index.get(&flying)),
                Move::Lose(index) => drop(flying.remove(index.index(flying.len()))),
                Move::Deliver(index) => {
                    let packet = flying.remove(index.index(flying.len()));
                    if Packet::parse(&packet).unwrap().mode == Mode::Client {
                        flying.extend(pair.answer(&packet));
                    } else if let Ok(reply) = pair.receive(&packet) {
                        let answer = reply.outcome.unwrap();
                        for sample in answer.refined.into_iter().chain([answer.sample]) {
                            prop_assert!(sample.skew.contains(pair.skew), "{sample:?}");
                        }
                    }
                }
            }
        }
    }

    #[test]
    fn a_reply_is_never_larger_than_its_request(
        mut request in prop::collection::vec(any::<u8>(), 40..72),
        keyed: bool,
    ) {
        request[0] = 0x23;
        let mut pair = Pair::new(Nanos::ZERO);
        if keyed {
            pair.responder.keys = ring(1, 1);
        }
        let reply = pair.answer(&request);
        prop_assert_eq!(reply.is_some(), [48, 68].contains(&request.len()));
        prop_assert!(reply.map_or(0, |reply| reply.len()) <= request.len());
    }
}
