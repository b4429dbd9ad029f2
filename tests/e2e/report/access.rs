//! Being let in to Prometheus, and keeping the secret.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::thread;

use tempfile::TempDir;

use super::{assert_says, report};
use crate::support::{ANY_PORT, Finished, Process, free_address, run, tool};
use crate::web::authority::Authority;

const SECRET: &str = "s3cret";

#[track_caller]
fn run_in_secret(command: &mut Command) -> Finished {
    let finished = run(command.arg("--log.level=debug"));
    assert!(!format!("{finished:?}").contains(SECRET), "{finished:?}");
    finished
}

#[track_caller]
fn assert_refused(command: &mut Command, why: &str) {
    let finished = run_in_secret(command);
    assert_eq!((finished.code, &*finished.stdout), (Some(3), ""));
    assert_says(&finished.stderr, &[why]);
}

#[test]
#[ignore = "needs Prometheus"]
fn it_reads_through_tls_a_client_certificate_a_password_and_a_path_prefix() {
    let (folder, authority, address) = (TempDir::new().unwrap(), Authority::new(), free_address());
    let (server, client) = (authority.issue("127.0.0.1"), authority.issue("reader"));
    let web = format!(
        "tls_server_config:\n  cert_file: server.crt\n  key_file: server.key\n  client_ca_file: ca.crt\n  \
         client_auth_type: RequireAndVerifyClientCert\nbasic_auth_users:\n  reader: {}\n",
        bcrypt::hash(SECRET, 4).unwrap()
    );
    for (name, text) in [
        ("prometheus.yml", String::new()),
        ("web.yml", web),
        ("ca.crt", authority.certificate()),
        ("server.crt", server.certificate),
        ("server.key", server.key),
        ("client.crt", client.certificate),
        ("client.key", client.key),
        // As Notepad saves it.
        ("password", format!("\u{feff}{SECRET}\r\n")),
        ("wrong", format!("not {SECRET}")),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let mut prometheus = Process::spawn(
        tool("prometheus")
            .current_dir(&folder)
            .args(["--config.file=prometheus.yml", "--storage.tsdb.path=data"])
            .args([
                "--web.config.file=web.yml",
                "--web.route-prefix=/under/here",
            ])
            .arg(format!("--web.listen-address={address}")),
    );
    let url = format!("https://{address}/under/here/");
    let read = |url: &str, flags: &[&str]| {
        let mut command = report(url, flags);
        command
            .current_dir(&folder)
            .arg("--prometheus.username=reader");
        command.args([
            "--prometheus.cert-file=client.crt",
            "--prometheus.key-file=client.key",
        ]);
        command
    };
    let (ca, password) = (
        "--prometheus.ca-file=ca.crt",
        "--prometheus.password-file=password",
    );

    // It scrapes nothing, and only a reader that was let in can learn that.
    let is_let_in = |command: &mut Command| run_in_secret(command).stdout.contains("holds no data");
    prometheus.wait_for("the report is let in", |_| {
        is_let_in(&mut read(&url, &[ca, password])).then_some(())
    });
    assert!(is_let_in(
        read(&url, &[ca]).env("CLOCKSKEW_PROMETHEUS_PASSWORD", SECRET)
    ));

    assert_refused(&mut read(&url, &[password]), "certificate");
    assert_refused(
        &mut read(&url, &[ca, "--prometheus.password-file=wrong"]),
        "401",
    );
    assert_refused(
        &mut read(&format!("https://{address}"), &[ca, password]),
        "path prefix",
    );
    assert_refused(
        &mut read(&url, &[password, "--prometheus.ca-file=password"]),
        "not the PEM data",
    );
    assert_refused(
        &mut report(&address.to_string(), &[]),
        "begin the URL with https://",
    );
}

/// Prometheus checks no tokens itself, so this stands in for a proxy that quotes what it refuses.
#[test]
fn a_token_is_sent_and_never_repeated() {
    let listener = TcpListener::bind(ANY_PORT).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let proxy = thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let sent = head
            .into_iter()
            .find(|line| line.starts_with("authorization:"))
            .unwrap();
        let body =
            serde_json::json!({"status": "error", "error": format!("\x1b[2J{sent}")}).to_string();
        write!(
            stream,
            "HTTP/1.1 403 Forbidden\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
        sent
    });
    assert_refused(
        report(&url, &[]).env("CLOCKSKEW_PROMETHEUS_TOKEN", format!("{SECRET}\n")),
        "403 Forbidden:  [2Jauthorization: Bearer <secret>",
    );
    assert_eq!(
        proxy.join().unwrap(),
        format!("authorization: Bearer {SECRET}")
    );
}

#[test]
fn a_mistake_is_named_and_a_misplaced_secret_is_not() {
    let address = free_address().to_string();
    let url = format!("http://reader:{SECRET}@{address}");
    assert_refused(&mut report(&url, &[]), "--prometheus.password-file");
    for (flag, why) in [
        (
            format!("--prometheus.username=reader:{SECRET}"),
            "only the name",
        ),
        (
            "--prometheus.username=reader".into(),
            "needs --prometheus.password-file",
        ),
        (format!("--prometheus.token-file={SECRET}"), "cannot read"),
        ("--prometheus.token-file=/dev/null".into(), "is empty"),
        (
            "--prometheus.ca-file=ca.crt".into(),
            "does not begin with https://",
        ),
        ("--since=2026-03-01 12:00".into(), "with its offset"),
        ("--since=24".into(), "such as 24h"),
        ("--since=7d".into(), "Connection refused"),
    ] {
        assert_refused(&mut report(&address, &[&flag]), why);
    }
}
