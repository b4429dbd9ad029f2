//! An event in words, the same for the log and for `/api/v1/events`.

use serde::Serialize;

use super::sentence::sentence;
use super::table::printable;
use crate::model::{
    Assessment, ClockEvent, Doubt, Event, Fact, Naming, PeerState, ServerState, Store, Target,
    Upstream,
};
use crate::skew::{Nanos, Verdict};

#[derive(Clone, Debug, Serialize)]
pub struct Entry {
    #[serde(flatten)]
    pub event: Event,
    pub level: Level,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Info,
    Warn,
}

impl Entry {
    /// `assessment` is the one at which the event was told.
    pub fn new(event: Event, assessment: &Assessment) -> Self {
        let (level, mut message) = word(&event, assessment);
        if event.skipped > 0 {
            let (time, changes) = (event.time, event.skipped + 1);
            message += &format!(" (at {time}; one of {changes} changes since its last event)");
        } else if event.throttled {
            message += " (changes are coming fast, so the next may be told late and together)";
        }
        Self {
            event,
            level,
            message: printable(&message),
        }
    }
}

fn word(event: &Event, assessment: &Assessment) -> (Level, String) {
    let info = |text: &str| (Level::Info, text.to_owned());
    let warn = |text: &str| (Level::Warn, text.to_owned());
    match &event.fact {
        Fact::Verdict {
            scope,
            verdict,
            reason,
        } => match sentence(reason, *scope, assessment) {
            text if *verdict == Verdict::Within => info(&text),
            text => warn(&text),
        },
        Fact::Outlier {
            peer,
            state,
            offset,
        } => {
            let host = peer.as_ref().map_or("this host", Target::as_str);
            match (state, offset) {
                (Naming::Cleared, _) => info(&format!("{host} is no longer an outlier")),
                (_, Some(offset)) => warn(&format!("{host} is an outlier, {}", side(*offset))),
                (_, None) => warn(&format!("{host} was an outlier, and is no longer measured")),
            }
        }
        Fact::LikelyCause { diagnosis: None } => info("the likely cause no longer applies"),
        Fact::LikelyCause {
            diagnosis: Some(it),
        } => warn(&format!("this host's clock is wrong; likely cause: {it}")),
        Fact::Gate { gate } if gate.is_open() => info("the gate has opened"),
        Fact::Gate { .. } => warn("the gate has shut"),
        Fact::Clock { kind, peer, size } => {
            let event = ClockEvent {
                kind: *kind,
                time: event.time,
                size: *size,
                peer: peer.clone(),
            };
            warn(&event.to_string())
        }
        Fact::Peer { state, doubt, .. } => match (state, doubt) {
            (PeerState::Down, _) => warn("peer is down"),
            (_, Some(Doubt::SeveralClocks)) => {
                warn("several clocks answer for one peer, as behind a balancer")
            }
            (PeerState::Over, _) => warn("peer is over budget"),
            (PeerState::Within | PeerState::Unknown, _) => info("peer is up"),
        },
        Fact::Server { state, witness, .. } => match (state, witness) {
            (_, Some(false)) => {
                warn("NTP server follows its host's own clock, so it is no witness")
            }
            (ServerState::Usable, _) => info("NTP server is usable"),
            _ => warn("NTP server is not usable"),
        },
        Fact::TimeDaemon { up: true } => info("a time daemon is updating the clock"),
        Fact::TimeDaemon { up: false } => warn("no time daemon is updating the clock"),
        Fact::TimeSource { up, source } => match (up, source) {
            (false, _) => warn("chronyd does not answer"),
            (true, None) => warn("chronyd follows no source"),
            (true, Some(Upstream::Local)) => warn("chronyd follows only its own clock"),
            (true, Some(source)) => info(&format!("chronyd follows {source}")),
        },
        Fact::UserspaceStamps {} => {
            warn("the kernel gives no packet timestamps; userspace stamps give wider intervals")
        }
        Fact::Scan { failure: None, .. } => info("scan recovered"),
        Fact::Scan {
            failure: Some(_), ..
        } => warn("scan failed"),
        Fact::FutureData {
            found: false,
            finding,
            source,
            ..
        } => info(&format!(
            "{}.{} no longer shows a future timestamp in {}",
            finding.keyspace,
            finding.table,
            place(*source)
        )),
        Fact::FutureData { finding, .. } => {
            let cause = finding
                .likely_cause
                .map(|it| format!("; {}", it.explanation()));
            warn(&format!(
                "{}.{} holds a timestamp {} in the future, {}, in {}{}",
                finding.keyspace,
                finding.table,
                finding.lead,
                finding.timestamp,
                finding.location,
                cause.unwrap_or_default()
            ))
        }
        Fact::Writes {
            lost,
            keyspace,
            table,
            total,
            lead,
        } => {
            let fate = if *lost {
                "lost to a write from the future"
            } else {
                "stamped in the future"
            };
            let lead = lead.map(|it| format!("; the lead has lately been up to {it}"));
            warn(&format!(
                "a write to {keyspace}.{table} was {fate} ({total} so far){}",
                lead.unwrap_or_default()
            ))
        }
        Fact::DatabaseClock {
            node,
            verdict,
            offset,
            stamps_ahead,
            ..
        } => match (verdict, stamps_ahead) {
            (Verdict::Over, _) => warn(&format!(
                "database node {node} is {}",
                side(offset.estimate())
            )),
            (_, true) => warn(&format!(
                "database node {node} may still stamp writes ahead, after a backward step"
            )),
            (_, false) => info(&format!(
                "database node {node} is no longer proven over budget"
            )),
        },
        Fact::UnwatchedClients { unwatched: 0, .. } => {
            info("every client's clock is watched again")
        }
        Fact::UnwatchedClients { unwatched, .. } => warn(&format!(
            "nothing watches the clocks of {unwatched} of the database's clients"
        )),
    }
}

pub(super) fn side(offset: Nanos) -> String {
    let side = if offset > Nanos::ZERO {
        "ahead"
    } else {
        "behind"
    };
    format!("{} {side}", offset.abs())
}

fn place(source: Store) -> &'static str {
    match source {
        Store::Sstable => "its SSTables",
        Store::CommitLog => "the commit log",
        Store::Cql => "the sampled rows",
        Store::Postgres => "its watched columns",
    }
}
