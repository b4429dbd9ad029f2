//! Holds every scrape against the true clocks and the true packet times, and nothing else.
//!
//! A claim is first compared with the truth. Only one that does not match may be exempt, for a
//! reason that is counted. Anything else is a breach, which panics and names the seed.

mod excursions;
mod gates;
mod ledger;
mod names;
mod readings;
mod references;
mod scopes;
mod spread;
mod tally;
mod writes;

use std::fmt::Display;

use clockskew_exporter::model::{Assessment, Measurement};
use clockskew_exporter::skew::{Interval, Nanos, Rate, Uptime, Verdict};

use self::ledger::forget_before;
pub use self::ledger::{Exchange, Ledger, Trip};
use self::readings::Reading;
pub use self::readings::UNSEEN_STEP;
pub use self::references::Published;
pub use self::tally::{Claim, Exemption, Finding, Tally};
use super::World;
use super::clock::Clock;

/// The drift that the product says it allows for between two readings.
const STATED_DRIFT: Rate = Rate::from_ppm(100.0);
/// A target is up for 3.5 periods after its last answer, and a sharper reading may stand in for
/// that answer for 1.5 more.
const FRESH_PERIODS: i64 = 5;
/// A jump shows within five readings, and a reading may take two answered rounds to come.
const PROBATION_ROUNDS: usize = 12;
const MINUTE: Nanos = Nanos::from_secs(60);
/// An hour, less the slices in which a process forgets.
const FASTEST_KEPT: Nanos = Nanos::from_secs(3_000);

/// What the last scrape of a process showed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scraped {
    uptime: Uptime,
    time_over: Nanos,
    peak: Option<Nanos>,
    shut: bool,
}

impl Scraped {
    pub fn new(uptime: Uptime) -> Self {
        Self {
            uptime,
            ..Self::default()
        }
    }
}

struct Scrape<'a> {
    world: &'a World,
    host: usize,
    ledger: &'a Ledger,
    report: &'a Assessment,
    now: Nanos,
    uptime: Uptime,
    round: Nanos,
    /// One for each measured peer.
    readings: Vec<Reading<'a>>,
    /// When the oldest of them began, and the oldest reading of the tier too.
    since: Nanos,
    tier_since: Nanos,
}

impl World {
    pub(super) fn audit(&mut self, host: usize) {
        let report = self.report(host);
        let (mut tally, mut dice) = (std::mem::take(&mut self.tally), self.dice.clone());
        let mut scrape = Scrape {
            world: self,
            host,
            ledger: &self.hosts[host].ledger,
            report: &report,
            now: self.now,
            uptime: self.clocks[host].now(self.now).uptime,
            round: self.plan.settings.probes.interval,
            readings: Vec::with_capacity(report.peers.len()),
            since: self.now,
            tier_since: self.now,
        };
        tally.scrapes += 1;
        scrape.check_readings(&mut tally);
        scrape.check_spread(&mut tally);
        scrape.check_scopes(&mut tally);
        scrape.check_references(&mut tally);
        scrape.check_names(&mut tally);
        scrape.check_gates(&mut tally);
        scrape.check_excursions(&mut tally);
        scrape.check_writes(&mut tally, &mut dice);

        let uptime = scrape.uptime;
        let sources: Vec<_> = scrape.readings.iter().map(|it| *it.source).collect();
        let last = &self.published[host];
        if last.references.is_empty() || self.now - last.time > MINUTE {
            self.published[host] = scrape.publish();
        }
        (self.tally, self.dice) = (tally, dice);
        for source in sources {
            self.hosts[host]
                .ledger
                .path_mut(source.machine)
                .note_scraped(source);
        }
        self.hosts[host].scraped = Scraped {
            uptime,
            time_over: report.cluster.verdict_time.get(Verdict::Over),
            peak: report.cluster.spread_peak,
            shut: !report.gate.is_open(),
        };
        self.forget_old_exchanges(host, &report, uptime);
    }

    fn forget_old_exchanges(&mut self, host: usize, report: &Assessment, uptime: Uptime) {
        let (round, hosts) = (self.plan.settings.probes.interval, self.hosts());
        let poll = round + self.plan.settings.ntp.interval;
        for path in &mut self.hosts[host].ledger.paths {
            let probed = path.machine != host && hosts.contains(&path.machine);
            let period = if probed { round } else { poll };
            forget_before(&mut path.exchanges, uptime - period * (FRESH_PERIODS + 2));
            forget_before(&mut path.fastest, uptime - FASTEST_KEPT);
            while (path.scraped.get(1)).is_some_and(|second| second.at < uptime - MINUTE) {
                path.scraped.pop_front();
            }
            if !(report.sampled && probed) {
                continue;
            }
            // A process keeps nothing of a peer that is no longer among its witnesses.
            let is_witness = |it: &Exchange| {
                (report.peers.iter()).any(|peer| self.addresses[&peer.peer].contains(&it.address))
            };
            if !(path.exchanges.back().or(path.fastest.back())).is_some_and(is_witness) {
                path.scraped.clear();
                path.fastest.clear();
            }
            // The machine may still answer from behind a balancer.
            path.fastest.retain(is_witness);
        }
    }
}

impl Scrape<'_> {
    fn clock(&self, machine: usize) -> &Clock {
        &self.world.clocks[machine]
    }

    /// Every value that a clock minus this host's took between two moments.
    fn skew(&self, machine: usize, from: Nanos, to: Nanos) -> Interval {
        (self.clock(machine)).lead_over(self.clock(self.host), from, to)
    }

    /// Every value that a clock minus true time has taken since a moment.
    fn offset(&self, machine: usize, since: Nanos) -> Interval {
        (self.clock(machine)).lead_over(&self.world.true_time, since, self.now)
    }

    /// The true time at which, by this host's clock, a reading must have ended to be fresh. A
    /// frozen host cannot know how much more time has passed.
    fn fresh_since(&self) -> Nanos {
        (self.clock(self.host)).when(self.uptime - self.round * FRESH_PERIODS)
    }

    /// When the oldest of these machines' last readings before a moment began.
    fn a_reading_before(
        &self,
        machines: impl Iterator<Item = usize>,
        moment: Nanos,
    ) -> Option<Nanos> {
        let earlier = machines.filter_map(|machine| {
            let scraped = &self.ledger.path(machine)?.scraped;
            scraped.iter().rfind(|it| it.ended() < moment)
        });
        earlier.map(Exchange::began).min()
    }

    /// Whether a clock jumped, or the peer restarted, so near an exchange that the node cannot rule
    /// out a freeze inside it, which would have made it look faster than it was.
    fn is_near_jump(&self, exchange: &Exchange) -> bool {
        let machine = exchange.machine;
        let from = match exchange.is_first_sharp {
            true => Nanos::ZERO,
            false => exchange.began() - self.round * FRESH_PERIODS,
        };
        let rounds = &self.ledger.path(machine).unwrap().answered_rounds;
        let next = rounds.partition_point(|&began| began <= exchange.ended());
        let to = *rounds.get(next + PROBATION_ROUNDS).unwrap_or(&self.now);
        (self.clock(machine)).outruns(self.clock(self.host), from, to, STATED_DRIFT)
            || self
                .world
                .restarts
                .iter()
                .any(|&(host, time)| host == machine && (from..=to).contains(&time))
    }

    /// A burst's later requests follow its first by up to an eighth of a round each, and its
    /// result is known only when it is over.
    fn is_settled(&self, exchange: &Exchange) -> bool {
        exchange.ended() < self.now - self.round * 2 / 5
    }

    fn breach(&self, claim: Claim, what: impl Display) -> ! {
        let (world, report) = (self.world, self.report);
        let (seed, host, time) = (world.plan.seed, self.host, self.now.as_secs_f64());
        let mut text = format!("{claim:?}: seed {seed}, host {host}, at {time} s: {what}");
        for machine in (0..world.plan.machines()).take(20) {
            let (site, offset) = (
                world.network.site(machine),
                self.offset(machine, self.tier_since),
            );
            let (low, high, now) = (offset.low(), offset.high(), world.offset(machine));
            text += &format!("\n  machine {machine} in site {site}: {now}, lately {low} to {high}");
        }
        let shown = |it: Option<Measurement>| it.map(|it| format!("{}, {} old", it.skew, it.age));
        for peer in &report.peers {
            let (name, state, reading) = (&peer.peer, peer.state, shown(peer.measurement));
            text += &format!("\n  peer {name}: {state:?}, {reading:?}");
        }
        for server in report.tier.servers.iter().flat_map(|name| &name.addresses) {
            let distance = server.quality.map(|it| it.root_distance().to_string());
            let (address, reading) = (server.address, shown(server.measurement));
            text += &format!("\n  server {address:?}: {reading:?}, admits {distance:?}");
        }
        let (zone, trusted) = (&report.zone, report.cluster.trusted_time);
        panic!(
            "{text}\n  {zone:?}, clones {:?}, {trusted:?}",
            world.plan.clones
        )
    }
}
