//! An imaginary shop's database, for `demo`. Its writes pass through the real decoder and tracker.

use rand::RngExt;

use super::entry::{Entry, SegmentName};
use super::tracker::Tracker;
use super::{Allowance, INTERVAL, Trust};
use crate::clock::Clock;
use crate::model::{Client, ClientScan, Scan, TableId, TableName, Yardstick};
use crate::skew::Nanos;
use crate::stored::commit_log::{Catalog, Layout, Version};
use crate::stored::monitor::Watch;

const SESSIONS: TableId = TableId(1);
const CARTS: TableId = TableId(2);
const ORDERS: TableId = TableId(3);
const SEGMENT: SegmentName = SegmentName { id: 1, version: 7 };
const LAG: Nanos = Nanos::from_millis(4);

// What follows an update's key: its flags, a base of nine bytes, and then these.
const SET_CELL: (u8, &[u8]) = (0x10, b"\0\0\x01\x01v\x01\x20\x04\0\x01");
const DELETE_PARTITION: (u8, &[u8]) = (0x14, b"\0\0\0\0\0\0\x01");
const ORIGIN_MICROS: i64 = 1_442_880_000_000_000;

pub struct Simulation {
    clock: Clock,
    trust: Trust,
    tracker: Tracker,
    rounds: u32,
}

impl Simulation {
    pub fn new(clock: Clock, trust: Trust) -> Self {
        let mut catalog = Catalog::default();
        for (id, name) in [(SESSIONS, "sessions"), (CARTS, "carts"), (ORDERS, "orders")] {
            catalog.names.insert(id, TableName::new("shop", name));
            (catalog.layouts).insert(id, Layout::new([], [(&b"v"[..], "text")]));
        }
        let mut tracker = Tracker::new(Allowance::default(), Vec::new(), true);
        tracker.handle_catalog(catalog);
        Self {
            clock,
            trust,
            tracker,
            rounds: 0,
        }
    }

    /// What arrived in the last interval.
    fn round(&mut self, yardstick: &Yardstick) {
        let mut write = |table: TableId, key: &str, (flags, rest), arrival: Nanos, offset| {
            let seen = yardstick.made - INTERVAL + arrival;
            let micros = (yardstick.latest_at(seen) + offset).0.0 / 1_000;
            let base = (micros - ORIGIN_MICROS).to_be_bytes();
            let (id, length) = (table.0.to_be_bytes(), [key.len() as u8]);
            let parts: [&[u8]; 7] = [
                &[1],
                &id,
                &length,
                key.as_bytes(),
                &[flags, 0xff],
                &base,
                rest,
            ];
            let entry = Entry {
                mutation: &parts.concat(),
                version: Version::new(SEGMENT.version).expect("it is a known version"),
                segment: SEGMENT,
                unseen: Some(seen - LAG),
                seen,
            };
            _ = self.tracker.handle_entry(entry, yardstick);
        };
        let (ms, right, mut random) = (Nanos::from_millis, -LAG / 2, rand::rng());
        // Right clocks, and now and then two requests for one session in quick succession.
        for step in 0..20 {
            let session = format!("session-{}", random.random_range(0..50));
            write(SESSIONS, &session, SET_CELL, ms(step * 25), right);
            if random.random_ratio(1, 25) {
                let again = ms(step * 25 + random.random_range(2..25));
                write(SESSIONS, &session, SET_CELL, again, right);
            }
        }
        // A client 30 ms fast, and a right one that writes the same cart 10 ms later.
        let cart = format!("cart-{}", self.rounds % 7);
        write(CARTS, &cart, SET_CELL, ms(100), right + ms(30));
        write(CARTS, &cart, SET_CELL, ms(110), right);
        // An order that was deleted a day ahead, and that is written again every five seconds.
        match self.rounds {
            0 => write(
                ORDERS,
                "order-1",
                DELETE_PARTITION,
                ms(0),
                Nanos::from_secs(86_400),
            ),
            round if round % 10 == 1 => write(ORDERS, "order-1", SET_CELL, ms(200), right),
            _ => {}
        }
        self.rounds += 1;
    }
}

impl Watch for Simulation {
    async fn scan(&mut self) -> Scan {
        if let Some(yardstick) = (self.trust)() {
            self.round(&yardstick);
            self.tracker.handle_tick(&yardstick, false);
        }
        let (tables, mut followed) = self.tracker.report(self.clock.uptime());
        followed.sight.lag = LAG;
        Scan {
            tables: Some(tables),
            followed: Some(followed),
            ..Scan::default()
        }
    }
}

/// The host of the fast client, which runs no exporter.
pub struct SimulatedClients;

impl Watch for SimulatedClients {
    async fn scan(&mut self) -> Scan {
        let client = Client {
            address: [192, 0, 2, 17].into(),
            drivers: ["simulated driver 1.0".to_owned()].into(),
            connections: 4,
        };
        Scan {
            clients: Some(ClientScan {
                remote: vec![client],
                on_database_host: true,
                ..ClientScan::default()
            }),
            ..Scan::default()
        }
    }
}
