//! A quick slice of the random histories that `benches/simulation.rs` runs at length.

use crate::world::{Claim, Tally, chaos, secs};

const CLAIMS: [Claim; 16] = [
    Claim::PeerInterval,
    Claim::ServerInterval,
    Claim::OwnZone,
    Claim::Over,
    Claim::Within,
    Claim::ZoneWithin,
    Claim::Ordering,
    Claim::SpreadLowerBound,
    Claim::SpreadUpperBound,
    Claim::ReferenceBounds,
    Claim::SpreadThroughReference,
    Claim::Name,
    Claim::TrustedTime,
    Claim::Excursion,
    Claim::OrderedWrite,
    Claim::Gate,
];

#[test]
fn random_histories_breach_nothing_and_put_every_claim_to_the_test() {
    let mut tally = Tally::default();
    for seed in 0..24 {
        tally.merge(&chaos::run(seed, chaos::interval(seed), 150).tally);
    }
    println!("{tally}");
    for claim in CLAIMS {
        assert!(tally.held(claim) >= 20, "{claim:?}");
    }
}

#[test]
fn a_seed_decides_the_whole_run() {
    let [first, second] = [(); 2].map(|()| {
        let world = chaos::run(7, secs(1.0), 60);
        format!("{:?} {}", world.reports().collect::<Vec<_>>(), world.tally)
    });
    assert_eq!(first, second);
}
