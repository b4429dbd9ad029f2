//! Takes a wrong host out of service, and never most of a zone.
//!
//! A gate is shut only by a majority that agree with each other. Any two majorities share a host,
//! which cannot both agree with a third and accuse it, so the members of one are all open.

use super::cluster::Peer;
use super::is_over;
use super::own::Own;
use crate::model::{Gate, Reprieve, Target};
use crate::skew::{Interval, Nanos, Uptime};

const HOLD: Nanos = Nanos::from_secs(30);
/// A gate shuts this long after it is accused, and opens this long after its accusers were last
/// seen to agree. When a fault passes from host to host, one gate thus opens before the next shuts.
const PATIENCE_ROUNDS: i64 = 3;
const LEAST_PATIENCE: Nanos = Nanos::from_secs(3);

/// What the gate remembers.
#[derive(Debug, Default)]
pub struct Latch {
    accused_since: Option<Uptime>,
    /// When this host was last proven wrong, while the gate is shut.
    proven_at: Option<Uptime>,
    /// Those that proved it, and when each last agreed with the others.
    accusers: Vec<(Target, Uptime)>,
}

impl Latch {
    pub fn is_idle(&self) -> bool {
        self.accused_since.is_none() && self.proven_at.is_none()
    }

    pub fn observe(&mut self, own: &Own) {
        let now = own.near.clocks.now.uptime;
        let stamp = |peer: &Peer| {
            let read = peer.evidence.reading.map_or(now, |reading| reading.at);
            (peer.evidence.history.target.clone(), read)
        };
        if let Some(Ok(accusers)) = own.named().map(|_| accusers(own)) {
            let since = *self.accused_since.get_or_insert(now);
            if self.proven_at.is_some() || now - since >= patience(own) {
                self.proven_at = Some(now);
                self.accusers = accusers.iter().map(stamp).collect();
            }
            return;
        }

        self.accused_since = None;
        self.accusers.retain(|&(_, at)| now - at < patience(own));
        let still_stands =
            |peer: &Peer, offset| self.stands_by(peer, own) && !is_overruled(offset, own);
        // Accusers that have fallen out must not keep their standing by taking turns.
        let standing = Some(agreeing(own, still_stands)).filter(|it| is_majority(it, own));
        for (target, read) in standing.iter().flatten().map(stamp) {
            let entry = self.accusers.iter_mut().find(|it| it.0 == target);
            entry.into_iter().for_each(|entry| entry.1 = read);
        }
        self.proven_at = self.proven_at.filter(|_| self.hold(own).is_some());
    }

    pub fn gate(&self, own: &Own) -> Gate {
        let case = own.named().map(|offset| (offset, accusers(own)));
        match (case, self.hold(own)) {
            (Some((offset, Ok(_))), _) if self.proven_at.is_some() => Gate::Shut(offset),
            (_, Some(left)) => Gate::Held(left),
            (Some((_, Ok(_))), None) => Gate::Spared(Reprieve::TooRecent),
            (Some((_, Err(reprieve))), None) => Gate::Spared(reprieve),
            (None, None) => Gate::Open,
        }
    }

    /// The time left to hold. Once the accusers fall out or fall silent, they may be shut themselves.
    fn hold(&self, own: &Own) -> Option<Nanos> {
        let left = self.proven_at? + HOLD - own.near.clocks.now.uptime;
        let peers = own.near.peers.iter().copied();
        let standing: Vec<_> = peers.filter(|peer| self.stands_by(peer, own)).collect();
        (left > Nanos::ZERO && is_majority(&standing, own)).then_some(left)
    }

    fn stands_by(&self, peer: &Peer, own: &Own) -> bool {
        let since = own.near.clocks.now.uptime - patience(own);
        (self.accusers.iter()).any(|(it, at)| *it == peer.evidence.history.target && *at > since)
    }
}

fn patience(own: &Own) -> Nanos {
    (own.round() * PATIENCE_ROUNDS).max(LEAST_PATIENCE)
}

/// The peers on whose word a named host is shut out.
fn accusers<'a>(own: &Own<'a>) -> Result<Vec<Peer<'a>>, Reprieve> {
    let (list, budget) = (own.near.clocks.list, own.budget());
    let accusers = agreeing(own, |_, offset| is_over(offset, budget));
    if !list.discovery.all_tried || !list.discovery.unread.is_empty() {
        Err(Reprieve::ListIncomplete)
    } else if !is_majority(&accusers, own) {
        Err(Reprieve::NoMajority)
    } else if own.is_on_tier() {
        Err(Reprieve::TierVouches)
    } else if list.sampled && own.off_tier().is_none() {
        Err(Reprieve::OnlyWitnesses)
    } else {
        Ok(accusers)
    }
}

/// The most of the chosen peers that are all proven within budget of each other.
fn agreeing<'a>(own: &Own<'a>, chosen: impl Fn(&Peer, Interval) -> bool) -> Vec<Peer<'a>> {
    let measured = own.near.peers.iter().filter_map(|peer| {
        let (id, clock) = peer.witness()?;
        chosen(peer, clock.measured).then_some((id, clock.current, *peer))
    });
    let mut measured: Vec<_> = measured.collect();
    // Two names for one clock look like two clocks while it moves.
    measured.sort_unstable_by_key(|&(id, ..)| id);
    measured.dedup_by_key(|&mut (id, ..)| id);
    let from = |low: Nanos| {
        let fits =
            move |offset: &Interval| offset.low() >= low && offset.high() <= low + own.budget();
        measured.iter().filter(move |(_, offset, _)| fits(offset))
    };
    let groups = measured.iter().map(|(_, offset, _)| from(offset.low()));
    let largest = groups.max_by_key(|group| group.clone().count());
    largest.into_iter().flatten().map(|it| it.2).collect()
}

/// Near zones vote together, but each may be a pool of its own, so the zone is counted too.
fn is_majority(peers: &[Peer], own: &Own) -> bool {
    let in_zone = |peers: &[Peer]| {
        let zone = own.near.clocks.list.zone.as_ref();
        let is_here = |peer: &&Peer| zone.zip(peer.zone()).is_none_or(|(a, b)| a == b);
        peers.iter().filter(is_here).count()
    };
    let voters = &own.near.peers;
    peers.len() * 2 > voters.len() + 1 && in_zone(peers) * 2 > in_zone(voters) + 1
}

/// Whether the tier proves an accuser wrong and not this host, as a poll after the vote may.
fn is_overruled(accuser: Interval, own: &Own) -> bool {
    let is_off = own
        .tier
        .is_some_and(|tier| is_over(accuser - tier.offset, own.budget()));
    is_off && own.off_tier().is_none()
}
