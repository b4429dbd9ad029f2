//! The file and the flags, when the exporter starts.

use std::fs;
use std::net::{TcpListener, UdpSocket};

use tempfile::TempDir;

use crate::support::{
    ANY_PORT, Exporter, Finished, Metrics, exporter_command, free_address, peers_config,
    repository, run, succeed,
};

const ANY_PORTS: [&str; 2] = [
    "--web.listen-address=127.0.0.1:0",
    "--peers.listen-address=127.0.0.1:0",
];

/// Runs the binary to its end, in a folder where `c.toml` is the configuration.
fn run_with(config: &str, args: &[&str]) -> Finished {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("c.toml"), config).unwrap();
    let mut command = exporter_command();
    command.current_dir(&folder).args(args);
    run(command.arg("--config.file=c.toml"))
}

#[track_caller]
fn assert_refused(finished: Finished, message: &str) {
    let expected = format!("error: {message}");
    assert!(finished.stderr.starts_with(&expected), "{finished:?}");
    assert_eq!((finished.code, finished.stdout.as_str()), (Some(3), ""));
}

#[test]
fn a_wrong_setting_stops_every_command_with_its_file_line_and_key() {
    #[rustfmt::skip]
    let cases = [
        ("[peers]\n\nintervall = '1s'", "3: peers.intervall: unknown key, expected one of `listen`"),
        ("[ntp]\ninterval = 16", "2: ntp.interval: expected a duration with a unit"),
        ("# none\r\nbudget = '0ms'\r\n", "2: budget: expected a duration above zero"),
        ("[peers]\ntargets = [\n'127.0.0.256']", "3: peers.targets[0]: expected one host name"),
        ("[web]\nlisten = '9100'", "2: web.listen: expected an IP address and port"),
        ("[peers]\nkey_file = 'keys'", "2: peers.key_file: keys: No such file"),
    ];
    for (config, message) in cases {
        for args in [&ANY_PORTS[..], &["--config.check"], &["check"]] {
            assert_refused(run_with(config, args), &format!("c.toml:{message}"));
        }
    }
}

#[test]
fn a_wrong_flag_is_named_with_what_was_expected() {
    for (flag, expected) in [
        ("--budget=5", "expected a duration with a unit"),
        ("--budget=-5ms", "expected a duration above zero"),
        ("--peer=127.0.0.1:0", "expected a port"),
        ("--ntp=ntp://127.0.0.1", "not a URL"),
        ("--web.listen-address=9100", "expected an IP address"),
    ] {
        let finished = run_with("", &["--config.check", flag]);
        let (name, _) = flag.split_once('=').unwrap();
        assert!(finished.stderr.contains(name), "{finished:?}");
        assert!(finished.stderr.contains(expected), "{finished:?}");
        assert_refused(finished, "invalid value");
    }
}

#[test]
fn a_missing_file_is_not_taken_for_an_empty_one() {
    let flags = ["--config.check", "--config.file=/nonexistent/c.toml"];
    let finished = run(exporter_command().args(flags));
    assert_refused(finished, "/nonexistent/c.toml: No such file");
}

#[test]
fn a_port_in_use_is_blamed_on_the_setting_that_chose_it() {
    let tcp = TcpListener::bind(ANY_PORT).unwrap();
    let udp = UdpSocket::bind(ANY_PORT).unwrap();
    let (web, peers) = (tcp.local_addr().unwrap(), udp.local_addr().unwrap());
    let config = format!("[web]\nlisten = '{web}'\n[peers]\nlisten = '{peers}'");
    let [any_web, any_peers] = ANY_PORTS;
    let taken = "expected a free port, but cannot listen on";

    let message = format!("c.toml:2: web.listen: {taken} TCP {web}");
    assert_refused(run_with(&config, &[any_peers]), &message);
    let message = format!("c.toml:4: peers.listen: {taken} UDP {peers}");
    assert_refused(run_with(&config, &[any_web]), &message);
    let flag = format!("--web.listen-address={web}");
    let message = format!("--web.listen-address: {taken} TCP {web}");
    assert_refused(run_with("", &[&flag, any_peers]), &message);
}

#[test]
fn checking_the_configuration_binds_and_sends_nothing() {
    let taken = UdpSocket::bind(ANY_PORT).unwrap();
    let at = taken.local_addr().unwrap();
    let config = format!(
        "ntp.servers = ['{at}']\n{}listen = '{at}'\ndns = [{{ name = 'a.test', name_server = '{at}' }}]",
        peers_config([at])
    );
    let finished = run_with(&config, &["--config.check"]);

    assert_eq!(finished.code, Some(0), "{finished:?}");
    assert_eq!(finished.stdout, "The configuration is valid.\n");
    taken.set_nonblocking(true).unwrap();
    assert!(taken.recv(&mut [0; 512]).is_err());
}

#[test]
fn the_example_configuration_is_valid() {
    let mut command = exporter_command();
    command.args(["--config.check", "--config.file"]);
    succeed(command.arg(repository("config/clockskew.toml")));
}

#[test]
fn input_past_a_limit_is_refused_with_the_limit() {
    let check = |config: &str| run_with(config, &["--config.check"]);
    let targets = format!("[peers]\ntargets = [{}]", "'a',".repeat(100_001));
    let message = "c.toml:2: peers.targets: expected at most 100000 entries";
    assert_refused(check(&targets), message);
    let message = "c.toml:66: peers.dns: expected at most 64 entries";
    let names = "\n".repeat(65) + &"[[peers.dns]]\nname = 'a'\n".repeat(65);
    assert_refused(check(&names), message);

    // An endless file shows that reading stops at the limit.
    let message = "c.toml:1: peers.key_file: /dev/zero: larger than the limit of 65536 bytes";
    assert_refused(check("peers.key_file = '/dev/zero'"), message);
    let endless = run(exporter_command().args(["--config.check", "--config.file=/dev/zero"]));
    assert_refused(endless, "/dev/zero: larger than the limit of 4194304 bytes");
}

#[test]
fn a_file_typed_loosely_and_saved_on_windows_measures_its_peer() {
    let peer = Exporter::start("");
    let port = peer.peers.port();
    let node = Exporter::start(&format!(
        "\u{feff}budget  =  \" 0.5 S \"\r\n\r\n  [ peers ]\r\n\ttargets = [ ' LocalHost:{port} ', ]\r\n\
         interval = '200 ms' # fast\r\n"
    ));

    let scrape = node.scrape_until("the peer is measured", |it| it.peers("within") == 1);
    let name = format!("localhost:{port}");
    assert_eq!(scrape.peer("clockskew_peer_up", name), Some(1.0));
    assert_eq!(scrape.value("clockskew_budget_seconds", &[]), 0.5);
}

#[test]
fn flags_override_the_file_even_after_a_reload() {
    let [in_file, first, second] = [(); 3].map(|()| free_address());
    let config = |server| {
        let peers = peers_config([in_file]);
        format!("budget = '1ms'\nntp.servers = ['{server}']\n{peers}listen = '{in_file}'")
    };
    let node = Exporter::builder()
        .config(config(first))
        .arg("--budget=500us")
        .arg(format!("--peer={first}, {second}"))
        .start();
    node.reload(config(second));

    let scrape = node.scrape_until("the new server and both peers are tried", |it| {
        let server = it.get("clockskew_ntp_up", &[("server", &second.to_string())]);
        server.is_some() && it.peers("down") == 2
    });
    assert_ne!(node.peers, in_file);
    assert_eq!(scrape.value("clockskew_budget_seconds", &[]), 0.0005);
    assert_eq!(scrape.peer("clockskew_peer_up", in_file), None);
}
