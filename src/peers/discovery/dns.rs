//! DNS names that expand to many peers.

use std::net::{IpAddr, SocketAddr};

use hickory_resolver::TokioResolver;
use hickory_resolver::config::{NameServerConfig, ResolveHosts, ResolverConfig};
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::proto::rr::{Name, RData, RecordType};

use crate::model::{DEFAULT_PORT, ListedPeer, Target, Zone};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DnsQuery {
    pub name: String,
    pub records: Records,
    /// Replaces the default port, or that of each SRV record.
    pub port: Option<u16>,
    pub zone: Option<Zone>,
    /// Replaces the system's name servers, also for the names in SRV records.
    pub name_server: Option<SocketAddr>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Records {
    /// A and AAAA.
    #[default]
    Addresses,
    A,
    Aaaa,
    Srv,
}

impl Records {
    fn types(self) -> &'static [RecordType] {
        match self {
            Self::Addresses => &[RecordType::A, RecordType::AAAA],
            Self::A => &[RecordType::A],
            Self::Aaaa => &[RecordType::AAAA],
            Self::Srv => &[RecordType::SRV],
        }
    }
}

impl DnsQuery {
    pub(super) async fn members(&self) -> Result<Vec<ListedPeer>, String> {
        let answers = query(&self.name, self.records, self.name_server).await?;
        let targets = answers.iter().filter_map(|answer| self.target(answer));
        let zone = &self.zone;
        let members: Vec<_> = targets
            .map(|target| ListedPeer {
                target,
                zone: zone.clone(),
            })
            .collect();
        if members.is_empty() {
            return Err("the name has no such records".into());
        }
        Ok(members)
    }

    /// `None` for what is no peer: an alias on the way, or the SRV target "." that means "none".
    fn target(&self, answer: &RData) -> Option<Target> {
        let (host, port) = match answer {
            RData::SRV(service) => (service.target.to_ascii(), service.port),
            other => (other.ip_addr()?.to_string(), DEFAULT_PORT),
        };
        let port = self.port.unwrap_or(port);
        Target::parse(&host, port).ok().filter(|_| port != 0)
    }
}

/// The addresses of a name that only this name server knows, IPv4 first.
pub async fn resolve(target: &Target, name_server: SocketAddr) -> Result<Vec<SocketAddr>, String> {
    let answers = query(&target.lookup_name(), Records::Addresses, Some(name_server)).await?;
    let with_port = |ip: IpAddr| SocketAddr::new(ip, target.port());
    Ok(answers
        .iter()
        .filter_map(RData::ip_addr)
        .map(with_port)
        .collect())
}

/// Fails if any of the types does, since half an answer would drop the peers of the other half.
async fn query(
    name: &str,
    records: Records,
    name_server: Option<SocketAddr>,
) -> Result<Vec<RData>, String> {
    let resolver = resolver(name_server).map_err(|error| error.to_string())?;
    let Some(name) = search(&resolver, name, records).await? else {
        return Ok(Vec::new());
    };
    let mut answers = Vec::new();
    for &record_type in records.types() {
        match resolver.lookup(name.clone(), record_type).await {
            Ok(lookup) => answers.extend(lookup.answers().iter().map(|record| record.data.clone())),
            Err(error) if error.is_no_records_found() => {}
            Err(error) => return Err(error.to_string()),
        }
    }
    Ok(answers)
}

/// The full name that the search list leads to. A name with only one of A and AAAA would otherwise
/// be sought in every other domain too, and fail with any of them.
async fn search(
    resolver: &TokioResolver,
    name: &str,
    records: Records,
) -> Result<Option<Name>, String> {
    let mut outcome = Ok(None);
    for &record_type in records.types() {
        match resolver.lookup(name, record_type).await {
            Ok(lookup) => return Ok(Some(lookup.query().name().clone())),
            Err(error) if error.is_no_records_found() => {}
            Err(error) => outcome = Err(error.to_string()),
        }
    }
    outcome
}

/// Made afresh for each lookup, so that it follows `resolv.conf` and holds no cache in between.
fn resolver(
    name_server: Option<SocketAddr>,
) -> Result<TokioResolver, hickory_resolver::net::NetError> {
    let Some(address) = name_server else {
        return TokioResolver::builder_tokio()?.build();
    };
    let mut server = NameServerConfig::udp_and_tcp(address.ip());
    for connection in &mut server.connections {
        connection.port = address.port();
    }
    let config = ResolverConfig::from_name_servers(vec![server]);
    let mut builder = TokioResolver::builder_with_config(config, TokioRuntimeProvider::default());
    builder.options_mut().use_hosts_file = ResolveHosts::Never;
    builder.build()
}
