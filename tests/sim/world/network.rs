//! What happens to a packet between two machines. Random delays also reorder packets.

use clockskew_exporter::skew::Nanos;
use rand::RngExt;

use super::{Dice, ms};

#[derive(Clone, Debug)]
pub struct Network {
    /// The site of each machine; those past the end are in site 0.
    pub sites: Vec<usize>,
    /// One way, within a site and between sites.
    pub near: Nanos,
    pub far: Nanos,
    /// Queues add this to each way between sites.
    pub queued: Nanos,
    /// Added to all that a machine sends, which makes its paths asymmetric.
    pub uplinks: Vec<Nanos>,
    /// Each packet takes up to this much longer.
    pub jitter: Nanos,
    /// The chance that a packet is held up by `lateness`.
    pub late: f64,
    pub lateness: Nanos,
    pub loss: f64,
    pub duplication: f64,
    /// Nothing gets from the first machine to the second.
    pub cuts: Vec<(usize, usize)>,
}

impl Default for Network {
    fn default() -> Self {
        Self {
            sites: Vec::new(),
            near: ms(0.05),
            far: ms(40.0),
            queued: Nanos::ZERO,
            uplinks: Vec::new(),
            jitter: ms(0.02),
            late: 0.0,
            lateness: ms(100.0),
            loss: 0.0,
            duplication: 0.0,
            cuts: Vec::new(),
        }
    }
}

impl Network {
    pub fn site(&self, machine: usize) -> usize {
        self.sites.get(machine).copied().unwrap_or(0)
    }

    /// Cuts both ways between two groups.
    pub fn partition(&mut self, some: &[usize], others: &[usize]) {
        for &a in some {
            self.cuts
                .extend(others.iter().flat_map(|&b| [(a, b), (b, a)]));
        }
    }

    /// How long a packet takes, unless it is lost.
    pub fn carry(&self, from: usize, to: usize, dice: &mut Dice) -> Option<Nanos> {
        let fate: f64 = dice.random();
        if fate < self.loss || self.cuts.contains(&(from, to)) {
            return None;
        }
        let same_site = self.site(from) == self.site(to);
        let mut delay = if same_site {
            self.near
        } else {
            self.far + self.queued
        };
        delay += self.uplinks.get(from).copied().unwrap_or_default();
        if 1.0 - fate <= self.late {
            delay += self.lateness;
        }
        Some(delay + self.jitter.scale(dice.random()))
    }
}
