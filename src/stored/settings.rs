//! The `[sstables]`, `[commit_log]`, `[[cassandra]]` and `[[postgres]]` sections together.

use std::collections::HashSet;
use std::path::Path;

use super::tls::TlsSettings;
use super::{TablePattern, cassandra, follower, postgres, sstable};
use crate::input::{Pace, Period};
use crate::skew::Nanos;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub sstables: sstable::Settings,
    pub commit_log: Option<follower::Settings>,
    /// For `demo`: follows the writes of an imaginary database.
    pub simulate_writes: bool,
    pub cassandra: Vec<cassandra::Settings>,
    pub postgres: Vec<postgres::Settings>,
}

#[derive(Debug, thiserror::Error)]
#[error("[[{section}]]: {problem}")]
pub struct SettingsError {
    pub section: &'static str,
    /// Which of the sections of that name, counting from 0.
    pub index: usize,
    pub problem: &'static str,
}

impl Settings {
    /// Makes relative paths start from `directory`.
    pub fn under(mut self, directory: &Path) -> Self {
        let cassandra = self.cassandra.iter_mut();
        let postgres = self.postgres.iter_mut();
        let files = cassandra
            .map(|it| (&mut it.password_file, &mut it.tls))
            .chain(postgres.map(|it| (&mut it.password_file, &mut it.tls)))
            .flat_map(|(password, tls)| {
                tls.iter_mut().flat_map(TlsSettings::files).chain(password)
            });
        let log = self.commit_log.as_mut().map(|it| &mut it.directory);
        for path in files.chain(&mut self.sstables.directories).chain(log) {
            *path = directory.join(&path);
        }
        self
    }

    /// The tables that are left out of the commit log.
    pub fn excluded_from_log(&self) -> Vec<TablePattern> {
        let own = self.commit_log.iter().flat_map(|it| &it.exclude);
        own.chain(&self.sstables.exclude).cloned().collect()
    }

    /// Checks the rules that span several keys.
    pub fn validate(&self) -> Result<(), SettingsError> {
        let mut names = HashSet::new();
        let mut check = |section, index, name, valid: Result<(), _>| {
            let unique = names.insert(name).then_some(());
            let valid = valid.and(unique.ok_or("another connection has this name"));
            valid.map_err(|problem| SettingsError {
                section,
                index,
                problem,
            })
        };
        for (index, settings) in self.cassandra.iter().enumerate() {
            check("cassandra", index, &settings.name, settings.validate())?;
        }
        for (index, settings) in self.postgres.iter().enumerate() {
            check("postgres", index, &settings.name, settings.validate())?;
        }
        Ok(())
    }
}

pub(super) fn default_interval() -> Pace {
    Pace(Nanos::from_secs(30))
}

pub(super) fn default_timeout() -> Period {
    Period(Nanos::from_secs(5))
}

pub(super) fn enabled() -> bool {
    true
}
