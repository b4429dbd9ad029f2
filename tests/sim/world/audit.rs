//! Scrapes every host once a round, and holds its report against the true clocks.

use std::collections::VecDeque;

use clockskew_exporter::model::{Assessment, Measurement};
use clockskew_exporter::skew::{Nanos, Uptime, Verdict};

use super::{World, machine_named};

/// No reading outlasts this many rounds.
const KEPT_ROUNDS: usize = 8;
/// A step too small to be noticed shifts the date of the exchange that it falls in.
const UNSEEN_STEP: Nanos = Nanos::from_micros(10);

/// How often each invariant was put to the test. A breach panics.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checked {
    pub scrapes: u64,
    /// Per-peer intervals, which all held the truth.
    pub intervals: u64,
    /// Scrapes that showed an *over* verdict, all rightly.
    pub over: u64,
    /// Provable excursions of three rounds between a host and a peer, all caught.
    pub excursions: u64,
}

/// A request and its reply, in true time.
#[derive(Clone, Copy, Debug)]
pub struct Exchange {
    pub peer: usize,
    /// When the reply was stamped, by the client's clock.
    pub at: Uptime,
    pub began: Nanos,
    /// From the request's arrival at the peer to the reply's departure.
    pub held: (Nanos, Nanos),
    pub ended: Nanos,
}

#[derive(Clone, Copy, Debug)]
struct Scrape {
    time: Nanos,
    time_over: Nanos,
}

/// What really happened to one process lately, oldest first.
#[derive(Debug)]
pub struct Ledger {
    pub exchanges: VecDeque<Exchange>,
    /// The last step of its clock, or else its start.
    pub stepped: Nanos,
    scrapes: VecDeque<Scrape>,
    /// Peers whose present excursion is already counted.
    straying: Vec<usize>,
}

impl Ledger {
    pub fn new(now: Nanos) -> Self {
        Self {
            exchanges: VecDeque::new(),
            stepped: now,
            scrapes: [Scrape {
                time: now,
                time_over: Nanos::ZERO,
            }; KEPT_ROUNDS]
                .into(),
            straying: Vec::new(),
        }
    }

    fn rounds_ago(&self, rounds: usize) -> Scrape {
        self.scrapes[KEPT_ROUNDS - rounds]
    }

    fn advance(&mut self, scrape: Scrape) {
        self.scrapes.pop_front();
        self.scrapes.push_back(scrape);
        let horizon = self.scrapes[0].time;
        let old = self.exchanges.partition_point(|past| past.ended < horizon);
        self.exchanges.drain(..old);
    }
}

fn time_over(report: &Assessment) -> Nanos {
    report.cluster.verdict_time.get(Verdict::Over)
}

impl World {
    pub(super) fn audit(&mut self, host: usize) {
        let report = self.report(host);
        let mut oldest = self.now;
        for peer in &report.peers {
            if let Some(measurement) = peer.measurement {
                let exchange = self.check_interval(host, machine_named(&peer.peer), measurement);
                oldest = oldest.min(exchange.began);
                self.checked.intervals += 1;
            }
        }

        let ledger = &self.hosts[host].ledger;
        if report.verdict == Verdict::Over {
            self.check_over(host, &report, oldest);
            self.checked.over += 1;
        } else if time_over(&report) > ledger.rounds_ago(1).time_over {
            self.check_over(host, &report, ledger.rounds_ago(KEPT_ROUNDS).time);
        }
        self.check_excursions(host, &report);

        self.checked.scrapes += 1;
        self.hosts[host].ledger.advance(Scrape {
            time: self.now,
            time_over: time_over(&report),
        });
    }

    /// The interval must be one real exchange of the stated age, and hold the skew of a moment at
    /// which the peer had that request.
    fn check_interval(&self, host: usize, peer: usize, measurement: Measurement) -> Exchange {
        let (own, other) = (&self.clocks[host], &self.clocks[peer]);
        let at = own.now(self.now).uptime - measurement.age;
        let exchanges = self.hosts[host].ledger.exchanges.iter().rev();
        let mut matching =
            exchanges.filter(|it| it.peer == peer && (it.at - at).abs() <= UNSEEN_STEP);
        let source = matching.find(|Exchange { held, .. }| {
            (other.lead_over(own, held.0, held.1)).overlaps(measurement.skew)
        });
        *source.unwrap_or_else(|| {
            self.breach(host, &format!("{measurement:?} of {peer} misses the truth"))
        })
    }

    /// Two of the clocks must really have been over budget at one moment.
    fn check_over(&self, host: usize, report: &Assessment, since: Nanos) {
        let peers = report.peers.iter().map(|peer| machine_named(&peer.peer));
        let clocks: Vec<_> = peers.chain([host]).map(|at| &self.clocks[at]).collect();
        let was_over = clocks.iter().enumerate().any(|(index, a)| {
            let apart = |b| a.lead_over(b, since, self.now).at_most();
            clocks[..index].iter().any(|b| apart(b) > report.budget)
        });
        if !was_over {
            self.breach(host, "over, while all clocks are within budget");
        }
    }

    /// An excursion is provable if the network completed an exchange in its second half, in less
    /// time than the skew exceeded the budget by.
    fn check_excursions(&mut self, host: usize, report: &Assessment) {
        let (now, own, settings) = (self.now, &self.clocks[host], &self.plan.settings.probes);
        let (ledger, round) = (&self.hosts[host].ledger, settings.interval);
        let start = ledger.rounds_ago(3);
        // A burst's later requests follow its first by up to an eighth of a round each.
        let rest_of_burst = round * 2 / 5;
        // A peer that is down must answer within the round. Jitter and a slew each cut 10% off it.
        let patience = settings.timeout.min(round * 8 / 10 - rest_of_burst);
        let strays = |peer: usize| {
            let skew = self.clocks[peer].now(now).wall - report.time;
            skew.abs() > report.budget
        };
        let proves = |exchange: &&Exchange| {
            let excess = || {
                let skew = self.clocks[exchange.peer].lead_over(own, start.time, now);
                skew.at_least() - report.budget
            };
            let length = exchange.ended - exchange.began;
            // A freeze inside an exchange can leave timestamps that the node must reject.
            let ticked = || own.now(exchange.ended).uptime - own.now(exchange.began).uptime;
            let peer_stepped = self.hosts[exchange.peer].ledger.stepped;
            exchange.began > ledger.stepped.max(peer_stepped).max(now - round * 3 / 2)
                && exchange.ended < now - rest_of_burst
                && strays(exchange.peer)
                && length < excess().min(patience)
                && ticked() > length * 8 / 10
        };

        let mut straying = ledger.straying.clone();
        straying.retain(|&peer| strays(peer));
        let (counted, ran_throughout) = (straying.len(), now - start.time == round * 3);
        let recent = ledger.exchanges.iter().rev();
        let recent = recent.take_while(|past| ran_throughout && past.ended > now - round * 3 / 2);
        let caught = report.verdict == Verdict::Over || time_over(report) > start.time_over;
        for exchange in recent {
            if (!caught || !straying.contains(&exchange.peer)) && proves(&exchange) {
                if !caught {
                    self.breach(host, &format!("missed what {exchange:?} proved"));
                }
                straying.push(exchange.peer);
            }
        }
        self.checked.excursions += (straying.len() - counted) as u64;
        self.hosts[host].ledger.straying = straying;
    }

    fn breach(&self, host: usize, what: &str) -> ! {
        let offsets: Vec<_> = self.hosts().take(10).map(|at| self.offset(at)).collect();
        panic!(
            "seed {}, host {host}, at {} s: {what}\ntrue offsets: {offsets:?}\n{:?}",
            self.plan.seed,
            self.now.as_secs_f64(),
            self.report(host).peers,
        )
    }
}
