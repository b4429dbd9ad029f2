//! A keyspace on a real node, and clients whose clocks are off.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use super::MS;
use super::following::{counts, follow, section};
use crate::stored::data_directory::now_micros;
use crate::stored::servers::Cassandra;
use crate::support::{Exporter, Metrics, Scrape};

const SETTINGS: &str = "materialized_views_enabled: true\nauto_snapshot: false\n";

/// A keyspace with the table `t`. Dropping any table deletes every segment, so tests take turns.
pub struct Shop<'a> {
    pub node: MutexGuard<'a, Cassandra>,
    keyspace: &'static str,
}

impl<'a> Shop<'a> {
    pub fn open(keyspace: &'static str) -> Self {
        static NODE: LazyLock<Mutex<Cassandra>> =
            LazyLock::new(|| Cassandra::start(SETTINGS).into());
        Self::on(&NODE, keyspace)
    }

    pub fn on(node: &'a Mutex<Cassandra>, keyspace: &'static str) -> Self {
        let node = node.lock().unwrap_or_else(PoisonError::into_inner);
        let shop = Self { node, keyspace };
        shop.run("CREATE KEYSPACE ~ WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}");
        shop.run("CREATE TABLE ~.t (k text PRIMARY KEY, v bigint)");
        shop.run("CREATE TABLE ~.sentinel (k text PRIMARY KEY)");
        shop
    }

    /// A tilde stands for the keyspace.
    #[track_caller]
    pub fn run(&self, statement: &str) {
        self.node.run(statement.replace('~', self.keyspace));
    }

    pub fn values(&self, query: &str) -> Vec<i64> {
        let rows = (self.node).rows::<(Option<i64>,)>(&query.replace('~', self.keyspace));
        rows.into_iter().filter_map(|(value,)| value).collect()
    }

    /// As a client whose clock is so far ahead. Gives the timestamp, which is also the value.
    pub fn write(&self, key: &str, lead: i64) -> i64 {
        let at = now_micros() + lead;
        self.run(&format!(
            "UPDATE ~.t USING TIMESTAMP {at} SET v = {at} WHERE k = '{key}'"
        ));
        at
    }

    pub fn delete(&self, key: &str, lead: i64) {
        let at = now_micros() + lead;
        self.run(&format!(
            "DELETE FROM ~.t USING TIMESTAMP {at} WHERE k = '{key}'"
        ));
    }

    pub fn delete_all_segments(&self) {
        self.run("CREATE TABLE ~.passing (k int PRIMARY KEY)");
        self.run("DROP TABLE ~.passing");
    }

    pub fn follow(&self) -> Exporter {
        follow(&(self.node.connection("main") + &section(&self.node.commit_log())))
    }

    pub fn follow_without_login(&self) -> Exporter {
        let data = self.node.folder().join("data");
        follow(&format!(
            "[sstables]\ndirectories = [{data:?}]{}",
            section(&self.node.commit_log())
        ))
    }

    pub fn labels(&self, table: &'static str) -> [(&'static str, &'static str); 2] {
        [("keyspace", self.keyspace), ("table", table)]
    }

    /// A scrape that counts every write so far. Tables are confirmed apart, so it takes two rounds.
    #[track_caller]
    pub fn settle(&self, exporter: &Exporter) -> Scrape {
        let sentinels = |scrape: &Scrape| counts(scrape, &self.labels("sentinel"))[0];
        let round = || {
            let (before, at) = (sentinels(&exporter.scrape()), now_micros() + 59_000 * MS);
            self.run(&format!(
                "DELETE FROM ~.sentinel USING TIMESTAMP {at} WHERE k = 'k'"
            ));
            exporter.scrape_until("the last write is counted", |it| sentinels(it) > before)
        };
        round();
        round()
    }

    #[track_caller]
    pub fn counts(&self, exporter: &Exporter) -> [u32; 3] {
        counts(&self.settle(exporter), &self.labels("t"))
    }
}
