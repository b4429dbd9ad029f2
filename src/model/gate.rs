//! Whether this host should serve, and whether it should start to.

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::Share;
use crate::skew::{Nanos, Verdict};

/// What `/-/gate` answers. It serialises as `open` and `hold_seconds`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    Open,
    /// This host is named, and the gate is open all the same.
    Spared(Reprieve),
    /// This clock minus those of the majority.
    Shut(Nanos),
    /// No longer proven wrong, and shut for this much longer.
    Held(Nanos),
}

impl Gate {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Open | Self::Spared(_))
    }
}

impl Serialize for Gate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let hold = match self {
            Self::Held(left) => Some(left),
            _ => None,
        };
        let mut fields = serializer.serialize_struct("Gate", 2)?;
        fields.serialize_field("open", &self.is_open())?;
        fields.serialize_field("hold_seconds", &hold)?;
        fields.end()
    }
}

/// Why a name does not shut the gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reprieve {
    /// The hosts that are missing from the list may be most of it.
    ListIncomplete,
    /// Those that accuse it and agree with each other are not most of the voters, and of its zone.
    NoMajority,
    TierVouches,
    /// Only witnesses are probed, and the tier does not confirm what they say.
    OnlyWitnesses,
    TooRecent,
}

/// What `check --gate` finds of this host alone. Offsets are this clock minus the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    Named(Nanos),
    /// With no peer to compare.
    OffTier(Nanos),
    OnTier,
    /// At least half of the near peers are within budget of it.
    WithPeers {
        within: Share,
        off_tier: Option<Nanos>,
    },
    Undecided {
        within: Share,
        off_tier: Option<Nanos>,
    },
    /// Nothing at all could be measured.
    Alone,
}

impl Admission {
    pub fn verdict(self) -> Verdict {
        match self {
            Self::Named(_) | Self::OffTier(_) => Verdict::Over,
            Self::OnTier | Self::WithPeers { .. } => Verdict::Within,
            Self::Undecided { .. } | Self::Alone => Verdict::Unknown,
        }
    }
}
