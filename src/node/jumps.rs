//! Decides whose clock a jump belongs to. A paused VM sees all of its peers jump, and nothing else.

use super::Node;
use super::peer::Peer;
use crate::model::{ClockEvent, ClockEventKind, Now, Standing, Target};
use crate::probe::stale_after;
use crate::skew::{Jump, Nanos, median};

impl<O> Node<O> {
    pub(super) fn blame_jumps(&mut self, now: Now) {
        while let Some(first) = self.ripe_jump(now) {
            let votes: Vec<_> = self
                .peers
                .iter()
                .map(|peer| self.standing(peer, now.uptime))
                .collect();
            let (mut jumped, mut echoes, mut dissent) = (Vec::new(), 0, false);
            let round = self.params.interval / 2;
            for (index, (peer, standing)) in self.peers.iter_mut().zip(votes).enumerate() {
                match (peer.history.jump_detector.take_alongside(&first), standing) {
                    (_, Standing::Own | Standing::Alias) => {}
                    (Some(jump), _) => jumped.push((index, jump)),
                    (None, Standing::Up) if first.is_echoed_in(&peer.history.filter, round) => {
                        echoes += 1
                    }
                    (None, Standing::Up) => {
                        dissent |= peer.history.jump_detector.would_have_seen(&first)
                    }
                    (None, _) => {}
                }
            }

            let together =
                jumped.len() + echoes >= 2 && jumped.iter().all(|(_, jump)| jump.resembles(&first));
            let sizes: Vec<_> = jumped.iter().map(|(_, jump)| jump.size()).collect();
            match median(&sizes) {
                Some(size) if together && !dissent => {
                    self.blame_own_clock(&first, -size.estimate(), now)
                }
                _ => {
                    for (index, jump) in jumped {
                        let (peer, size) = (&mut self.peers[index], jump.size().estimate());
                        peer.history.jumps.count(size);
                        let event = jump_event(Some(peer.history.target.clone()), size, &jump, now);
                        self.remember(event);
                    }
                }
            }
        }
    }

    /// The oldest open jump, once the other peers have had their chance to show it too.
    fn ripe_jump(&self, now: Now) -> Option<Jump> {
        let open = self
            .peers
            .iter()
            .filter_map(|peer| peer.history.jump_detector.oldest_open());
        let jump = *open.min_by_key(|jump| jump.seen)?;
        let (age, interval) = (now.uptime - jump.seen, self.params.interval);
        let awaited = |peer: &Peer| {
            self.standing(peer, now.uptime) == Standing::Up
                && !peer.history.jump_detector.has_looked_since(jump.seen)
        };
        let all_heard = age >= interval * 3 / 2 && !self.peers.iter().any(awaited);
        (all_heard || age >= stale_after(interval)).then_some(jump)
    }

    fn blame_own_clock(&mut self, jump: &Jump, size: Nanos, now: Now) {
        self.own_jumps.count(size);
        self.remember(jump_event(None, size, jump, now));
        for peer in &mut self.peers {
            peer.history.jump_detector.excuse(jump.seen);
        }
    }
}

fn jump_event(peer: Option<Target>, size: Nanos, jump: &Jump, now: Now) -> ClockEvent {
    ClockEvent {
        kind: ClockEventKind::Jump,
        time: now.wall - (now.uptime - jump.seen),
        size,
        peer,
    }
}
