//! What an assessment says of each subject.

use crate::model::{
    Assessment, ClockEvent, Fact, Naming, PeerReport, ScanReason, Scope, Stamping, StoreDoubt,
    StoreReport, TableReport, Target,
};
use crate::skew::WallTime;

/// The steps, jumps, suspends and stalls that are new.
pub fn moves(
    before: Option<&Assessment>,
    now: &Assessment,
) -> impl Iterator<Item = (WallTime, Fact)> {
    let known = before.map_or(&[][..], |before| &before.activity.events);
    let new = now.activity.events.iter().filter(|it| !known.contains(it));
    new.cloned().map(|event| {
        let ClockEvent {
            kind,
            time,
            size,
            peer,
        } = event;
        (time, Fact::Clock { kind, peer, size })
    })
}

/// Nothing is said of a subject that has not been tried yet.
pub fn states(before: Option<&Assessment>, now: &Assessment) -> impl Iterator<Item = Fact> {
    let time_daemon = now.activity.clock.time_daemon.and_then(|it| it.up);
    // The first packets may miss their stamps while the kernel switches them on.
    let unstamped = before.is_some_and(is_unstamped) && is_unstamped(now);
    let time_source = now
        .activity
        .clock
        .chrony
        .as_ref()
        .map(|chrony| Fact::TimeSource {
            up: chrony.up,
            source: chrony.tracking.as_ref().map(|it| it.source.clone()),
        });
    let diagnosis = now.diagnosis.clone();
    verdicts(now)
        .chain([
            Fact::LikelyCause { diagnosis },
            Fact::Gate { gate: now.gate },
        ])
        .chain(time_source)
        .chain(outliers(now))
        .chain(now.peers.iter().filter_map(peer))
        .chain(servers(now))
        .chain(time_daemon.map(|up| Fact::TimeDaemon { up }))
        .chain(unstamped.then_some(Fact::UserspaceStamps {}))
        .chain(now.stored.sources.iter().flat_map(store))
        .chain(
            now.stored
                .writes
                .iter()
                .flat_map(|it| &it.tables)
                .flat_map(writes),
        )
}

fn is_unstamped(assessment: &Assessment) -> bool {
    let mut peers = assessment.peers.iter();
    peers.any(|peer| peer.timestamping == Some(Stamping::Userspace))
}

/// Without other zones the scopes agree. With them, the cluster's is unknown for good.
fn verdicts(now: &Assessment) -> impl Iterator<Item = Fact> {
    let verdicts = now.scopes.verdicts();
    let distinct = verdicts.filter(|&(scope, _)| scope == Scope::Cluster || !now.zones.is_empty());
    distinct.map(|(scope, verdict)| Fact::Verdict {
        scope,
        verdict,
        reason: now.scopes.get(scope).clone(),
    })
}

fn outliers(now: &Assessment) -> impl Iterator<Item = Fact> {
    let named = now.peers.iter().filter(|peer| peer.outlier == Some(true));
    let named =
        named.filter_map(|it| Some((Some(it.peer.clone()), it.measurement?.skew.estimate())));
    let own = now.cluster.node_outlier_offset.map(|offset| (None, offset));
    named.chain(own).map(|(peer, offset)| Fact::Outlier {
        peer,
        state: Naming::Named,
        offset: Some(offset),
    })
}

fn peer(report: &PeerReport) -> Option<Fact> {
    (report.measurement.is_some() || report.failure.is_some()).then(|| Fact::Peer {
        peer: report.peer.clone(),
        state: report.state,
        failure: report.failure,
        doubt: report.doubt,
        skew: report.measurement.map(|it| it.skew),
    })
}

fn servers(now: &Assessment) -> impl Iterator<Item = Fact> {
    now.tier.servers.iter().flat_map(|name| {
        let all = name.addresses.iter();
        let tried = all.filter(|it| it.measurement.is_some() || it.failure.is_some());
        tried.map(|it| Fact::Server {
            server: name.server.clone(),
            address: (it.address.filter(|_| name.addresses.len() > 1)).map(|it| it.ip()),
            state: it.state,
            failure: it.failure,
            witness: it.witness,
            skew: it.measurement.map(|it| it.skew),
        })
    })
}

fn store(report: &StoreReport) -> impl Iterator<Item = Fact> {
    let reason = report.failure.as_ref().map(StoreDoubt::reason);
    let scan = (reason != Some(ScanReason::Starting)).then(|| Fact::Scan {
        source: report.source,
        database: report.database.clone(),
        failure: report.failure.clone(),
    });
    let findings = report.findings.iter().map(|finding| Fact::FutureData {
        source: report.source,
        database: report.database.clone(),
        found: true,
        finding: finding.clone(),
    });
    let clocks = report.nodes.iter().filter_map(|node| {
        Some(Fact::DatabaseClock {
            database: report.database.clone(),
            node: node.clock.node.clone(),
            verdict: node.verdict?,
            offset: node.clock.offset?,
            stamps_ahead: node.stamps_ahead,
        })
    });
    let unwatched = report.clients.as_ref().and_then(|it| it.unwatched);
    let clients = unwatched.map(|unwatched| Fact::UnwatchedClients {
        database: report.database.clone(),
        unwatched,
    });
    scan.into_iter()
        .chain(findings)
        .chain(clocks)
        .chain(clients)
}

fn writes(report: &TableReport) -> impl Iterator<Item = Fact> {
    let totals = [(false, report.future), (true, report.shadowed)].into_iter();
    totals
        .filter(|&(_, total)| total > 0)
        .map(|(lost, total)| Fact::Writes {
            lost,
            keyspace: report.keyspace.clone(),
            table: report.table.clone(),
            total,
            lead: report.lead_peak,
        })
}

/// What has become of an outlier or a finding that `now` lacks. Lost evidence is not recovery.
pub fn sequel(last: &Fact, now: &Assessment) -> Option<Fact> {
    match last {
        Fact::Outlier { peer, state, .. } if *state != Naming::Cleared => {
            let state = match is_measured(peer.as_ref(), now) {
                Some(true) => Naming::Cleared,
                None if *state == Naming::Unmeasured => return None,
                _ => Naming::Unmeasured,
            };
            Some(Fact::Outlier {
                peer: peer.clone(),
                state,
                offset: None,
            })
        }
        Fact::FutureData {
            source,
            database,
            found: true,
            finding,
        } => {
            let mut sources = now.stored.sources.iter();
            let store = sources.find(|it| (it.source, &it.database) == (*source, database))?;
            // A table that only fell off the list of the worst is let go in silence.
            let is_whole = store.future_tables.unwrap_or(0) == store.findings.len();
            is_whole.then(|| Fact::FutureData {
                source: *source,
                database: database.clone(),
                found: !store.up,
                finding: finding.clone(),
            })
        }
        _ => None,
    }
}

/// Absent for a peer that has left the list.
fn is_measured(peer: Option<&Target>, now: &Assessment) -> Option<bool> {
    let Some(peer) = peer else {
        return Some(now.cluster.node_offset.is_some() || now.tier.cluster_offset.is_some());
    };
    let report = now.peers.iter().find(|it| it.peer == *peer)?;
    Some(report.outlier.is_some())
}
