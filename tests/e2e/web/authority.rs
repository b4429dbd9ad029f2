//! A certificate authority for one test.

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use ureq::Agent;
use ureq::tls::{Certificate, ClientCert, PrivateKey, TlsConfig};

use crate::support::PATIENCE;

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

/// A certificate and its key, in PEM format.
pub struct Identity {
    pub certificate: String,
    pub key: String,
}

impl Authority {
    pub fn new() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params
            .distinguished_name
            .push(DnType::CommonName, "test authority");
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn certificate(&self) -> String {
        self.0.pem()
    }

    /// `name` is a DNS name or an IP address.
    pub fn issue(&self, name: &str) -> Identity {
        let key = KeyPair::generate().unwrap();
        let params = CertificateParams::new([name.to_owned()]).unwrap();
        Identity {
            certificate: params.signed_by(&key, &self.0).unwrap().pem(),
            key: key.serialize_pem(),
        }
    }

    /// A client that trusts only this authority, and keeps its connection open.
    pub fn client(&self, identity: Option<&Identity>) -> Agent {
        let parse = |pem: &str| Certificate::from_pem(pem.as_bytes()).unwrap();
        let identity = identity.map(|Identity { certificate, key }| {
            let key = PrivateKey::from_pem(key.as_bytes()).unwrap();
            ClientCert::new_with_certs(&[parse(certificate)], key)
        });
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(
                rustls::crypto::aws_lc_rs::default_provider().into(),
            )
            .root_certs([parse(&self.certificate())].into())
            .client_cert(identity);
        let config = Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false);
        config
            .timeout_global(Some(PATIENCE))
            .tls_config(tls.build())
            .build()
            .into()
    }
}
