//! All that needs the driver.

mod clients;
mod clocks;
mod members;
mod ring;
mod sampler;
mod schema;
mod session;

pub use members::members;
pub use schema::schema;
use scylla::client::session::Session;

use self::sampler::Sampler;
use super::Settings;
use crate::clock::Clock;
use crate::model::{Scan, ScanFailure};
use crate::stored::monitor::Watch;

pub const BUILT_IN: Result<(), &str> = Ok(());

pub struct Watcher<'a> {
    settings: &'a Settings,
    clock: Clock,
    session: Option<Session>,
    samplers: Vec<Sampler>,
}

impl<'a> Watcher<'a> {
    pub fn new(settings: &'a Settings, clock: Clock) -> Self {
        let tables = settings.tables.iter().cloned();
        Self {
            settings,
            clock,
            session: None,
            samplers: tables.map(Sampler::new).collect(),
        }
    }

    /// A session that fails is dropped, so that names and passwords are read afresh.
    async fn try_scan(&mut self) -> Result<Scan, ScanFailure> {
        let session = match self.session.take() {
            Some(session) => session,
            None => session::connect(self.settings, self.settings.all_nodes).await?,
        };
        let mut scan = Scan {
            nodes: clocks::read_all(&session, self.clock).await?,
            ..Scan::default()
        };
        if self.settings.clients {
            let ignore = &self.settings.ignore_clients;
            scan.clients = Some(clients::read_all(&session, ignore).await);
        }
        for sampler in &mut self.samplers {
            scan.add_table(sampler.sample(&session, self.settings.sample_rows).await);
        }
        // A member that is new, or has a new key, may have been added to the certificates since.
        let misses_a_node = scan.nodes.iter().any(|node| node.offset.is_none());
        self.session = Some(session).filter(|_| !misses_a_node || self.settings.tls.is_none());
        Ok(scan)
    }
}

impl Watch for Watcher<'_> {
    async fn scan(&mut self) -> Scan {
        self.try_scan().await.unwrap_or_else(Scan::failed)
    }
}
