//! Arbitrary bytes as a request to the responder, and as replies to a client that waits for them.
#![no_main]

use std::net::Ipv4Addr;

use clockskew_exporter::model::{NodeId, Now};
use clockskew_exporter::probe::{Client, Key, Keyring, Packet, Responder, Stamp};
use clockskew_exporter::skew::{Nanos, Uptime, WallTime};
use libfuzzer_sys::fuzz_target;
use rand::SeedableRng;
use rand::rngs::StdRng;

const NOW: Now = Now {
    wall: WallTime(Nanos::from_secs(1_800_000_000)),
    uptime: Uptime(Nanos::from_secs(1)),
};
/// Where the origin and receive timestamps lie in a packet; the transmit timestamp follows.
const ORIGIN: usize = 24;
const RECEIVE: usize = 32;

fuzz_target!(|input: (bool, Vec<(bool, Vec<u8>)>)| {
    let (keyed, packets) = input;
    let key = Key::new(1, &[1; 16]).filter(|_| keyed);
    let keys = Keyring::new(key.clone().into_iter().collect(), 1).unwrap_or_default();
    let mut responder = Responder::new(NodeId(1), Nanos(1));
    responder.keys = keys.clone();
    let (mut client, mut rng) = (Client::default(), StdRng::seed_from_u64(1));

    for (interleaved, mut bytes) in packets {
        if let Some(packet) = Packet::parse(&bytes) {
            assert_eq!(Packet::parse(&packet.encode(None)), Some(packet));
        }
        responder.handle_sent(&bytes, NOW.wall);
        let from = Ipv4Addr::LOCALHOST.into();
        let reply = responder.handle_request(&bytes, from, None, NOW.wall);
        assert!(reply.is_none_or(|reply| reply.len() <= bytes.len()));

        // No fuzzer guesses a nonce or a tag, so it is given both.
        let request = client.request(NOW, Nanos::from_secs(1), key.as_ref(), &mut rng);
        if let Some(origin) = bytes.get_mut(ORIGIN..RECEIVE) {
            let nonce = if interleaved { RECEIVE } else { RECEIVE + 8 };
            origin.copy_from_slice(&request[nonce..][..8]);
        }
        if let (Some(key), 48) = (&key, bytes.len()) {
            bytes.extend(key.trailer(&bytes));
        }
        let arrived = Stamp::Kernel(NOW.wall + Nanos::from_millis(1));
        if let Ok(reply) = client.handle_reply(&bytes, arrived, NOW.uptime, &keys, Nanos(1))
            && let Ok(answer) = reply.outcome
        {
            for sample in answer.refined.into_iter().chain([answer.sample]) {
                assert!(sample.round_trip >= Nanos::ZERO);
                assert!(sample.skew.contains(sample.skew.estimate()));
                assert!(sample.skew.error() > Nanos::ZERO);
            }
        }
    }
});
