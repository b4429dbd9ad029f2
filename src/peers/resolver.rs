//! Keeps the addresses of one probed name current.

use std::net::SocketAddr;

use tokio::sync::watch;
use tracing::{info, warn};

use super::discovery::dns;
use super::task::{Schedule, Task};
use crate::input;
use crate::model::{Addresses, Target};

/// Each name has its own task, so that a slow lookup delays no other.
pub struct Resolver {
    absolute: bool,
    name_server: Option<SocketAddr>,
    addresses: watch::Receiver<Addresses>,
    down: watch::Sender<bool>,
    task: Task,
}

impl Resolver {
    /// Without a name server, the system's resolver is asked.
    pub fn start(target: Target, name_server: Option<SocketAddr>, schedule: Schedule) -> Self {
        let (publish, addresses) = watch::channel(Addresses::Pending);
        let (down, is_down) = watch::channel(false);
        Self {
            absolute: target.is_absolute(),
            name_server,
            addresses,
            down,
            task: Task::spawn(follow(target, name_server, schedule, publish, is_down)),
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

    pub fn is_alive(&self) -> bool {
        self.task.is_alive()
    }
}

async fn follow(
    target: Target,
    name_server: Option<SocketAddr>,
    mut schedule: Schedule,
    publish: watch::Sender<Addresses>,
    mut down: watch::Receiver<bool>,
) {
    let mut failing = false;
    loop {
        let found = lookup(&target, name_server).await;
        match (&found, failing) {
            (Err(error), false) => warn!(peer = %target, %error, "cannot resolve peer"),
            (Ok(_), true) => info!(peer = %target, "peer resolves again"),
            _ => {}
        }
        failing = found.is_err();

        let revised = revise(&publish.borrow(), found.ok());
        if let Some(addresses) = revised {
            if let (Addresses::Known(from), Addresses::Known(to)) = (&*publish.borrow(), &addresses)
            {
                info!(peer = %target, ?from, ?to, "peer moved");
            }
            publish.send_replace(addresses);
            schedule.announce();
        }

        let in_trouble = *down.borrow_and_update() || failing;
        tokio::select! {
            () = schedule.wait(in_trouble) => {}
            Ok(()) = down.changed(), if !in_trouble => {}
        }
    }
}

async fn lookup(
    target: &Target,
    name_server: Option<SocketAddr>,
) -> Result<Vec<SocketAddr>, String> {
    let found = match name_server {
        Some(name_server) => dns::resolve(target, name_server).await?,
        None => input::resolve(target)
            .await
            .map_err(|error| error.to_string())?,
    };
    if found.is_empty() {
        return Err("the name has no address".into());
    }
    Ok(alternate_families(found))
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
