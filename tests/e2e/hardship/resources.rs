//! Name servers that never answer, and too few descriptors or threads.

use std::net::{TcpStream, UdpSocket};
use std::process::Command;

use tempfile::TempDir;

use super::{DISCOVERY_UP, assert_measuring, listed_in, replace};
use crate::stored::data_directory::DataDirectory;
use crate::support::faults::{Mounts, PANIC, inject, limited};
use crate::support::{Exporter, Metrics, Signal, isolated, peers_config};

fn stalled_clients(node: &Exporter, count: usize) -> Vec<TcpStream> {
    let connect = |_| TcpStream::connect(node.web).unwrap();
    (0..count).map(connect).collect()
}

#[test]
#[ignore = "needs namespaces; run tests/run"]
fn five_hundred_names_on_a_silent_name_server_take_few_threads_and_delay_no_known_address() {
    isolated(|| {
        let _server = Mounts::private().silence_dns("127.0.0.1 listed.test\n");
        let [by_address, by_name] = [(); 2].map(|()| Exporter::start(""));
        let known = [
            by_address.peers.to_string(),
            format!("listed.test:{}", by_name.peers.port()),
        ];
        let names = (0..500).map(|number| format!("db-{number}.test"));
        let config = peers_config(names.chain(known.clone())) + "mesh_limit = 512";
        let node = Exporter::start(&config);

        node.scrape_until("every name is known to fail", |scrape| {
            let [threads, descriptors] =
                ["process_threads", "process_open_fds"].map(|it| scrape.value(it, &[]));
            assert!(
                threads < 40.0 && descriptors < 64.0,
                "{threads}, {descriptors}"
            );
            scrape.sum("clockskew_peer_down_info", &[("reason", "resolve")]) == 500.0
        });
        known.iter().for_each(|peer| assert_measuring(&node, peer));
        assert_eq!(node.get("/-/ready").status, 200);
    });
}

#[test]
fn a_low_soft_limit_on_descriptors_is_raised() {
    let launcher = limited(&["--nofile=32:512"]);
    let node = Exporter::builder().under(launcher).start();
    assert_eq!(node.scrape().value("process_max_fds", &[]), 512.0);
}

#[test]
fn under_a_low_limit_on_descriptors_neither_clients_nor_peers_take_them_all() {
    let peer = Exporter::start("");
    let node = Exporter::builder().under(limited(&["--nofile=64"]));
    let node = node.config(peers_config([peer.peers])).start();
    let _clients = stalled_clients(&node, 100);
    node.wait_for_log("the limit of 8 HTTP connections is reached");

    // A peer that is new needs a socket now.
    let later = Exporter::start("");
    node.reload(peers_config([later.peers]));
    assert_measuring(&node, later.peers);

    let silent = [(); 100].map(|()| UdpSocket::bind("127.0.0.2:0").unwrap());
    let silent = silent.iter().map(|it| it.local_addr().unwrap());
    node.reload(peers_config(silent.chain([later.peers])) + "mesh_limit = 512");
    node.wait_for_log("too few descriptors to probe every target");
    assert_measuring(&node, later.peers);
    assert_ne!(node.get("/api/v1/status").json()["verdict"], "within");
}

#[test]
fn scrapes_are_answered_when_something_else_holds_every_descriptor() {
    let mut launcher = Command::new("bash");
    let inherit = r#"for n in {24..1023}; do eval "exec $n</dev/null"; done"#;
    let script = format!(r#"ulimit -n 1024; {inherit}; exec "$@""#);
    launcher.args(["-ec", &script, "bash"]);
    let node = Exporter::builder().under(launcher).start();
    let _clients = stalled_clients(&node, 16);
    node.wait_for_log("cannot accept HTTP connections");
    for _ in 0..3 {
        assert_eq!(node.scrape().value("clockskew_build_info", &[]), 1.0);
    }
}

#[test]
#[ignore = "needs strace and namespaces; run tests/run"]
fn without_new_threads_it_probes_what_it_knew_and_says_what_it_cannot_do() {
    isolated(|| {
        let (peer, folder, data) = (
            Exporter::start(""),
            TempDir::new().unwrap(),
            DataDirectory::new(),
        );
        let (name, list) = (
            format!("localhost:{}", peer.peers.port()),
            folder.path().join("a.yml"),
        );
        replace(&list, &format!("- targets: ['{name}']"));
        data.add("shop/orders", 1, 0);
        let scans = format!("sstables.directories = [{:?}]", data.path());
        let node = Exporter::start(&(listed_in(&list) + &scans));
        assert_measuring(&node, &name);

        let shortage = ["clockskew-expor", "peers"]
            .map(|thread| inject(&node.process, thread, "clone,clone3:error=EAGAIN"));
        let _panic = inject(&node.process, "sstable", PANIC);
        node.signal(Signal::SIGHUP);
        for problem in [
            "reload refused",
            "cannot resolve peer",
            "discovery failed",
            "restarts in 2 s",
        ] {
            let line = node.wait_for_log(problem).to_string();
            assert!(line.contains("no thread"), "{line}");
        }
        assert_measuring(&node, &name);

        drop(shortage);
        node.scrape_until("everything is back", |scrape| {
            scrape.value(DISCOVERY_UP, &[]) + scrape.value("clockskew_stored_up", &[]) == 2.0
        });
    });
}
