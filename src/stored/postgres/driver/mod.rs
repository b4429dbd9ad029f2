//! All that needs the driver.

mod connection;
mod queries;

use self::connection::Connection;
use super::Settings;
use crate::clock::Clock;
use crate::model::{NodeClock, Scan, ScanFailure};
use crate::stored::monitor::Watch;

pub const BUILT_IN: Result<(), &str> = Ok(());

pub struct Watcher<'a> {
    settings: &'a Settings,
    clock: Clock,
    connection: Option<Connection>,
}

impl<'a> Watcher<'a> {
    pub fn new(settings: &'a Settings, clock: Clock) -> Self {
        Self {
            settings,
            clock,
            connection: None,
        }
    }

    /// A connection that fails is dropped, so that names and passwords are read afresh.
    async fn try_scan(&mut self) -> Result<Scan, ScanFailure> {
        let settings = self.settings;
        let connection = match self.connection.take().filter(Connection::is_open) {
            Some(connection) => connection,
            None => Connection::open(settings).await?,
        };
        let mut scan = Scan::default();
        scan.nodes.push(NodeClock {
            node: settings.node(),
            offset: queries::clock_offset(&connection, self.clock).await?,
            generator_lead: None,
        });
        for column in &settings.columns {
            let newest = queries::newest(&connection, column, settings.time_zone.as_deref()).await;
            scan.add_table(newest.map_err(|failure| failure.about(column)));
        }
        if settings.write_transactions {
            let age = queries::oldest_write_transaction(&connection).await;
            scan.oldest_write_transaction = scan.note(age).flatten();
        }
        self.connection = Some(connection);
        Ok(scan)
    }
}

impl Watch for Watcher<'_> {
    async fn scan(&mut self) -> Scan {
        self.try_scan().await.unwrap_or_else(Scan::failed)
    }
}
