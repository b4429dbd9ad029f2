//! How the process's descriptors are shared, so that no use of them can starve another.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// The usual limit, which is enough for the largest mesh. Below it every share shrinks.
const USUAL: usize = 1_024;
/// Standard streams, listening sockets and the runtimes' own.
const FIXED: usize = 24;

/// The limit on open descriptors.
#[derive(Clone, Copy, Debug)]
pub struct Descriptors(pub usize);

impl Descriptors {
    /// Takes all that the hard limit allows. Where that is refused, the shares follow the soft one.
    pub fn raise() {
        let maximum = getrlimit(Resource::Nofile).maximum;
        let current = maximum;
        let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
    }

    /// Read each time, since `prlimit` can change it for a running process.
    pub fn now() -> Self {
        let limit = getrlimit(Resource::Nofile).current;
        Self(
            limit
                .and_then(|it| it.try_into().ok())
                .unwrap_or(usize::MAX),
        )
    }

    /// For the sockets to peers and NTP servers.
    pub fn for_probes(self) -> usize {
        (self.0 / 4 * 3).saturating_sub(FIXED).max(self.0 / 4)
    }

    pub fn for_connections(self) -> usize {
        (self.0 / 8).max(2)
    }

    /// How many times fewer there are than usual, and at least 1.
    pub fn scarcity(self) -> usize {
        USUAL.div_ceil(self.0.max(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_limit_holds_the_largest_mesh_and_tier_and_any_limit_holds_its_shares() {
        assert!(Descriptors(USUAL).for_probes() >= 512 + 2 * 64);
        assert_eq!(Descriptors(USUAL).for_connections(), 128);
        for limit in (40..5_000).map(Descriptors) {
            assert!(limit.for_probes() + limit.for_connections() + FIXED <= limit.0);
        }
    }
}
