//! Which peers a node probes. Every node ranks the common list alike, so a large fleet agrees on
//! its witnesses without a word between hosts.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::{Member, Standing, Target, Zone};

/// Witnesses in a node's own zone, where round trips are short enough to prove a small skew.
pub const ZONE_WITNESSES: usize = 3;

/// With stand-ins, at most this many targets are probed for each slot.
const TARGETS_PER_SLOT: usize = 3;

/// The highest ranks are the witnesses. This is wire format: it never changes between releases.
pub fn rank(target: &Target) -> u64 {
    let bytes = target.as_str().bytes();
    let fnv1a = bytes.fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0000_0100_0000_01b3)
    });
    // FNV alone would put similar names, and so one rack, side by side. This is splitmix64's mixer.
    let mixed = (fnv1a ^ (fnv1a >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ (mixed >> 31)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Policy {
    /// A list up to this long is probed whole.
    pub mesh_limit: usize,
    pub witnesses: usize,
}

/// The peer list in order of rank. It is the same on every node.
#[derive(Clone, Debug, Default)]
pub struct Roster {
    members: Vec<Member>,
    /// Positions in `members`, ascending.
    zones: HashMap<Zone, Vec<usize>>,
}

impl Roster {
    /// A target that is listed several times counts once, with the first zone that it was given.
    pub fn new(members: impl IntoIterator<Item = Member>) -> Self {
        let mut members: Vec<Member> = members.into_iter().collect();
        members.sort_by_cached_key(|member| order(&member.target));
        members.dedup_by(|later, first| {
            let repeat = later.target == first.target;
            if repeat && first.zone.is_none() {
                first.zone = later.zone.take();
            }
            repeat
        });
        members.shrink_to_fit();

        let mut zones: HashMap<Zone, Vec<usize>> = HashMap::new();
        for (position, member) in members.iter().enumerate() {
            if let Some(zone) = &member.zone {
                zones.entry(zone.clone()).or_default().push(position);
            }
        }
        Self { members, zones }
    }

    /// Highest rank first.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    pub fn has_zones(&self) -> bool {
        !self.zones.is_empty()
    }

    pub fn zone_of(&self, target: &Target) -> Option<&Zone> {
        let members = &self.members;
        let position = members.binary_search_by_key(&order(target), |member| order(&member.target));
        members[position.ok()?].zone.as_ref()
    }

    /// The targets that a node in `zone` probes, highest rank first. `standing` is
    /// [`Standing::Untried`] for a target that it does not probe yet.
    ///
    /// Above the mesh limit, the cost does not depend on the length of the list.
    pub fn select(
        &self,
        policy: Policy,
        zone: Option<&Zone>,
        standing: impl Fn(&Target) -> Standing,
    ) -> Vec<&Target> {
        let target = |position: usize| &self.members[position].target;
        let everyone = 0..self.members.len();
        if everyone.len() <= policy.mesh_limit {
            return everyone.map(target).collect();
        }

        let serves =
            |position| matches!(standing(target(position)), Standing::Untried | Standing::Up);
        let neighbours = zone.and_then(|zone| self.zones.get(zone));
        let neighbours = neighbours.into_iter().flatten().copied();
        let mut chosen = fill(policy.witnesses, everyone, serves);
        chosen.extend(fill(ZONE_WITNESSES, neighbours, serves));
        chosen.sort_unstable();
        chosen.dedup();
        chosen.into_iter().map(target).collect()
    }
}

fn order(target: &Target) -> (Reverse<u64>, Target) {
    (Reverse(rank(target)), target.clone())
}

/// Takes candidates until `slots` of them serve. The others stay, so that their recovery is seen.
fn fill(
    slots: usize,
    candidates: impl Iterator<Item = usize>,
    serves: impl Fn(usize) -> bool,
) -> Vec<usize> {
    let mut chosen = Vec::new();
    let mut filled = 0;
    for candidate in candidates.take(slots * TARGETS_PER_SLOT) {
        chosen.push(candidate);
        filled += usize::from(serves(candidate));
        if filled == slots {
            break;
        }
    }
    chosen
}
