//! The configuration file as it is written, and the settings that it makes.

use std::path::Path;

use serde::Deserialize;

use super::document::Document;
use super::error::{Error, Origin};
use super::listen::{Listen, ListenAddress, ListenAddresses};
use super::settings::distinct;
use super::sources::{DnsEntry, FileEntry, TargetEntry};
use super::{Settings, WebSettings, keys};
use crate::clock::chrony;
use crate::input::values::{
    Entry, KeyId, List, Network, NtpServer, Number, Pace, Period, Table, Text,
};
use crate::input::{limits, read_text};
use crate::model::Zone;
use crate::probe::{self, Keyring};
use crate::stored::{self, cassandra, follower, postgres, sstable};
use crate::web::{TelemetryPath, metrics};
use crate::{peers, tier};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    budget: Option<Period>,
    web: Table<Web>,
    metrics: Table<metrics::Settings>,
    peers: Table<Peers>,
    ntp: Table<Ntp>,
    chrony: Table<chrony::Settings>,
    sstables: Table<sstable::Settings>,
    commit_log: Option<Table<follower::Settings>>,
    cassandra: List<cassandra::Settings, { limits::SOURCES }>,
    postgres: List<postgres::Settings, { limits::SOURCES }>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Web {
    listen: Option<ListenAddresses>,
    telemetry_path: TelemetryPath,
    config_file: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Peers {
    listen: Option<ListenAddress>,
    targets: List<Entry<TargetEntry>, { limits::TARGETS }>,
    interval: Option<Pace>,
    timeout: Option<Period>,
    refresh_interval: Option<Pace>,
    mesh_limit: Option<Number<0, { limits::MESH }>>,
    witnesses: Option<Number<1, { limits::WITNESSES }>>,
    zone: String,
    allow: Option<List<Network, { limits::NETWORKS }>>,
    key_file: Option<Text>,
    key_id: Option<KeyId>,
    files: List<Entry<FileEntry>, { limits::SOURCES }>,
    dns: List<Entry<DnsEntry>, { limits::SOURCES }>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Ntp {
    servers: List<NtpServer, { limits::NTP_SERVERS }>,
    interval: Option<Pace>,
}

pub fn read(path: &Path) -> Result<Settings, Error> {
    let text = read_text(path, limits::CONFIG_FILE_BYTES);
    let text = text.map_err(|error| Origin::named(path.display()).error(error))?;
    parse(path, &text)
}

pub fn parse(path: &Path, text: &str) -> Result<Settings, Error> {
    let (document, file) = Document::read::<File>(path, text)?;
    let stored = stored::Settings {
        sstables: file.sstables.0,
        commit_log: file.commit_log.map(|table| table.0),
        simulate_writes: false,
        cassandra: file.cassandra.0,
        postgres: file.postgres.0,
    };
    stored.validate().map_err(|error| {
        let origin = document.entry_origin(error.section, error.index);
        origin.error(error.problem)
    })?;
    let default = Settings::default();
    let listen = |&ListenAddress(at): &_| Listen::new(at, document.origin("peers", "listen"));
    Ok(Settings {
        budget: file.budget.map_or(default.budget, |budget| budget.0),
        web: file.web.0.over(default.web, &document)?,
        metrics: file.metrics.0,
        listen: file.peers.0.listen.as_ref().map_or(default.listen, listen),
        probes: file.peers.0.probes(default.probes, &document)?,
        peers: file.peers.0.over(default.peers, &document.directory()),
        ntp: file.ntp.0.over(default.ntp),
        chrony: file.chrony.0,
        stored: stored.under(&document.directory()),
    })
}

impl Web {
    fn over(self, default: WebSettings, document: &Document<'_>) -> Result<WebSettings, Error> {
        let listen = |ListenAddresses(all)| Listen::each(&all, &document.origin("web", "listen"));
        Ok(WebSettings {
            listen: self.listen.map_or(Ok(default.listen), listen)?,
            telemetry_path: self.telemetry_path,
            config_file: self
                .config_file
                .map(|path| document.directory().join(path.0)),
        })
    }
}

impl Peers {
    fn probes(
        &self,
        default: probe::Settings,
        document: &Document<'_>,
    ) -> Result<probe::Settings, Error> {
        let networks = |List(list): &List<Network, _>| list.iter().map(|it| it.0).collect();
        Ok(probe::Settings {
            keys: self.keyring(document)?,
            interval: self.interval.map_or(default.interval, |pace| pace.0),
            timeout: self.timeout.map_or(default.timeout, |period| period.0),
            allow: self.allow.as_ref().map(networks),
        })
    }

    fn over(self, default: peers::Settings, directory: &Path) -> peers::Settings {
        peers::Settings {
            targets: self.targets.map(|entry| entry.0.into()).collect(),
            dns: distinct(self.dns.map(|entry| entry.0.into())),
            files: distinct(self.files.map(|entry| entry.0.under(directory))),
            refresh_interval: self
                .refresh_interval
                .map_or(default.refresh_interval, |pace| pace.0),
            mesh_limit: self
                .mesh_limit
                .map_or(default.mesh_limit, |number| number.0),
            witnesses: self.witnesses.map_or(default.witnesses, |number| number.0),
            zone: Zone::new(&self.zone),
        }
    }

    fn keyring(&self, document: &Document<'_>) -> Result<Keyring, Error> {
        let at = |key| document.origin("peers", key);
        let Some(Text(path)) = &self.key_file else {
            return match self.key_id {
                Some(_) => Err(at("key_id").error("expected peers.key_file as well")),
                None => Ok(Keyring::default()),
            };
        };
        let path = document.directory().join(path);
        let unusable = |problem| at("key_file").error(format!("{}: {problem}", path.display()));
        let text = read_text(&path, limits::KEY_FILE_BYTES);
        let keys = keys::parse(&path, &text.map_err(|error| unusable(error.to_string()))?)?;

        let ids: Vec<u32> = keys.iter().map(|key| key.id()).collect();
        let signing = match (self.key_id, ids.as_slice()) {
            (_, []) => return Err(unusable("expected at least one key".to_owned())),
            (Some(Number(id)), _) => Some(id as u32),
            (None, &[only]) => Some(only),
            (None, _) => None,
        };
        let keyring = signing.and_then(|id| Keyring::new(keys, id));
        let problem = || format!("expected the id of the key that signs probes, one of {ids:?}");
        keyring.ok_or_else(|| at("key_id").error(problem()))
    }
}

impl Ntp {
    fn over(self, default: tier::Settings) -> tier::Settings {
        tier::Settings {
            servers: distinct(self.servers.map(|server| server.0)),
            interval: self.interval.map_or(default.interval, |pace| pace.0),
        }
    }
}
