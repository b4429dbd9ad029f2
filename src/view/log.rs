//! Writes events to the log, so that it grows with them and not with packets.

use tracing::{info, warn};

use super::events::{Entry, Level};
use crate::label::Label;
use crate::model::{Fact, Target};
use crate::skew::Interval;

/// What people filter a log by. Those that an event lacks are left out of its line.
#[derive(Default)]
struct Fields<'a> {
    scope: Option<&'a str>,
    verdict: Option<&'a str>,
    peer: Option<&'a str>,
    server: Option<String>,
    source: Option<&'a str>,
    database: Option<&'a str>,
    keyspace: Option<&'a str>,
    table: Option<&'a str>,
    state: Option<&'a str>,
    reason: Option<&'a str>,
    error: Option<String>,
    skew: Option<Interval>,
    seconds: Option<f64>,
}

pub fn write(
    Entry {
        event,
        level,
        message,
    }: &Entry,
) {
    let it = Fields::of(&event.fact);
    macro_rules! line {
        ($level:ident) => {
            $level!(
                sequence = event.sequence,
                kind = event.kind.as_str(),
                scope = it.scope,
                verdict = it.verdict,
                peer = it.peer,
                server = it.server,
                source = it.source,
                database = it.database,
                keyspace = it.keyspace,
                table = it.table,
                state = it.state,
                reason = it.reason,
                error = it.error,
                skew = it.skew.map(tracing::field::display),
                seconds = it.seconds,
                "{message}"
            )
        };
    }
    match level {
        Level::Info => line!(info),
        Level::Warn => line!(warn),
    }
}

impl<'a> Fields<'a> {
    fn of(fact: &'a Fact) -> Self {
        let mut it = Self::default();
        match fact {
            Fact::Verdict { scope, verdict, .. } => {
                (it.scope, it.verdict) = (Some(scope.as_str()), Some(verdict.as_str()));
            }
            Fact::Outlier {
                peer,
                state,
                offset,
            } => {
                (it.peer, it.state) = (peer.as_ref().map(Target::as_str), Some(state.as_str()));
                it.seconds = offset.map(|offset| offset.as_secs_f64());
            }
            Fact::Clock { peer, size, .. } => {
                (it.peer, it.seconds) =
                    (peer.as_ref().map(Target::as_str), Some(size.as_secs_f64()));
            }
            Fact::Peer {
                peer,
                state,
                failure,
                skew,
                ..
            } => {
                (it.peer, it.state) = (Some(peer.as_str()), Some(state.as_str()));
                (it.reason, it.skew) = (failure.map(Label::as_str), *skew);
            }
            Fact::Server {
                server,
                address,
                state,
                failure,
                skew,
                ..
            } => {
                let address = address.map(|address| format!(" at {address}"));
                it.server = Some(format!("{server}{}", address.unwrap_or_default()));
                it.state = Some(state.as_str());
                (it.reason, it.skew) = (failure.map(Label::as_str), *skew);
            }
            Fact::Scan {
                source,
                database,
                failure,
            } => {
                (it.source, it.database) = (Some(source.as_str()), Some(database.as_str()));
                it.reason = failure.as_ref().map(|doubt| doubt.reason().as_str());
                it.error = failure.as_ref().map(ToString::to_string);
            }
            Fact::FutureData {
                source,
                database,
                finding,
                ..
            } => {
                (it.source, it.database) = (Some(source.as_str()), Some(database.as_str()));
                (it.keyspace, it.table) = (Some(&*finding.keyspace), Some(&*finding.table));
            }
            Fact::DatabaseClock {
                database, offset, ..
            } => {
                (it.database, it.skew) = (Some(database.as_str()), Some(*offset));
            }
            Fact::Writes {
                keyspace, table, ..
            } => (it.keyspace, it.table) = (Some(&**keyspace), Some(&**table)),
            Fact::UnwatchedClients { database, .. } => it.database = Some(database),
            Fact::LikelyCause { diagnosis } => {
                it.reason = diagnosis.as_ref().map(|it| it.cause.as_str())
            }
            Fact::Gate { .. }
            | Fact::TimeSource { .. }
            | Fact::TimeDaemon { .. }
            | Fact::UserspaceStamps {} => {}
        }
        it
    }
}
