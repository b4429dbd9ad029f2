//! A slice of the quiet week, which `benches/simulation.rs` replays whole.

use crate::world::ms;
use crate::world::quiet::Quiet;
use crate::world::replay::Recording;

#[test]
#[ignore = "needs promtool; run tests/run"]
fn wander_restarts_and_loss_raise_no_alert_in_one_zone_or_two() {
    for zones in [1, 2] {
        let (mut quiet, mut recording) = (Quiet::new(zones, 400.0), Recording::default());
        quiet.record(2_400, &mut recording);
        assert!(quiet.restarts >= 3, "{}", quiet.restarts);
        recording.assert_fires(&[]);
    }
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn the_same_replay_pages_for_a_clock_that_slews_out_of_budget() {
    let (mut quiet, mut recording) = (Quiet::new(1, 1e9), Recording::default());
    quiet.record(300, &mut recording);
    quiet.world.slew(1, ms(8.0), 800.0);
    for _ in 0..6 {
        quiet.world.run(10.0);
        recording.scrape(&quiet.world);
    }
    recording.assert_fires(&["ClockSkewOverBudget", "ClockSkewOutlier"]);
}
