//! Seeded random clusters.

use clockskew_exporter::skew::Nanos;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::SeedableRng;

use crate::world::{Claim, Dice, Plan, chaos, ms};

/// Any network that the random runs know.
fn plan(offsets: &[f64], seed: u64) -> Plan {
    Plan {
        seed,
        network: chaos::network(&mut Dice::seed_from_u64(seed), offsets.len()),
        ..Plan::of(offsets)
    }
}

/// From a microsecond to thirty years, either way.
fn any_offset() -> impl Strategy<Value = f64> {
    (-3.0..12.0, any::<bool>())
        .prop_map(|(power, ahead)| 10_f64.powf(power) * if ahead { 1.0 } else { -1.0 })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(10123),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_interval_holds_the_truth(
        offsets in vec(any_offset(), 2..5),
        jitter in 0.0..400.0,
        loss in 0.0..0.4,
        unstamped in vec(0..4_usize, 0..3),
        seed: u64,
    ) {
        let mut plan = Plan { unstamped, ..plan(&offsets, seed) };
        (plan.network.jitter, plan.network.loss) = (ms(jitter), loss);
        let mut world = plan.run(0.0);
        world.each_second(8, |world| {
            let truths = || world.hosts().map(|host| world.offset(host));
            let spread = truths().max().unwrap() - truths().min().unwrap();
            for (host, report) in world.reports().enumerate() {
                for peer in world.measured_by(host) {
                    let truth = world.offset(peer) - world.offset(host);
                    assert!(world.skew(host, peer).contains(truth));
                }
                if let Some(bounds) = report.cluster.spread {
                    let measured = world.measured_by(host);
                    let saw_all = world.hosts().all(|it| it == host || measured.contains(&it));
                    assert!(bounds.lower <= spread && (spread <= bounds.upper || !saw_all));
                }
            }
        });
        prop_assert!(world.tally.held(Claim::PeerInterval) > 0);
    }

    /// A peer whose error exceeds the disagreement abstains, so the promise ends there.
    #[test]
    fn while_most_clocks_are_right_no_right_one_is_named(
        right in vec(-2.5..2.5, 2..5),
        wrong in vec((1.0..3.0, any::<bool>()), 1..4),
        with_tier: bool,
        seed: u64,
    ) {
        let hosts = right.len() + wrong.len().min(right.len() - 1);
        let mut plan = plan(&vec![0.0; hosts], seed).with_tier(&[0.0; 3][..3 * usize::from(with_tier)]);
        let network = &plan.network;
        let one_site = network.sites.iter().all(|&site| site == 0);
        let path = if one_site { network.near } else { network.far };
        let worst_error = path + network.jitter + network.lateness + ms(2.2);
        let wrong = wrong.iter().map(|&(times, ahead)| {
            (worst_error + ms(2.5)).scale(if ahead { times } else { -times })
        });
        plan.hosts = right.iter().copied().map(ms).chain(wrong).take(hosts).collect();

        plan.run(0.0).each_second(6, |world| {
            let mut named = world.hosts().flat_map(|host| world.named_by(host));
            assert!(named.all(|host| host >= right.len()));
        });
    }

    #[test]
    fn a_jump_is_blamed_on_the_clock_that_moved_and_no_right_clock_is_named_meanwhile(
        hosts in 3..6_usize,
        power in 1.0..3.7,
        fault in 0..3,
        after in 0.0..0.001,
        prober in 0..2_usize,
        with_tier: bool,
        seed: u64,
    ) {
        let plan = Plan::of(&vec![0.0; hosts]).with_tier(&[0.0; 3][..3 * usize::from(with_tier)]);
        let mut world = Plan { seed, ..plan }.run(2.0);
        world.run_until_request(prober);
        world.run(after);
        let size = ms(10_f64.powf(power));
        match fault {
            0 => world.freeze(0, size),
            1 => world.step(0, -size),
            _ => world.slew(0, -size / 10 - ms(10.0), 83_333.0),
        }
        world.each_second(11, |world| {
            let running = world.hosts().filter(|&host| world.is_running(host));
            assert!(running.flat_map(|host| world.named_by(host)).all(|host| host == 0));
        });
        for host in world.hosts() {
            // A host counts its own step as a step.
            let expected = usize::from((host, fault) != (0, 1));
            let jumps = world.jumps_seen_by(host);
            prop_assert_eq!(jumps.len(), expected, "host {}: {:?}", host, jumps);
            prop_assert!(jumps.iter().all(|&(blamed, size)| blamed == 0 && size < Nanos::ZERO));
        }
    }
}
