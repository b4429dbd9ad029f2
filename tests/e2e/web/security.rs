//! `--web.config.file`: TLS, client certificates and passwords.

use std::fs;

use tempfile::TempDir;
use ureq::Agent;

use super::authority::{Authority, Identity};
use crate::support::{
    Exporter, Prometheus, Signal, exporter_command, http, run, wait_for, wait_until,
};

const TLS: &str = "tls_server_config:\n  cert_file: server.crt\n  key_file: server.key\n";
const MUTUAL: &str = "  client_ca_file: ca.crt\n  client_auth_type: RequireAndVerifyClientCert\n";

/// The user `alice`, with the `$2y$` kind of hash that `htpasswd` makes.
pub fn user(password: &str) -> String {
    let hash = bcrypt::hash_with_result(password, 4).unwrap();
    let hash = hash.format_for_version(bcrypt::Version::TwoY);
    format!("basic_auth_users:\n  alice: {hash}\n")
}

/// An exporter whose web configuration lies beside `ca.crt`, `server.crt` and `server.key`.
struct Guarded {
    exporter: Exporter,
    authority: Authority,
    folder: TempDir,
}

impl Guarded {
    fn start(web_config: &str) -> Self {
        let (authority, folder) = (Authority::new(), TempDir::new().unwrap());
        save(&folder, "server", &authority.issue("127.0.0.1"));
        fs::write(folder.path().join("ca.crt"), authority.certificate()).unwrap();
        let file = folder.path().join("web.yml");
        fs::write(&file, web_config).unwrap();
        let exporter = Exporter::builder()
            .arg("--web.config.file")
            .arg(file)
            .start();
        Self {
            exporter,
            authority,
            folder,
        }
    }

    fn reload(&self, web_config: &str) {
        fs::write(self.folder.path().join("web.yml"), web_config).unwrap();
        self.exporter.signal(Signal::SIGHUP);
    }

    /// The status of a scrape, if there is an answer. `origin` is what comes before the host.
    fn status(&self, client: &Agent, origin: &str) -> Option<u16> {
        let url = format!("{origin}{}/metrics", self.exporter.web);
        let mut response = client.get(url).call().ok()?;
        // Only a connection that was read to the end is used again.
        response.body_mut().read_to_vec().ok()?;
        Some(response.status().as_u16())
    }
}

fn save(folder: &TempDir, name: &str, identity: &Identity) {
    for (extension, text) in [("crt", &identity.certificate), ("key", &identity.key)] {
        fs::write(folder.path().join(format!("{name}.{extension}")), text).unwrap();
    }
}

#[test]
#[ignore = "needs Prometheus; run tests/run"]
fn prometheus_scrapes_only_with_the_right_certificate_and_password() {
    let allowed = "  client_allowed_sans: [prometheus.test]\n";
    let guarded = Guarded::start(&[TLS, MUTUAL, allowed, &user("pass: wörd")].concat());
    let Guarded {
        exporter,
        authority,
        folder,
    } = &guarded;
    save(folder, "right", &authority.issue("prometheus.test"));
    save(folder, "misnamed", &authority.issue("laptop.test"));
    save(
        folder,
        "foreign",
        &Authority::new().issue("prometheus.test"),
    );

    // The scheme, the client certificate, the password, and the error that Prometheus shows.
    let jobs = [
        ("https", Some("right"), "pass: wörd", ""),
        ("https", Some("right"), "wrong", "401"),
        ("https", Some("misnamed"), "pass: wörd", "403"),
        ("https", Some("foreign"), "pass: wörd", "Get \""),
        ("https", None, "pass: wörd", "Get \""),
        ("http", None, "pass: wörd", "400"),
    ];
    let (target, folder) = (exporter.web, folder.path().display());
    let mut config = "global: {scrape_interval: 2s}\nscrape_configs:\n".to_owned();
    for (job, (scheme, certificate, password, _)) in jobs.iter().enumerate() {
        let identity = certificate.map_or(String::new(), |name| {
            format!(", cert_file: {folder}/{name}.crt, key_file: {folder}/{name}.key")
        });
        config += &format!(
            "- job_name: '{job}'
  scheme: {scheme}
  tls_config: {{ca_file: {folder}/ca.crt{identity}}}
  basic_auth: {{username: alice, password: '{password}'}}
  static_configs: [targets: ['{target}']]\n"
        );
    }
    let prometheus = Prometheus::start(&config);

    prometheus.wait_for("clockskew_build_info");
    for (job, (.., expected)) in jobs.iter().enumerate() {
        let job = job.to_string();
        wait_for(&format!("job {job} reports {expected:?}"), || {
            let targets = prometheus.api("targets", &[]);
            let mut targets = targets["activeTargets"].as_array()?.iter();
            let target = targets.find(|target| target["scrapePool"] == job)?;
            let (health, error) = (&target["health"], target["lastError"].as_str()?);
            let wanted = if expected.is_empty() { "up" } else { "down" };
            (health == wanted && error.contains(expected)).then_some(())
        });
    }
    let scraped = prometheus.query("clockskew_build_info");
    assert_eq!(
        Vec::from_iter(scraped.iter().map(|it| it.label("job"))),
        ["0"]
    );
}

#[test]
fn a_password_guards_every_route_and_headers_are_added_to_every_answer() {
    let headers = "http_server_config:\n  headers:\n    X-Frame-Options: deny\n";
    let guarded = Guarded::start(&(user("secret") + headers));
    for path in [
        "/",
        "/metrics",
        "/api/v1/status",
        "/-/healthy",
        "/-/ready",
        "/other",
    ] {
        let response = guarded.exporter.get(path);
        assert_eq!(response.status, 401, "{path}");
        assert!(
            response
                .header("www-authenticate")
                .unwrap()
                .starts_with("Basic")
        );
        assert_eq!(response.header("x-frame-options"), Some("deny"));
    }
    // In this order, the wrong ones come after the right one has been remembered.
    let client = http::agent();
    for (login, expected) in [
        ("alice:secret", 200),
        ("alice:secre", 401),
        ("alice:", 401),
        ("bob:secret", 401),
    ] {
        assert_eq!(
            guarded.status(&client, &format!("http://{login}@")),
            Some(expected),
            "{login}"
        );
    }
}

#[test]
fn an_optional_client_certificate_is_still_verified() {
    let optional = MUTUAL.replace("RequireAndVerifyClientCert", "VerifyClientCertIfGiven");
    let guarded = Guarded::start(&[TLS, &optional].concat());
    let (own, foreign) = (
        guarded.authority.issue("a.test"),
        Authority::new().issue("a.test"),
    );
    let statuses = [None, Some(&own), Some(&foreign)]
        .map(|identity| guarded.status(&guarded.authority.client(identity), "https://"));
    assert_eq!(statuses, [Some(200), Some(200), None]);
}

#[test]
fn a_reload_takes_access_from_an_open_connection_and_a_bad_file_changes_nothing() {
    let guarded = Guarded::start(&user("old"));
    let client = guarded.authority.client(None);
    assert_eq!(guarded.status(&client, "http://alice:old@"), Some(200));

    guarded.reload(&user("new"));
    guarded.exporter.wait_for_log("configuration reloaded");
    assert_ne!(guarded.status(&client, "http://alice:old@"), Some(200));
    assert_eq!(guarded.status(&client, "http://alice:new@"), Some(200));

    guarded.reload("basic_auth_user:\n");
    guarded
        .exporter
        .wait_for_log("unknown field `basic_auth_user`");
    assert_eq!(guarded.status(&client, "http://"), Some(401));
    assert_eq!(guarded.status(&client, "http://alice:new@"), Some(200));

    guarded.reload(TLS);
    wait_until("TLS is on", || {
        guarded.status(&client, "https://") == Some(200)
    });
    assert_eq!(guarded.status(&http::agent(), "http://"), Some(400));
}

#[test]
fn a_renewed_certificate_is_served_without_a_signal_once_its_key_has_come_too() {
    let guarded = Guarded::start(TLS);
    let successor = Authority::new();
    let renewed = successor.issue("127.0.0.1");
    let served =
        |authority: &Authority| guarded.status(&authority.client(None), "https://") == Some(200);

    fs::write(
        guarded.folder.path().join("server.crt"),
        &renewed.certificate,
    )
    .unwrap();
    guarded
        .exporter
        .wait_for_log("keeping the old TLS certificates");
    assert!(served(&guarded.authority) && !served(&successor));

    save(&guarded.folder, "server", &renewed);
    wait_until("the new certificate is served", || served(&successor));
}

#[test]
fn an_unsupported_key_stops_both_the_check_and_the_start() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("web.yml");
    fs::write(&file, "rate_limit:\n  burst: 20\n").unwrap();
    let listen = [
        "--web.listen-address=127.0.0.1:0",
        "--peers.listen-address=127.0.0.1:0",
    ];
    for flags in [&["--config.check"][..], &listen] {
        let finished = run(exporter_command()
            .args(flags)
            .arg("--web.config.file")
            .arg(&file));
        assert_ne!(finished.code, Some(0));
        assert!(
            finished
                .stderr
                .contains("web.yml: unknown field `rate_limit`"),
            "{finished:?}"
        );
    }
}
