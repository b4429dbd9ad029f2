//! A final dot makes a name absolute, whatever the search list would find.

use std::fs;
use std::net::TcpListener;

use tempfile::TempDir;

use super::{assert_exits, once};
use crate::discovery::dnsmasq::{Dnsmasq, pod_command};
use crate::stored::data_directory::{DataDirectory, now_micros};
use crate::support::{
    Chronyd, Exporter, Metrics, Scrape, exporter_command, isolated, peers_config, tier_config,
    wait_until,
};

/// Of the host that is meant. The one that the wildcard finds has the right time.
const OFFSET: f64 = 10.0;

/// `db-2.test` is 127.0.0.2, and every name in the search domain is 127.0.0.9.
struct Lab {
    _dns: Dnsmasq,
    _hosts: [Exporter; 2],
}

impl Lab {
    fn start() -> Self {
        let records = [
            "--address=/svc.cluster.local/127.0.0.9",
            "--srv-host=_skew._udp.test,db-2.test,10123",
        ];
        let hosts = [("127.0.0.2:10123", OFFSET), ("127.0.0.9:10123", 0.0)];
        Self {
            _dns: Dnsmasq::with_flags(53, "127.0.0.2 db-2.test", records),
            _hosts: hosts.map(|(address, offset)| {
                let host = Exporter::builder().peers_address(address.parse().unwrap());
                host.offset(&format!("{offset}s")).start()
            }),
        }
    }
}

fn pod(hosts: &str, config: &str) -> Exporter {
    let node = Exporter::builder().command(pod_command(hosts));
    node.config(config).start()
}

/// In whole seconds. The label has no dot, as in the release.
fn skew(scrape: &Scrape, host: &str) -> Option<f64> {
    Some(scrape.skew(format!("{host}:10123"))?.value.round())
}

#[track_caller]
fn first_skew(node: &Exporter, host: &str) -> f64 {
    let scrape = node.scrape_until("the peer is measured", |it| skew(it, host).is_some());
    skew(&scrape, host).unwrap()
}

#[test]
#[ignore = "needs dnsmasq and namespaces; run tests/run"]
fn a_peer_is_looked_up_as_it_is_written() {
    isolated(|| {
        let _lab = Lab::start();
        assert_exits(&once(pod_command(""), "check --peer=db-2.test."), 2);
        for (name, expected) in [
            ("DB-2.test.", OFFSET),
            ("db-2.test.:10123", OFFSET),
            ("db-2.test", 0.0),
        ] {
            let node = pod("", &peers_config([name]));
            assert_eq!(first_skew(&node, "db-2.test"), expected, "{name}");
        }
    });
}

#[test]
#[ignore = "needs chronyd, dnsmasq and namespaces; run tests/run"]
fn a_server_is_looked_up_as_it_is_written() {
    isolated(|| {
        let _lab = Lab::start();
        let _servers = [("127.0.0.2:123", OFFSET), ("127.0.0.9:123", 0.0)]
            .map(|(address, offset)| Chronyd::with_offset_on(address.parse().unwrap(), offset, ""));
        assert_exits(&once(pod_command(""), "check --ntp=db-2.test."), 2);

        let node = pod("", &tier_config(["db-2.test"]));
        for (name, expected) in [("db-2.test.", OFFSET), ("db-2.test", 0.0)] {
            node.reload(tier_config([name]));
            node.scrape_until(&format!("{name} is {expected} s ahead"), |it| {
                it.ntp_offset("db-2.test:123")
                    .is_some_and(|it| it.value.round() == expected)
            });
        }
    });
}

#[test]
#[ignore = "needs dnsmasq and namespaces; run tests/run"]
fn a_database_is_looked_up_as_it_is_written() {
    isolated(|| {
        let _lab = Lab::start();
        for (port, config) in [
            (9042, "[[cassandra]]\nname = 'a'\nnodes = ['db-2.test.']"),
            (
                5432,
                "[[postgres]]\nname = 'a'\nhost = 'db-2.test.'\ndbname = 'a'\nuser = 'a'",
            ),
        ] {
            let listener = TcpListener::bind(("0.0.0.0", port)).unwrap();
            listener.set_nonblocking(true).unwrap();
            let _node = pod("", config);
            wait_until("it connects", || {
                listener.accept().is_ok_and(|(connection, _)| {
                    let host = connection.local_addr().unwrap().ip();
                    assert_eq!(host.to_string(), "127.0.0.2", "{config}");
                    true
                })
            });
        }
    });
}

#[test]
#[ignore = "needs dnsmasq and namespaces; run tests/run"]
fn the_target_of_an_srv_record_is_absolute() {
    isolated(|| {
        let _lab = Lab::start();
        let query = "[[peers.dns]]\nname = '_skew._udp.test.'\ntype = 'SRV'\n";
        for name_server in ["", "name_server = '127.0.0.1:53'"] {
            let node = pod("", &format!("{query}{name_server}"));
            assert_eq!(first_skew(&node, "db-2.test"), OFFSET, "{name_server}");
        }
    });
}

#[test]
#[ignore = "needs dnsmasq and namespaces; run tests/run"]
fn a_name_in_a_file_keeps_its_dot_when_its_port_is_replaced() {
    isolated(|| {
        let _lab = Lab::start();
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("nodes.yml");
        fs::write(&path, "- targets: ['db-2.test.:9100']").unwrap();
        let node = pod(
            "",
            &format!("peers.files = [{{ path = {path:?}, port = 10123 }}]"),
        );
        assert_eq!(first_skew(&node, "db-2.test"), OFFSET);
    });
}

/// The C library does not match a final dot against `/etc/hosts`.
#[test]
#[ignore = "needs dnsmasq and namespaces; run tests/run"]
fn an_absolute_name_that_is_only_in_the_hosts_file_is_found() {
    isolated(|| {
        let _lab = Lab::start();
        let node = pod("127.0.0.2 db-3.test", &peers_config(["db-3.test."]));
        assert_eq!(first_skew(&node, "db-3.test"), OFFSET);
    });
}

#[test]
#[ignore = "needs dnsmasq and namespaces; run tests/run"]
fn an_absolute_name_that_does_not_exist_is_down_and_not_the_wildcard() {
    isolated(|| {
        let _lab = Lab::start();
        assert_exits(&once(pod_command(""), "check --peer=gone.test."), 1);
        pod("", &peers_config(["gone.test."])).scrape_until("the failure is named", |it| {
            assert_eq!(skew(it, "gone.test"), None);
            it.down_reason("gone.test:10123") == Some("resolve")
        });
    });
}

#[test]
#[ignore = "needs dnsmasq and namespaces; run tests/run"]
fn a_reload_that_only_adds_the_dot_moves_to_the_host_that_is_meant() {
    isolated(|| {
        let _lab = Lab::start();
        // No routine lookup may come to the rescue.
        let config = |name| peers_config([name]) + "refresh_interval = '1h'";
        let node = pod("", &config("db-2.test"));
        assert_eq!(first_skew(&node, "db-2.test"), 0.0);
        node.reload(config("db-2.test."));
        let moved = node.scrape_until("the other host is measured", |it| {
            skew(it, "db-2.test") == Some(OFFSET)
        });
        assert_eq!(moved.sum("clockskew_peer_jumps_total", &[]), 0.0);
    });
}

#[test]
#[ignore = "needs dnsmasq and namespaces; run tests/run"]
fn scan_cannot_tell_when_its_peers_cannot_be_discovered() {
    isolated(|| {
        let _dns = Dnsmasq::start(53, "", &[]);
        let (data, folder) = (DataDirectory::new(), TempDir::new().unwrap());
        data.add("shop/orders", 1, now_micros());
        let config = folder.path().join("config.toml");
        let scan = format!(
            "scan {} --config.file={}",
            data.path().display(),
            config.display()
        );
        for (kind, source) in [("dns", "peers.test"), ("files", "missing.json")] {
            fs::write(&config, format!("peers.{kind} = ['{source}']")).unwrap();
            let result = once(pod_command(""), &scan);
            assert_exits(&result, 1);
            let conclusion = result.stdout.lines().last().unwrap();
            assert!(
                conclusion.starts_with("Cannot tell") && conclusion.contains(source),
                "{conclusion}"
            );
        }

        fs::write(&config, "budget = '5ms'").unwrap();
        assert_exits(&once(exporter_command(), &scan), 0);
    });
}
