//! `tls_server_config` turned into a rustls server.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, anyhow, bail, ensure};
use rustls::crypto::{CryptoProvider, aws_lc_rs};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use rustls::{
    RootCertStore, ServerConfig, ServerConnection, SupportedCipherSuite, SupportedProtocolVersion,
};
use tokio_rustls::TlsAcceptor;

use super::file::{ClientAuth, Curve, Tls, Version};
use super::{MAX_FILE_BYTES, names};
use crate::input::read_text;

/// The text of the certificates and the key, whether inline or from files.
#[derive(Default, PartialEq)]
pub struct Pems {
    cert: Option<String>,
    key: Option<String>,
    client_ca: Option<String>,
}

impl Pems {
    /// Relative paths start from the directory of `config_file`.
    pub fn read(tls: &Tls, config_file: &Path) -> anyhow::Result<Self> {
        let read = |key, inline: &Option<String>, file: &Option<PathBuf>| match (inline, file) {
            (Some(_), Some(_)) => bail!("tls_server_config: set {key} or {key}_file, not both"),
            (None, Some(file)) if file.to_string_lossy().contains("-----BEGIN") => {
                bail!("tls_server_config: {key}_file: expected a path; PEM text goes in {key}")
            }
            (None, Some(file)) => {
                let path = config_file.with_file_name("").join(file);
                let place = || format!("tls_server_config: {key}_file: {}", path.display());
                read_text(&path, MAX_FILE_BYTES)
                    .map(Some)
                    .with_context(place)
            }
            (inline, None) => Ok(inline.clone()),
        };
        Ok(Self {
            cert: read("cert", &tls.cert, &tls.cert_file)?,
            key: read("key", &tls.key, &tls.key_file)?,
            client_ca: read("client_ca", &tls.client_ca, &tls.client_ca_file)?,
        })
    }
}

pub struct Acceptor {
    pub handshake: TlsAcceptor,
    allowed_names: Vec<String>,
}

impl Acceptor {
    /// Whether `client_allowed_sans` lets in a client that has completed the handshake.
    pub fn admits(&self, session: &ServerConnection) -> bool {
        let certificate = session.peer_certificates().and_then(<[_]>::first);
        self.allowed_names.is_empty()
            || certificate.is_some_and(|it| names::holds_any(it, &self.allowed_names))
    }
}

/// `None` if nothing asks for TLS.
pub fn acceptor(tls: &Tls, pems: &Pems) -> anyhow::Result<Option<Acceptor>> {
    if *tls == Tls::default() {
        return Ok(None);
    }
    let chain = pems.cert.as_ref().context("cert_file or cert is missing")?;
    let chain = certificates(chain).context("cert_file or cert")?;
    let key = pems.key.as_ref().context("key_file or key is missing")?;
    let key = PrivateKeyDer::from_pem_slice(key.as_bytes()).map_err(|_| {
        anyhow!("key_file or key: expected a private key in PEM format, without a passphrase")
    })?;

    let provider = Arc::new(provider(tls)?);
    let mut config = ServerConfig::builder_with_provider(provider.clone())
        .with_protocol_versions(&versions(tls)?)?
        .with_client_cert_verifier(client_verifier(tls, pems, provider)?)
        .with_single_cert(chain, key)
        .map_err(|error| match error {
            rustls::Error::InconsistentKeys(_) => {
                anyhow!("the key does not belong to the first certificate")
            }
            error => anyhow!(error).context("cannot use the certificate and key"),
        })?;
    config.ignore_client_order = tls.prefer_server_cipher_suites.unwrap_or(true);
    config.alpn_protocols = vec![b"http/1.1".into(), b"http/1.0".into()];
    Ok(Some(Acceptor {
        handshake: Arc::new(config).into(),
        allowed_names: tls.client_allowed_sans.clone(),
    }))
}

fn certificates(pem: &str) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let all: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem.as_bytes()).collect();
    all.ok()
        .filter(|all| !all.is_empty())
        .context("expected certificates in PEM format")
}

fn client_verifier(
    tls: &Tls,
    pems: &Pems,
    provider: Arc<CryptoProvider>,
) -> anyhow::Result<Arc<dyn ClientCertVerifier>> {
    ensure!(
        tls.client_allowed_sans.is_empty()
            || tls.client_auth_type == ClientAuth::RequireAndVerifyClientCert,
        "client_allowed_sans needs client_auth_type: RequireAndVerifyClientCert"
    );
    let pem = match (tls.client_auth_type, &pems.client_ca) {
        (ClientAuth::NoClientCert, None) => return Ok(WebPkiClientVerifier::no_client_auth()),
        (ClientAuth::NoClientCert, Some(_)) => {
            bail!("a client CA has no effect without client_auth_type: RequireAndVerifyClientCert")
        }
        (_, None) => bail!("client_auth_type needs client_ca_file or client_ca"),
        (_, Some(pem)) => pem,
    };
    let mut roots = RootCertStore::empty();
    certificates(pem)
        .and_then(|all| Ok(all.into_iter().try_for_each(|ca| roots.add(ca))?))
        .context("client_ca_file or client_ca")?;
    let mut verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider);
    if tls.client_auth_type == ClientAuth::VerifyClientCertIfGiven {
        verifier = verifier.allow_unauthenticated();
    }
    Ok(verifier.build()?)
}

fn versions(tls: &Tls) -> anyhow::Result<Vec<&'static SupportedProtocolVersion>> {
    let allowed =
        tls.min_version.unwrap_or(Version::Tls12)..=tls.max_version.unwrap_or(Version::Tls13);
    ensure!(!allowed.is_empty(), "min_version is above max_version");
    let all = [
        (Version::Tls13, &rustls::version::TLS13),
        (Version::Tls12, &rustls::version::TLS12),
    ];
    Ok(all
        .into_iter()
        .filter_map(|(name, version)| allowed.contains(&name).then_some(version))
        .collect())
}

fn provider(tls: &Tls) -> anyhow::Result<CryptoProvider> {
    let mut provider = aws_lc_rs::default_provider();
    if !tls.cipher_suites.is_empty() {
        let chosen = tls.cipher_suites.iter().map(|name| cipher_suite(name));
        let mut chosen = chosen.collect::<anyhow::Result<Vec<_>>>()?;
        // As in Go, the list restricts TLS 1.2 only.
        chosen.retain(|suite| suite.tls13().is_none());
        provider
            .cipher_suites
            .retain(|suite| suite.tls13().is_some());
        provider.cipher_suites.extend(chosen);
    }
    if !tls.curve_preferences.is_empty() {
        let groups = tls.curve_preferences.iter().map(|curve| match curve {
            Curve::P256 => aws_lc_rs::kx_group::SECP256R1,
            Curve::P384 => aws_lc_rs::kx_group::SECP384R1,
            Curve::X25519 => aws_lc_rs::kx_group::X25519,
            Curve::X25519MlKem768 => aws_lc_rs::kx_group::X25519MLKEM768,
        });
        provider.kx_groups = groups.collect();
    }
    Ok(provider)
}

fn cipher_suite(name: &str) -> anyhow::Result<SupportedCipherSuite> {
    let iana_name =
        |suite: &SupportedCipherSuite| format!("{:?}", suite.suite()).replace("TLS13_", "TLS_");
    let all = aws_lc_rs::ALL_CIPHER_SUITES;
    all.iter()
        .copied()
        .find(|suite| iana_name(suite) == name)
        .with_context(|| {
            let names: Vec<_> = all.iter().map(iana_name).collect();
            format!(
                "cipher_suites: {name:?} is not supported, expected one of {}",
                names.join(", ")
            )
        })
}
