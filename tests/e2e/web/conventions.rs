//! What users of other exporters type, and what their scrapers send.

use std::io::read_to_string;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use flate2::read::GzDecoder;

use crate::support::{Exporter, Metrics, Process, exporter_command, http, isolated};

const A_SERIES: &str = "\nclockskew_peer_targets 0\n";

#[test]
#[ignore = "needs a network namespace; run tests/run"]
fn every_listen_address_serves_and_the_two_wildcards_share_a_port() {
    isolated(|| {
        let node = Exporter::builder()
            .arg("--web.listen-address=[::]:9000")
            .arg("--web.listen-address=0.0.0.0:9000")
            .arg("--web.listen-address=0.0.0.0:9000")
            .web_address((Ipv4Addr::LOCALHOST, 9001).into())
            .start();
        let addresses: [SocketAddr; 3] = [
            (Ipv6Addr::LOCALHOST, 9000).into(),
            (Ipv4Addr::LOCALHOST, 9000).into(),
            (Ipv4Addr::LOCALHOST, 9001).into(),
        ];
        for address in addresses {
            assert!(http::get(&address.url("/metrics")).body.contains(A_SERIES));
        }
        node.wait_for_log("127.0.0.1:9001");
    });
}

#[test]
fn the_telemetry_path_moves_the_metrics_and_the_links_to_them() {
    let node = Exporter::builder()
        .config("web.telemetry_path = '/overridden'")
        .arg("--web.telemetry-path=/clock/metrics")
        .start();
    assert!(node.get("/clock/metrics").body.contains(A_SERIES));
    assert!(node.get("/").body.contains(r#"href="clock/metrics""#));
    for path in ["/metrics", "/overridden"] {
        let answer = node.get(path);
        assert_eq!(answer.status, 404);
        assert_eq!(answer.body, "Not found. Try / or /clock/metrics.\n");
    }
}

#[test]
fn metrics_are_compressed_for_those_who_ask() {
    let node = Exporter::start("");
    let ask = |encodings| {
        let request = http::agent().get(node.url("/metrics"));
        request.header("accept-encoding", encodings).call().unwrap()
    };
    let answer = ask("zstd, gzip");
    assert_eq!(answer.headers()["content-encoding"], "gzip");
    let text = read_to_string(GzDecoder::new(answer.into_body().into_reader()));
    assert!(text.unwrap().contains(A_SERIES));

    for encodings in ["identity", "gzip;q=0", "br"] {
        let text = ask(encodings).into_body().read_to_string();
        assert!(text.unwrap().contains(A_SERIES), "{encodings}");
    }
}

#[test]
fn the_log_can_be_logfmt() {
    let mut node = Process::spawn(exporter_command().args([
        "--web.listen-address=127.0.0.1:0",
        "--peers.listen-address=127.0.0.1:0",
        "--simulate-offset=1s",
        "--log.format=logfmt",
    ]));
    let log = node.wait_for("it warns", |node| {
        Some(node.stderr()).filter(|log| log.contains("level=WARN"))
    });
    let lines: Vec<_> = log.lines().map(|it| it.split_once(' ').unwrap()).collect();
    let time = lines[0].0.strip_prefix("time=").unwrap();
    time.parse::<jiff::Timestamp>().unwrap();
    assert!(
        lines[0]
            .1
            .starts_with("level=INFO msg=listening web=127.0.0.1:"),
        "{log}"
    );
    assert!(
        log.contains(r#" level=WARN msg="every clock reading is"#),
        "{log}"
    );
}
