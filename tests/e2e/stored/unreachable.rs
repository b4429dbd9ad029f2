//! Databases that are down or silent, and secrets in the wrong place.

use std::fs;
use std::net::TcpListener;

use super::*;
use crate::support::{ANY_PORT, Signal, free_address, peers_config};

/// One connection of each kind, named `cql-NAME` and `sql-NAME`.
fn connections(name: &str, address: SocketAddr) -> String {
    let pace = "interval = '200ms'\ntimeout = '300ms'";
    format!(
        "[[cassandra]]\nname = 'cql-{name}'\nnodes = ['{address}']\n{pace}\n\
        [[postgres]]\nname = 'sql-{name}'\nhost = '{}'\nport = {}\n\
        dbname = 'shop'\nuser = 'clockskew'\n{pace}\n",
        address.ip(),
        address.port(),
    )
}

#[test]
fn a_database_that_is_down_or_silent_says_so_and_probing_goes_on() {
    let silent = TcpListener::bind(ANY_PORT).unwrap();
    let peer = Exporter::start("");
    let mut exporter = Exporter::start(
        &(peers_config([peer.peers])
            + &connections("down", free_address())
            + &connections("silent", silent.local_addr().unwrap())),
    );
    for kind in ["cql", "sql"] {
        scrape_when(&exporter, &format!("{kind}-down"), "connect");
        scrape_when(&exporter, &format!("{kind}-silent"), "timeout");
    }
    exporter.scrape_until("the peer is measured", |it| it.peers("within") == 1);
    assert_eq!(exporter.get("/-/healthy").status, 200);

    exporter.signal(Signal::SIGTERM);
    assert!(exporter.process.wait().success());
}

#[test]
fn a_password_typed_into_the_configuration_is_refused_without_being_repeated() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let postgres = "[[postgres]]\nname = 'a'\ndbname = 'a'\nuser = 'a'\n";
    for config in [
        format!("{postgres}host = '127.0.0.1'\npassword = 's3cret'"),
        format!("{postgres}host = 'postgres://a:s3cret@127.0.0.1/a'"),
        "[[cassandra]]\nname = 'a'\nnodes = ['a:s3cret@127.0.0.1']".into(),
    ] {
        fs::write(&file, &config).unwrap();
        let mut check = exporter_command();
        let finished = run(check
            .args(["--config.check", "--config.file"])
            .arg(file.path()));
        assert_eq!(finished.code, Some(3), "{config}");
        assert!(!finished.stderr.contains("s3cret"), "{}", finished.stderr);
    }
}
