//! The `[sstables]`, `[[cassandra]]` and `[[postgres]]` sections together.

use std::collections::HashSet;
use std::path::Path;

use super::tls::TlsSettings;
use super::{cassandra, postgres, sstable};
use crate::config::{Pace, Period};
use crate::skew::Nanos;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub sstables: sstable::Settings,
    pub cassandra: Vec<cassandra::Settings>,
    pub postgres: Vec<postgres::Settings>,
}

#[derive(Debug, thiserror::Error)]
#[error("[[{section}]] {name:?}: {problem}")]
pub struct SettingsError {
    section: &'static str,
    name: String,
    problem: &'static str,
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
        for path in files.chain(&mut self.sstables.directories) {
            *path = directory.join(&path);
        }
        self
    }

    /// Checks the rules that span several keys.
    pub fn validate(&self) -> Result<(), SettingsError> {
        let cassandra = self.cassandra.iter();
        let postgres = self.postgres.iter();
        let connections = cassandra
            .map(|settings| ("cassandra", &settings.name, settings.validate()))
            .chain(postgres.map(|settings| ("postgres", &settings.name, settings.validate())));
        let mut names = HashSet::new();
        for (section, name, valid) in connections {
            let unique = names.insert(name).then_some(());
            let unique = unique.ok_or("another connection has this name");
            valid.and(unique).map_err(|problem| SettingsError {
                section,
                name: name.as_str().to_owned(),
                problem,
            })?;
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
