//! How far the NTP servers can be believed. A server is as good as it says it is, at best.

use super::cluster::Cluster;
use super::is_over;
use crate::model::{
    Clocks, Evidence, Failure, Leap, Measurement, NameEvidence, NameReport, ServerAnswer,
    ServerEvidence, ServerReport, ServerState, TierReport,
};
use crate::skew::{
    ASSUMED_DRIFT, FASTEST_SLEW, Interval, Member, Nanos, Spread, Uptime, Verdict, agreed, median,
};

/// True time, on the word of most of the tier.
#[derive(Clone, Copy, Debug)]
pub struct TierTime {
    /// That time minus this clock.
    pub offset: Interval,
    /// The same, back to when the peers were read. This clock may have moved since, and only the
    /// servers have shown it.
    pub beside_peers: Interval,
    /// It is the word of one server.
    pub lone: bool,
    /// When the oldest exchange behind `beside_peers` began.
    pub since: Uptime,
}

impl TierTime {
    /// The silent servers count, so that a few wrong ones are not most of the tier in an outage.
    pub fn of(servers: &[ServerEvidence], near: &Cluster) -> Option<Self> {
        let answers = || witnesses(servers).filter_map(|server| server.answer);
        let offsets: Vec<_> = answers()
            .map(|answer| present_word(&answer, near))
            .collect();
        let readings = near.peers.iter().filter_map(|peer| peer.evidence.reading);
        let peers_read = readings.map(|reading| reading.began).min();
        let reach_back = |(answer, &word): (ServerAnswer, &Interval)| {
            let then =
                peers_read.and_then(|moment| answer.filter.range_since(moment, FASTEST_SLEW));
            then.map_or(word, |then| word.hull(then.widen(answer.root_distance)))
        };
        let oldest = |answer: ServerAnswer<'_>| {
            let then = peers_read.and_then(|moment| answer.filter.as_of(moment));
            *then.unwrap_or(answer.reading)
        };
        let earlier: Vec<_> = answers().zip(&offsets).map(reach_back).collect();
        let (voters, budget) = (witnesses(servers).count(), near.clocks.budget);
        Some(Self {
            offset: agreed(&offsets, voters, budget)?,
            beside_peers: agreed(&earlier, voters, budget)?,
            lone: voters == 1,
            since: answers().map(oldest).map(|reading| reading.began).min()?,
        })
    }
}

pub fn witnesses<'a>(
    servers: &'a [ServerEvidence<'a>],
) -> impl Iterator<Item = &'a ServerEvidence<'a>> {
    servers.iter().filter(|server| !server.is_own_clock)
}

/// The tier is polled seldom. If the peers have moved against this clock since, it may be this
/// clock that moved, and an old reading must not vouch for it.
fn present_word(answer: &ServerAnswer, near: &Cluster) -> Interval {
    let aged = answer.reading.aged(near.clocks.now.uptime, ASSUMED_DRIFT);
    (aged.hull(aged + moved_since(answer, near))).widen(answer.root_distance)
}

/// Whether the server reads within budget, even if it was this clock that has moved since.
pub fn vouches(answer: &ServerAnswer, near: &Cluster) -> bool {
    let skew = answer.reading.skew;
    let present = skew.hull(skew + moved_since(answer, near));
    present.verdict(near.clocks.budget) == Verdict::Within
}

/// How far the peers have moved against this clock since the poll.
fn moved_since(answer: &ServerAnswer, near: &Cluster) -> Interval {
    let moves = near.peers.iter().filter_map(|peer| {
        let (filter, (_, clock)) = (&peer.evidence.history.filter, peer.witness()?);
        let then = filter
            .as_of(answer.reading.at)
            .or_else(|| filter.newest_first().last())?;
        Some(Interval::exactly(
            clock.measured.estimate() - then.skew.estimate(),
        ))
    });
    median(&moves.collect::<Vec<_>>()).unwrap_or_default()
}

/// Agreeing with a server takes only the reading. Being blamed by it takes its root distance too.
pub fn verdict(answer: &ServerAnswer, budget: Nanos) -> Verdict {
    let skew = answer.reading.skew;
    match skew.verdict(budget) {
        Verdict::Over if !is_over(skew.widen(answer.root_distance), budget) => Verdict::Unknown,
        verdict => verdict,
    }
}

pub fn report(evidence: &Evidence) -> TierReport {
    let clocks = &evidence.clocks;
    let answers = clocks.servers.iter().filter_map(|server| server.answer);
    // A split tier only warns, and `check` sees a single poll, so a pause is not allowed for.
    let filters = answers.map(|answer| answer.filter);
    let members: Vec<_> = Member::group(filters, FASTEST_SLEW).collect();
    let names = evidence.server_names.iter();
    TierReport {
        servers: names.map(|name| name_report(name, clocks)).collect(),
        states: clocks.servers.iter().map(state).collect(),
        spread: Spread::of(&members),
        cluster_offset: None,
    }
}

fn name_report(name: &NameEvidence, clocks: &Clocks) -> NameReport {
    let servers = name.servers.iter();
    let addresses: Vec<_> = servers
        .map(|server| server_report(server, clocks))
        .collect();
    let offset = |server: &ServerReport| Some(server.measurement?.skew.estimate());
    let mut usable: Vec<_> = addresses.iter().filter(|it| offset(it).is_some()).collect();
    usable.sort_by_key(|server| offset(server));
    NameReport {
        server: name.name.clone(),
        typical: usable
            .get(usable.len() / 2)
            .map_or(&addresses[0], |it| it)
            .clone(),
        addresses,
        requests: name.requests,
        failures: name.failures.clone(),
    }
}

fn server_report(server: &ServerEvidence, clocks: &Clocks) -> ServerReport {
    let (answer, state) = (server.answer, state(server));
    let unsynchronised = (state == ServerState::Unsynchronised).then_some(Leap::Unsynchronised);
    ServerReport {
        address: server.address,
        state,
        measurement: answer.map(|answer| Measurement::of(answer.reading, clocks.now.uptime)),
        verdict: answer.map(|answer| verdict(&answer, clocks.budget)),
        stratum: answer.map(|answer| answer.claims.stratum),
        quality: answer.map(|answer| answer.claims.quality),
        witness: answer.map(|_| !server.is_own_clock),
        leap: answer.map(|answer| answer.claims.leap).or(unsynchronised),
        failure: server.failure.filter(|_| answer.is_none()),
    }
}

fn state(server: &ServerEvidence) -> ServerState {
    match (server.answer, server.failure) {
        (Some(_), _) => ServerState::Usable,
        (None, Some(Failure::Unsynchronised)) => ServerState::Unsynchronised,
        (None, _) => ServerState::Down,
    }
}
