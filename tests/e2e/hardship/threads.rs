//! Threads that panic, fail or block, and what a service manager hears of it.

use std::iter;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};

use tempfile::TempDir;

use super::{PROBES, assert_measuring};
use crate::stored::data_directory::DataDirectory;
use crate::support::faults::{PANIC, inject};
use crate::support::{Exporter, Metrics, Signal, isolated, peers_config, wait_until};

/// The socket that systemd would listen on.
struct Manager(UnixDatagram);

impl Manager {
    fn at(address: &SocketAddr) -> Self {
        let socket = UnixDatagram::bind_addr(address).unwrap();
        socket.set_nonblocking(true).unwrap();
        Self(socket)
    }

    fn messages(&self) -> Vec<String> {
        let receive = || {
            let mut bytes = [0; 64];
            let length = self.0.recv(&mut bytes).ok()?;
            Some(String::from_utf8_lossy(&bytes[..length]).into_owned())
        };
        iter::from_fn(receive).collect()
    }

    #[track_caller]
    fn wait_for(&self, message: &str) {
        wait_until(message, || self.messages().iter().any(|it| it == message));
    }
}

#[test]
#[ignore = "needs strace and namespaces; run tests/run"]
fn a_scan_or_discovery_that_panics_is_reported_and_restarted() {
    isolated(|| {
        let ([peer, later], data) = ([(); 2].map(|()| Exporter::start("")), DataDirectory::new());
        data.add("shop/orders", 1, 0);
        let scans = format!("[sstables]\ndirectories = [{:?}]", data.path());
        let node = Exporter::start(&(peers_config([peer.peers]) + &scans));
        let scanned =
            || node.scrape_until("it scans", |it| it.value("clockskew_stored_up", &[]) == 1.0);

        scanned();
        let _strace = inject(&node.process, "sstable", PANIC);
        node.scrape_until("the scan is down", |scrape| {
            scrape.sum("clockskew_stored_down_info", &[("reason", "internal")]) == 1.0
        });
        assert_eq!(
            node.wait_for_log("a bug in the exporter")["thread"],
            "sstable"
        );
        assert_eq!(node.get("/-/healthy").status, 200);
        scanned();

        let _strace = inject(&node.process, "peers", PANIC);
        node.scrape_until("both are counted", |it| {
            it.value("clockskew_panics_total", &[]) == 2.0
        });
        node.reload(peers_config([later.peers]));
        assert_measuring(&node, later.peers);
    });
}

#[test]
#[ignore = "needs strace and namespaces; run tests/run"]
fn losing_the_prober_or_the_responder_ends_the_process_with_a_failure() {
    isolated(|| {
        for (thread, call) in [("prober", "epoll_wait"), ("responder", "recvmmsg")] {
            let mut node = Exporter::start("");
            let _strace = inject(&node.process, thread, &format!("{call}:error=EIO"));
            assert_eq!(node.process.wait().code(), Some(1));
            node.wait_for_log(&format!("the {thread} stopped: Input/output error"));
        }
    });
}

#[test]
#[ignore = "needs strace and namespaces; run tests/run"]
fn a_blocked_prober_starves_the_watchdog_while_scrapes_show_its_peers_as_down() {
    isolated(|| {
        let manager = Manager::at(&SocketAddr::from_abstract_name("manager").unwrap());
        let peer = Exporter::start("");
        let node = Exporter::builder()
            .env("NOTIFY_SOCKET", "@manager")
            .env("WATCHDOG_USEC", "200000")
            .config(peers_config([peer.peers]))
            .start();
        peer.reload(peers_config([node.peers]));
        manager.wait_for("READY=1");

        for call in ["sendto", "recvmmsg", "clock_adjtime"] {
            assert_measuring(&node, peer.peers);
            manager.wait_for("WATCHDOG=1");
            let _strace = inject(&node.process, "prober", &format!("{call}:delay_enter=600s"));
            node.scrape_until("nothing passes for measured", |it| it.peers("down") == 1);
            peer.check_while(PROBES, 16, |_| drop(manager.messages()));
            peer.check_while(PROBES, 16, |_| assert_eq!(manager.messages(), [""; 0]));
        }
    });
}

#[test]
fn a_service_manager_hears_of_start_and_stop_and_holds_nothing_up_by_not_listening() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("notify");
    let manager = Manager::at(&SocketAddr::from_pathname(&path).unwrap());
    let other_service = UnixDatagram::unbound().unwrap();
    other_service.set_nonblocking(true).unwrap();
    while other_service.send_to(b"", &path).is_ok() {}

    let peer = Exporter::start("");
    let node = Exporter::builder().env("NOTIFY_SOCKET", &path);
    let mut node = node.config(peers_config([peer.peers])).start();
    assert_measuring(&node, peer.peers);
    manager.wait_for("READY=1");
    node.signal(Signal::SIGTERM);
    assert_eq!(node.process.wait().code(), Some(0));
    assert_eq!(manager.messages(), ["STOPPING=1"]);
}
