//! What loads, and what the user is told about what does not.

use std::fs;

use rcgen::{CertificateParams, CertifiedKey, KeyPair, SanType};
use tokio_rustls::TlsConnector;

use super::*;

const TLS: &str = "tls_server_config:\n  cert_file: server.crt\n  key_file: server.key\n";

/// Loads a file that lies beside `server.crt`, `server.key` and an unrelated `other.key`.
fn load(text: &str) -> Result<Security, SecurityError> {
    let folder = tempfile::tempdir().unwrap();
    let CertifiedKey { cert, signing_key } = self_signed();
    for (name, text) in [
        ("server.crt", cert.pem()),
        ("server.key", signing_key.serialize_pem()),
        ("other.key", KeyPair::generate().unwrap().serialize_pem()),
        ("web.yml", text.to_owned()),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    Security::load(&folder.path().join("web.yml"))
}

fn self_signed() -> CertifiedKey<KeyPair> {
    rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap()
}

#[test]
fn a_file_that_asks_for_nothing_gives_plain_http() {
    for text in [
        "",
        "# Nothing yet.\n",
        "---\n",
        "tls_server_config:\nhttp_server_config:\nbasic_auth_users:\n",
        "tls_server_config: {}\nbasic_auth_users: {}\n",
        "tls_server_config: {client_auth_type: \"\"}\n",
    ] {
        let security = load(text).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(security.scheme(), "http");
        assert!(security.0.users.is_none());
    }
}

#[test]
fn a_file_saved_on_windows_loads() {
    let text = format!("\u{feff}{}", TLS.replace('\n', "\r\n"));
    assert_eq!(load(&text).unwrap().scheme(), "https");
}

#[test]
fn the_certificate_and_key_may_be_inline() {
    let CertifiedKey { cert, signing_key } = self_signed();
    let (cert, key) = (cert.pem(), signing_key.serialize_pem());
    let text = format!("tls_server_config:\n  cert: {cert:?}\n  key: {key:?}\n");
    assert_eq!(load(&text).unwrap().scheme(), "https");
}

#[test]
fn a_mistake_is_refused_with_the_file_and_the_cause() {
    let tls = |line: &str| format!("{TLS}  {line}\n");
    let http = |line: &str| format!("http_server_config:\n  {line}\n");
    let users = |line: &str| format!("basic_auth_users:\n  {line}\n");
    for (text, cause) in [
        (
            "rate_limit:\n  burst: 20\n".into(),
            "unknown field `rate_limit`",
        ),
        (tls("cert_fle: x"), "unknown field `cert_fle`"),
        (tls("cert_fle: x"), "line 4"),
        (tls("cert: x"), "set cert or cert_file, not both"),
        (
            TLS.replace("server.crt", "gone.crt"),
            "gone.crt: No such file",
        ),
        (
            TLS.replace("server.crt", "server.key"),
            "expected certificates in PEM",
        ),
        (
            TLS.replace("server.key", "server.crt"),
            "expected a private key",
        ),
        (
            TLS.replace("server.key", "other.key"),
            "key does not belong",
        ),
        (
            TLS.replace("  key_file: server.key\n", ""),
            "key_file or key is missing",
        ),
        (
            "tls_server_config:\n  min_version: TLS13\n".into(),
            "cert_file or cert is missing",
        ),
        (tls("min_version: TLS10"), "expected `TLS12` or `TLS13`"),
        (
            tls("min_version: TLS13\n  max_version: TLS12"),
            "above max_version",
        ),
        (
            tls("cipher_suites: [TLS_RSA_WITH_RC4_128_SHA]"),
            "is not supported",
        ),
        (
            tls("curve_preferences: [CurveP521]"),
            "unknown variant `CurveP521`",
        ),
        (
            tls("client_auth_type: RequireAnyClientCert"),
            "RequireAndVerifyClientCert",
        ),
        (
            tls("client_auth_type: RequireAndVerifyClientCert"),
            "needs client_ca_file",
        ),
        (
            tls("client_ca_file: server.crt"),
            "no effect without client_auth_type",
        ),
        (tls("client_allowed_sans: [a]"), "client_allowed_sans needs"),
        (http("http2: true"), "only HTTP/1.1"),
        (http("headers: {Server: x}"), "\"Server\" cannot be set"),
        (
            http("headers: {X-Frame-Options: x}"),
            "expected deny or sameorigin",
        ),
        (
            users("alice: swordfish"),
            "\"alice\": expected a bcrypt hash",
        ),
        (users("alice:swordfish"), "basic_auth_users: expected a map"),
        (
            users("alice: a\n  alice: b"),
            "duplicate mapping key `alice`",
        ),
        (
            TLS.replace("server.key", "-----BEGIN swordfish"),
            "key_file: expected a path",
        ),
        (users("alice:"), "\"alice\": expected a bcrypt hash"),
        ("#".repeat(2 << 20), "larger than the limit"),
    ] {
        let message = load(&text).expect_err(cause).to_string();
        assert!(message.contains("web.yml: "), "{message}");
        assert!(message.contains(cause), "{message}");
        assert!(!message.contains("swordfish"), "{message}");
    }
}

#[tokio::test]
async fn the_chosen_version_cipher_suite_and_curve_are_the_ones_negotiated() {
    let CertifiedKey { cert, signing_key } = self_signed();
    let suite = "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256";
    let security = load(&format!(
        "tls_server_config: {{cert: {:?}, key: {:?}, max_version: TLS12, \
         cipher_suites: [{suite}], curve_preferences: [CurveP384]}}",
        cert.pem(),
        signing_key.serialize_pem()
    ));
    let mut roots = rustls::RootCertStore::empty();
    roots.add(cert.der().clone()).unwrap();
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let client = rustls::ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots)
        .with_no_client_auth();

    let (near, far) = tokio::io::duplex(1 << 16);
    let (client, _server) = tokio::try_join!(
        TlsConnector::from(Arc::new(client)).connect("localhost".try_into().unwrap(), near),
        security.unwrap().tls().unwrap().handshake.accept(far),
    )
    .unwrap();
    let session = client.get_ref().1;
    assert_eq!(
        session.negotiated_cipher_suite().unwrap().suite().as_str(),
        Some(suite)
    );
    let curve = session.negotiated_key_exchange_group().unwrap().name();
    assert_eq!(curve, rustls::NamedGroup::secp384r1);
}

#[test]
fn a_client_name_of_any_kind_must_match_whole() {
    let mut params =
        CertificateParams::new(["*.test", "a.example", "fd00::1"].map(String::from)).unwrap();
    params.subject_alt_names.extend([
        SanType::URI("spiffe://test/prometheus".try_into().unwrap()),
        SanType::Rfc822Name("ops@example.org".try_into().unwrap()),
    ]);
    let certificate = params.self_signed(&KeyPair::generate().unwrap()).unwrap();
    let holds = |name: &str| names::holds_any(certificate.der(), &[name.to_owned()]);
    for name in [
        "A.example",
        "fd00:0::1",
        "spiffe://test/prometheus",
        "ops@example.org",
    ] {
        assert!(holds(name), "{name}");
    }
    for name in ["a.test", "example", "fd00::2", "spiffe://test", ""] {
        assert!(!holds(name), "{name}");
    }
}
