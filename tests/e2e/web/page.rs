//! The status page of real exporters, in a real browser.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use super::browser::{Browser, DESKTOP, PHONE};
use crate::support::{
    Exporter, Link, Metrics, Process, Relay, Signal, exporter_command, free_address, http,
    peers_config, wait_until,
};

/// Checks the page as it stands, wide and narrow, light and dark, and saves two screenshots.
fn inspect(browser: &mut Browser, name: &str) {
    for (width, scheme, view) in [(PHONE, "dark", "phone"), (DESKTOP, "light", "desktop")] {
        browser.resize(width);
        browser.prefer(scheme);
        browser.screenshot(&format!("{name}-{view}"));
        let outside = format!("it.getBoundingClientRect().right > {width} ? it.outerHTML : ''");
        let spilled = browser.each::<String>("main :not(.unseen), #top *, #lost *", &outside);
        assert_eq!(spilled.concat(), "", "{name} is wider than a {view}");

        let [page, ink] = ["backgroundColor", "color"].map(|property| {
            let channels = format!(r"getComputedStyle(it).{property}.match(/\d+/g).map(Number)");
            browser.each::<[u8; 3]>("body", &channels)[0]
        });
        let (dark, light) = if scheme == "dark" {
            (page, ink)
        } else {
            (ink, page)
        };
        assert!(
            dark.iter().all(|&channel| channel < 50),
            "{scheme}: {dark:?}"
        );
        assert!(
            light.iter().all(|&channel| channel > 200),
            "{scheme}: {light:?}"
        );
    }
}

/// The selector of the rows in one state.
fn rows(state: &str, part: &str) -> String {
    format!("#clocks tr.{state} {part}")
}

/// Where the bars of those rows begin and end, as shares of the axis. The budget is its middle half.
fn bars(browser: &mut Browser, state: &str) -> Vec<[f64; 2]> {
    let ends = "(axis => ['left', 'right'].map(end => (it.getBoundingClientRect()[end] - axis.left) / axis.width))
        (it.closest('td').getBoundingClientRect())";
    browser.each(&rows(state, ".bar"), ends)
}

#[test]
#[ignore = "needs Chromium; run tests/run"]
fn the_demo_names_the_fast_node_on_a_page_that_needs_nothing_else() {
    let address = free_address();
    let listen = format!("--web.listen-address={address}");
    let _demo = Process::spawn(exporter_command().args(["demo", &listen]));
    wait_until("the demo is ready", || {
        http::is_ok(&address.url("/-/ready"))
    });

    let mut browser = Browser::open(&address.url("/"));
    browser.wait_for_text("h1", "is ahead");
    let culprit = browser.text(&rows("over", ".name"));
    assert!(browser.text("h1").contains(&format!("{culprit} is ahead")));
    assert_eq!(
        browser.text("#clocks .group").to_lowercase(),
        "hosts ntp servers"
    );
    assert_eq!(
        browser.each::<bool>("#history .line", "it.getTotalLength() > 0"),
        [true; 2]
    );

    wait_until("the page has refreshed", || {
        browser.text("h1");
        browser
            .requests()
            .filter(|url| url.starts_with("http"))
            .count()
            > 1
    });
    inspect(&mut browser, "demo");
    let page = address.url("/");
    for url in browser.requests() {
        assert!(url == page || url.starts_with("data:"), "{url}");
    }
    assert!(
        browser.complaints().is_empty(),
        "{:?}",
        browser.complaints()
    );
}

#[test]
#[ignore = "needs Chromium; run tests/run"]
fn hosts_are_grouped_by_zone_under_a_headline_that_says_what_holds_against_each() {
    let [near, us, asia] = ["0s", "10ms", "0s"].map(|it| Exporter::builder().offset(it).start());
    let far = Link::delayed(Duration::from_millis(30));
    let [to_us, to_asia] = [&us, &asia].map(|peer| Relay::start(peer.peers, far, far));
    let exporter = Exporter::start(&format!(
        "[peers]\nzone = 'eu'\ntargets = ['{}', {{ address = '{}', zone = 'us' }}, \
         {{ address = '{}', zone = '<i>asia</i>' }}]",
        near.peers, to_us.address, to_asia.address
    ));
    let mut browser = Browser::open(&exporter.url("/"));
    browser.wait_for_text("#verdict.within h1", "Ordered");
    browser.wait_for_text(
        "#zones",
        "This zone, eu. Within budget: this host and 1 peer",
    );
    browser.wait_for_text("#zones", "Zone us is ordered with a margin of");
    assert_eq!(
        browser.text("#clocks .group").to_lowercase(),
        "hosts in eu hosts in <i>asia</i> hosts in us"
    );
    browser.wait_for_text(&rows("within", ".state"), "within ordered ordered");
    assert!(browser.text("#summary dl").contains("2 ordered, 1 within"));
    inspect(&mut browser, "zones");

    to_asia.set(Link::CUT, Link::CUT);
    browser.wait_for_text("#verdict.unknown h1", "<i>asia</i> is not measured");
    assert!(browser.text("#zones .within").contains("This zone, eu"));
}

#[test]
#[ignore = "needs Chromium; run tests/run"]
fn each_state_has_its_own_word_and_shape_and_its_place_against_the_budget() {
    let peers = ["2us", "200ms", "0s", "-3ms", "0s", "0s"]
        .map(|offset| Exporter::builder().offset(offset).start());
    let far = Link::delayed(Duration::from_millis(40));
    let relay = Relay::start(peers[5].peers, far, far);
    let near = peers[..5].iter().map(|peer| peer.peers);
    let exporter = Exporter::start(&peers_config(near.chain([relay.address, free_address()])));
    let mut browser = Browser::open(&exporter.url("/"));
    browser.wait_for_text("#summary", "1 over, 1 down, 1 unknown, 4 within");
    inspect(&mut browser, "mixed");

    let states = ["over", "down", "unknown", "within"];
    let words = states.map(|state| {
        browser
            .each::<String>(&rows(state, ".badge"), "it.innerText")
            .remove(0)
    });
    assert!(["outlier", "over"].contains(&&*words[0]), "{words:?}");
    assert_eq!(words[1..], states[1..]);
    let shape = "document.querySelector(it.querySelector('use').href.baseVal).innerHTML";
    let mut shapes = states.map(|state| {
        browser
            .each::<String>(&rows(state, ".badge"), shape)
            .remove(0)
    });
    shapes.sort();
    assert!(shapes.is_sorted_by(|a, b| a != b), "{shapes:?}");

    assert!(
        browser
            .text(&rows("over", ".skew"))
            .starts_with("+200 ms ±")
    );
    assert_eq!(browser.text(&rows("down", ".skew")), "no data");
    for width in [DESKTOP, PHONE] {
        browser.resize(width);
        assert!(matches!(
            bars(&mut browser, "over")[..],
            [[0.75..1.0, 0.75..1.0]]
        ));
        assert!(matches!(
            bars(&mut browser, "unknown")[..],
            [[0.0..0.25, 0.75..1.0]]
        ));
        assert!(bars(&mut browser, "down").is_empty());
        let within = bars(&mut browser, "within");
        assert_eq!(within.len(), 4);
        assert!(
            within
                .as_flattened()
                .iter()
                .all(|end| (0.25..0.75).contains(end)),
            "{within:?}"
        );
    }
}

#[test]
#[ignore = "needs Chromium; run tests/run"]
fn an_open_page_follows_the_verdict_and_no_data_is_never_healthy() {
    let exporter = Exporter::start("");
    let mut browser = Browser::open(&exporter.url("/"));
    assert_eq!(browser.text("h1"), "Cannot tell : No peers are configured.");
    assert!(browser.text("#clocks").contains("--peer"));
    inspect(&mut browser, "no-peers");
    browser.evaluate::<bool>("window.neverReloaded = true");

    let peers = [(); 3].map(|()| Exporter::start(""));
    exporter.reload(peers_config(peers.iter().map(|peer| peer.peers)));
    browser.wait_for_text("h1", "Within budget");
    assert!(
        browser
            .evaluate::<String>("document.title")
            .starts_with("Within budget")
    );
    inspect(&mut browser, "healthy");

    let fast = Exporter::builder().offset("50ms").start();
    exporter.reload(peers_config([fast.peers]));
    browser.wait_for_text("h1", "Over budget");
    exporter.reload(peers_config(peers.iter().map(|peer| peer.peers)));
    browser.wait_for_text(".notice", "Over budget a moment ago");

    drop(peers);
    browser.wait_for_text("h1", "3 peers are not answering");
    assert_eq!(browser.text("main .within"), "");
    inspect(&mut browser, "all-down");
    assert!(browser.evaluate::<bool>("window.neverReloaded"));
}

#[test]
#[ignore = "needs Chromium; run tests/run"]
fn an_exporter_that_hangs_or_is_gone_shows_as_stale_and_not_as_healthy() {
    let [exporter, _peer] = Exporter::mesh(["0s", "0s"]);
    let mut browser = Browser::open(&exporter.url("/"));
    browser.wait_for_text("h1", "Within budget");
    assert_eq!(browser.text("#lost"), "");

    exporter.signal(Signal::SIGSTOP);
    browser.wait_for_text("#lost", "The exporter is not answering");
    assert!(
        browser
            .evaluate::<String>("document.title")
            .starts_with("Not answering")
    );
    assert_eq!(browser.text("#verdict"), "");
    inspect(&mut browser, "stale");

    exporter.signal(Signal::SIGCONT);
    browser.wait_for_text("#events", "did not run for");
    assert_eq!(browser.text("#lost"), "");
    inspect(&mut browser, "events");

    drop(exporter);
    browser.wait_for_text("#lost", "The exporter is not answering");
}

/// The least `Statistics.db` that holds a write timestamp.
fn write_sstable(table: &Path, timestamp: u128) {
    let index = [1_u32, 2, 12].map(u32::to_be_bytes).concat();
    let timestamps = [0, timestamp as i64].map(i64::to_be_bytes).concat();
    fs::create_dir_all(table).unwrap();
    let file = [index, vec![0; 20], timestamps].concat();
    fs::write(table.join("me-1-big-Statistics.db"), file).unwrap();
}

#[test]
#[ignore = "needs Chromium; run tests/run"]
fn stored_findings_are_listed_and_names_stay_text() {
    let markup = r#"<img src=x onerror="alert('&amp;')"><!--{script}"#;
    let long = "w".repeat(120);
    let data = TempDir::new().unwrap();
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap();
    let tomorrow = (now + Duration::from_secs(86_400)).as_micros();
    for (table, timestamp) in [
        ("orders", now.as_nanos()),
        ("customers", now.as_micros()),
        (markup, tomorrow),
        (&long, tomorrow),
    ] {
        write_sstable(&data.path().join("shop").join(table), timestamp);
    }
    let peer_list = data.path().join(format!("{markup}.json"));
    fs::write(&peer_list, "[").unwrap();
    let peer = Exporter::start("");
    let exporter = Exporter::start(&format!(
        "{}files = [{peer_list:?}]\n[sstables]\ndirectories = [{:?}]\n",
        peers_config([peer.peers]),
        data.path()
    ));

    let mut browser = Browser::open(&exporter.url("/"));
    browser.wait_for_text("#stored", "3 tables ahead");
    browser.wait_for_text(".notice", &format!("{markup}.json"));
    inspect(&mut browser, "stored");
    let findings = browser.each::<String>("#stored li", "it.textContent");
    assert!(findings[0].starts_with("shop.orders") && findings[0].contains("nanoseconds"));
    assert!(
        findings[1..]
            .concat()
            .contains(&format!("shop.{markup} 24 h ahead")),
        "{findings:?}"
    );
    assert!(!findings.concat().contains("customers"));
    assert_eq!(browser.evaluate::<u32>("document.images.length"), 0);
    assert!(
        browser.complaints().is_empty(),
        "{:?}",
        browser.complaints()
    );
}

#[test]
#[ignore = "needs Chromium; run tests/run"]
fn the_page_refreshes_behind_a_password_and_a_strict_policy() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("web.yml");
    let policy =
        "http_server_config:\n  headers:\n    Content-Security-Policy: default-src 'none'\n";
    fs::write(&file, super::security::user("secret") + policy).unwrap();
    let exporter = Exporter::builder()
        .arg("--web.config.file")
        .arg(&file)
        .start();

    let mut browser = Browser::open(&format!("http://alice:secret@{}/", exporter.web));
    exporter.reload("budget = \"7ms\"");
    browser.wait_for_text("#summary", "7 ms");
}
