//! The table of clocks.

use std::net::SocketAddr;
use std::time::Duration;

use super::{DESKTOP, PHONE, Tab, inspect, rows};
use crate::stored::servers::Postgres;
use crate::support::{
    Exporter, Link, Metrics, Relay, free_address, ip, isolated, peers_config, tier_config,
};

/// Where the bars of those rows begin and end, as shares of the axis. The budget is its middle half.
fn bars(tab: &mut Tab, state: &str) -> Vec<[f64; 2]> {
    let ends = "(axis => ['left', 'right'].map(end => (it.getBoundingClientRect()[end] - axis.left) / axis.width))
        (it.closest('td').getBoundingClientRect())";
    tab.each(&rows(state, ".bar"), ends)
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
    let mut tab = Tab::open(&exporter.url("/"));
    tab.wait_for_text("#verdict.within h1", "Ordered");
    tab.wait_for_text(
        "#zones",
        "This zone, eu. Within budget: this host and 1 peer",
    );
    tab.wait_for_text("#zones", "Zone us is ordered with a margin of");
    assert_eq!(
        tab.text("#clocks .group").to_lowercase(),
        "hosts in eu hosts in <i>asia</i> hosts in us"
    );
    tab.wait_for_text(&rows("within", ".state"), "within ordered ordered");
    assert!(tab.text("#summary dl").contains("2 ordered, 1 within"));
    inspect(&mut tab, "zones");

    to_asia.set(Link::CUT, Link::CUT);
    tab.wait_for_text("#verdict.unknown h1", "<i>asia</i> is not measured");
    assert!(tab.text("#zones .within").contains("This zone, eu"));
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
    let mut tab = Tab::open(&exporter.url("/"));
    tab.wait_for_text("#summary", "1 over, 1 down, 1 unknown, 4 within");
    inspect(&mut tab, "mixed");

    let states = ["over", "down", "unknown", "within"];
    let words = states.map(|state| {
        tab.each::<String>(&rows(state, ".badge"), "it.innerText")
            .remove(0)
    });
    assert!(["outlier", "over"].contains(&&*words[0]), "{words:?}");
    assert_eq!(words[1..], states[1..]);
    let shape = "document.querySelector(it.querySelector('use').href.baseVal).innerHTML";
    let mut shapes =
        states.map(|state| tab.each::<String>(&rows(state, ".badge"), shape).remove(0));
    shapes.sort();
    assert!(shapes.is_sorted_by(|a, b| a != b), "{shapes:?}");

    assert!(tab.text(&rows("over", ".skew")).starts_with("+200 ms ±"));
    assert_eq!(tab.text(&rows("down", ".skew")), "no data");
    for width in [DESKTOP, PHONE] {
        tab.resize(width);
        assert!(matches!(
            bars(&mut tab, "over")[..],
            [[0.75..1.0, 0.75..1.0]]
        ));
        assert!(matches!(
            bars(&mut tab, "unknown")[..],
            [[0.0..0.25, 0.75..1.0]]
        ));
        assert!(bars(&mut tab, "down").is_empty());
        let within = bars(&mut tab, "within");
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
fn long_ipv6_addresses_are_shown_whole() {
    isolated(|| {
        let [fast, right, silent, server] = [1, 2, 3, 4].map(|host| {
            let address = format!("2001:db8:aaaa:bbbb:cccc:dddd:eeee:fff{host}");
            ip(&format!("address add {address}/128 dev lo nodad"));
            SocketAddr::new(address.parse().unwrap(), 10_123)
        });
        let _peers = [(fast, "200ms"), (right, "0s")].map(|(address, offset)| {
            let peer = Exporter::builder().config("peers.allow = ['2001:db8::/32']");
            peer.peers_address(address).offset(offset).start()
        });
        let exporter = Exporter::start(&(peers_config([fast, right]) + &tier_config([server])));
        let mut tab = Tab::open(&exporter.url("/"));
        tab.wait_for_text("h1", &format!("{fast} is ahead by 200 ms"));
        inspect(&mut tab, "ipv6-over");
        let names = tab.text("#clocks tbody .name");
        assert_eq!(names, format!("This host {fast} {right} {server}"));

        exporter.reload(peers_config([right, silent]));
        tab.wait_for_text("h1", &format!("not answering ({silent})"));
        inspect(&mut tab, "ipv6-silent");
    });
}

#[test]
#[ignore = "needs Chromium and PostgreSQL; run tests/run"]
fn a_database_server_has_a_row_and_its_outage_a_notice() {
    let mut server = Postgres::start(
        "CREATE TABLE orders (created_at timestamptz);
         INSERT INTO orders VALUES ('2099-01-02 03:04:05+02')",
    );
    let config = server.config("main", &["orders.created_at"]);
    let exporter = Exporter::builder().config(config).offset("-3s").start();
    let mut tab = Tab::open(&exporter.url("/"));
    tab.wait_for_text(&rows("over", ".skew"), "+3 s ±");
    let name = tab.text(&rows("over", ".name"));
    assert_eq!(name, format!("{} main", server.address));
    assert!(tab.text("#clocks .group").ends_with("DATABASE SERVERS"));
    tab.wait_for_text("#stored li", "Affected until 2099-01-02 01:04:05 UTC");
    inspect(&mut tab, "database");

    server.stop();
    tab.wait_for_text(".notice", "may hide future timestamps. PostgreSQL main:");
    assert_eq!(tab.text("#clocks .over, #clocks .within"), "");
    inspect(&mut tab, "database-down");
}
