use proptest::prelude::*;

use super::*;
use crate::skew::testing::*;

/// Hosts as `(offset, error)`, seen from the first.
#[derive(Default)]
struct Ballot<'a> {
    hosts: &'a [(f64, f64)],
    absent: usize,
    distant: &'a [(f64, f64)],
    /// The offset of two or more servers, or of one.
    tier: Option<f64>,
    lone: bool,
    /// Hosts that answer with the last one's id.
    clones: &'a [usize],
}

impl Ballot<'_> {
    fn count(&self) -> Vec<(usize, Nanos)> {
        let own = self.hosts[0].0;
        let all: Vec<_> = self.hosts.iter().chain(self.distant).collect();
        let name = |index| Target::parse("host", index as u16).unwrap();
        let names: Vec<_> = (0..all.len()).map(name).collect();
        let voter = |(index, &&(offset, error))| {
            let clock = Member::steady(near(offset - own, if index == 0 { 0.0 } else { error }));
            let id = if self.clones.contains(&index) {
                self.hosts.len() - 1
            } else {
                index
            };
            Voter {
                peer: Some(&names[index]),
                id: NodeId(id as u64),
                clock,
                since_poll: Some(clock.measured),
            }
        };
        let voters: Vec<_> = all.iter().enumerate().map(voter).collect();
        let (voters, distant) = voters.split_at(self.hosts.len());
        let vote = Vote {
            voters: voters.iter().collect(),
            size: voters.len() + self.absent,
            distant: distant.iter().collect(),
            everyone: all.len() + self.absent,
            tier: self.tier.map(|offset| TierTime {
                offset: near(offset - own, 0.5),
                beside_peers: near(offset - own, 0.5),
                lone: self.lone,
                since: at(0.0),
            }),
            budget: BUDGET,
        };
        let culprits = vote.culprits().into_iter();
        culprits
            .map(|it| (it.peer.unwrap().port().into(), it.offset))
            .collect()
    }

    fn named(&self) -> Vec<usize> {
        self.count().into_iter().map(|(index, _)| index).collect()
    }
}

fn outliers(hosts: &[(f64, f64)], absent: usize, tier: Option<f64>) -> Vec<usize> {
    Ballot {
        hosts,
        absent,
        tier,
        ..Ballot::default()
    }
    .named()
}

fn close(offsets: &[f64]) -> Vec<(f64, f64)> {
    offsets.iter().map(|&offset| (offset, 0.05)).collect()
}

#[test]
fn only_the_culprits_are_named() {
    assert_eq!(outliers(&close(&[0.0, 0.0, 100.0, 0.0, 0.0]), 0, None), [2]);
    assert_eq!(
        outliers(&close(&[50.0, 0.0, 0.0, -50.0, 0.0]), 0, None),
        [0, 3]
    );
}

#[test]
fn accusers_must_stand_on_one_side() {
    assert_eq!(outliers(&close(&[0.0, 50.0, -50.0]), 0, None), [1, 2]);
}

#[test]
fn two_voters_or_an_even_split_blame_nobody() {
    assert!(outliers(&close(&[0.0, 600.0]), 0, None).is_empty());
    assert!(outliers(&close(&[0.0, 0.0, 600.0, 600.0]), 0, None).is_empty());
}

#[test]
fn peers_that_are_down_protect_a_node_cut_off_with_bad_ones() {
    assert_eq!(outliers(&close(&[0.0, 50.0, 50.0]), 0, None), [0]);
    assert!(outliers(&close(&[0.0, 50.0, 50.0]), 4, None).is_empty());
}

#[test]
fn the_tier_breaks_a_tie_and_outranks_a_majority() {
    assert_eq!(outliers(&close(&[0.0, 600.0]), 0, Some(0.0)), [1]);
    assert_eq!(outliers(&close(&[0.0, 600.0]), 0, Some(600.0)), [0]);
    assert_eq!(
        outliers(&close(&[0.0, 0.0, 80.0, 80.0, 80.0]), 0, Some(0.0)),
        [2, 3, 4]
    );
}

#[test]
fn a_cluster_that_is_wrong_together_has_no_outlier() {
    assert!(outliers(&close(&[0.0, 1.0, 2.0]), 0, Some(900.0)).is_empty());
}

#[test]
fn a_lone_server_breaks_a_tie_but_only_stops_a_majority() {
    let named = |offsets: &[f64], absent| {
        let hosts = &close(offsets);
        Ballot {
            hosts,
            absent,
            tier: Some(200.0),
            lone: true,
            ..Ballot::default()
        }
        .named()
    };
    assert_eq!(named(&[0.0, 200.0], 0), [0]);
    assert_eq!(named(&[0.0, 0.0, 200.0, 200.0], 0), [0, 1]);
    assert_eq!(named(&[0.0, 0.0, 200.0], 0), [0; 0]);
    assert_eq!(named(&[0.0, 200.0], 3), [0; 0]);
    assert_eq!(named(&[0.0, 200.0, 200.0], 0), [0]);
}

#[test]
fn a_distant_clock_vetoes_only_by_proving_the_accusers_wrong_and_not_the_suspect() {
    let hosts = &close(&[0.0, 100.0, 100.0]);
    let named = |far| {
        Ballot {
            hosts,
            distant: &[(far, 30.0)],
            ..Ballot::default()
        }
        .named()
    };
    assert_eq!(named(0.0), [0; 0]);
    assert_eq!([100.0, 70.0, -500.0].map(named), [[0]; 3]);

    let hosts = &close(&[0.0, 20.0, 100.0]);
    let ballot = Ballot {
        hosts,
        distant: &[(0.0, 30.0)],
        ..Ballot::default()
    };
    assert_eq!(ballot.named(), [0, 2]);
}

#[test]
fn only_a_host_without_neighbours_is_named_for_a_quarrel_with_a_distant_one() {
    let named = |offsets: &[f64], far| {
        let (hosts, distant) = (&close(offsets), &[(far, 30.0)]);
        Ballot {
            hosts,
            distant,
            tier: Some(0.0),
            ..Ballot::default()
        }
        .named()
    };
    assert_eq!(named(&[100.0], 0.0), [0]);
    assert_eq!(named(&[100.0], 100.0), [0; 0]);
    assert_eq!(named(&[100.0, 100.0], 0.0), [0; 0]);
}

#[test]
fn one_id_accuses_once() {
    let hosts = &close(&[0.0, 50.0, 60.0]);
    assert_eq!(outliers(hosts, 0, None), [0, 2]);
    assert_eq!(
        Ballot {
            hosts,
            clones: &[1],
            ..Ballot::default()
        }
        .named(),
        [2]
    );
}

#[test]
fn an_outlier_is_as_far_off_as_its_median_accuser_or_the_tier_says() {
    let hosts = &close(&[-50.0, 0.0, 2.0, 1.0]);
    let ballot = Ballot {
        hosts,
        ..Ballot::default()
    };
    assert_eq!(ballot.count(), [(0, ms(-51.0))]);
    assert_eq!(
        Ballot {
            tier: Some(3.0),
            ..ballot
        }
        .count(),
        [(0, ms(-53.0))]
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn while_most_clocks_are_right_no_right_one_is_named(
        right in prop::collection::vec((-2.5..2.5, 0.0..50.0), 2..9),
        wrong in prop::collection::vec((-500.0..500.0, 0.0..50.0), 0..8),
        observer in any::<prop::sample::Index>(),
        down in 0..4_usize,
        with_tier: bool,
    ) {
        let wrong = &wrong[..wrong.len().min(right.len() - 1)];
        let mut hosts = [&right[..], wrong].concat();
        let observer = observer.index(hosts.len());
        hosts.swap(0, observer);
        let reachable = hosts.len().saturating_sub(down).max(1);

        let tier = with_tier.then_some(0.0);
        for named in outliers(&hosts[..reachable], hosts.len() - reachable, tier) {
            prop_assert!(!right.contains(&hosts[named]));
        }
    }
}
