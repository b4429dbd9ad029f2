//! An NTP server that says what chronyd cannot be made to. It shares no code with the exporter.

use std::net::{SocketAddr, UdpSocket};
use std::time::{SystemTime, UNIX_EPOCH};

use crate::support::{ANY_PORT, Worker};

/// Times are in seconds.
#[derive(Clone, Copy)]
pub struct Claims {
    pub leap: u8,
    pub version: u8,
    pub stratum: u8,
    /// The clock ticks once in two to the power of this, and says so.
    pub precision: i8,
    pub root_delay: f64,
    pub root_dispersion: f64,
    pub reference_id: [u8; 4],
    /// Sent in place of the time of the last update.
    pub id: Option<u64>,
    pub offset: f64,
}

impl Claims {
    pub const HONEST: Self = Self {
        leap: 0,
        version: 4,
        stratum: 2,
        precision: -20,
        root_delay: 0.0,
        root_dispersion: 0.0,
        reference_id: [192, 0, 2, 1],
        id: None,
        offset: 0.0,
    };

    /// An exporter without keys.
    pub fn exporter(id: u64, offset: f64) -> Self {
        Self {
            leap: 3,
            stratum: 16,
            reference_id: *b"SKEW",
            id: Some(id),
            offset,
            ..Self::HONEST
        }
    }

    fn now(self) -> u64 {
        const FROM_1900_TO_1970: i128 = 2_208_988_800_000_000_000;
        let unix = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
        let nanos = FROM_1900_TO_1970 + unix.as_nanos() as i128 + (self.offset * 1e9) as i128;
        let stamp = ((nanos << 32) / 1_000_000_000) as u64;
        stamp & u64::MAX << (32 + self.precision)
    }

    fn reply(self, request: &[u8]) -> Vec<u8> {
        const SERVER: u8 = 4;
        let short = |seconds: f64| ((seconds * 65_536.0) as u32).to_be_bytes();
        let flags = self.leap << 6 | self.version << 3 | SERVER;
        let now = self.now();
        [
            &[flags, self.stratum, 0, self.precision.cast_unsigned()][..],
            &short(self.root_delay),
            &short(self.root_dispersion),
            &self.reference_id,
            &self.id.unwrap_or(now).to_be_bytes(),
            &request[40..48],
            &now.to_be_bytes(),
            &now.to_be_bytes(),
        ]
        .concat()
    }
}

pub struct Mock {
    pub address: SocketAddr,
    _worker: Worker,
}

impl Mock {
    pub fn start(claims: Claims) -> Self {
        Self::start_on(ANY_PORT, claims)
    }

    pub fn start_on(address: SocketAddr, claims: Claims) -> Self {
        let socket = UdpSocket::bind(address).unwrap();
        socket.set_nonblocking(true).unwrap();
        Self {
            address: socket.local_addr().unwrap(),
            _worker: Worker::spawn(async move {
                let socket = tokio::net::UdpSocket::from_std(socket).unwrap();
                let mut request = [0; 128];
                while let Ok((_, client)) = socket.recv_from(&mut request).await {
                    let reply = claims.reply(&request);
                    socket.send_to(&reply, client).await.unwrap();
                }
            }),
        }
    }
}
