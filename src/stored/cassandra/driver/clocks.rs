//! Each node's clock, and what its `now()` remembers of a backward step.

use scylla::client::session::Session;
use scylla::cluster::Node;

use super::session::{pinned, select, unexpected};
use crate::clock::Clock;
use crate::model::{NodeClock, ScanFailure, ScanReason};
use crate::skew::{Nanos, WallTime};
use crate::stored::server_clock::{BURST, ServerClock, TimedQuery};

const RESOLUTION: Nanos = Nanos::from_millis(1);

/// `now()` never goes back, so after a step it leads the clock. Write timestamps do the same, but
/// with a memory of their own that no query shows. `now()` is read first, so that a pause between
/// the two cannot look like a lead.
const GENERATOR_AND_CLOCK: &str = "SELECT toUnixTimestamp(now()), \
    toUnixTimestamp(currentTimestamp()) FROM system.local WHERE key = 'local'";
/// Cassandra 3.11 offers only the generator.
const GENERATOR_ONLY: &str = "SELECT toUnixTimestamp(now()), \
    toUnixTimestamp(now()) FROM system.local WHERE key = 'local'";

/// One node at a time, so that no reply waits behind another. Fails only if none answers.
pub async fn read_all(session: &Session, clock: Clock) -> Result<Vec<NodeClock>, ScanFailure> {
    let cluster = session.get_cluster_state();
    let mut failure = ScanFailure::new(ScanReason::Connect, "no member has a listed address");
    let mut clocks = Vec::new();
    for node in cluster.get_nodes_info().iter().filter(|it| it.is_enabled()) {
        let reading = match read(session, node, GENERATOR_AND_CLOCK, clock).await {
            Err(failure) if failure.reason == ScanReason::Schema => {
                read(session, node, GENERATOR_ONLY, clock)
                    .await
                    .map(|it| NodeClock {
                        generator_lead: None,
                        ..it
                    })
            }
            reading => reading,
        };
        clocks.push(reading.unwrap_or_else(|error| {
            failure = error.about(node.address);
            NodeClock {
                node: node.address.to_string(),
                offset: None,
                generator_lead: None,
            }
        }));
    }
    if clocks.iter().all(|node| node.offset.is_none()) {
        return Err(failure);
    }
    // A node that is being replaced shares its address with its successor.
    clocks.sort_by_key(|it| (it.node.clone(), it.offset.is_none()));
    clocks.dedup_by(|later, first| later.node == first.node);
    Ok(clocks)
}

async fn read(
    session: &Session,
    node: &Node,
    query: &str,
    clock: Clock,
) -> Result<NodeClock, ScanFailure> {
    let mut server = ServerClock::default();
    let mut generator_lead = Nanos::ZERO;
    for _ in 0..BURST {
        let query = select::<(i64, i64)>(session, pinned(query, node), ());
        let (exchange, rows) = TimedQuery::time(clock, query).await;
        let row = rows?
            .pop()
            .ok_or_else(|| unexpected("system.local is empty"))?;
        let [generated, shown] = [row.0, row.1].map(|millis| WallTime(Nanos::from_millis(millis)));
        server.add(exchange, shown, RESOLUTION);
        generator_lead = (generated - shown - RESOLUTION).max(Nanos::ZERO);
    }
    Ok(NodeClock {
        node: node.address.to_string(),
        offset: server.offset(),
        generator_lead: Some(generator_lead),
    })
}
