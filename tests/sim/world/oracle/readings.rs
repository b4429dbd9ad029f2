//! Every interval is one real exchange of the stated age, and holds the truth of its moment.

use clockskew_exporter::model::{Measurement, PeerKind, PeerReport, PeerState, Target};
use clockskew_exporter::skew::{Interval, Nanos, Verdict};

use super::{Claim, Exchange, FRESH_PERIODS, Scrape, Tally};
use crate::world::Address;

/// A step too small to be noticed shifts the date of the exchange that it falls in.
pub const UNSEEN_STEP: Nanos = Nanos::from_micros(10);

/// A measured peer, and the exchange that its interval came from.
pub struct Reading<'a> {
    pub peer: &'a PeerReport,
    pub source: &'a Exchange,
}

impl Reading<'_> {
    pub fn machine(&self) -> usize {
        self.source.machine
    }

    pub fn is_exporter(&self) -> bool {
        self.peer.kind == Some(PeerKind::Exporter)
    }
}

impl<'a> Scrape<'a> {
    pub(super) fn check_readings(&mut self, tally: &mut Tally) {
        let poll = self.world.plan.settings.ntp.interval;
        for peer in &self.report.peers {
            let Some(measurement) = peer.measurement else {
                if peer.state != PeerState::Down {
                    self.breach(Claim::PeerInterval, format!("{} has no reading", peer.peer));
                }
                continue;
            };
            let is_exporter = peer.kind == Some(PeerKind::Exporter);
            let period = self.round + if is_exporter { Nanos::ZERO } else { poll };
            let claim = Claim::PeerInterval;
            let source = self.source(claim, self.world.resolve(&peer.peer), measurement, period);
            match peer.state {
                PeerState::Within => self.check_state(claim, source, Verdict::Within),
                PeerState::Over => self.check_state(claim, source, Verdict::Over),
                PeerState::Unknown | PeerState::Down => {}
            }
            tally.count(claim, Ok(()));
            if is_exporter {
                self.since = self.since.min(source.began());
            }
            self.readings.push(Reading { peer, source });
        }

        self.tier_since = self.since;
        let names = self.report.tier.servers.iter();
        for server in names.flat_map(|name| &name.addresses) {
            if let Some(measurement) = server.measurement {
                let (claim, addresses) = (Claim::ServerInterval, &[server.address.unwrap().into()]);
                let source = self.source(claim, addresses, measurement, poll);
                self.check_state(claim, source, server.verdict.unwrap());
                tally.count(claim, Ok(()));
                self.tier_since = self.tier_since.min(source.began());
            }
        }
    }

    fn source(
        &self,
        claim: Claim,
        addresses: &[Address],
        measurement: Measurement,
        period: Nanos,
    ) -> &'a Exchange {
        if measurement.age > period * FRESH_PERIODS {
            self.breach(claim, format!("{measurement:?} of {addresses:?} is stale"));
        }
        let at = self.uptime - measurement.age;
        let stepped = self.ledger.noticeably_stepped;
        let fits = |exchange: &&Exchange| {
            (exchange.at - at).abs() <= UNSEEN_STEP
                && exchange.began() >= stepped
                && addresses.contains(&exchange.address)
                && self.skew_in(exchange).overlaps(measurement.skew)
        };
        let mut machines = self.machines_at(addresses);
        let source = machines.find_map(|machine| self.ledger.exchanges_with(machine).find(fits));
        source.unwrap_or_else(|| {
            let what = format!("{measurement:?} of {addresses:?} misses the truth");
            self.breach(claim, what)
        })
    }

    fn check_state(&self, claim: Claim, source: &Exchange, verdict: Verdict) {
        let (truth, budget) = (self.skew_in(source), self.report.budget);
        let is_true = match verdict {
            Verdict::Within => truth.at_least() <= budget,
            Verdict::Over => truth.at_most() > budget,
            Verdict::Unknown => true,
        };
        if !is_true {
            self.breach(claim, format!("{verdict:?}, at {truth} in {source:?}"));
        }
    }

    /// The true skew while the other machine had the request.
    pub(super) fn skew_in(&self, exchange: &Exchange) -> Interval {
        self.skew(exchange.machine, exchange.out.arrived, exchange.back.left)
    }

    fn machines_at<'b>(&'b self, addresses: &'b [Address]) -> impl Iterator<Item = usize> {
        let behind = |address| self.world.plan.behind(address, &self.host);
        addresses.iter().flat_map(behind).copied()
    }

    pub(super) fn machines_named(&self, target: &Target) -> impl Iterator<Item = usize> {
        self.machines_at(self.world.resolve(target))
    }

    /// The targets that this host must account for: the whole list, or else its witnesses.
    pub(super) fn owed(&self) -> impl Iterator<Item = &'a Target> + use<'a> {
        let plan = &self.world.plan;
        let is_mesh = plan.listed().count() <= plan.settings.peers.mesh_limit;
        let witnesses = self.report.peers.iter().map(|peer| &peer.peer);
        let whole = is_mesh.then(|| plan.listed()).into_iter().flatten();
        whole.chain(witnesses.filter(move |_| !is_mesh))
    }

    /// Whether a host has the id of this one or of a measured peer, and so could pass for it:
    /// the two clocks have lately been no further apart than the readings could resolve.
    pub(super) fn passes_for_its_twin(&self, machine: usize) -> bool {
        let since = self.fresh_since();
        let blur = |machine| {
            let lengths = self.ledger.exchanges_with(machine).map(Exchange::length);
            lengths.max().unwrap_or_default()
        };
        let has_shown = |id| self.ledger.exchanges_with(machine).any(|it| it.id == id);
        let measured = self.readings.iter().map(|it| (it.machine(), it.source.id));
        let all = measured.chain([(self.host, Some(self.report.id))]);
        let twins = all.filter(|&(other, id)| other != machine && has_shown(id));
        let mut twins = twins.map(|(twin, _)| twin);
        twins.any(|twin| {
            let apart = self.skew(machine, since, self.now) - self.skew(twin, since, self.now);
            let drift = super::STATED_DRIFT.over(self.now - since);
            apart.at_least() <= blur(machine) + blur(twin) + drift
        })
    }
}
