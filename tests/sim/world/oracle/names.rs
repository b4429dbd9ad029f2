//! A named host is wrong, and trusted time is right, whenever the design's assumptions hold.
//!
//! A host is right while it is within half the budget of true time, so no two right hosts are over
//! budget. A server is right while it is within its stated root distance.

use std::iter;

use clockskew_exporter::model::{PeerKind, PeerReport, TimeSource};
use clockskew_exporter::skew::{Interval, Nanos};

use super::{Claim, Exchange, Exemption, Finding, Reading, Scrape, Tally};
use crate::world::Address;

/// The near clocks, counted once for each id.
struct Voters {
    /// Measured ones that may be near and have been wrong.
    wrong: usize,
    /// Measured ones that are surely near and have been right throughout.
    right: usize,
    /// Those that are surely near and not measured.
    silent: usize,
}

impl Voters {
    fn all(&self) -> usize {
        self.wrong + self.right + self.silent
    }
}

impl Scrape<'_> {
    pub(super) fn check_names(&self, tally: &mut Tally) {
        let named = self
            .readings
            .iter()
            .filter(|it| it.peer.outlier == Some(true));
        let own = self.report.cluster.node_outlier.then_some(self.host);
        for suspect in named.map(Reading::machine).chain(own) {
            tally.count(Claim::Name, self.deserves_its_name(suspect));
        }
        let trusted = self.report.cluster.trusted_time;
        if let Some(offset) = trusted
            .offset
            .filter(|_| trusted.source != TimeSource::Local)
        {
            let error = (self.offset(self.host, self.tier_since) + offset).at_least();
            tally.count(Claim::TrustedTime, self.is_near_true_time(error));
        }
    }

    fn deserves_its_name(&self, suspect: usize) -> Finding {
        if self.has_been_wrong(suspect, self.since) {
            return Ok(());
        }
        let voters = self.voters(self.since);
        Err(match self.tier_excuse(&voters) {
            // An even split must blame nobody.
            _ if voters.wrong * 2 > voters.all() => Exemption::MostVotersWrong,
            _ if self.is_outvoted_afar(suspect) => Exemption::MostVotersWrong,
            Some(excuse) => excuse,
            None if self.has_been_wrong(suspect, self.tier_since) => {
                Exemption::WrongWhenTierWasRead
            }
            None if self.moved_unseen(suspect) => Exemption::ObserverMovedUnseen,
            None if self.voters_moved_along() => Exemption::VotersMovedAlong,
            None => self.breach(Claim::Name, format!("{suspect} is named, and is right")),
        })
    }

    /// A distant zone's hosts are judged by each other. Whether most of them are wrong, and so is
    /// this host, which could otherwise have vetoed them.
    fn is_outvoted_afar(&self, suspect: usize) -> bool {
        let zone = &self.world.zones[suspect];
        let is_there =
            |peer: &&PeerReport| peer.zone == *zone && peer.kind == Some(PeerKind::Exporter);
        let there = self.readings.iter().filter(|it| is_there(&it.peer));
        let (wrong, right): (Vec<_>, Vec<_>) =
            there.partition(|it| self.has_been_wrong(it.machine(), self.since));
        self.is_near(suspect) == Some(false)
            && wrong.len() > right.len()
            && self.has_been_wrong(self.host, self.since)
    }

    /// Whether this host's clock was somewhere else for all the polls of a server than for all the
    /// readings of the suspect, so that neither series could show the move. Nor can a server that
    /// moved along with it.
    fn moved_unseen(&self, suspect: usize) -> bool {
        let own = |it: &Exchange| {
            let offset = |machine, time| self.clock(machine).lead(&self.world.true_time, time);
            let server_moved = match self.world.server(it.machine) {
                Some(_) => offset(it.machine, self.tier_since) - offset(it.machine, it.back.left),
                None => Nanos::ZERO,
            };
            let clock = self.clock(self.host);
            clock.lead_over(&self.world.true_time, it.out.arrived, it.back.left)
                + Interval::exactly(server_moved)
        };
        // Newest first, as far back as the last one before `since`.
        let places = |series: &mut dyn Iterator<Item = &Exchange>, since| {
            let mut places = None;
            for exchange in series.take_while(|it| it.began() >= self.ledger.stepped) {
                places = Some(own(exchange).hull(places.unwrap_or(own(exchange))));
                if exchange.ended() <= since {
                    break;
                }
            }
            places
        };
        let Some(latest) = self.readings.iter().find(|it| it.machine() == suspect) else {
            return false;
        };
        let scraped = self.ledger.path(suspect).unwrap().scraped.iter().rev();
        let earlier = scraped.filter(|it| it.continues(latest.source));
        let read = places(
            &mut iter::once(latest.source).chain(earlier),
            self.tier_since,
        );
        let servers = self.world.hosts().end..self.world.plan.machines();
        let polled =
            servers.filter_map(|it| places(&mut self.ledger.exchanges_with(it), self.since));
        let mut gaps = polled.filter_map(|polled| Some(polled.gap(read?)));
        gaps.any(|gap| gap > self.report.budget / 2)
    }

    /// Whether this clock moved between the readings, and most voters were wrong a reading earlier.
    /// One that was put right along with this clock shows no move, and seems to keep its side.
    fn voters_moved_along(&self) -> bool {
        let measured = self.readings.iter().map(Reading::machine);
        let earlier = self.a_reading_before(measured, self.since);
        let voters = self.voters(earlier.unwrap_or(self.since));
        !self.is_steady() && voters.wrong * 2 > voters.all()
    }

    /// Right peers disagree if this clock moved between their readings.
    fn is_steady(&self) -> bool {
        self.offset(self.host, self.since).width() <= self.report.budget / 2
    }

    fn is_near_true_time(&self, error: Nanos) -> Finding {
        if error <= self.report.budget / 2 {
            return Ok(());
        }
        let voters = self.voters(self.since);
        let from_tier = self.report.cluster.trusted_time.source == TimeSource::Tier;
        Err(match self.tier_excuse(&voters) {
            _ if !from_tier && voters.wrong >= voters.right => Exemption::MostVotersWrong,
            Some(excuse) => excuse,
            None => self.breach(Claim::TrustedTime, format!("it is {error} off")),
        })
    }

    fn has_been_wrong(&self, host: usize, since: Nanos) -> bool {
        self.offset(host, since).at_most() > self.report.budget / 2
    }

    fn tier_excuse(&self, voters: &Voters) -> Option<Exemption> {
        let listed = self.world.plan.servers_of(self.host);
        let listed = listed.iter().flat_map(|target| self.world.resolve(target));
        let mut addresses: Vec<_> = listed.filter(|&&it| it != Address::Loopback).collect();
        addresses.sort_unstable();
        addresses.dedup();
        let is_right = |address: &&&Address| {
            let machine = self.world.plan.behind(address, &self.host)[0];
            let distance = self.world.server(machine).unwrap().root_distance();
            self.offset(machine, self.tier_since).at_most() <= distance
        };
        match (addresses.len(), addresses.iter().filter(is_right).count()) {
            (1, 0) if !self.right_voters_prevail(voters) => Some(Exemption::LoneServerWrong),
            (all @ 2.., right) if right * 2 <= all => Some(Exemption::MostServersWrong),
            _ => None,
        }
    }

    /// Whether the readings show a majority of right clocks, so that there is no tie to break.
    fn right_voters_prevail(&self, voters: &Voters) -> bool {
        let may_vote = |peer: &&PeerReport| {
            let mut machines = self.machines_named(&peer.peer);
            peer.kind != Some(PeerKind::NtpServer)
                && machines.any(|it| self.is_near(it) != Some(false))
        };
        let most = 1 + self.report.peers.iter().filter(may_vote).count();
        voters.right >= 2 && voters.right * 2 > most && self.is_steady()
    }

    fn voters(&self, since: Nanos) -> Voters {
        let (mut wrong, mut right) = (Vec::new(), Vec::new());
        let exporters = self.readings.iter().filter(|it| it.is_exporter());
        let measured = exporters.map(|it| (it.machine(), it.source.id, it.source.is_balanced()));
        let own = (self.host, Some(self.world.hosts[self.host].id), false);
        for (machine, id, is_balanced) in measured.chain([own]) {
            match (self.has_been_wrong(machine, since), self.is_near(machine)) {
                (true, Some(true) | None) => wrong.push(id),
                (false, Some(true)) if !is_balanced => right.push(id),
                _ => {}
            }
        }
        for ids in [&mut wrong, &mut right] {
            ids.sort_unstable();
            ids.dedup();
        }
        right.retain(|id| !wrong.contains(id));

        let down = self
            .report
            .peers
            .iter()
            .filter(|it| it.measurement.is_none());
        let mut silent: Vec<_> = down
            .filter_map(|it| self.machines_named(&it.peer).next())
            .collect();
        silent.sort_unstable();
        silent.dedup();
        let votes = |&machine: &usize| {
            let id = self.world.hosts.get(machine).map(|host| host.id);
            let is_new = id.is_some() && !wrong.contains(&id) && !right.contains(&id);
            is_new && self.is_near(machine) == Some(true)
        };
        Voters {
            silent: silent.into_iter().filter(votes).count(),
            wrong: wrong.len(),
            right: right.len(),
        }
    }

    /// `None` where it depends on the time that packets spent between a process and the wire.
    fn is_near(&self, machine: usize) -> Option<bool> {
        let (ledger, zone) = (self.ledger, &self.report.zone);
        let Some(path) = ledger.path(machine).filter(|_| machine != self.host) else {
            return (zone.is_none() || *zone == self.world.zones[machine]).then_some(true);
        };
        if zone.is_some() && *zone == self.world.zones[machine] {
            return Some(true);
        }
        let limit = self.report.budget * 2;
        let mut fast = path.fastest.iter().take_while(|it| it.length() <= limit);
        if fast.any(|it| self.is_settled(it) && !self.is_near_jump(it)) {
            return Some(true);
        }
        (zone.is_some() && path.least_on_wire > limit * 5 / 4).then_some(false)
    }
}
