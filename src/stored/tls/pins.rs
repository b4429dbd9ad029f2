//! Trust in a few given keys.
//!
//! The standard checks refuse a certificate that is of version 1, is its own authority, or names
//! its host only in the common name. Here the certificate is a mere wrapping for its key: the
//! server must hold the private half, and names, dates and issuers play no part.

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{CertificateDer, ServerName, SubjectPublicKeyInfoDer, UnixTime};
use rustls::{CertificateError, DigitallySignedStruct, SignatureScheme};
use webpki::RawPublicKeyEntity;
use x509_cert::Certificate;
use x509_cert::der::{Decode, Encode};

/// What a server with another key gets.
pub const NOT_PINNED: CertificateError = CertificateError::ApplicationVerificationFailure;

#[derive(Debug)]
pub struct Pins {
    pub keys: Vec<SubjectPublicKeyInfoDer<'static>>,
    pub algorithms: WebPkiSupportedAlgorithms,
}

/// Of a certificate of any version.
pub fn public_key(der: &[u8]) -> Result<SubjectPublicKeyInfoDer<'static>, CertificateError> {
    Certificate::from_der(der)
        .and_then(|it| it.tbs_certificate.subject_public_key_info.to_der())
        .map(Into::into)
        .map_err(|_| CertificateError::BadEncoding)
}

impl Pins {
    fn key_of(&self, der: &[u8]) -> Result<&SubjectPublicKeyInfoDer<'_>, CertificateError> {
        let shown = public_key(der)?;
        self.keys
            .iter()
            .find(|&key| *key == shown)
            .ok_or(NOT_PINNED)
    }
}

impl ServerCertVerifier for Pins {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        self.key_of(certificate)?;
        Ok(ServerCertVerified::assertion())
    }

    /// rustls checks against a bare key only for TLS 1.3.
    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let key = RawPublicKeyEntity::try_from(self.key_of(certificate)?);
        let key = key.map_err(|_| CertificateError::BadEncoding)?;
        // In this version a scheme does not fix the curve, so several algorithms may fit it.
        let schemes = self.algorithms.mapping.iter();
        let schemes = schemes.filter(|(scheme, _)| *scheme == signed.scheme);
        let mut algorithms = schemes.flat_map(|(_, algorithms)| *algorithms);
        algorithms
            .any(|&it| {
                key.verify_signature(it, message, signed.signature())
                    .is_ok()
            })
            .then(HandshakeSignatureValid::assertion)
            .ok_or(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let key = self.key_of(certificate)?;
        verify_tls13_signature_with_raw_key(message, key, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
