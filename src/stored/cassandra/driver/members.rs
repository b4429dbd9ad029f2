//! The cluster's member list, as a source of peers.

use std::net::IpAddr;

use super::Settings;
use super::session::{connect, pinned, select};
use crate::model::{ScanFailure, ScanReason};
use crate::stored::cassandra::Member;
use crate::task;

/// Between them, the two tables of any one node list every member, up or down.
const QUERIES: [&str; 2] = [
    "SELECT broadcast_address, data_center FROM system.local WHERE key = 'local'",
    "SELECT peer, data_center FROM system.peers",
];

/// Asks one of the listed nodes, on another thread. The members are in order of address.
pub async fn members(settings: &Settings) -> Result<Vec<Member>, ScanFailure> {
    let settings = settings.clone();
    let answer = task::apart("cql-members", async move { ask(&settings).await }).await;
    answer.map_err(|fault| ScanFailure::new(ScanReason::Internal, fault))?
}

async fn ask(settings: &Settings) -> Result<Vec<Member>, ScanFailure> {
    let session = connect(settings, false).await?;
    let cluster = session.get_cluster_state();
    let listed = cluster.get_nodes_info().iter().filter(|it| it.is_enabled());
    let node = listed
        .max_by_key(|node| node.is_connected())
        .ok_or_else(|| ScanFailure::new(ScanReason::Connect, "no member has a listed address"))?;

    let mut members = Vec::new();
    for query in QUERIES {
        let rows: Vec<(Option<IpAddr>, _)> = select(&session, pinned(query, node), ()).await?;
        members.extend(rows.into_iter().filter_map(|(address, data_centre)| {
            Some(Member {
                address: address?,
                data_centre,
            })
        }));
    }
    members.sort();
    members.dedup_by_key(|member| member.address);
    Ok(members)
}
