//! Why this host's clock is wrong. Each cause needs evidence that fits the size, the direction and
//! the time of the fault; without any there is no diagnosis.

use super::cluster::Peer;
use super::own::{Fault, Own};
use super::{forecast, is_over, tier};
use crate::model::{
    Activity, ClockEvent, ClockEventKind, Clocks, Diagnosis, LikelyCause, ServerEvidence, Standing,
    Tracking, Upstream,
};
use crate::skew::{ASSUMED_DRIFT, Interval, Nanos, Uptime, Verdict};

/// A reading from before a fault may stand for this many rounds after it.
const LAG_ROUNDS: i64 = 5;
/// chronyd skips updates after poor samples.
const MISSED_UPDATES: i64 = 8;

/// When this clock went wrong.
#[derive(Clone, Copy, Debug)]
pub struct Onset {
    last_right: Uptime,
    first_wrong: Option<Uptime>,
}

impl Onset {
    /// It may have been wrong from the start.
    pub fn new(now: Uptime) -> Self {
        Self {
            last_right: now,
            first_wrong: Some(now),
        }
    }

    pub fn observe(&mut self, clocks: &Clocks, fault: Option<Fault>) {
        let peers = clocks.peers.iter().filter(|it| it.standing == Standing::Up);
        let servers = tier::witnesses(&clocks.servers).filter_map(|it| Some(it.answer?.reading));
        let mut others = peers.filter_map(|peer| peer.reading).chain(servers);
        if fault.is_some() {
            self.first_wrong.get_or_insert(clocks.now.uptime);
        } else if others.any(|it| it.skew.verdict(clocks.budget) == Verdict::Within) {
            (self.last_right, self.first_wrong) = (clocks.now.uptime, None);
        }
    }
}

pub fn diagnose(own: &Own, activity: &Activity, onset: Onset) -> Option<Diagnosis> {
    let case = Case {
        own,
        fault: own.fault()?,
        activity,
        onset,
    };
    let recovery = case.recovery();
    let diagnosis = |cause, size, source| Diagnosis {
        cause,
        size,
        source,
        recovery,
    };
    // A daemon may step the clock to a wrong server's time, so the server comes first.
    if let Some((cause, source)) = case.wrong_source() {
        Some(diagnosis(cause, None, Some(source)))
    } else if let Some((cause, size)) = case.sudden_move() {
        Some(diagnosis(cause, Some(size), None))
    } else if recovery.is_some() {
        Some(diagnosis(LikelyCause::Slewing, None, None))
    } else {
        let is_cause = case.fault.is_own && case.is_daemon_dead();
        is_cause.then(|| diagnosis(LikelyCause::DaemonDead, None, None))
    }
}

struct Case<'a> {
    own: &'a Own<'a>,
    fault: Fault,
    activity: &'a Activity,
    onset: Onset,
}

impl Case<'_> {
    fn now(&self) -> Uptime {
        self.own.near.clocks.now.uptime
    }

    /// Whether a move of the clock by this much accounts for most of the fault.
    fn explains(&self, size: Nanos) -> bool {
        let offset = self.fault.offset;
        size.0.signum() == offset.0.signum() && size.abs() * 2 >= offset.abs()
    }

    /// Whether a time that leads this clock by this much shares its fault.
    fn shares_fault(&self, lead: Interval) -> bool {
        let offset = lead + Interval::exactly(self.fault.offset);
        is_over(offset, self.own.budget() / 2) && self.explains(offset.estimate())
    }

    fn tracking(&self) -> Option<&Tracking> {
        self.activity.clock.chrony.as_ref()?.tracking.as_ref()
    }

    fn wrong_source(&self) -> Option<(LikelyCause, String)> {
        let servers = || tier::witnesses(&self.own.near.clocks.servers);
        // An older reading is against where this clock used to be.
        let reading = |server: &ServerEvidence| {
            let reading = server.answer?.reading;
            self.is_since_onset(reading.began).then_some(reading.skew)
        };
        let is_wrong =
            |server: &&ServerEvidence| reading(server).is_some_and(|skew| self.shares_fault(skew));
        if !self.fault.is_own {
            return None;
        }
        let Some(tracking) = self.tracking() else {
            // Without the daemon's word, only a server that shows this very time is suspect.
            let shows_it = |server: &&ServerEvidence| {
                reading(server).is_some_and(|it| it.verdict(self.own.budget()) == Verdict::Within)
            };
            let server = servers().filter(is_wrong).find(shows_it)?.address?;
            return (!self.is_daemon_dead())
                .then(|| (LikelyCause::ServerWrong, server.ip().to_string()));
        };

        let is_source = |server: &&ServerEvidence| {
            server.address.map(|it| Upstream::Server(it.ip())).as_ref() == Some(&tracking.source)
        };
        let measured = servers().filter(is_source).any(|it| it.answer.is_some());
        let cause = if !self.shares_fault(Interval::exactly(tracking.correction)) {
            None
        } else if measured {
            let is_wrong = servers().filter(is_source).any(|it| is_wrong(&it));
            is_wrong.then_some(LikelyCause::ServerWrong)
        } else if !self.speaks_for_source(tracking) {
            None
        } else if self.own.named().and(self.own.off_tier()).is_some()
            && !servers().any(|it| is_source(&it) || is_wrong(&it))
        {
            Some(LikelyCause::OtherServer)
        } else {
            Some(LikelyCause::ServerWrong)
        };
        Some((cause?, tracking.source.to_string()))
    }

    fn is_since_onset(&self, moment: Uptime) -> bool {
        self.onset.first_wrong.is_some_and(|wrong| moment >= wrong)
    }

    /// Whether chronyd has its wrong time from its source, and has not just missed a move of the
    /// clock: its last update either took it there, or came since and found nothing to correct.
    fn speaks_for_source(&self, tracking: &Tracking) -> bool {
        let updated = self.now() - tracking.update_age;
        let confirmed =
            self.is_since_onset(updated) && tracking.last_move.abs() <= self.own.budget() / 2;
        tracking.source != Upstream::Local && (confirmed || self.explains(tracking.last_move))
    }

    /// The latest step or pause that explains the fault, among those since the clock was right.
    fn sudden_move(&self) -> Option<(LikelyCause, Nanos)> {
        let lag = self.own.round() * LAG_ROUNDS;
        let longest_ago = self.now() - self.onset.last_right + lag;
        let mut recent = self.own_events().filter(|&(_, age)| age <= longest_ago);
        recent.find_map(|(event, age)| {
            let cause = match event.kind {
                ClockEventKind::Step => LikelyCause::Stepped,
                ClockEventKind::Jump if self.is_pause(event.size, age + lag) => LikelyCause::Paused,
                _ => return None,
            };
            self.explains(event.size).then_some((cause, event.size))
        })
    }

    /// Newest first, each with its age.
    fn own_events(&self) -> impl Iterator<Item = (&ClockEvent, Nanos)> {
        let events = self.activity.events.iter().rev();
        let own = events.filter(|event| event.peer.is_none());
        // Each event has the time that the clock showed then, so later steps must be undone.
        own.scan(self.own.near.clocks.now.wall, |now, event| {
            let age = *now - event.time;
            if event.kind == ClockEventKind::Step {
                *now = *now - event.size;
            }
            Some((event, age))
        })
    }

    /// To its peers a fast slew backward looks the same as a pause. Only the kernel knows better.
    fn is_pause(&self, jump: Nanos, age: Nanos) -> bool {
        let clock = &self.activity.clock;
        let slewed = clock.held_back.is_some_and(|ago| ago <= age);
        jump < Nanos::ZERO && clock.kernel.is_some() && !slewed
    }

    fn is_daemon_dead(&self) -> bool {
        let clock = &self.activity.clock;
        let is_silent = clock.time_daemon.is_some_and(|it| it.up == Some(false));
        match (&clock.chrony, self.tracking()) {
            (_, Some(it)) if it.source == Upstream::Local => true,
            (_, Some(it)) => is_silent && it.update_age > it.update_interval * MISSED_UPDATES,
            (Some(chrony), None) => is_silent || chrony.up || chrony.exited,
            (None, None) => is_silent,
        }
    }

    /// The time until it is within budget of most near peers, if it is being steered there.
    fn recovery(&self) -> Option<Nanos> {
        let is_pending = self
            .tracking()
            .is_some_and(|it| self.explains(-it.correction));
        let time_left = |peer: &Peer| {
            let drift = peer.witness().and(forecast::drift(peer.evidence))?;
            // A clock that nothing steers may drift the right way too, but slowly.
            let is_fast = self.fault.is_own && drift.rate.0.abs() > ASSUMED_DRIFT.0;
            (drift.time_back_to(self.own.budget())).filter(|_| is_pending || is_fast)
        };
        let peers = &self.own.near.peers;
        let mut times: Vec<_> = peers.iter().filter_map(time_left).collect();
        times.sort_unstable();
        let measured = peers.iter().filter_map(Peer::witness).count();
        let time = times.get(measured / 2).copied();
        time.filter(|_| !self.is_daemon_dead())
    }
}
