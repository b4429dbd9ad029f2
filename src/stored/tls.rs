//! TLS to a database. The server's certificate is always verified.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use serde::Deserialize;

use crate::input;
use crate::model::{ScanFailure, ScanReason};

const MAX_FILE_BYTES: u64 = 4 << 20;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TlsSettings {
    /// By default, the system's authorities are trusted.
    pub ca_file: Option<PathBuf>,
    pub cert_file: Option<PathBuf>,
    pub key_file: Option<PathBuf>,
    /// The name that the server's certificate must hold, in place of its address.
    pub server_name: Option<String>,
}

impl TlsSettings {
    pub(super) fn files(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let files = [&mut self.ca_file, &mut self.cert_file, &mut self.key_file];
        files.into_iter().flatten()
    }

    pub(super) fn validate(&self) -> Result<(), &'static str> {
        if self.cert_file.is_some() != self.key_file.is_some() {
            return Err("tls.cert_file and tls.key_file go together");
        }
        Ok(())
    }

    pub(super) fn load(&self) -> Result<ClientConfig, ScanFailure> {
        let roots = Arc::new(self.roots()?);
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let standard = WebPkiServerVerifier::builder_with_provider(roots, provider.clone()).build();
        let name = self.server_name.clone().map(ServerName::try_from);
        let verifier = Verifier {
            standard: standard.map_err(unusable("tls.ca_file"))?,
            name: name.transpose().map_err(unusable("tls.server_name"))?,
        };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(unusable("tls"))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let Some((cert_file, key_file)) = self.cert_file.as_ref().zip(self.key_file.as_ref())
        else {
            return Ok(builder.with_no_client_auth());
        };
        let key = read_pem(key_file, PrivateKeyDer::from_pem_slice)?;
        builder
            .with_client_auth_cert(read_certificates(cert_file)?, key)
            .map_err(unusable("tls.cert_file"))
    }

    fn roots(&self) -> Result<RootCertStore, ScanFailure> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match &self.ca_file {
            Some(path) => read_certificates(path)?,
            None => rustls_native_certs::load_native_certs().certs,
        });
        Ok(roots)
    }
}

fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, ScanFailure> {
    read_pem(path, |text| CertificateDer::pem_slice_iter(text).collect())
}

fn read_pem<T>(path: &Path, parse: fn(&[u8]) -> Result<T, pem::Error>) -> Result<T, ScanFailure> {
    let text = input::read_text(path, MAX_FILE_BYTES).map_err(unusable(path.display()))?;
    // The parser's own errors can quote the file, which may be a key.
    parse(text.as_bytes()).map_err(|_| unusable(path.display())("not the PEM data expected"))
}

fn unusable<E: fmt::Display>(what: impl fmt::Display) -> impl FnOnce(E) -> ScanFailure {
    move |error| ScanFailure::new(ScanReason::Config, format_args!("{what}: {error}"))
}

/// The standard checks, for another name if one is given. The Cassandra driver only ever asks for
/// a node's IP address, which many certificates lack.
#[derive(Debug)]
struct Verifier {
    standard: Arc<WebPkiServerVerifier>,
    name: Option<ServerName<'static>>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let name = self.name.as_ref().unwrap_or(name);
        self.standard
            .verify_server_cert(certificate, intermediates, name, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.standard
            .verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.standard
            .verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.standard.supported_verify_schemes()
    }
}
