//! Answers probes with this host's system clock.

use std::net::IpAddr;

use super::packet::{
    EXPORTER, HEADER_LEN, KISS_AUTH, LEAP_UNSYNCHRONISED, SIGNED_LEN, STRATUM_KISS,
    STRATUM_UNSYNCHRONISED,
};
use super::{AllowList, Datagram, Keyring, Mode, NtpTime, Packet};
use crate::clock::{Reading, StepDetector};
use crate::model::{Callers, Handled, NodeId, ResponderReport};
use crate::skew::{Nanos, WallTime};

/// A client needs its slot for one round trip, so this serves a witness of any fleet.
const SLOTS: usize = 1 << 14;

#[derive(Debug)]
pub struct Responder {
    pub allow: AllowList,
    pub keys: Keyring,
    pub report: ResponderReport,
    pub callers: Callers,
    id: NodeId,
    precision: i8,
    departures: Departures,
    steps: StepDetector,
    /// What the clock showed when its last step was noticed.
    stepped_at: WallTime,
}

impl Responder {
    pub fn new(id: NodeId, resolution: Nanos) -> Self {
        Self {
            allow: AllowList::default(),
            keys: Keyring::default(),
            report: ResponderReport::default(),
            callers: Callers::default(),
            id,
            precision: resolution.max(Nanos(1)).as_secs_f64().log2().ceil() as i8,
            departures: Departures::default(),
            steps: StepDetector::default(),
            stepped_at: WallTime(-Nanos::MAX),
        }
    }

    /// Call this after receiving packets and before handling them.
    pub fn handle_clock(&mut self, reading: Reading) {
        self.callers.advance_to(reading.now.uptime);
        if self.steps.observe(reading).is_some() {
            self.departures = Departures::default();
            self.stepped_at = reading.now.wall;
        }
    }

    /// `stamp` is the kernel's time of arrival, and `now` must be read before the reply is sent.
    pub fn handle_request(
        &mut self,
        bytes: &[u8],
        from: IpAddr,
        stamp: Option<WallTime>,
        now: WallTime,
    ) -> Option<Datagram> {
        // A stamp from before a step is on another time scale. Later than the truth is always safe.
        let arrival = stamp.map_or(now, |stamp| stamp.max(self.stepped_at).min(now));
        let (handled, reply) = match self.admit(bytes, from) {
            Ok(request) => self.answer(&request, bytes, arrival, now),
            Err(refusal) => (refusal, None),
        };
        self.report.requests.count(handled);
        if matches!(handled, Handled::Basic | Handled::Interleaved) {
            self.callers.hear(from);
        }
        reply
    }

    /// Takes the kernel's time of departure for the reply that ends `frame`.
    pub fn handle_sent(&mut self, frame: &[u8], time: WallTime) {
        if let Some(reply) =
            Packet::at_end_of(frame).find(|reply| reply.exporter() == Some(self.id))
        {
            self.departures.fill(reply.receive, time.into());
        }
    }

    fn admit(&self, bytes: &[u8], from: IpAddr) -> Result<Packet, Handled> {
        match bytes.len() {
            _ if !self.allow.admits(from) => Err(Handled::Denied),
            ..HEADER_LEN => Err(Handled::Short),
            HEADER_LEN | SIGNED_LEN => Packet::parse(bytes)
                .filter(|request| request.mode == Mode::Client)
                .ok_or(Handled::Malformed),
            _ => Err(Handled::Long),
        }
    }

    fn answer(
        &mut self,
        request: &Packet,
        bytes: &[u8],
        arrival: WallTime,
        now: WallTime,
    ) -> (Handled, Option<Datagram>) {
        let mut reply = Packet {
            leap: LEAP_UNSYNCHRONISED,
            version: request.version,
            mode: Mode::Server,
            stratum: STRATUM_KISS,
            poll: request.poll,
            precision: self.precision,
            reference_id: KISS_AUTH,
            origin: request.transmit,
            ..Packet::default()
        };
        let Ok(key) = self.keys.authenticate(bytes) else {
            return (Handled::Auth, Some(reply.encode(None)));
        };

        let asks = request.receive != request.transmit;
        let earlier = asks.then(|| self.departures.take(request.origin)).flatten();
        reply.stratum = STRATUM_UNSYNCHRONISED;
        reply.reference_id = EXPORTER;
        reply.reference = self.id.0;
        reply.receive = self.departures.reserve(arrival.into());
        let handled;
        (handled, reply.origin, reply.transmit) = match earlier {
            Some(departure) => (Handled::Interleaved, request.receive, departure),
            None => (Handled::Basic, request.transmit, now.into()),
        };
        if reply.transmit == reply.receive {
            // RFC 9769 forbids equal fields. Earlier than the truth is always safe.
            reply.transmit.0 = reply.transmit.0.wrapping_sub(1);
        }
        (handled, Some(reply.encode(key)))
    }
}

/// When recent replies really left, by their receive timestamps. A new entry evicts the one in its
/// slot, which costs that client one interleaved reply and keeps memory fixed under any flood.
#[derive(Debug)]
struct Departures(Vec<[u64; 2]>);

impl Default for Departures {
    fn default() -> Self {
        Self(vec![[0; 2]; SLOTS])
    }
}

impl Departures {
    fn slot(&mut self, receive: NtpTime) -> &mut [u64; 2] {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        &mut self.0[(receive.0.wrapping_mul(GOLDEN_RATIO) >> (64 - SLOTS.ilog2())) as usize]
    }

    /// Returns the arrival time, made later by a fraction of a nanosecond if it is taken.
    fn reserve(&mut self, mut receive: NtpTime) -> NtpTime {
        while self.slot(receive)[0] == receive.0 {
            receive.0 = receive.0.wrapping_add(1);
        }
        *self.slot(receive) = [receive.0, NtpTime::UNSET.0];
        receive
    }

    fn fill(&mut self, receive: NtpTime, departure: NtpTime) {
        let [key, value] = self.slot(receive);
        if *key == receive.0 {
            *value = departure.0;
        }
    }

    fn take(&mut self, receive: NtpTime) -> Option<NtpTime> {
        let [key, value] = self.slot(receive);
        let departure = (*key == receive.0).then(|| NtpTime(std::mem::take(value)));
        departure.filter(|&time| time != NtpTime::UNSET)
    }
}
