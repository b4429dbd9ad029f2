//! Which differences between facts are worth an event.

use std::cmp::Ordering;

use crate::model::{
    Doubt, Fact, Failure, LikelyCause, Naming, PeerState, ScanReason, ServerState, StoreDoubt,
    Upstream,
};
use crate::skew::{Nanos, Verdict};

/// Figures change with every assessment, so only states are compared.
pub fn is_news(before: Option<&Fact>, now: &Fact) -> bool {
    match before {
        Some(before) => matches!(now, Fact::Clock { .. }) || state(before) != state(now),
        None => !is_expected(now),
    }
}

/// Whether a subject that is first seen like this needs no mention.
fn is_expected(fact: &Fact) -> bool {
    match fact {
        Fact::Peer { state, doubt, .. } => {
            matches!(state, PeerState::Within | PeerState::Unknown) && doubt.is_none()
        }
        Fact::LikelyCause { diagnosis } => diagnosis.is_none(),
        Fact::Gate { gate } => gate.is_open(),
        Fact::Scan { failure, .. } => failure.is_none(),
        Fact::DatabaseClock {
            verdict,
            stamps_ahead,
            ..
        } => *verdict != Verdict::Over && !stamps_ahead,
        Fact::UnwatchedClients { unwatched, .. } => *unwatched == 0,
        _ => false,
    }
}

/// A fact without its names and figures.
#[derive(PartialEq)]
enum State<'a> {
    Only,
    Holds(bool),
    Total(u64),
    Verdict(Verdict),
    Cause(Option<(LikelyCause, Option<&'a str>)>),
    Source(bool, Option<&'a Upstream>),
    Outlier(Naming, Option<Ordering>),
    Peer(PeerState, Option<Failure>, Option<Doubt>),
    Server(ServerState, Option<Failure>, Option<bool>),
    Scan(Option<ScanReason>),
    DatabaseClock { over: bool, stamps_ahead: bool },
}

fn state(fact: &Fact) -> State<'_> {
    match *fact {
        Fact::Clock { .. } | Fact::UserspaceStamps {} => State::Only,
        Fact::TimeDaemon { up: holds } | Fact::FutureData { found: holds, .. } => {
            State::Holds(holds)
        }
        Fact::UnwatchedClients { unwatched, .. } => State::Holds(unwatched > 0),
        Fact::Writes { total, .. } => State::Total(total),
        Fact::Gate { gate } => State::Holds(gate.is_open()),
        Fact::LikelyCause { ref diagnosis } => State::Cause(
            diagnosis
                .as_ref()
                .map(|it| (it.cause, it.source.as_deref())),
        ),
        Fact::TimeSource { up, ref source } => State::Source(up, source.as_ref()),
        Fact::Verdict { verdict, .. } => State::Verdict(verdict),
        Fact::Outlier { state, offset, .. } => {
            State::Outlier(state, offset.map(|it| it.cmp(&Nanos::ZERO)))
        }
        Fact::Peer {
            state,
            failure,
            doubt,
            ..
        } => State::Peer(state, failure, doubt),
        Fact::Server {
            state,
            failure,
            witness,
            ..
        } => State::Server(state, failure, witness),
        Fact::Scan { ref failure, .. } => State::Scan(failure.as_ref().map(StoreDoubt::reason)),
        // A query's round trip often leaves the offset undecided, which is no news.
        Fact::DatabaseClock {
            verdict,
            stamps_ahead,
            ..
        } => State::DatabaseClock {
            over: verdict == Verdict::Over,
            stamps_ahead,
        },
    }
}

/// Of the moves that wait for one event, the largest is told. Of states, the latest is.
pub fn outweighs(waiting: &Fact, next: &Fact) -> bool {
    match (waiting, next) {
        (Fact::Clock { size, .. }, Fact::Clock { size: next, .. }) => size.abs() > next.abs(),
        _ => false,
    }
}
