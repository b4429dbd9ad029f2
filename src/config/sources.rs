//! The entries of `peers.targets`, `peers.dns` and `peers.files`.

use std::net::SocketAddr;
use std::path::Path;

use serde::{Deserialize, Deserializer};

use crate::input::from_text;
use crate::input::values::{Address, Port, Shorthand};
use crate::model::{DEFAULT_PORT, ListedPeer, Target, Zone};
use crate::peers::{DnsQuery, FilePattern, Records};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TargetEntry {
    address: Address<DEFAULT_PORT>,
    #[serde(default)]
    zone: String,
}

impl Shorthand for TargetEntry {
    const EXPECTED: &str = r#""host", "host:port" or { address = "host", zone = "name" }"#;

    fn expand(text: &str) -> Result<Self, String> {
        let target = Target::parse(text, DEFAULT_PORT).map_err(|error| error.to_string())?;
        Ok(Self {
            address: Address(target),
            zone: String::new(),
        })
    }
}

impl From<TargetEntry> for ListedPeer {
    fn from(entry: TargetEntry) -> Self {
        Self {
            target: entry.address.0,
            zone: Zone::new(&entry.zone),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DnsEntry {
    #[serde(deserialize_with = "dns_name")]
    name: String,
    #[serde(default, rename = "type", deserialize_with = "records")]
    records: Records,
    port: Option<Port>,
    #[serde(default)]
    zone: String,
    #[serde(default, deserialize_with = "name_server")]
    name_server: Option<SocketAddr>,
}

impl Shorthand for DnsEntry {
    const EXPECTED: &str = "a DNS name, or a [[peers.dns]] table";

    fn expand(text: &str) -> Result<Self, String> {
        // A final dot stays, because it turns the search list off.
        match Target::parse(text, DEFAULT_PORT) {
            Ok(target) if target.address().is_none() && !text.contains(':') => Ok(Self {
                name: text.to_ascii_lowercase(),
                ..Self::default()
            }),
            _ => Err("expected a DNS name without a port".into()),
        }
    }
}

fn dns_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    from_text(deserializer, "a DNS name", DnsEntry::expand).map(|entry| entry.name)
}

fn records<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Records, D::Error> {
    const EXPECTED: &str = r#""A", "AAAA" or "SRV""#;
    from_text(deserializer, EXPECTED, |text| {
        match text.to_ascii_uppercase().as_str() {
            "A" => Ok(Records::A),
            "AAAA" => Ok(Records::Aaaa),
            "SRV" => Ok(Records::Srv),
            _ => Err(format!("expected {EXPECTED}")),
        }
    })
}

fn name_server<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<SocketAddr>, D::Error> {
    const EXPECTED: &str = r#"an IP address, such as "10.0.0.2" or "127.0.0.1:8600""#;
    from_text(deserializer, EXPECTED, |text| {
        let address = Target::parse(text, 53).ok().and_then(|at| at.address());
        address.map(Some).ok_or(format!("expected {EXPECTED}"))
    })
}

impl From<DnsEntry> for DnsQuery {
    fn from(entry: DnsEntry) -> Self {
        Self {
            name: entry.name,
            records: entry.records,
            port: entry.port.map(|port| port.0 as u16),
            zone: Zone::new(&entry.zone),
            name_server: entry.name_server,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FileEntry {
    #[serde(deserialize_with = "pattern")]
    path: String,
    port: Option<Port>,
    #[serde(default)]
    zone: String,
}

impl Shorthand for FileEntry {
    const EXPECTED: &str = r#"a path, or { path = "peers/*.json", port = 10123 }"#;

    fn expand(text: &str) -> Result<Self, String> {
        match glob::Pattern::new(text) {
            Err(error) => Err(format!("expected a path or pattern: {}", error.msg)),
            Ok(_) if text.is_empty() => Err("expected a path or pattern".into()),
            Ok(_) => Ok(Self {
                path: text.to_owned(),
                ..Self::default()
            }),
        }
    }
}

fn pattern<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    from_text(deserializer, "a path or pattern", FileEntry::expand).map(|entry| entry.path)
}

impl FileEntry {
    pub fn under(self, directory: &Path) -> FilePattern {
        let directory = glob::Pattern::escape(&directory.to_string_lossy());
        FilePattern {
            glob: Path::new(&directory).join(self.path).display().to_string(),
            port: self.port.map(|port| port.0 as u16),
            zone: Zone::new(&self.zone),
        }
    }
}
