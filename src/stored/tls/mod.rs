//! TLS to a database. The server is always verified: by an authority, or by its pinned key.

mod authorities;
mod pins;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::ServerCertVerifier;
use rustls::crypto::{CryptoProvider, aws_lc_rs};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{CertificateError, ClientConfig, RootCertStore};
use serde::Deserialize;

use self::authorities::Authorities;
use self::pins::{NOT_PINNED, Pins, public_key};
use crate::input;
use crate::model::{ScanFailure, ScanReason};

const MAX_FILE_BYTES: u64 = 4 << 20;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TlsSettings {
    /// By default, the system's authorities are trusted.
    pub ca_file: Option<PathBuf>,
    /// The servers' own certificates, trusted in place of any authority.
    pub pinned_file: Option<PathBuf>,
    pub cert_file: Option<PathBuf>,
    pub key_file: Option<PathBuf>,
    /// The name that the server's certificate must hold, in place of its address.
    pub server_name: Option<String>,
}

impl TlsSettings {
    pub(super) fn files(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let trusted = [&mut self.ca_file, &mut self.pinned_file].into_iter();
        (trusted.chain([&mut self.cert_file, &mut self.key_file])).flatten()
    }

    pub(super) fn validate(&self) -> Result<(), &'static str> {
        if self.cert_file.is_some() != self.key_file.is_some() {
            return Err("tls.cert_file and tls.key_file go together");
        }
        if self.pinned_file.is_some() && (self.ca_file.is_some() || self.server_name.is_some()) {
            return Err("tls.pinned_file takes the place of tls.ca_file and tls.server_name");
        }
        Ok(())
    }

    pub(super) fn load(&self) -> Result<ClientConfig, ScanFailure> {
        let provider = Arc::new(aws_lc_rs::default_provider());
        let verifier: Arc<dyn ServerCertVerifier> = match &self.pinned_file {
            Some(path) => Arc::new(read_pins(path, &provider)?),
            None => Arc::new(self.authorities(provider.clone())?),
        };
        let builder = ClientConfig::builder_with_provider(provider.clone())
            .with_safe_default_protocol_versions()
            .map_err(unusable("tls"))?
            .dangerous()
            .with_custom_certificate_verifier(verifier);
        Ok(match self.cert_file.as_ref().zip(self.key_file.as_ref()) {
            Some((cert_file, key_file)) => {
                let identity = read_identity(cert_file, key_file, &provider)?;
                builder.with_client_cert_resolver(Arc::new(identity))
            }
            None => builder.with_no_client_auth(),
        })
    }

    fn authorities(&self, provider: Arc<CryptoProvider>) -> Result<Authorities, ScanFailure> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match &self.ca_file {
            Some(path) => read_certificates(path)?,
            None => rustls_native_certs::load_native_certs().certs,
        });
        let standard = WebPkiServerVerifier::builder_with_provider(roots.into(), provider).build();
        let name = self.server_name.clone().map(ServerName::try_from);
        Ok(Authorities {
            standard: standard.map_err(unusable("tls.ca_file"))?,
            name: name.transpose().map_err(unusable("tls.server_name"))?,
        })
    }
}

/// A failed handshake, with the way out where there is one.
pub(super) fn refusal(error: &rustls::Error) -> ScanFailure {
    use CertificateError::{NotValidForName, NotValidForNameContext, Other, UnknownIssuer};
    let message = match error {
        rustls::Error::InvalidCertificate(problem) if *problem == NOT_PINNED => {
            "the server's certificate is not in tls.pinned_file".to_owned()
        }
        rustls::Error::InvalidCertificate(
            UnknownIssuer | NotValidForName | NotValidForNameContext { .. } | Other(_),
        ) => format!(
            "{error}; a self-signed, version 1 or CN-only certificate needs tls.pinned_file"
        ),
        _ => error.to_string(),
    };
    ScanFailure::new(ScanReason::Tls, message)
}

fn read_pins(path: &Path, provider: &CryptoProvider) -> Result<Pins, ScanFailure> {
    let certificates = read_certificates(path)?;
    let keys: Result<_, _> = certificates.iter().map(|it| public_key(it)).collect();
    Ok(Pins {
        keys: keys.map_err(|_| unusable(path.display())("a certificate is damaged"))?,
        algorithms: provider.signature_verification_algorithms,
    })
}

/// rustls's own check that the two belong together refuses a certificate of version 1.
fn read_identity(
    cert_file: &Path,
    key_file: &Path,
    provider: &CryptoProvider,
) -> Result<SingleCertAndKey, ScanFailure> {
    let chain = read_certificates(cert_file)?;
    // The parser's own errors can quote the key.
    let key = PrivateKeyDer::from_pem_slice(input::decode(&read(key_file)?).as_bytes())
        .map_err(|_| unusable(key_file.display())("expected a PEM key without a passphrase"))?;
    let key = provider.key_provider.load_private_key(key);
    let key = key.map_err(unusable(key_file.display()))?;
    if key.public_key() != chain.first().and_then(|it| public_key(it).ok()) {
        let problem = "the key does not belong to the first certificate of tls.cert_file";
        return Err(unusable(key_file.display())(problem));
    }
    Ok(CertifiedKey::new(chain, key).into())
}

/// PEM, or the one binary certificate that `keytool -exportcert` writes by default.
fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, ScanFailure> {
    let bytes = read(path)?;
    if public_key(&bytes).is_ok() {
        return Ok(vec![bytes.into()]);
    }
    let all: Result<Vec<_>, _> =
        CertificateDer::pem_slice_iter(input::decode(&bytes).as_bytes()).collect();
    let problem = "expected certificates in PEM; a Java keystore must be exported first";
    (all.ok().filter(|all| !all.is_empty())).ok_or_else(|| unusable(path.display())(problem))
}

fn read(path: &Path) -> Result<Vec<u8>, ScanFailure> {
    input::read_bytes(path, MAX_FILE_BYTES).map_err(unusable(path.display()))
}

fn unusable<E: fmt::Display>(what: impl fmt::Display) -> impl FnOnce(E) -> ScanFailure {
    move |error| ScanFailure::new(ScanReason::Config, format_args!("{what}: {error}"))
}
