//! Which peers a node probes. Every node ranks the common list alike, so a large fleet agrees on
//! its witnesses without a word between hosts.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use crate::model::{ListedPeer, Standing, Target, Zone};

/// Witnesses in a node's own zone, where round trips are short enough to prove a small skew.
pub const ZONE_WITNESSES: usize = 3;

/// Witnesses in each other zone, and how many such zones get any.
const FAR_WITNESSES: usize = 2;
const FAR_ZONES: usize = 16;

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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Policy {
    /// A list up to this long is probed whole.
    pub mesh_limit: usize,
    pub witnesses: usize,
}

/// The peer list in order of rank. It is the same on every node.
#[derive(Clone, Debug, Default)]
pub struct Roster {
    members: Vec<ListedPeer>,
    /// Positions in `members`, ascending.
    zones: HashMap<Zone, Vec<usize>>,
    /// In the order of their first members.
    first_zones: Vec<Zone>,
}

impl Roster {
    /// A target that is listed several times counts once, with the first zone that it was given,
    /// and with a final dot if it ever has one.
    pub fn new(members: impl IntoIterator<Item = ListedPeer>) -> Self {
        let mut members: Vec<ListedPeer> = members.into_iter().collect();
        members.sort_by_cached_key(|member| order(&member.target));
        members.dedup_by(|later, first| {
            let repeat = later.target == first.target;
            if repeat {
                first.zone = first.zone.take().or(later.zone.take());
                if later.target.is_absolute() {
                    first.target = later.target.clone();
                }
            }
            repeat
        });
        members.shrink_to_fit();

        let mut zones: HashMap<Zone, Vec<usize>> = HashMap::new();
        let mut first_zones = Vec::new();
        for (position, member) in members.iter().enumerate() {
            if let Some(zone) = &member.zone {
                if first_zones.len() <= FAR_ZONES && !zones.contains_key(zone) {
                    first_zones.push(zone.clone());
                }
                zones.entry(zone.clone()).or_default().push(position);
            }
        }
        Self {
            members,
            zones,
            first_zones,
        }
    }

    /// Highest rank first.
    pub fn members(&self) -> &[ListedPeer] {
        &self.members
    }

    pub fn zone_count(&self) -> usize {
        self.zones.len()
    }

    /// How many of the list's zones are not among these.
    pub fn zones_without<'a>(&self, zones: impl Iterator<Item = &'a Zone>) -> usize {
        let covered: HashSet<_> = zones.filter(|zone| self.zones.contains_key(zone)).collect();
        self.zones.len() - covered.len()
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
        let members_of = |zone| self.zones.get(zone).into_iter().flatten().copied();
        let mut chosen = fill(policy.witnesses, everyone, serves);
        if let Some(own) = zone {
            chosen.extend(fill(ZONE_WITNESSES, members_of(own), serves));
            for far in self
                .first_zones
                .iter()
                .filter(|&it| it != own)
                .take(FAR_ZONES)
            {
                chosen.extend(fill(FAR_WITNESSES, members_of(far), serves));
            }
        }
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

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const POLICY: Policy = Policy {
        mesh_limit: 32,
        witnesses: 16,
    };

    fn member(name: &str, zone: &str) -> ListedPeer {
        ListedPeer {
            target: Target::parse(name, 10123).unwrap(),
            zone: Zone::new(zone),
        }
    }

    fn fleet(size: usize, zones: usize) -> Vec<ListedPeer> {
        (0..size)
            .map(|n| member(&format!("db-{n}"), &format!("z{}", n % zones)))
            .collect()
    }

    fn top(roster: &Roster, count: usize) -> Vec<&Target> {
        roster.members()[..count]
            .iter()
            .map(|member| &member.target)
            .collect()
    }

    #[test]
    fn ranks_are_fixed() {
        for (name, expected) in [
            ("db-1", 0x1647_0645_0499_30ce),
            ("DB-2.", 0xad7b_ef9c_30c3_43e1),
            ("10.0.0.1", 0x2372_38d1_1961_b41a),
            ("fd00:0::1", 0xaa5e_fd92_e02f_16b5),
        ] {
            assert_eq!(rank(&member(name, "").target), expected, "{name}");
        }
        let roster = Roster::new([member("db-1", ""), member("db-2", "")]);
        assert_eq!(top(&roster, 1)[0].host(), "db-2");
    }

    #[test]
    fn the_mesh_is_full_up_to_the_limit() {
        let probed = |size| {
            Roster::new(fleet(size, 1))
                .select(POLICY, None, |_| Standing::Up)
                .len()
        };
        assert_eq!([0, 32, 33].map(probed), [0, 32, 16]);
    }

    #[test]
    fn a_repeated_target_counts_once_with_its_first_zone() {
        let roster = Roster::new([member("a", ""), member("A", "eu"), member("a.", "us")]);
        assert_eq!(roster.members(), [member("a", "eu")]);
        assert!(roster.members()[0].target.is_absolute());
    }

    #[test]
    fn a_witness_that_does_not_serve_stays_and_gets_a_stand_in() {
        let roster = Roster::new(fleet(100, 1));
        let first = top(&roster, 1)[0];
        for standing in [
            Standing::Down,
            Standing::Own,
            Standing::Alias,
            Standing::NtpServer,
        ] {
            let of = |target: &Target| {
                if target == first {
                    standing
                } else {
                    Standing::Up
                }
            };
            assert_eq!(roster.select(POLICY, None, of), top(&roster, 17));
        }
        assert_eq!(
            roster.select(POLICY, None, |_| Standing::Down),
            top(&roster, 48)
        );
    }

    #[test]
    fn a_small_site_probes_itself() {
        let site = ["x", "y", "z"].map(|name| member(name, "far"));
        let roster = Roster::new(fleet(10_000, 2).into_iter().chain(site.clone()));
        let selected = roster.select(POLICY, site[0].zone.as_ref(), |_| Standing::Up);
        // One of the large zones has a single member among the first 16.
        assert_eq!(selected.len(), 16 + 3 + 1);
        assert!(site.iter().all(|member| selected.contains(&&member.target)));
    }

    #[test]
    fn every_other_zone_has_witnesses_up_to_the_cap() {
        let policy = Policy {
            witnesses: 1,
            ..POLICY
        };
        for (zones, witnesses, unprobed) in
            [(3, 3 + 2 * 2, 0), (17, 3 + 2 * 16, 0), (40, 3 + 2 * 16, 23)]
        {
            let roster = Roster::new(fleet(1_000, zones));
            let selected = roster.select(policy, Zone::new("z1").as_ref(), |_| Standing::Up);
            assert_eq!(selected.len(), witnesses);
            let probed = selected.iter().filter_map(|target| roster.zone_of(target));
            assert_eq!(roster.zones_without(probed), unprobed);
        }
    }

    #[test]
    fn selecting_looks_at_no_more_than_the_cap() {
        let roster = Roster::new(fleet(10_000, 2));
        let looks = Cell::new(0);
        roster.select(POLICY, Zone::new("z1").as_ref(), |_| {
            looks.set(looks.get() + 1);
            Standing::Down
        });
        assert_eq!(looks.get(), 3 * (16 + 3 + 2));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_order_of_the_list_does_not_matter(shuffled in Just(fleet(60, 4)).prop_shuffle()) {
            let (a, b) = (Roster::new(shuffled), Roster::new(fleet(60, 4)));
            prop_assert_eq!(a.members(), b.members());
        }

        #[test]
        fn removing_a_host_changes_at_most_one_witness(size in 34..200usize, gone in 0..34usize) {
            let mut members = fleet(size, 1);
            let before = Roster::new(members.clone());
            members.remove(gone);
            let after = Roster::new(members);
            let [before, after] = [&before, &after].map(|r| r.select(POLICY, None, |_| Standing::Up));
            prop_assert!(after.iter().filter(|target| !before.contains(target)).count() <= 1);
        }

        #[test]
        fn nodes_that_see_different_failures_still_share_the_best_witness_that_both_reach(
            size in 33..200usize,
            zones in 1..9usize,
            down: [u16; 2],
        ) {
            let roster = Roster::new(fleet(size, zones));
            let reaches = |node: usize, target: &Target| down[node] >> (rank(target) % 16) & 1 == 0;
            let both = top(&roster, 16).into_iter().find(|t| reaches(0, t) && reaches(1, t));
            for node in 0..2 {
                let zone = Zone::new(&format!("z{node}"));
                let of = |t: &Target| if reaches(node, t) { Standing::Up } else { Standing::Down };
                let selected = roster.select(POLICY, zone.as_ref(), of);
                let serving = selected.iter().filter(|target| reaches(node, target)).count();

                prop_assert!(both.is_none_or(|target| selected.contains(&target)));
                prop_assert!(serving <= 19 + 2 * zones && selected.len() <= 3 * (19 + 2 * zones));
                prop_assert!(serving >= 16 || selected.len() >= size.min(48));
            }
        }
    }
}
