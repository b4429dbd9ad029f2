//! Which password to hash next, and what hashing has shown. Pure.
//!
//! bcrypt is slow by design, so wrong passwords can arrive faster than they can be refused. None is
//! hashed twice, and those who have been wrong lately wait behind those who have not.

use std::collections::VecDeque;
use std::net::IpAddr;

const MOST_WAITING: usize = 8;
/// Of right passwords, and of the other attempts.
const MOST_REMEMBERED: usize = 4_096;

/// Stands for a secret. It is keyed, so comparing it reveals nothing by timing.
pub type Fingerprint = u128;

#[derive(Clone, Copy, Debug)]
pub struct Attempt {
    pub client: Option<IpAddr>,
    pub user: Fingerprint,
    /// The user, the password and the hash that it must match.
    pub login: Fingerprint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Right,
    Wrong,
    /// It was not hashed, as too many others were waiting.
    TurnedAway,
}

/// The least goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Suspicion {
    client_is_stranger: bool,
    client_has_failed: bool,
    user_has_failed: bool,
    /// A scraper comes back with the same password, and one who guesses does not.
    is_first_try: bool,
}

/// `J` is what hashing an attempt and answering it takes.
pub struct Checks<J> {
    right: VecDeque<Attempt>,
    failed: VecDeque<(Attempt, Outcome)>,
    /// In the order of their turns.
    waiting: VecDeque<(Suspicion, Attempt, J)>,
}

impl<J> Checks<J> {
    pub const fn new() -> Self {
        Self {
            right: VecDeque::new(),
            failed: VecDeque::new(),
            waiting: VecDeque::new(),
        }
    }

    pub fn known(&self, login: Fingerprint) -> Option<Outcome> {
        let was_wrong =
            |&(it, outcome): &(Attempt, _)| (it.login, outcome) == (login, Outcome::Wrong);
        match self.right.iter().any(|it| it.login == login) {
            true => Some(Outcome::Right),
            false => self.failed.iter().any(was_wrong).then_some(Outcome::Wrong),
        }
    }

    pub fn waiting(&self, login: Fingerprint) -> Option<&J> {
        let same = self.waiting.iter().find(|(_, it, _)| it.login == login);
        same.map(|(_, _, job)| job)
    }

    /// If too many are waiting, drops the job of the most suspect, which may be this one.
    pub fn push(&mut self, attempt: Attempt, job: J) {
        let failed = || self.failed.iter().map(|(it, _)| it);
        let others = || failed().filter(|it| it.login != attempt.login);
        let suspicion = Suspicion {
            client_is_stranger: self.right.iter().all(|it| it.client != attempt.client),
            client_has_failed: others().any(|it| it.client == attempt.client),
            user_has_failed: others().any(|it| it.user == attempt.user),
            is_first_try: failed().all(|it| it.login != attempt.login),
        };
        let place = self.waiting.partition_point(|(it, ..)| *it <= suspicion);
        self.waiting.insert(place, (suspicion, attempt, job));
        if self.waiting.len() > MOST_WAITING
            && let Some((_, last, _)) = self.waiting.pop_back()
        {
            self.record(last, Outcome::TurnedAway);
        }
    }

    pub fn pop(&mut self) -> Option<(Attempt, J)> {
        let (_, attempt, job) = self.waiting.pop_front()?;
        Some((attempt, job))
    }

    pub fn record(&mut self, attempt: Attempt, outcome: Outcome) {
        if outcome == Outcome::Right {
            return remember(&mut self.right, attempt);
        }
        remember(&mut self.failed, (attempt, outcome));
        // A guesser's first tries were queued before anything was known against it.
        for (suspicion, waiting, _) in &mut self.waiting {
            suspicion.client_has_failed |= waiting.client == attempt.client;
            suspicion.user_has_failed |= waiting.user == attempt.user;
        }
        (self.waiting.make_contiguous()).sort_by_key(|&(suspicion, ..)| suspicion);
    }
}

fn remember<T>(memory: &mut VecDeque<T>, entry: T) {
    if memory.len() == MOST_REMEMBERED {
        memory.pop_front();
    }
    memory.push_back(entry);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn attempt(host: u8, user: Fingerprint, login: Fingerprint) -> Attempt {
        let client = Some([10, 0, 0, host].into());
        Attempt {
            client,
            user,
            login,
        }
    }

    /// Host 1 has guessed at the password of user 1, far faster than it can be hashed.
    fn under_guesses() -> Checks<()> {
        let mut checks = Checks::new();
        (100..200).for_each(|login| checks.push(attempt(1, 1, login), ()));
        while let Some((guess, ())) = checks.pop() {
            checks.record(guess, Outcome::Wrong);
        }
        (200..300).for_each(|login| checks.push(attempt(1, 1, login), ()));
        checks
    }

    fn is_next(checks: &mut Checks<()>, attempt: Attempt) -> bool {
        checks.push(attempt, ());
        checks.pop().unwrap().0.login == attempt.login
    }

    #[test]
    fn another_host_or_another_user_goes_before_all_guesses() {
        assert!(is_next(&mut under_guesses(), attempt(2, 1, 7)));
        assert!(is_next(&mut under_guesses(), attempt(1, 2, 7)));
    }

    #[test]
    fn a_host_that_has_been_right_goes_first_when_its_password_changes() {
        let mut checks = under_guesses();
        checks.record(attempt(2, 1, 5), Outcome::Right);
        checks.record(attempt(2, 1, 6), Outcome::Wrong);
        assert!(is_next(&mut checks, attempt(2, 1, 7)));
    }

    #[test]
    fn a_scraper_that_looks_like_the_guesser_is_served_when_it_returns() {
        let (mut checks, scraper) = (under_guesses(), attempt(1, 1, 7));
        checks.push(scraper, ());
        assert_eq!((checks.waiting(7), checks.known(7)), (None, None));
        assert!(is_next(&mut checks, scraper));
    }

    #[test]
    fn it_also_goes_before_the_guesses_that_came_before_any_had_failed() {
        let (mut checks, scraper) = (Checks::new(), attempt(1, 1, 7));
        (100..200).for_each(|login| checks.push(attempt(1, 1, login), ()));
        checks.push(scraper, ());
        assert!(is_next(&mut checks, scraper));
    }

    #[test]
    fn wrong_passwords_are_remembered_and_never_push_out_a_right_one() {
        let mut checks = Checks::<()>::new();
        checks.record(attempt(1, 1, 0), Outcome::Right);
        (1..=10_000).for_each(|login| checks.record(attempt(1, 1, login), Outcome::Wrong));
        let known = [0, 1, 10_000].map(|login| checks.known(login));
        assert_eq!(known, [Some(Outcome::Right), None, Some(Outcome::Wrong)]);
    }
}
