//! Handshakes in memory. `tests/e2e/stored/tls.rs` has real servers and their guides' certificates.

use std::fs;

use rcgen::{KeyPair, generate_simple_self_signed};
use rustls::version::{TLS12, TLS13};
use rustls::{ClientConnection, Connection, ServerConfig, ServerConnection};
use tempfile::TempDir;

use super::*;

type Identity = rcgen::CertifiedKey<KeyPair>;

fn identity() -> Identity {
    generate_simple_self_signed([]).unwrap()
}

fn pinning(contents: impl AsRef<[u8]>) -> Result<ClientConfig, ScanFailure> {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("pins");
    fs::write(&path, contents).unwrap();
    let settings = TlsSettings {
        pinned_file: Some(path),
        ..TlsSettings::default()
    };
    settings.load()
}

fn pass(from: &mut Connection, to: &mut Connection) -> Result<(), rustls::Error> {
    let mut bytes = Vec::new();
    from.write_tls(&mut bytes).unwrap();
    let mut rest = &bytes[..];
    while !rest.is_empty() {
        to.read_tls(&mut rest).unwrap();
    }
    to.process_new_packets().map(drop)
}

/// With a server that shows one certificate and signs with one key, in both versions of TLS.
fn handshakes(client: &ClientConfig, shown: &Identity, held: &Identity) -> [Option<String>; 2] {
    [&TLS12, &TLS13].map(|version| {
        let provider = Arc::new(aws_lc_rs::default_provider());
        let key = PrivateKeyDer::try_from(held.signing_key.serialize_der()).unwrap();
        let key = provider.key_provider.load_private_key(key).unwrap();
        let identity = CertifiedKey::new(vec![shown.cert.der().clone()], key);
        let server = ServerConfig::builder_with_provider(provider)
            .with_protocol_versions(&[version])
            .unwrap()
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(SingleCertAndKey::from(identity)));
        let client = ClientConnection::new(client.clone().into(), "db.test".try_into().unwrap());
        let mut client = Connection::from(client.unwrap());
        let mut server = Connection::from(ServerConnection::new(server.into()).unwrap());
        let outcome = (0..2).try_for_each(|_| {
            pass(&mut client, &mut server)?;
            pass(&mut server, &mut client)
        });
        assert_eq!(outcome.is_err(), client.is_handshaking());
        outcome.err().map(|error| refusal(&error).message)
    })
}

#[test]
fn only_a_server_that_holds_a_pinned_key_gets_through() {
    let [first, second, other] = [(); 3].map(|()| identity());
    let client = pinning(first.cert.pem() + &second.cert.pem()).unwrap();
    for pinned in [&first, &second] {
        assert_eq!(handshakes(&client, pinned, pinned), [None, None]);
    }
    for failure in handshakes(&client, &other, &other) {
        assert!(failure.unwrap().contains("is not in tls.pinned_file"));
    }
    // Certificates are public, so showing one proves nothing.
    for failure in handshakes(&client, &first, &other) {
        assert!(failure.unwrap().contains("BadSignature"));
    }
}

#[test]
fn a_pin_outlasts_a_renewal_with_the_same_key() {
    let mut server = identity();
    let client = pinning(server.cert.pem()).unwrap();
    let renewal = rcgen::CertificateParams::new(["renamed.test".into()]).unwrap();
    server.cert = renewal.self_signed(&server.signing_key).unwrap();
    assert_eq!(handshakes(&client, &server, &server), [None, None]);
}

#[test]
fn a_certificate_is_read_however_it_was_saved() {
    let server = identity();
    let pem = server.cert.pem();
    let from_windows = format!("\u{feff}{}", pem.replace('\n', "\r\n"));
    let with_key = server.signing_key.serialize_pem() + &pem;
    for saved in [
        &server.cert.der()[..],
        from_windows.as_bytes(),
        with_key.as_bytes(),
    ] {
        let client = pinning(saved).unwrap();
        assert_eq!(handshakes(&client, &server, &server), [None, None]);
    }
}

#[test]
fn a_file_that_pins_nothing_is_refused() {
    let damaged = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    let keystore = b"\xfe\xed\xfe\xed\0\0\0\x02";
    for contents in [&b""[..], keystore, damaged.as_bytes()] {
        assert_eq!(pinning(contents).unwrap_err().reason, ScanReason::Config);
    }
}

#[test]
fn a_pin_beside_an_authority_or_a_name_is_refused_rather_than_half_applied() {
    for other in ["ca_file = 'ca.pem'", "server_name = 'db.test'"] {
        let settings: TlsSettings = toml::from_str(&format!("pinned_file = 'a'\n{other}")).unwrap();
        assert!(settings.validate().is_err());
    }
}

#[test]
fn a_client_certificate_with_another_key_is_refused() {
    let folder = TempDir::new().unwrap();
    let [cert_file, key_file] = ["cert", "key"].map(|name| folder.path().join(name));
    fs::write(&cert_file, identity().cert.pem()).unwrap();
    fs::write(&key_file, identity().signing_key.serialize_pem()).unwrap();
    let failure = read_identity(&cert_file, &key_file, &aws_lc_rs::default_provider());
    assert!(failure.unwrap_err().message.contains("does not belong"));
}
