//! Matches one peer's replies to our requests.

use std::collections::VecDeque;

use rand::Rng;

use super::exchange::Exchange;
use super::packet::{
    HEADER_LEN, KISS_AUTH, LEAP_UNSYNCHRONISED, SIGNED_LEN, STRATUM_KISS, STRATUM_UNSYNCHRONISED,
};
use super::{Datagram, Key, Keyring, Mode, NtpTime, Packet, Stamp};
use crate::model::{Failure, Identity, Ignored, Now, Stamping};
use crate::skew::{Nanos, Sample, Uptime, WallTime};

/// Closed requests are remembered only to tell a late or repeated reply from a stray one.
const REMEMBERED: usize = 8;

/// A reply that closed a request.
#[derive(Clone, Copy, Debug)]
pub struct Reply {
    pub header: Packet,
    /// When the request was written.
    pub asked: Uptime,
    pub identity: Option<Identity>,
    pub outcome: Result<Answer, Failure>,
}

#[derive(Clone, Copy, Debug)]
pub struct Answer {
    /// The previous exchange again, now that its true departure time is known.
    pub refined: Option<Sample>,
    pub sample: Sample,
    pub stamping: Stamping,
}

/// The random values in a request's transmit and receive fields. A reply echoes the first if it is
/// basic, and the second if it is interleaved.
#[derive(Clone, Copy, Debug)]
struct Nonces {
    basic: NtpTime,
    interleaved: Option<NtpTime>,
}

impl Nonces {
    fn answered_by(self, reply: &Packet) -> bool {
        reply.origin == self.basic || Some(reply.origin) == self.interleaved
    }
}

#[derive(Clone, Copy, Debug)]
struct Request {
    nonces: Nonces,
    written: Now,
    sent: Stamp,
    deadline: Uptime,
    refines: Option<Exchange>,
    /// What to report if no valid reply comes.
    on_expiry: Failure,
}

#[derive(Clone, Debug, Default)]
pub struct Client {
    /// Oldest first.
    open: VecDeque<Request>,
    closed: VecDeque<(Nonces, Ignored)>,
    /// The exchange whose departure time the next request asks for.
    last: Option<Exchange>,
    /// The nonce of the last [`Self::unsigned_request`].
    unsigned: Option<NtpTime>,
    /// An unauthenticated reply came from something other than an exporter.
    ntp_server_suspected: bool,
}

impl Client {
    /// `now` must be read before the request is sent.
    pub fn request(
        &mut self,
        now: Now,
        timeout: Nanos,
        key: Option<&Key>,
        rng: &mut impl Rng,
    ) -> Datagram {
        let nonces = Nonces {
            basic: nonce(rng),
            interleaved: self.last.map(|_| nonce(rng)),
        };
        self.open.push_back(Request {
            nonces,
            written: now,
            sent: Stamp::Userspace(now.wall),
            deadline: now.uptime + timeout,
            refines: self.last,
            on_expiry: Failure::Timeout,
        });
        let packet = Packet {
            origin: self.last.map_or(NtpTime::UNSET, |last| last.received_there),
            receive: nonces.interleaved.unwrap_or(NtpTime::UNSET),
            ..basic_request(nonces.basic)
        };
        packet.encode(key)
    }

    /// chronyd drops a badly signed request in silence. If it answers this one, which is never
    /// used as a measurement, then the silence was about keys.
    pub fn unsigned_request(&mut self, rng: &mut impl Rng) -> Datagram {
        basic_request(*self.unsigned.insert(nonce(rng))).encode(None)
    }

    /// Takes the kernel's time of departure for the request that ends `frame`.
    pub fn handle_sent(&mut self, frame: &[u8], time: WallTime) {
        for packet in Packet::at_end_of(frame) {
            let mut open = self.open.iter_mut();
            if let Some(request) = open.find(|request| request.nonces.basic == packet.transmit) {
                request.sent = Stamp::Kernel(time);
            }
        }
    }

    /// An ignored packet leaves its request open, so a forgery cannot cancel the wait.
    pub fn handle_reply(
        &mut self,
        bytes: &[u8],
        arrived: Stamp,
        now: Uptime,
        keys: &Keyring,
        resolution: Nanos,
    ) -> Result<Reply, Ignored> {
        let packet = parse_reply(bytes)?;
        let position = self
            .open
            .iter()
            .position(|request| request.nonces.answered_by(&packet));
        let authentic = keys.authenticate(bytes).is_ok();
        if !authentic && (position.is_some() || self.unsigned == Some(packet.origin)) {
            self.ntp_server_suspected =
                packet.reference_id != KISS_AUTH && packet.exporter().is_none();
            self.open
                .iter_mut()
                .for_each(|request| request.on_expiry = Failure::Auth);
            return Err(Ignored::Auth);
        }
        let Some(position) = position else {
            let closed = self
                .closed
                .iter()
                .find(|(nonces, _)| nonces.answered_by(&packet));
            return Err(closed.map_or(Ignored::Unsolicited, |&(_, reason)| reason));
        };
        // A reply that waited in the socket while this process was stalled is as old as its stamp.
        // Without the kernel's, it would pass a skew of long ago for the present one.
        let request = self.open[position];
        let at = (request.written.uptime + (arrived.time() - request.written.wall)).min(now);
        if at > request.deadline {
            return Err(Ignored::Late);
        }
        self.open.remove(position);
        self.remember(request.nonces, Ignored::Duplicate);
        self.ntp_server_suspected = false;

        let exchange = Exchange {
            sent: request.sent,
            received_there: packet.receive,
            arrived,
            at,
        };
        let refines = request
            .refines
            .filter(|_| packet.origin != request.nonces.basic);
        let outcome = usable(&packet).and_then(|()| {
            measure(
                &exchange,
                refines,
                &packet,
                resolution + packet.resolution(),
            )
            .ok_or(Failure::Invalid)
        });
        self.last = outcome.is_ok().then_some(exchange);
        let identity = match packet.exporter() {
            Some(id) => Some(Identity::Exporter(id)),
            None if outcome.is_err_and(|failure| failure == Failure::Auth) => None,
            None => Some(Identity::NtpServer),
        };
        Ok(Reply {
            header: packet,
            asked: request.written.uptime,
            identity,
            outcome,
        })
    }

    pub fn ntp_server_suspected(&self) -> bool {
        self.ntp_server_suspected
    }

    pub fn open_requests(&self) -> usize {
        self.open.len()
    }

    pub fn deadline(&self) -> Option<Uptime> {
        self.open.front().map(|request| request.deadline)
    }

    /// Closes the oldest open request, and says why it went unanswered.
    pub fn abandon_oldest(&mut self) -> Option<Failure> {
        let request = self.open.pop_front()?;
        self.remember(request.nonces, Ignored::Late);
        Some(request.on_expiry)
    }

    /// Closes the newest open request, which the network has refused. False if there is none.
    pub fn abandon_newest(&mut self) -> bool {
        self.open.pop_back().is_some()
    }

    /// Makes the next request a basic one.
    pub fn break_chain(&mut self) {
        self.last = None;
    }

    fn remember(&mut self, nonces: Nonces, reason: Ignored) {
        self.closed.truncate(REMEMBERED - 1);
        self.closed.push_front((nonces, reason));
    }
}

fn nonce(rng: &mut impl Rng) -> NtpTime {
    NtpTime(rng.next_u64().max(1))
}

fn basic_request(transmit: NtpTime) -> Packet {
    Packet {
        version: 4,
        mode: Mode::Client,
        transmit,
        ..Packet::default()
    }
}

fn parse_reply(bytes: &[u8]) -> Result<Packet, Ignored> {
    let packet = match bytes.len() {
        ..HEADER_LEN => return Err(Ignored::Short),
        HEADER_LEN | SIGNED_LEN => Packet::parse(bytes).ok_or(Ignored::Malformed)?,
        _ => return Err(Ignored::Long),
    };
    let stamped = packet.receive != NtpTime::UNSET && packet.transmit != NtpTime::UNSET;
    let well_formed = packet.mode == Mode::Server && (stamped || packet.stratum == STRATUM_KISS);
    well_formed.then_some(packet).ok_or(Ignored::Malformed)
}

/// Whether the sender means its timestamps to be used.
fn usable(packet: &Packet) -> Result<(), Failure> {
    match (packet.stratum, &packet.reference_id) {
        _ if packet.exporter().is_some() => Ok(()),
        (STRATUM_KISS, b"RATE") => Err(Failure::Rate),
        (STRATUM_KISS, b"DENY" | b"RSTR") => Err(Failure::Denied),
        (STRATUM_KISS, &KISS_AUTH) => Err(Failure::Auth),
        (STRATUM_KISS | STRATUM_UNSYNCHRONISED.., _) => Err(Failure::Unsynchronised),
        _ if packet.leap == LEAP_UNSYNCHRONISED => Err(Failure::Unsynchronised),
        _ => Ok(()),
    }
}

fn measure(
    exchange: &Exchange,
    refines: Option<Exchange>,
    packet: &Packet,
    resolution: Nanos,
) -> Option<Answer> {
    // An interleaved reply does not say when it left, but that was no earlier than T2.
    let departure = if refines.is_some() {
        packet.receive
    } else {
        packet.transmit
    };
    let refined = refines.and_then(|earlier| earlier.sample(packet.transmit, resolution));
    Some(Answer {
        refined,
        sample: exchange.sample(departure, resolution)?,
        stamping: match refined {
            _ if !exchange.is_kernel_stamped() => Stamping::Userspace,
            Some(_) => Stamping::Interleaved,
            None => Stamping::Kernel,
        },
    })
}
