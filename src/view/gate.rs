//! What `/-/gate` and `check --gate` say.

use std::fmt;

use crate::model::{Admission, Gate, Reprieve, Share};
use crate::skew::Nanos;

impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Open => write!(f, "Open."),
            Self::Spared(reprieve) => write!(f, "Open: this host is named, but {}.", but(reprieve)),
            Self::Shut(offset) => write!(f, "Shut: this host is {} its peers.", beside(offset)),
            Self::Held(left) => write!(f, "Shut: it opens in {left} if this host stays clear."),
        }
    }
}

fn but(reprieve: Reprieve) -> &'static str {
    match reprieve {
        Reprieve::ListIncomplete => "its peer list is not complete",
        Reprieve::NoMajority => "not by a majority of its zone that agree with each other",
        Reprieve::TierVouches => "it is within budget of the NTP tier",
        Reprieve::OnlyWitnesses => "only by witnesses, and the NTP tier does not confirm it",
        Reprieve::TooRecent => "not yet for long enough",
    }
}

pub fn admission(admission: Admission, budget: Nanos, allow_alone: bool) -> String {
    let peers =
        |Share { some, of }| format!("this host is within {budget} of {some} of {of} near peers");
    let and_tier = |word, off_tier: Option<Nanos>| {
        off_tier.map_or(String::new(), |it| {
            format!(", {word} {} the NTP tier", beside(it))
        })
    };
    match admission {
        Admission::Named(offset) => format!(
            "Over budget: this host is {} the clocks that name it, more than the {budget} allowed.",
            beside(offset)
        ),
        Admission::OffTier(offset) => format!(
            "Over budget: this host is {} the NTP tier, and has no peer to compare with.",
            beside(offset)
        ),
        Admission::OnTier => format!("Within budget: this host is within {budget} of the NTP tier."),
        Admission::WithPeers { within, off_tier } => {
            format!("Within budget: {}{}.", peers(within), and_tier("but", off_tier))
        }
        Admission::Undecided { within, .. } if within.of == 0 => format!(
            "Cannot tell: no near peer was measured, and the NTP tier does not prove this host within {budget}."
        ),
        Admission::Undecided { within, off_tier } => {
            format!("Cannot tell: {}{}.", peers(within), and_tier("and", off_tier))
        }
        Admission::Alone if allow_alone => {
            "Cannot tell: no peer or NTP server could be measured, which --allow-alone lets pass."
                .to_owned()
        }
        Admission::Alone => {
            "Cannot tell: no peer or NTP server could be measured; --allow-alone would let that pass."
                .to_owned()
        }
    }
}

fn beside(offset: Nanos) -> String {
    let side = if offset > Nanos::ZERO {
        "ahead of"
    } else {
        "behind"
    };
    format!("{} {side}", offset.abs())
}
