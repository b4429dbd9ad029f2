//! Asks chronyd what it follows: the `tracking` command of its monitoring protocol, version 6.
//!
//! Numbers are big-endian. chronyd answers this command without a key, but only to a request that
//! is as long as the reply.

use std::net::{IpAddr, SocketAddr};

use serde::{Deserialize, Deserializer};

use crate::input::from_text;
use crate::model::{ChronyReport, Now, Target, Tracking, Upstream};
use crate::skew::{Nanos, Uptime, WallTime};

const PORT: u16 = 323;
pub const PACKET_LEN: usize = 104;
/// The version, the type of packet, two spare bytes and the command.
const REQUEST: [u8; 6] = [6, 1, 0, 0, 0, 33];
/// The same, then the type of reply and the status of success.
const REPLY: [u8; 10] = [6, 2, 0, 0, 0, 33, 0, 5, 0, 0];
const UNSYNCHRONISED: u16 = 3;
const LOCAL: [u8; 4] = [127, 127, 1, 1];

/// The `[chrony]` section.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    #[serde(deserialize_with = "address")]
    pub address: Option<SocketAddr>,
}

fn address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<SocketAddr>, D::Error> {
    const EXPECTED: &str = r#"the IP address of chronyd's command port, such as "127.0.0.1:323""#;
    from_text(deserializer, EXPECTED, |text| {
        let address = Target::parse(text, PORT)
            .ok()
            .and_then(|it| match it.host() {
                "localhost" => Some(([127, 0, 0, 1], it.port()).into()),
                _ => it.address(),
            });
        address.map(Some).ok_or(format!("expected {EXPECTED}"))
    })
}

pub fn request(sequence: u32) -> [u8; PACKET_LEN] {
    let mut packet = [0; PACKET_LEN];
    packet[..6].copy_from_slice(&REQUEST);
    packet[8..12].copy_from_slice(&sequence.to_be_bytes());
    packet
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    /// Absent while it follows nothing.
    source: Option<Upstream>,
    stratum: u8,
    /// By chronyd's own time.
    updated: WallTime,
    update_interval: Nanos,
    last_move: Nanos,
    correction: Nanos,
}

impl Reply {
    /// `None` unless `bytes` is a good answer to the request with this number.
    pub fn parse(bytes: &[u8], sequence: u32) -> Option<Self> {
        let packet = bytes.first_chunk::<PACKET_LEN>()?;
        let word = |at: usize| u32::from_be_bytes(packet.as_chunks().0[at / 4]);
        let half = |at: usize| u16::from_be_bytes(packet.as_chunks().0[at / 2]);
        if !packet.starts_with(&REPLY) || word(16) != sequence {
            return None;
        }
        let source = match (half(48), word(28).to_be_bytes()) {
            _ if half(54) == UNSYNCHRONISED => None,
            (1, _) => Some(Upstream::Server(word(32).to_be_bytes().into())),
            (2, _) => Some(Upstream::Server(
                IpAddr::from(*packet[32..].first_chunk::<16>()?).to_canonical(),
            )),
            (_, [0, 0, 0, 0]) => None,
            (_, LOCAL) => Some(Upstream::Local),
            (_, id) => {
                let letters = id.into_iter().filter(u8::is_ascii_graphic);
                Some(Upstream::Device(letters.map(char::from).collect()))
            }
        };
        // A chronyd with 32-bit times marks the high word as unused.
        let high = Some(word(56)).filter(|&it| it != 0x7fff_ffff);
        let seconds = i64::from(high.unwrap_or(0).cast_signed()) << 32 | i64::from(word(60));
        Some(Self {
            source,
            stratum: half(52).try_into().ok()?,
            updated: WallTime(Nanos::from_secs(seconds) + Nanos(word(64).into())),
            correction: seconds_in(word(68)),
            // chronyd gives how far ahead it found itself, and moves the other way.
            last_move: -seconds_in(word(72)),
            update_interval: seconds_in(word(100)),
        })
    }
}

/// chronyd's floating point: a signed exponent of 7 bits, then a signed fraction of 25.
fn seconds_in(word: u32) -> Nanos {
    let (exponent, fraction) = (word.cast_signed() >> 25, word.cast_signed() << 7 >> 7);
    Nanos::from_secs_f64(f64::from(fraction) * 2_f64.powi(exponent - 25))
}

/// How one request ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Answered(Reply),
    /// Nothing listens on the port.
    Refused,
    Unanswered,
}

/// What one chronyd has answered.
#[derive(Clone, Debug, Default)]
pub struct Conversation {
    /// Its last reply, and when it made the update that the reply tells of.
    last: Option<(Reply, Uptime)>,
    misses: u8,
    refused: bool,
}

impl Conversation {
    /// A reply stands for this many lost ones.
    const MISSES: u8 = 2;

    /// `simulated` is the offset by which this process shifts its clock, and so `now`.
    pub fn handle(&mut self, outcome: Outcome, now: Now, simulated: Nanos) {
        self.refused = outcome == Outcome::Refused;
        let Outcome::Answered(mut reply) = outcome else {
            self.misses = self.misses.saturating_add(1);
            return;
        };
        reply.correction = reply.correction - simulated;
        // The age is worked out once, as a later step of the clock would falsify it.
        let known = self
            .last
            .as_ref()
            .filter(|it| it.0.updated == reply.updated);
        let age = (now.wall + reply.correction - reply.updated).max(Nanos::ZERO);
        let updated = known.map_or(now.uptime - age, |it| it.1);
        (self.last, self.misses) = (Some((reply, updated)), 0);
    }

    pub fn report(&self, now: Uptime) -> ChronyReport {
        let fresh = !self.refused && self.misses <= Self::MISSES;
        let last = self.last.as_ref().filter(|_| fresh);
        ChronyReport {
            up: last.is_some(),
            exited: self.refused && self.last.is_some(),
            tracking: last.and_then(|(reply, updated)| {
                Some(Tracking {
                    source: reply.source.clone()?,
                    stratum: reply.stratum,
                    update_age: now - *updated,
                    update_interval: reply.update_interval,
                    last_move: reply.last_move,
                    correction: reply.correction,
                })
            }),
        }
    }
}

#[cfg(test)]
mod tests;
