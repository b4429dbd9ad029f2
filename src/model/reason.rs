//! Why a verdict is what it is. Only views put these into words.

use serde::{Serialize, Serializer};

use super::{Failure, Relation, Target, Zone};
use crate::label::{Label, labels};
use crate::skew::{Interval, Nanos, Spread, Verdict};

labels! {
    /// Which peers a verdict speaks of, and what it asks of them.
    pub enum Scope {
        /// Every peer is within budget.
        Cluster = "cluster",
        /// Every peer in this zone is.
        Zone = "zone",
        /// Each peer is within budget, or is in another zone and ordered.
        Ordering = "ordering",
    }
}

/// It serialises as the verdict of each scope.
#[derive(Clone, Debug, PartialEq)]
pub struct Scopes {
    pub cluster: Reason,
    pub zone: Reason,
    pub ordering: Reason,
}

impl Scopes {
    pub fn get(&self, scope: Scope) -> &Reason {
        match scope {
            Scope::Cluster => &self.cluster,
            Scope::Zone => &self.zone,
            Scope::Ordering => &self.ordering,
        }
    }

    pub fn verdicts(&self) -> impl Iterator<Item = (Scope, Verdict)> {
        (Scope::ALL.iter()).map(|&scope| (scope, self.get(scope).verdict()))
    }
}

impl Serialize for Scopes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.verdicts())
    }
}

/// A verdict with its grounds.
#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    Within(Assurance),
    Over(Breach),
    Unknown(Obstacle),
}

impl Reason {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Within(_) => Verdict::Within,
            Self::Over(_) => Verdict::Over,
            Self::Unknown(_) => Verdict::Unknown,
        }
    }

    /// The outliers, worst first.
    pub fn culprits(&self) -> &[Culprit] {
        match self {
            Self::Over(Breach::Apart { culprits, .. }) => culprits,
            _ => &[],
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Assurance {
    Together {
        peers: usize,
        at_most: Nanos,
    },
    /// This zone is within budget, and every other one within budget or ordered.
    Ordered {
        least_margin: Option<Nanos>,
    },
    /// No peer is listed, and this host is within budget of every server.
    OnTier,
    EnoughPeers(Share),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Breach {
    Apart {
        by: Nanos,
        /// Worst first.
        culprits: Vec<Culprit>,
        /// The slowest clock and the fastest, each absent for this host.
        ends: [Option<Target>; 2],
    },
    OffServer(Target),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Culprit {
    /// Absent for this host.
    pub peer: Option<Target>,
    /// Its clock minus those that name it.
    pub offset: Nanos,
}

/// What keeps a verdict unknown.
#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    /// These discovery sources have never given their whole list.
    ListUnread(Vec<String>),
    ListPending,
    NoPeers,
    OnlyThisHost,
    AloneInZone,
    Silent {
        peers: Vec<Silence>,
        of: usize,
    },
    SeveralClocks(Target),
    PlainNtp(Share),
    /// The bounds lie on both sides of the budget.
    Undecided {
        spread: Spread,
        distance: Option<Distance>,
    },
    NotOrdered(Zone, Relation),
    UnprobedZones(usize),
    ServerUnusable(Target),
    ServerUndecided(Target),
    /// Every server follows only this host's clock.
    NoWitness,
    TooFewPeers {
        within: Share,
        wanted: usize,
    },
}

/// A peer that gives no measurement.
#[derive(Clone, Debug, PartialEq)]
pub struct Silence {
    pub peer: Target,
    /// Absent until a probe has failed.
    pub failure: Option<Failure>,
}

/// Some peers are too far away to be proven within budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distance {
    /// They are in other zones.
    Declared,
    Undeclared,
    /// The list has zones, but this node does not know its own.
    OwnZoneUnknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    pub some: usize,
    pub of: usize,
}

/// Something over budget that the verdicts do not show.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Warning {
    /// The spread's peak of the last minute.
    RecentlyOver(Nanos),
    SteppedBack(Nanos),
    OffTier(Interval),
    TierSplit(Spread),
}
