//! What becomes of a page after it has fired: lost evidence, and news.

use serde_json::json;

use super::engine::lag;
use super::fleet::{Fleet, OUTLIER, PAGE};
use super::model::Outage::{CutOff, Dead, Unlisted, Untargeted};
use super::model::{Exporter, Host, healthy, host, off_during, off_from};

const SECOND: &str = "ClockSkewSecondFault";
const WORSE: &str = "ClockSkewMuchWorse";
const EXCURSION: &str = "ClockSkewExcursion";
const NEWS: &str = r#"ALERTS{alertstate="firing", alertname=~"ClockSkew(SecondFault|MuchWorse)"}"#;
const NAMED: &str = "bad was 200ms ahead, and has not been measured right since";
const EVER: u32 = u32::MAX;

fn bad() -> Host {
    host("bad").offset(0.2).outlier()
}

fn bad_until(second: f64) -> Host {
    bad().clock(off_during(0.0..second, 0.2))
}

fn beside_two(duration: u32, host: Host) -> Fleet {
    Fleet::new(duration, healthy(2).chain([host]))
}

impl Fleet {
    #[track_caller]
    fn stays_open(self, summary: &str, spread: &str) {
        let description = format!(
            "Clocks were last proven at least {spread} apart, against a budget of 5ms. \
             A later write can lose to an earlier one. The evidence is lost, which is not \
             recovery. This page stays open until the host is measured right or has left the \
             peer list, for an hour at most."
        );
        let alert = (json!({"severity": "critical"}), summary);
        let held = self.stands(PAGE, &[alert], &description);
        held.fires_once(PAGE, true).has_no_news().check();
    }

    #[track_caller]
    fn resolves(self) {
        self.fires_once(PAGE, false).has_no_news().check();
    }

    fn has_no_news(self) -> Self {
        self.ever(NEWS, "alertname", &[])
    }
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn the_page_stays_open_however_the_evidence_is_lost() {
    let dead = || bad().suffers(Dead, 90..EVER);
    for host in [
        dead(),
        dead().suffers(Untargeted, 90..EVER),
        dead().exporter(Exporter::Old),
        bad().suffers(CutOff, 90..EVER),
    ] {
        beside_two(330, host).stays_open(NAMED, "199.9ms");
    }
    beside_two(330, dead())
        .replicated()
        .stays_open(NAMED, "199.9ms");

    let databases = healthy(2).map(|host| host.probing(["db-1", "db-2"]));
    Fleet::new(330, databases.chain([dead()])).stays_open(NAMED, "199.9ms");

    let far = bad().site('b');
    beside_two(330, far)
        .link(|time| Some([if time < 90 { 0.000_1 } else { 0.5 }; 2]))
        .stays_open(NAMED, "199.9ms");
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn a_page_that_named_nobody_stays_open_for_a_peer_that_fell_silent() {
    let unscraped = || bad().exporter(Exporter::Unscraped).suffers(Dead, 90..EVER);
    beside_two(330, unscraped()).stays_open(
        "Clocks were at least 199.9ms apart, and bad has not been measured right since",
        "199.9ms",
    );
    beside_two(330, unscraped().suffers(Unlisted, 200..EVER)).resolves();

    let other = host("b").offset(0.6).suffers(Dead, 90..EVER);
    Fleet::new(330, [host("a"), other.suffers(Unlisted, 200..EVER)]).resolves();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn a_host_that_keeps_dying_is_one_page() {
    let bad = bad().suffers(Dead, 90..200).suffers(Dead, 240..EVER);
    beside_two(450, bad).stays_open(NAMED, "199.9ms");
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn the_page_resolves_when_the_silent_host_is_measured_right_or_has_left() {
    beside_two(330, bad_until(200.0).suffers(Dead, 90..200)).resolves();

    let dead = || bad().suffers(Dead, 90..EVER);
    beside_two(330, dead().suffers(Unlisted, 200..EVER)).resolves();

    let databases = healthy(2).map(|host| host.probing(["db-1", "db-2"]));
    let retired = dead().suffers(Untargeted, 200..EVER);
    Fleet::new(330, databases.chain([retired])).resolves();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn another_hosts_death_does_not_keep_the_page_open() {
    for death in [0, 60, 120] {
        let other = host("other").suffers(Dead, death..EVER);
        Fleet::new(240, healthy(2).chain([other, bad_until(120.0)])).resolves();
    }
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn lost_evidence_keeps_the_page_open_for_an_hour_however_slow_the_scrapes() {
    let after = |seconds: u32| {
        let fleet = beside_two(360 + seconds, bad().suffers(Dead, 360..EVER));
        fleet.scraped_every(60).evaluated_every(60)
    };
    after(3540).stays_open(NAMED, "199.9ms");
    after(3840).resolves();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn a_second_host_is_news_for_as_long_as_it_is_not_measured_right() {
    let second = || host("next").clock(off_from(120.0, -0.02)).outlier();
    let told = (
        json!({"severity": "critical", "fault": "host", "instance": "next"}),
        "next is now 20ms behind",
    );
    for (first, second) in [
        (bad(), second()),
        (bad().suffers(Dead, 60..EVER), second()),
        (bad(), second().suffers(Dead, 200..EVER)),
    ] {
        Fleet::new(330, healthy(3).chain([first, second]))
            .stands(
                SECOND,
                std::slice::from_ref(&told),
                "The page that was already open did not name this host.",
            )
            .fires_once(SECOND, true)
            .fires_once(PAGE, true)
            .check();
    }
    let passing = second().clock(off_during(120.0..180.0, -0.02));
    Fleet::new(300, healthy(3).chain([bad(), passing]))
        .fires_once(SECOND, false)
        .check();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn a_second_fault_is_news_even_when_too_few_hosts_are_left_to_name_it() {
    let second = host("next").clock(off_from(200.0, 0.02));
    let hosts = [bad().suffers(Dead, 90..EVER), second];
    let told = (
        json!({"severity": "critical", "fault": "unnamed"}),
        "Other clocks are now at least 19.9ms apart",
    );
    Fleet::new(360, healthy(1).chain(hosts))
        .stands(
            SECOND,
            &[told],
            "The host that the open page named is still silent, and the vote names nobody else.",
        )
        .fires_once(SECOND, true)
        .check();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn hosts_that_fail_together_and_a_blip_are_no_news() {
    for interval in [10, 60] {
        let twin = host("twin").offset(-0.05).outlier();
        let blip = host("blip").clock(off_during(235.0..243.0, 4.3));
        Fleet::new(360, healthy(3).chain([bad(), twin, blip.outlier()]))
            .scraped_every(interval)
            .has_no_news()
            .fires_once(OUTLIER, true)
            .check();
    }
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn a_drifting_host_is_no_news_when_the_vote_catches_up_with_the_page() {
    let drifting = host("bad").clock(|time| time * 25e-6).outlier();
    Fleet::new(
        300,
        healthy(2).chain([host("slow").offset(-0.003), drifting]),
    )
    .raises(&[PAGE, OUTLIER])
    .check();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn each_fivefold_growth_is_news_once() {
    let sizes = [0.02, 0.09, 0.2, 0.02, 0.2, 3.0, 3.0];
    let growing = bad().clock(move |time| sizes[time as usize / 60]);
    let told = (
        json!({"severity": "critical", "factor": "125"}),
        "The skew has grown from 19.9ms to 3s, and bad is furthest off",
    );
    beside_two(360, growing)
        .stands(
            WORSE,
            &[told],
            "The proven spread has reached over 125 times that of the page which is already open.",
        )
        .ever(NEWS, "factor", &["5", "125"])
        .fires_once(WORSE, true)
        .check();
}

#[test]
#[ignore = "needs promtool; run tests/run"]
fn only_an_excursion_that_is_seen_to_end_is_called_brief() {
    let blip = || bad().clock(off_during(120.0..128.0, 0.2));
    let on_and_off = |time: f64| off_during(0.0..8.0, 0.2)(time % 30.0);
    for (host, duration, summary) in [
        (blip(), 300, "Clocks were briefly 199.9ms apart"),
        (
            blip().suffers(Dead, 128..EVER),
            300,
            "Clocks were 199.9ms apart, and bad has gone silent",
        ),
        (
            bad().clock(on_and_off),
            150 + 10 * lag(2),
            "Clocks keep going over budget, up to 199.9ms apart",
        ),
    ] {
        beside_two(duration, host)
            .stands(
                EXCURSION,
                &[(json!({"severity": "warning"}), summary)],
                "The spread was proven over budget, but not for long enough to page.",
            )
            .raises(&[EXCURSION])
            .check();
    }
}
