//! Names and DNS discovery, against a real DNS server on a private network.

use super::dnsmasq::{Dnsmasq, pod};
use super::{QUICK, measures, names, probed, sources_are};
use crate::support::{Exporter, Metrics, isolated, wait_until};

fn exporter_at(address: &str, offset: &str) -> Exporter {
    let builder = Exporter::builder().peers_address(address.parse().unwrap());
    builder.offset(offset).start()
}

#[test]
#[ignore = "needs dnsmasq and namespaces; run tests/run"]
fn a_headless_service_expands_to_its_pods_and_follows_them() {
    isolated(|| {
        let [a, b, c] = ["127.0.0.2:10123", "[::1]:10123", "127.0.0.3:10123"];
        let _pods = [a, b, c].map(|address| exporter_at(address, "0s"));
        let service = |ips: [&str; 2]| ips.map(|ip| format!("{ip} db.prod.svc.cluster.local\n"));
        let dns = Dnsmasq::start(53, &service(["127.0.0.2", "::1"]).concat(), &[]);
        let node = pod(&format!("{QUICK}dns = ['DB.prod']"));

        let scrape = measures(&node, [a, b]);
        let source = [("mechanism", "dns"), ("source", "db.prod")];
        assert_eq!(scrape.value("clockskew_discovery_targets", &source), 2.0);
        assert_eq!(scrape.value("clockskew_discovery_up", &source), 1.0);

        for (kind, expected) in [("A", a), ("aaaa", b)] {
            let query = format!("{{ name = 'db.prod.svc.cluster.local.', type = '{kind}' }}");
            measures(&pod(&format!("{QUICK}dns = [{query}]")), [expected]);
        }

        dns.set_hosts(&service(["127.0.0.2", "127.0.0.3"]).concat());
        measures(&node, [a, c]);
    });
}

#[test]
#[ignore = "needs dnsmasq and namespaces; run tests/run"]
fn srv_records_give_names_and_ports_that_merge_with_the_static_list() {
    isolated(|| {
        let _peers = ["127.0.0.2:7002", "127.0.0.3:7003", "127.0.0.4:7004"]
            .map(|address| exporter_at(address, "0s"));
        let hosts = "127.0.0.2 a.test\n127.0.0.3 b.test";
        let services = ["_skew._udp.test,A.test,7002", "_skew._udp.test,b.test,7003"];
        let query = "targets = ['127.0.0.4:7004']\n\
                     [[peers.dns]]\nname = '_skew._udp.test'\ntype = 'SRV'\n";
        let expected = ["a.test:7002", "b.test:7003", "127.0.0.4:7004"];

        // Nothing listens on port 53 yet, so only this server can resolve the targets.
        let _consul = Dnsmasq::start(8600, hosts, &services);
        let node = pod(&format!("{QUICK}{query}name_server = '127.0.0.1:8600'"));
        measures(&node, expected);

        let _system = Dnsmasq::start(53, hosts, &services);
        measures(&pod(&format!("{QUICK}{query}")), expected);
    });
}

#[test]
#[ignore = "needs dnsmasq and namespaces; run tests/run"]
fn a_failed_lookup_keeps_the_last_good_list_and_raises_a_metric() {
    isolated(|| {
        let peer = exporter_at("127.0.0.2:7002", "0s");
        let hosts = "127.0.0.2 peers.test";
        let dns = Dnsmasq::start(53, hosts, &[]);
        let node = pod(&format!(
            "{QUICK}dns = [{{ name = 'peers.test', port = 7002 }}]"
        ));
        let keeps_its_list = || {
            let failing = sources_are(&node, false);
            assert!(failing.sum("clockskew_discovery_failures_total", &[]) > 0.0);
            assert_eq!(failing.sum("clockskew_discovery_targets", &[]), 1.0);
            measures(&node, [peer.peers]);
        };
        measures(&node, [peer.peers]);

        dns.set_hosts("");
        keeps_its_list();
        node.wait_for_log("the name has no such records");
        dns.set_hosts(hosts);
        sources_are(&node, true);

        drop(dns);
        keeps_its_list();
        let _dns = Dnsmasq::start(53, hosts, &[]);
        sources_are(&node, true);
    });
}

#[test]
#[ignore = "needs dnsmasq and namespaces; run tests/run"]
fn an_answer_too_long_for_a_datagram_arrives_whole() {
    isolated(|| {
        let record = |n: u16| format!("127.1.{}.{} fleet.test\n", n >> 8, n & 255);
        let _dns = Dnsmasq::start(53, &(0..1_000).map(record).collect::<String>(), &[]);
        let node = pod("peers.dns = ['fleet.test']");

        let scrape = sources_are(&node, true);
        assert_eq!(scrape.value("clockskew_peer_targets", &[]), 1_000.0);
    });
}

#[test]
#[ignore = "needs dnsmasq and namespaces; run tests/run"]
fn a_name_gives_its_zone_to_its_members() {
    isolated(|| {
        let far = ["127.0.2.1:10123", "127.0.2.2:10123"];
        let _site = far.map(|address| exporter_at(address, "0s"));
        let fleet = (1..250).map(|host| format!("127.0.1.{host} near.test\n"));
        let hosts = fleet.collect::<String>() + "127.0.2.1 far.test\n127.0.2.2 far.test";
        let _dns = Dnsmasq::start(53, &hosts, &[]);
        let node = pod(&format!(
            "{QUICK}witnesses = 1\nzone = 'far'\n\
             dns = ['near.test', {{ name = 'far.test', zone = 'Far' }}]"
        ));

        node.scrape_until("the site is probed beside three dead witnesses", |it| {
            it.value("clockskew_peer_targets", &[]) == 251.0
                && probed(it).len() == 5
                && probed(it).is_superset(&names(far))
        });
    });
}

#[test]
#[ignore = "needs dnsmasq and namespaces; run tests/run"]
fn a_name_that_fails_at_start_is_followed_when_it_resolves_and_when_it_moves() {
    isolated(|| {
        let _old = exporter_at("127.0.0.2:10123", "10s");
        let _new = exporter_at("127.0.0.3:10123", "-10s");
        let dns = Dnsmasq::start(53, "", &[]);
        let node = pod(&format!("{QUICK}targets = ['db-1']"));
        let skew_becomes = |seconds: f64| {
            node.scrape_until(&format!("the skew is {seconds} s"), |it| {
                let skew = it.peer("clockskew_relative_skew_seconds", "db-1:10123");
                skew.is_some_and(|skew| skew.round() == seconds)
            })
        };

        node.scrape_until("the failure is named", |it| {
            it.sum("clockskew_peer_down_info", &[("reason", "resolve")]) == 1.0
        });
        dns.set_hosts("127.0.0.2 db-1.svc.cluster.local");
        skew_becomes(10.0);

        dns.set_hosts("127.0.0.3 db-1.svc.cluster.local");
        let moved = skew_becomes(-10.0);
        assert_eq!(moved.sum("clockskew_peer_jumps_total", &[]), 0.0);
        assert_eq!(moved.sum("clockskew_node_jumps_total", &[]), 0.0);

        let failures = || node.log().matches("cannot resolve peer").count();
        let before = failures();
        dns.set_hosts("");
        wait_until("the name fails again", || failures() > before);
        skew_becomes(-10.0);
    });
}
