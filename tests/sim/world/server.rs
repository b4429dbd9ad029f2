//! NTP servers: what they claim about themselves, and how they answer.

use clockskew_exporter::probe::{Datagram, Mode, NtpTime, Packet};
use clockskew_exporter::skew::{Nanos, WallTime};

use super::ms;

#[derive(Clone, Copy, Debug)]
pub struct Server {
    /// How far its clock starts ahead of true time.
    pub offset: Nanos,
    pub root_delay: Nanos,
    pub root_dispersion: Nanos,
    /// Its timestamps are cut down to a multiple of two to this power, in seconds.
    pub precision: i8,
    pub stratum: u8,
    pub reference_id: [u8; 4],
}

impl Server {
    /// chronyd with `local stratum 10` and no source.
    pub const LOCAL_CLOCK: Self = Self {
        offset: Nanos::ZERO,
        root_delay: Nanos::ZERO,
        root_dispersion: Nanos::ZERO,
        precision: -25,
        stratum: 10,
        reference_id: [127, 127, 1, 1],
    };

    /// A server that claims to be exact, whatever the truth.
    pub fn ahead_by(millis: f64) -> Self {
        Self {
            offset: ms(millis),
            stratum: 2,
            reference_id: [192, 0, 2, 1],
            ..Self::LOCAL_CLOCK
        }
    }

    pub fn admitting(self, root_dispersion: Nanos) -> Self {
        Self {
            root_dispersion,
            ..self
        }
    }

    pub fn with_precision(self, precision: i8) -> Self {
        Self { precision, ..self }
    }

    /// How far from true time it says that it may be.
    pub fn root_distance(&self) -> Nanos {
        self.root_delay / 2 + self.root_dispersion
    }

    pub fn answer(&self, request: &[u8], arrived: WallTime, now: WallTime) -> Datagram {
        let request = Packet::parse(request).expect("a poll is an NTP packet");
        let stamp = |time| NtpTime(NtpTime::from(time).0 & u64::MAX << (32 + self.precision));
        let short = |length: Nanos| (length.as_secs_f64() * 65_536.0).ceil() as u32;
        let reply = Packet {
            version: request.version,
            mode: Mode::Server,
            stratum: self.stratum,
            precision: self.precision,
            root_delay: short(self.root_delay).cast_signed(),
            root_dispersion: short(self.root_dispersion),
            reference_id: self.reference_id,
            reference: stamp(arrived).0,
            origin: request.transmit,
            receive: stamp(arrived),
            transmit: stamp(now),
            ..Packet::default()
        };
        reply.encode(None)
    }
}
