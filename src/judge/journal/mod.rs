//! Turns successive assessments into events.
//!
//! Events are rationed for each subject and each kind. What must wait is not queued: the subject's
//! latest state is told when its turn comes, so the last event of a subject always ends up true.

mod facts;
mod history;
mod news;
mod ration;

use std::collections::BTreeMap;

pub use self::history::History;
use self::ration::{Pace, Ration};
use crate::model::{Assessment, Event, EventKind, Fact, Subject};
use crate::skew::{Nanos, Uptime, WallTime};

const EACH_SUBJECT: Pace = Pace {
    burst: 10,
    period: Nanos::from_secs(60),
};
/// For when every peer flaps, or peers come and go.
const EACH_KIND: Pace = Pace {
    burst: 200,
    period: Nanos::from_secs(5),
};

#[derive(Default)]
pub struct Journal {
    before: Option<Assessment>,
    tracks: BTreeMap<Subject, Track>,
    kinds: BTreeMap<EventKind, Ration>,
    sequence: u64,
}

struct Track {
    fact: Fact,
    /// When `fact` came to be so.
    since: WallTime,
    seen: Uptime,
    /// Its changes that no event has told yet.
    untold: u64,
    /// When the first of those was seen.
    waiting_since: Uptime,
    ration: Ration,
}

impl Journal {
    pub fn note(&mut self, assessment: &Assessment, now: Uptime) -> Vec<Event> {
        let before = self.before.replace(assessment.clone());
        let mut events = Vec::new();
        // One at a time, so that a step and the step that undoes it are both told.
        for (time, fact) in facts::moves(before.as_ref(), assessment) {
            self.observe(fact, time, now);
            events.extend(self.tell(now));
        }

        let mut present: BTreeMap<_, _> = facts::states(before.as_ref(), assessment)
            .map(|fact| (fact.subject(), fact))
            .collect();
        for (subject, track) in &self.tracks {
            if !present.contains_key(subject) {
                let sequel = facts::sequel(&track.fact, assessment);
                present.extend(sequel.map(|fact| (subject.clone(), fact)));
            }
        }
        for fact in present.into_values() {
            self.observe(fact, assessment.time, now);
        }
        events.extend(self.tell(now));

        // By then its ration is full again, so a subject gains nothing by being forgotten.
        (self.tracks).retain(|_, track| now - track.seen < EACH_SUBJECT.refill_time());
        events
    }

    fn observe(&mut self, fact: Fact, time: WallTime, now: Uptime) {
        let subject = fact.subject();
        let is_news = news::is_news(self.tracks.get(&subject).map(|it| &it.fact), &fact);
        let track = self.tracks.entry(subject).or_insert_with(|| Track {
            fact: fact.clone(),
            since: time,
            seen: now,
            untold: 0,
            waiting_since: now,
            ration: Ration::default(),
        });
        if track.untold == 0 {
            track.waiting_since = now;
        }
        if track.untold == 0 || !news::outweighs(&track.fact, &fact) {
            track.fact = fact;
            track.since = if is_news { time } else { track.since };
        }
        track.untold += u64::from(is_news);
        track.seen = now;
    }

    /// The longest waiting first, so that those which keep changing cannot starve another.
    fn tell(&mut self, now: Uptime) -> Vec<Event> {
        let is_due = |track: &Track| track.untold > 0 && track.ration.allows(EACH_SUBJECT, now);
        let mut due: Vec<_> = (self.tracks.iter_mut().filter(|(_, it)| is_due(it))).collect();
        due.sort_by_key(|(_, track)| track.waiting_since);

        let mut events = Vec::new();
        for (subject, track) in due {
            let shared = self.kinds.entry(subject.kind).or_default();
            if !shared.allows(EACH_KIND, now) {
                continue;
            }
            shared.spend(EACH_KIND, now);
            track.ration.spend(EACH_SUBJECT, now);
            self.sequence += 1;
            events.push(Event {
                sequence: self.sequence,
                time: track.since,
                kind: subject.kind,
                fact: track.fact.clone(),
                skipped: std::mem::take(&mut track.untold) - 1,
                throttled: !track.ration.allows(EACH_SUBJECT, now)
                    || !shared.allows(EACH_KIND, now),
            });
        }
        events
    }
}
