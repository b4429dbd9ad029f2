//! The NTPv4 header (RFC 5905) and its timestamps.

use std::ops::Deref;

use crate::model::{Claims, Leap, NodeId, Quality};
use crate::skew::{Nanos, WallTime};

pub const HEADER_LEN: usize = 48;
/// A 4-byte key id and a 16-byte tag may follow the header.
pub const TRAILER_LEN: usize = 20;
pub const SIGNED_LEN: usize = HEADER_LEN + TRAILER_LEN;

/// An exporter's reply claims to have no time at all, so that no time daemon will follow it.
pub const LEAP_UNSYNCHRONISED: u8 = 3;
pub const STRATUM_UNSYNCHRONISED: u8 = 16;
pub const EXPORTER: [u8; 4] = *b"SKEW";

/// Stratum 0 makes the reference id a kiss code.
pub const STRATUM_KISS: u8 = 0;
pub const KISS_AUTH: [u8; 4] = *b"AUTH";

/// Seconds since 1900 in 32.32 fixed point. It wraps in 2036, so it has no order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NtpTime(pub u64);

impl NtpTime {
    /// On the wire, zero means "no timestamp".
    pub const UNSET: Self = Self(0);

    /// The time with this timestamp that lies within 68 years of `reference`, to a nanosecond.
    pub fn near(self, reference: WallTime) -> WallTime {
        let ticks = self.0.wrapping_sub(Self::from(reference).0).cast_signed();
        reference + Nanos(((i128::from(ticks) * 1_000_000_000 + (1 << 31)) >> 32) as i64)
    }
}

impl From<WallTime> for NtpTime {
    fn from(WallTime(Nanos(time)): WallTime) -> Self {
        const SECONDS_FROM_1900_TO_1970: i64 = 2_208_988_800;
        let seconds = (time.div_euclid(1_000_000_000) + SECONDS_FROM_1900_TO_1970).cast_unsigned();
        let fraction = (time.rem_euclid(1_000_000_000).cast_unsigned() << 32) / 1_000_000_000;
        Self((seconds << 32 | fraction).max(1))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Client = 3,
    Server = 4,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Packet {
    pub leap: u8,
    pub version: u8,
    pub mode: Mode,
    pub stratum: u8,
    pub poll: u8,
    /// The sender's clock resolution, as a power of two seconds.
    pub precision: i8,
    /// Seconds in 16.16 fixed point, like the next. An exporter sends zero.
    pub root_delay: i32,
    pub root_dispersion: u32,
    pub reference_id: [u8; 4],
    /// An exporter sends its [`NodeId`] here.
    pub reference: u64,
    pub origin: NtpTime,
    pub receive: NtpTime,
    pub transmit: NtpTime,
}

impl Packet {
    /// Reads the header at the start of `bytes`, if it is that of a client or a server.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let header = bytes.first_chunk::<HEADER_LEN>()?;
        let word = |index: usize| u64::from_be_bytes(header.as_chunks().0[index]);
        let [flags, stratum, poll, precision, ..] = *header;
        Some(Self {
            leap: flags >> 6,
            version: Some(flags >> 3 & 7).filter(|version| (1..=4).contains(version))?,
            mode: match flags & 7 {
                3 => Mode::Client,
                4 => Mode::Server,
                _ => return None,
            },
            stratum,
            poll,
            precision: precision.cast_signed(),
            root_delay: i32::from_be_bytes(header.as_chunks().0[1]),
            root_dispersion: u32::from_be_bytes(header.as_chunks().0[2]),
            reference_id: header.as_chunks().0[3],
            reference: word(2),
            origin: NtpTime(word(3)),
            receive: NtpTime(word(4)),
            transmit: NtpTime(word(5)),
        })
    }

    /// What one of our own packets could be, given the link-layer frame that ends with it.
    pub fn at_end_of(frame: &[u8]) -> impl Iterator<Item = Self> {
        let tail = |len| Self::parse(&frame[frame.len().checked_sub(len)?..]);
        [HEADER_LEN, SIGNED_LEN].into_iter().filter_map(tail)
    }

    pub(super) fn header(&self) -> [u8; HEADER_LEN] {
        let mut header = [0; HEADER_LEN];
        let flags = self.leap << 6 | self.version << 3 | self.mode as u8;
        header[..4].copy_from_slice(&[
            flags,
            self.stratum,
            self.poll,
            self.precision.cast_unsigned(),
        ]);
        header[4..8].copy_from_slice(&self.root_delay.to_be_bytes());
        header[8..12].copy_from_slice(&self.root_dispersion.to_be_bytes());
        header[12..16].copy_from_slice(&self.reference_id);
        let words = [
            self.reference,
            self.origin.0,
            self.receive.0,
            self.transmit.0,
        ];
        header[16..].copy_from_slice(words.map(u64::to_be_bytes).as_flattened());
        header
    }

    /// The sender's id, if it is an exporter.
    pub fn exporter(&self) -> Option<NodeId> {
        let marks = (self.leap, self.stratum, self.reference_id);
        (marks == (LEAP_UNSYNCHRONISED, STRATUM_UNSYNCHRONISED, EXPORTER))
            .then_some(NodeId(self.reference))
    }

    /// How coarse the sender's timestamps are. Simple servers leave the field at zero, which means
    /// a whole second only if their timestamps bear that out.
    pub fn resolution(&self) -> Nanos {
        let has_fraction = (self.receive.0 | self.transmit.0) as u32 != 0;
        match self.precision {
            0 if has_fraction => Nanos::ZERO,
            exponent => Nanos::from_secs(1).scale(2_f64.powi(exponent.into())),
        }
    }

    /// What an NTP server says of itself.
    pub fn claims(&self) -> Claims {
        let rounded_up = |units: u32| {
            Nanos(
                (u64::from(units) * 1_000_000_000)
                    .div_ceil(1 << 16)
                    .cast_signed(),
            )
        };
        Claims {
            stratum: self.stratum,
            leap: [Leap::None, Leap::Insert, Leap::Delete, Leap::Unsynchronised]
                [usize::from(self.leap & 3)],
            quality: Quality {
                // Version 3 allows a negative delay.
                root_delay: rounded_up(self.root_delay.unsigned_abs()),
                root_dispersion: rounded_up(self.root_dispersion),
                precision: self.resolution(),
            },
            // As chronyd's `local` directive and ntpd's local clock driver name themselves.
            follows_own_clock: matches!(&self.reference_id, [127, 127, 1, _] | b"LOCL"),
        }
    }
}

/// An encoded packet, signed or not.
#[derive(Clone, Copy, Debug)]
pub struct Datagram {
    bytes: [u8; SIGNED_LEN],
    len: usize,
}

impl Datagram {
    pub(super) fn new(header: [u8; HEADER_LEN], trailer: Option<[u8; TRAILER_LEN]>) -> Self {
        let mut bytes = [0; SIGNED_LEN];
        bytes[..HEADER_LEN].copy_from_slice(&header);
        bytes[HEADER_LEN..].copy_from_slice(&trailer.unwrap_or_default());
        let len = trailer.map_or(HEADER_LEN, |_| SIGNED_LEN);
        Self { bytes, len }
    }
}

impl Deref for Datagram {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::skew::testing::seeded;

    const WRAP: WallTime = WallTime(Nanos::from_secs(2_085_978_496));

    #[test]
    fn fields_lie_where_rfc_5905_puts_them() {
        let packet = Packet {
            leap: 3,
            version: 4,
            mode: Mode::Server,
            stratum: 16,
            poll: 6,
            precision: -29,
            root_delay: 4,
            root_dispersion: 5,
            reference_id: EXPORTER,
            reference: 1,
            origin: NtpTime(2),
            receive: NtpTime(3),
            transmit: NtpTime::from(WallTime(Nanos::from_millis(500))),
        };
        let expected = b"\xe4\x10\x06\xe3\0\0\0\x04\0\0\0\x05SKEW\
            \0\0\0\0\0\0\0\x01\0\0\0\0\0\0\0\x02\0\0\0\0\0\0\0\x03\x83\xaa\x7e\x80\x80\0\0\0";
        assert_eq!(*packet.encode(None), *expected);
        assert_eq!(Packet::parse(expected), Some(packet));
        assert_eq!(packet.exporter(), Some(NodeId(1)));
    }

    #[test]
    fn a_precision_of_zero_is_a_second_only_with_whole_second_timestamps() {
        let resolution = |fraction: u64| {
            let transmit = NtpTime(7 << 32 | fraction);
            Packet {
                transmit,
                ..Packet::default()
            }
            .resolution()
        };
        assert_eq!([0, 1].map(resolution), [Nanos::from_secs(1), Nanos::ZERO]);
    }

    #[test]
    fn the_instant_of_the_2036_wrap_is_not_sent_as_unset() {
        assert_ne!(NtpTime::from(WRAP), NtpTime::UNSET);
        assert_eq!(NtpTime::from(WRAP).near(WRAP - Nanos::from_secs(1)), WRAP);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn times_survive_the_wire_on_both_sides_of_2036(
            time in -1_000_000_000_000_000_000..1_000_000_000_000_000_000_i64,
            reference in -1_000_000_000_000_000_000..1_000_000_000_000_000_000_i64,
        ) {
            let time = WRAP + Nanos(time);
            prop_assert_eq!(NtpTime::from(time).near(WRAP + Nanos(reference)), time);
        }
    }
}
