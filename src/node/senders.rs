//! Tells a peer that has restarted from a target that leads to several clocks.

use std::collections::VecDeque;

use crate::model::Identity;
use crate::skew::{Nanos, Uptime};

/// How long a sender is remembered, and how long a target is doubted after one has returned.
const MEMORY: Nanos = Nanos::from_secs(600);
const MOST_REMEMBERED: usize = 16;

/// A process that was replaced never answers again. One behind a balancer does.
#[derive(Debug, Default)]
pub struct Senders {
    current: Option<Identity>,
    /// Each with the time at which another took over, oldest first.
    replaced: VecDeque<(Identity, Uptime)>,
    last_return: Option<Uptime>,
}

impl Senders {
    /// Whether this reply, to a request sent at `asked`, may be a late one from a process that
    /// has ended since.
    pub fn is_straggler(&self, sender: Identity, asked: Uptime) -> bool {
        let mut replaced = self.replaced.iter();
        replaced.any(|&(earlier, since)| earlier == sender && asked < since)
    }

    pub fn hear(&mut self, sender: Identity, now: Uptime) {
        let Some(last) = self.current.replace(sender).filter(|&last| last != sender) else {
            return;
        };
        self.replaced.retain(|&(_, since)| now - since <= MEMORY);
        if let Some(index) = self
            .replaced
            .iter()
            .position(|&(earlier, _)| earlier == sender)
        {
            self.replaced.remove(index);
            self.last_return = Some(now);
        }
        if self.replaced.len() == MOST_REMEMBERED {
            // So many take turns that the first would be forgotten before it returned.
            self.replaced.pop_front();
            self.last_return = Some(now);
        }
        self.replaced.push_back((last, now));
    }

    pub fn are_several(&self, now: Uptime) -> bool {
        self.last_return.is_some_and(|then| now - then <= MEMORY)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::NodeId;
    use crate::skew::testing::at;

    /// Senders as `(id, second at which it takes over)`, after sender 0.
    fn senders(turns: &[(u64, f64)]) -> Senders {
        let mut senders = Senders::default();
        for &(id, second) in [(0, 0.0)].iter().chain(turns) {
            senders.hear(exporter(id), at(second));
        }
        senders
    }

    fn exporter(id: u64) -> Identity {
        Identity::Exporter(NodeId(id))
    }

    #[test]
    fn restarts_are_one_clock_and_a_return_is_several_for_ten_minutes() {
        assert!(!senders(&[(1, 1.0), (2, 2.0), (3, 3.0)]).are_several(at(3.0)));
        let balanced = senders(&[(1, 1.0), (2, 2.0), (0, 3.0)]);
        assert!(balanced.are_several(at(603.0)) && !balanced.are_several(at(604.0)));
    }

    #[test]
    fn more_senders_than_are_remembered_are_several() {
        let turns: Vec<_> = (1..=17).map(|id| (id, 1.0)).collect();
        assert!(!senders(&turns[..16]).are_several(at(1.0)));
        assert!(senders(&turns).are_several(at(1.0)));
    }

    #[test]
    fn failing_back_much_later_is_one_clock_at_a_time() {
        assert!(!senders(&[(1, 1.0), (0, 700.0)]).are_several(at(700.0)));
    }

    #[test]
    fn only_a_request_sent_before_the_takeover_can_have_a_straggler() {
        let restarted = senders(&[(1, 5.0)]);
        assert!(restarted.is_straggler(exporter(0), at(4.9)));
        assert!(!restarted.is_straggler(exporter(0), at(5.0)));
        assert!(!restarted.is_straggler(exporter(2), at(4.9)));
    }
}
