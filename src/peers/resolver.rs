//! Keeps the addresses of one probed name current.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use tokio::sync::watch;
use tracing::{info, warn};

use super::discovery::dns;
use super::schedule::Schedule;
use crate::input::{self, Lane};
use crate::model::{Addresses, Target};
use crate::task::{self, Fault, Task};

/// A name server that answers at all does so sooner.
const SLOW: Duration = Duration::from_secs(1);

/// Each name has its own task, so that a slow lookup delays only those in its [`Lane`].
pub struct Resolver {
    absolute: bool,
    name_server: Option<SocketAddr>,
    addresses: watch::Receiver<Addresses>,
    down: watch::Sender<bool>,
    _task: Task,
}

impl Resolver {
    /// Without a name server, the system's resolver is asked.
    pub fn start(
        target: Target,
        name_server: Option<SocketAddr>,
        lane: Lane,
        schedule: Schedule,
    ) -> Self {
        let (publish, addresses) = watch::channel(Addresses::Pending);
        let (down, is_down) = watch::channel(false);
        let absolute = target.is_absolute();
        let query = Query {
            target: target.clone(),
            name_server,
            lane,
            was_slow: false,
        };
        let results = Results {
            target,
            publish,
            schedule,
            failing: false,
        };
        let mut failures = results.clone();
        let work = move || follow(query.clone(), results.clone(), is_down.clone());
        let report = move |fault: &Fault| failures.record(Err(fault.to_string()));
        Self {
            absolute,
            name_server,
            addresses,
            down,
            _task: Task::supervised("lookup", work, report),
        }
    }

    pub fn looks_up(&self, target: &Target, name_server: Option<SocketAddr>) -> bool {
        (self.absolute, self.name_server) == (target.is_absolute(), name_server)
    }

    pub fn addresses(&self) -> Addresses {
        self.addresses.borrow().clone()
    }

    /// A peer that is down may have moved, so it is looked up sooner.
    pub fn set_down(&self, down: bool) {
        self.down
            .send_if_modified(|was| std::mem::replace(was, down) != down);
    }
}

async fn follow(mut query: Query, mut results: Results, mut down: watch::Receiver<bool>) {
    loop {
        let found = task::watched(query.ask(), |error| results.record(Err(error))).await;
        results.record(found);
        let in_trouble = *down.borrow_and_update() || results.failing;
        tokio::select! {
            () = results.schedule.wait(in_trouble) => {}
            Ok(()) = down.changed(), if !in_trouble => {}
        }
    }
}

#[derive(Clone)]
struct Query {
    target: Target,
    name_server: Option<SocketAddr>,
    lane: Lane,
    was_slow: bool,
}

impl Query {
    async fn ask(&mut self) -> Result<Vec<SocketAddr>, String> {
        let lane = match self.lane {
            Lane::Peers if self.was_slow => Lane::Slow,
            lane => lane,
        };
        let (target, asks_system) = (&self.target, self.name_server.is_none());
        let turn = tokio::select! {
            turn = lane.turn() => turn,
            Some(listed) = input::resolve_out_of_turn(target), if asks_system => return Ok(listed),
        };
        let began = Instant::now();
        let found = match self.name_server {
            Some(name_server) => dns::resolve(target, name_server).await,
            None => (input::resolve_in(turn, target).await).map_err(|error| error.to_string()),
        };
        self.was_slow = began.elapsed() >= SLOW;
        match found? {
            found if found.is_empty() => Err("the name has no address".into()),
            found => Ok(found),
        }
    }
}

/// Logs and publishes what the lookups change.
#[derive(Clone)]
struct Results {
    target: Target,
    publish: watch::Sender<Addresses>,
    schedule: Schedule,
    failing: bool,
}

impl Results {
    fn record(&mut self, found: Result<Vec<SocketAddr>, String>) {
        let peer = &self.target;
        match (&found, self.failing) {
            (Err(error), false) => warn!(%peer, %error, "cannot resolve peer"),
            (Ok(_), true) => info!(%peer, "peer resolves again"),
            _ => {}
        }
        self.failing = found.is_err();

        let Some(addresses) = revise(&self.publish.borrow(), found.ok().map(alternate_families))
        else {
            return;
        };
        if let (Addresses::Known(from), Addresses::Known(to)) =
            (&*self.publish.borrow(), &addresses)
        {
            info!(%peer, ?from, ?to, "peer moved");
        }
        self.publish.send_replace(addresses);
        self.schedule.announce();
    }
}

/// So that a family that does not work costs one try, however many addresses it has.
fn alternate_families(addresses: Vec<SocketAddr>) -> Vec<SocketAddr> {
    let mut seen = [0, 0];
    let numbered = addresses.into_iter().map(|address| {
        let count = &mut seen[usize::from(address.is_ipv6())];
        *count += 1;
        (*count, address)
    });
    let mut numbered: Vec<_> = numbered.collect();
    numbered.sort_by_key(|&(number, _)| number);
    numbered.into_iter().map(|(_, address)| address).collect()
}

/// What a lookup changes, if anything. A failure keeps the last addresses, and so does a server
/// that merely rotates its answers.
fn revise(current: &Addresses, found: Option<Vec<SocketAddr>>) -> Option<Addresses> {
    let covers = |a: &[SocketAddr], b: &[SocketAddr]| b.iter().all(|address| a.contains(address));
    match (current, found) {
        (Addresses::Known(old), Some(new)) if covers(old, &new) && covers(&new, old) => None,
        (_, Some(new)) => Some(Addresses::Known(new)),
        (Addresses::Pending, None) => Some(Addresses::Unresolved),
        (_, None) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_second_try_is_in_the_other_family() {
        let [a, b, c] = ["[fd00::1]:9", "[fd00::2]:9", "10.0.0.1:9"].map(|it| it.parse().unwrap());
        assert_eq!(alternate_families(vec![a, b, c]), [a, c, b]);
    }

    #[test]
    fn only_a_different_set_of_addresses_replaces_the_last_good_one() {
        let [a, b] = [1, 2].map(|host| SocketAddr::from(([10, 0, 0, host], 10123)));
        let known = Addresses::Known(vec![a, b]);
        assert_eq!(revise(&known, None), None);
        assert_eq!(revise(&known, Some(vec![b, a])), None);
        assert_eq!(
            revise(&known, Some(vec![b])),
            Some(Addresses::Known(vec![b]))
        );
        assert_eq!(
            revise(&Addresses::Pending, None),
            Some(Addresses::Unresolved)
        );
    }
}
