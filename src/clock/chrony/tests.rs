//! `tests/e2e/chrony` compares the same fields with what `chronyc` reads from a real chronyd.

use proptest::prelude::*;

use super::*;
use crate::skew::testing::*;

const UPDATED: i64 = 1_800_000_000;

/// A reply to request 7, from a chronyd whose time is 0.25 s ahead of the clock.
fn packet(id: [u8; 4], family: u8, address: &[u8]) -> [u8; PACKET_LEN] {
    let mut packet = [0; PACKET_LEN];
    let mut put = |at: usize, bytes: &[u8]| packet[at..][..bytes.len()].copy_from_slice(bytes);
    put(0, &REPLY);
    put(19, &[7]);
    put(28, &id);
    put(32, address);
    put(49, &[family]);
    put(53, &[3]);
    put(56, &UPDATED.to_be_bytes());
    put(68, &[0, 0x80, 0, 0]);
    packet
}

fn answer() -> Outcome {
    Outcome::Answered(Reply::parse(&packet([1; 4], 1, &[10, 0, 0, 9]), 7).unwrap())
}

fn now(uptime: f64, stepped: f64) -> Now {
    Now {
        wall: WallTime(Nanos::from_secs(UPDATED) + at(uptime + stepped).0),
        uptime: at(uptime),
    }
}

#[test]
fn each_kind_of_source_has_a_name() {
    let source = |id, family, address: &[u8]| {
        let reply = Reply::parse(&packet(id, family, address), 7).unwrap();
        reply.source.map(|source| source.to_string())
    };
    let ipv6 = "fd00::9".parse::<std::net::Ipv6Addr>().unwrap().octets();
    assert_eq!(source([1; 4], 1, &[10, 0, 0, 9]).unwrap(), "10.0.0.9");
    assert_eq!(source([1; 4], 2, &ipv6).unwrap(), "fd00::9");
    assert_eq!(source(*b"GPS\0", 0, &[]).unwrap(), "GPS");
    assert_eq!(source(LOCAL, 0, &[]).unwrap(), "local");
    assert_eq!(source([0; 4], 0, &[]), None);
}

#[test]
fn both_parts_of_a_float_are_signed() {
    let floats = [0x0080_0000, 0x0180_0000, 0x1080_0000, 0xf880_0000];
    assert_eq!(
        floats.map(seconds_in),
        [250.0, -250.0, 64_000.0, 15.625].map(ms)
    );
}

#[test]
fn a_short_a_stale_or_a_refusing_reply_is_no_answer() {
    let mut packet = packet([1; 4], 1, &[10, 0, 0, 9]);
    assert_eq!(Reply::parse(&packet[..PACKET_LEN - 1], 7), None);
    assert_eq!(Reply::parse(&packet, 8), None);
    packet[9] = 2;
    assert_eq!(Reply::parse(&packet, 7), None);
}

#[test]
fn the_age_of_an_update_is_by_chronyds_time_and_outlasts_a_step() {
    let mut conversation = Conversation::default();
    conversation.handle(answer(), now(10.0, 0.0), Nanos::ZERO);
    conversation.handle(answer(), now(11.0, 3_600.0), Nanos::ZERO);
    let tracking = conversation.report(at(12.0)).tracking.unwrap();
    assert_eq!(tracking.update_age, ms(12_250.0));
}

#[test]
fn a_simulated_offset_is_a_correction_that_is_still_to_make() {
    let mut conversation = Conversation::default();
    conversation.handle(answer(), now(10.0, 1.0), ms(1_000.0));
    let tracking = conversation.report(at(10.0)).tracking.unwrap();
    assert_eq!(
        (tracking.correction, tracking.update_age),
        (ms(-750.0), ms(10_250.0))
    );
}

#[test]
fn only_a_chronyd_that_has_answered_can_have_exited() {
    let after = |outcomes: &[Outcome]| {
        let mut conversation = Conversation::default();
        for outcome in outcomes {
            conversation.handle(outcome.clone(), now(1.0, 0.0), Nanos::ZERO);
        }
        let report = conversation.report(at(1.0));
        (report.up, report.exited)
    };
    let lost = || Outcome::Unanswered;
    assert_eq!(after(&[Outcome::Refused]), (false, false));
    assert_eq!(after(&[answer(), Outcome::Refused]), (false, true));
    assert_eq!(after(&[answer(), lost(), lost()]), (true, false));
    assert_eq!(after(&[answer(), lost(), lost(), lost()]), (false, false));
}

#[test]
fn the_address_is_read_as_people_write_it() {
    let read = |text: &str| {
        let settings = toml::from_str::<Settings>(&format!("address = {text:?}"));
        settings.ok()?.address.map(|address| address.to_string())
    };
    for text in ["127.0.0.1", " 127.0.0.1:323 ", "localhost", "LocalHost:323"] {
        assert_eq!(read(text).as_deref(), Some("127.0.0.1:323"), "{text}");
    }
    assert_eq!(read("::1").as_deref(), Some("[::1]:323"));
    for text in ["/run/chrony/chronyd.sock", "ntp-1", "", "0.0.0.0:323"] {
        assert_eq!(read(text), None, "{text}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_reply_overflows(body in prop::collection::vec(any::<u8>(), PACKET_LEN - 56)) {
        let mut packet = packet([1; 4], 1, &[10, 0, 0, 9]);
        packet[56..].copy_from_slice(&body);
        let mut conversation = Conversation::default();
        let reply = Reply::parse(&packet, 7).unwrap();
        conversation.handle(Outcome::Answered(reply), now(1.0, 0.0), Nanos::ZERO);
        prop_assert!(conversation.report(at(2.0)).tracking.unwrap().update_age > Nanos::ZERO);
    }
}
