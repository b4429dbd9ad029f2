//! What each host says by itself: metrics, JSON and `check`.

use serde_json::{Value, json};

use super::fleet::{GOOD, OVER, Plan, SCOPES, Site, UNKNOWN, one_way, verdicts};
use crate::support::{Estimate, Metrics, Scrape, wait_until};

const MARGIN: &str = "clockskew_order_margin_seconds";
const PROBES: &str = "clockskew_peer_probes_total";

/// Probes in one round of one host.
const ROUND: u32 = 20;

/// `check` looks for only a moment, so on a busy machine it may fail to prove. It must never err.
#[track_caller]
fn assert_check_exits(site: &Site, expected: [i32; 3]) {
    for (scope, expected) in SCOPES.into_iter().zip(expected) {
        wait_until(&format!("--scope={scope} exits with {expected}"), || {
            let result = site.check(&["--scope", scope]);
            assert!(
                [Some(expected), Some(1)].contains(&result.code),
                "{scope} {result:#?}"
            );
            result.code == Some(expected)
        });
    }
}

fn assert_nobody_is_named(scrape: &Scrape) {
    let named = ["node", "peer"].map(|it| scrape.sum(&format!("clockskew_{it}_outlier"), &[]));
    assert_eq!(named, [0.0; 2], "{scrape}");
}

/// The relay's timers only ever add to the delay.
#[track_caller]
fn wait_for_margin(site: &Site, other: &str, expected: f64) -> Scrape {
    site.hosts[0].scrape_until(&format!("a margin of {expected} s"), |it| {
        let margin = it.get(MARGIN, &[("peer_zone", other)]);
        margin.is_some_and(|it| (it - expected).abs() < 0.003)
    })
}

#[test]
#[ignore = "needs chronyd; run tests/run"]
fn right_clocks_are_within_in_each_zone_and_ordered_across() {
    let fleet = Plan::default().start();
    for (site, zone, other) in [(&fleet.west, "west", "east"), (&fleet.east, "east", "west")] {
        for scrape in site.wait_for_verdicts([UNKNOWN, GOOD, GOOD]) {
            assert_eq!(
                scrape.value("clockskew_zone_info", &[("clock_zone", zone)]),
                1.0
            );
            assert_eq!([scrape.peers("within"), scrape.peers("unknown")], [2, 3]);
            assert!(scrape.value("clockskew_zone_round_trip_seconds", &[]) >= 0.06);
        }
        wait_for_margin(site, other, 0.03);
    }

    assert_check_exits(&fleet.west, [1, 0, 0]);
    assert_eq!(fleet.west.check(&[]).code, Some(1));
    assert_eq!(fleet.west.check(&["--scope=site"]).code, Some(3));

    let status = || fleet.west.hosts[0].get("/api/v1/status").json();
    let check = || serde_json::from_str(&fleet.west.check(&["--json"]).stdout).unwrap();
    for view in [&status as &dyn Fn() -> Value, &check] {
        let mut json = Value::Null;
        wait_until("the JSON has the three scopes", || {
            json = view();
            json["scopes"] == json!({"cluster": "unknown", "zone": "within", "ordering": "within"})
        });
        assert_eq!([&json["verdict"], &json["zone"]], ["unknown", "west"]);
        assert_eq!(json["zones"].as_array().unwrap().len(), 1, "{json}");
        let peers = json["peers"].as_array().unwrap().iter();
        let (far, near): (Vec<_>, Vec<_>) = peers.partition(|it| it["zone"] == "east");
        assert_eq!([near.len(), far.len()], [2, 3], "{json}");
        for peer in near {
            assert_eq!([&peer["zone"], &peer["state"]], ["west", "within"]);
        }
        for peer in far {
            assert!(
                peer["state"] == "unknown" && peer["ordered"] == true,
                "{peer}"
            );
            assert!(
                peer["order_margin_seconds"].as_f64().unwrap() > 0.0,
                "{peer}"
            );
        }
    }
}

/// The east's hosts and servers are off together.
fn moved(offset: f64) -> Plan {
    Plan {
        east_hosts: offset,
        east_servers: offset,
        ..Plan::default()
    }
}

#[test]
#[ignore = "needs chronyd; run tests/run"]
fn a_zone_that_is_20_ms_fast_is_still_ordered_with_10_ms_to_spare() {
    let fleet = moved(0.02).start();
    for (site, other, truth) in [(&fleet.west, "east", 0.02), (&fleet.east, "west", -0.02)] {
        site.wait_for_verdicts([UNKNOWN, GOOD, GOOD]);
        let scrape = wait_for_margin(site, other, 0.01);
        let skew = Estimate {
            value: scrape.value("clockskew_zone_skew_seconds", &[]),
            error: scrape.value("clockskew_zone_skew_error_seconds", &[]),
        };
        skew.assert_holds(truth, 1e-9);
        assert!(skew.value * truth > 0.0, "{skew:?}");
        assert_nobody_is_named(&scrape);
    }
}

#[test]
#[ignore = "needs chronyd; run tests/run"]
fn a_zone_that_is_33_ms_fast_is_neither_ordered_nor_over() {
    let fleet = moved(0.033).start();
    for (site, other) in [(&fleet.west, "east"), (&fleet.east, "west")] {
        site.wait_for_verdicts([UNKNOWN, GOOD, UNKNOWN]);
        wait_for_margin(site, other, -0.003);
        site.hosts[0].check_while(PROBES, 3 * ROUND, |it| {
            assert!(!verdicts(it).contains(&OVER), "{it}");
            assert_nobody_is_named(it);
        });
    }
    // While load holds the relay up, the link really is slow enough to order the writes.
    wait_until("check cannot tell", || {
        let result = fleet.west.check(&["--scope=ordering"]);
        assert!(matches!(result.code, Some(0 | 1)), "{result:#?}");
        result.code == Some(1)
    });
}

#[test]
#[ignore = "needs chronyd; run tests/run"]
fn a_zone_that_is_100_ms_fast_is_over_but_has_no_outlier() {
    let fleet = moved(0.1).start();
    for site in fleet.sites() {
        let scrapes = site.wait_for_verdicts([OVER, GOOD, OVER]);
        scrapes.iter().for_each(assert_nobody_is_named);
    }
    assert_check_exits(&fleet.west, [2, 0, 2]);
}

#[test]
#[ignore = "needs chronyd; run tests/run"]
fn a_queue_does_not_make_a_fast_zone_ordered() {
    let near = Plan {
        link: one_way(1),
        ..moved(0.02)
    };
    let fleet = near.start();
    fleet.west.wait_for_verdicts([OVER, GOOD, OVER]);
    fleet.set_link(one_way(201));
    let never_ordered = |it: &Scrape| {
        assert_ne!(verdicts(it)[2], GOOD, "{it}");
        assert!(it.get(MARGIN, &[]).is_none_or(|it| it < 0.0), "{it}");
    };
    let host = &fleet.west.hosts[0];
    host.scrape_until("the queue shows", |it| {
        never_ordered(it);
        it.sum("clockskew_zone_round_trip_seconds", &[]) > 0.4
    });
    host.check_while(PROBES, 5 * ROUND, never_ordered);
}

#[test]
#[ignore = "needs chronyd; run tests/run"]
fn without_declared_zones_it_cannot_tell_and_advises_to_declare_them() {
    let undeclared = Plan {
        declares_zones: false,
        ..Plan::default()
    };
    let fleet = undeclared.start();
    for scrape in fleet.west.wait_for_verdicts([UNKNOWN; 3]) {
        assert_eq!(scrape.get("clockskew_zone_info", &[]), None);
        assert_eq!(scrape.get(MARGIN, &[]), None);
    }
    assert_check_exits(&fleet.west, [1; 3]);

    let advises = |text: &str| text.to_lowercase().contains("declare") && text.contains("zone");
    let host = &fleet.west.hosts[0];
    let status = host.get("/api/v1/status").json();
    assert!(advises(status["conclusion"].as_str().unwrap()), "{status}");
    assert!(advises(&host.get("/").body));
    wait_until("check advises", || advises(&fleet.west.check(&[]).stdout));
}
