//! A second network namespace at the far end of a veth pair.

use std::fs::File;
use std::net::Ipv4Addr;
use std::{process, thread};

use nix::sched::{CloneFlags, setns, unshare};

use crate::support::ip;

pub struct Far(File);

impl Far {
    pub const IP: Ipv4Addr = Ipv4Addr::new(10, 0, 0, 2);

    pub fn new() -> Self {
        let far = thread::spawn(|| {
            unshare(CloneFlags::CLONE_NEWNET).unwrap();
            let near = process::id();
            ip(&format!(
                "link add name far type veth peer name near netns {near}"
            ));
            ip(&format!("address add {}/24 dev far", Self::IP));
            ip("link set far up");
            ip("link set lo up");
            Self(File::open("/proc/thread-self/ns/net").unwrap())
        });
        let far = far.join().unwrap();
        ip("address add 10.0.0.1/24 dev near");
        ip("link set near up");
        far
    }

    /// Processes that `start` starts stay in the namespace.
    pub fn run<T: Send>(&self, start: impl FnOnce() -> T + Send) -> T {
        let inside = || {
            setns(&self.0, CloneFlags::CLONE_NEWNET).unwrap();
            start()
        };
        thread::scope(|scope| scope.spawn(inside).join().unwrap())
    }
}
