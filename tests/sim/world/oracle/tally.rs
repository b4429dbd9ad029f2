//! What the oracle checked, and what it let pass. A breach is not counted: it panics.

use std::collections::BTreeMap;
use std::fmt;

/// What a scrape says, or should say. `docs/simulation.md` has the demand behind each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    PeerInterval,
    ServerInterval,
    OwnZone,
    Over,
    Within,
    ZoneWithin,
    Ordering,
    SpreadLowerBound,
    SpreadUpperBound,
    ReferenceBounds,
    SpreadThroughReference,
    Name,
    TrustedTime,
    Excursion,
    OrderedWrite,
    Gate,
}

/// Why a claim that does not match the truth is no fault of the node's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exemption {
    // An excursion goes unproven. The later in this list, the nearer an exchange came to proof.
    NoReply,
    RestartOrStep,
    SlowReply,
    RoundTripHidesIt,
    FreezeInExchange,
    WitnessesChanged,
    ProofReplaced,
    /// The target is not one host's system clock: a balancer, or an ordinary NTP server.
    NotOneHost,
    /// A clock moved by more than the stated 100 ppm where no reading could show it.
    FasterThanDrift,
    /// Two peers were that far apart at their previous readings, and have been closing since.
    AReadingEarlier,
    /// Two hosts have one id, and the readings cannot tell them apart.
    CloneLooksAlike,
    /// Only one host behind a balancer has answered lately, or one after the other as in a restart.
    BalancerUnseen,
    MostVotersWrong,
    MostServersWrong,
    LoneServerWrong,
    /// The named clock was wrong when the tier was read, and has been put right since.
    WrongWhenTierWasRead,
    /// The observer's clock moved between reading the servers and the named host, and no reading
    /// of either shows it.
    ObserverMovedUnseen,
    /// Most voters were wrong a reading earlier, and the observer moved between its readings.
    VotersMovedAlong,
    /// A packet was faster than in the fastest exchange, by at least as much as the order is off.
    FasterThanFastest,
    /// A clock jumped near the fastest exchange, which a freeze may then have cut short.
    FastestNearJump,
    /// One host began to read the reference only after the other's scrape.
    NoCommonMoment,
    /// Some hosts of the zone are not in the list, so no vote can count them.
    HostsNotListed,
    /// Above the mesh limit, most of a zone is off both its witnesses and its tier.
    WitnessesAndTierAgree,
}

/// A claim is true, or else exempt for a reason.
pub type Finding = Result<(), Exemption>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub scrapes: u64,
    held: BTreeMap<Claim, u64>,
    exempt: BTreeMap<(Claim, Exemption), u64>,
}

impl Tally {
    pub fn count(&mut self, claim: Claim, finding: Finding) {
        match finding {
            Ok(()) => *self.held.entry(claim).or_default() += 1,
            Err(reason) => *self.exempt.entry((claim, reason)).or_default() += 1,
        }
    }

    pub fn held(&self, claim: Claim) -> u64 {
        self.held.get(&claim).copied().unwrap_or(0)
    }

    pub fn exemptions(&self, claim: Claim) -> impl Iterator<Item = (Exemption, u64)> {
        let own = self.exempt.iter().filter(move |(key, _)| key.0 == claim);
        own.map(|(key, &count)| (key.1, count))
    }

    pub fn merge(&mut self, other: &Self) {
        self.scrapes += other.scrapes;
        for (&claim, count) in &other.held {
            *self.held.entry(claim).or_default() += count;
        }
        for (&key, count) in &other.exempt {
            *self.exempt.entry(key).or_default() += count;
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "| Claim | Held | Exempt |\n|---|--:|---|")?;
        let mut claims: Vec<_> = self.held.keys().copied().collect();
        claims.extend(self.exempt.keys().map(|key| key.0));
        claims.sort_unstable();
        claims.dedup();
        for claim in claims {
            let kinds = self.exemptions(claim);
            let kinds: Vec<_> = kinds.map(|(kind, n)| format!("{n} {kind:?}")).collect();
            writeln!(
                f,
                "| {claim:?} | {} | {} |",
                self.held(claim),
                kinds.join(", ")
            )?;
        }
        Ok(())
    }
}
