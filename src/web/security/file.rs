//! The keys of the web configuration file. Any other key is an error.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use axum::http::{HeaderMap, HeaderName};
use serde::Deserialize;

use crate::input::yaml::{self, RepeatedKeys};

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    pub tls_server_config: Tls,
    pub http_server_config: Http,
    pub basic_auth_users: BTreeMap<String, String>,
}

impl File {
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let file: Option<Self> =
            yaml::parse(text, RepeatedKeys::Error).map_err(anyhow::Error::msg)?;
        Ok(file.unwrap_or_default())
    }
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tls {
    pub cert: Option<String>,
    pub cert_file: Option<PathBuf>,
    pub key: Option<String>,
    pub key_file: Option<PathBuf>,
    pub client_ca: Option<String>,
    pub client_ca_file: Option<PathBuf>,
    pub client_auth_type: ClientAuth,
    pub client_allowed_sans: Vec<String>,
    pub min_version: Option<Version>,
    pub max_version: Option<Version>,
    pub cipher_suites: Vec<String>,
    pub prefer_server_cipher_suites: Option<bool>,
    pub curve_preferences: Vec<Curve>,
}

/// Go's names. Its two other policies take any certificate without verifying it.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
pub enum ClientAuth {
    #[default]
    #[serde(alias = "")]
    NoClientCert,
    VerifyClientCertIfGiven,
    RequireAndVerifyClientCert,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Version {
    Tls12,
    Tls13,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub enum Curve {
    #[serde(rename = "CurveP256")]
    P256,
    #[serde(rename = "CurveP384")]
    P384,
    X25519,
    #[serde(rename = "X25519MLKEM768")]
    X25519MlKem768,
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Http {
    http2: bool,
    headers: BTreeMap<String, String>,
}

/// The headers that may be set, and their values where only some have a meaning.
const HEADERS: [(&str, &[&str]); 5] = [
    ("Content-Security-Policy", &[]),
    ("Strict-Transport-Security", &[]),
    ("X-Content-Type-Options", &["nosniff"]),
    ("X-Frame-Options", &["deny", "sameorigin"]),
    ("X-XSS-Protection", &[]),
];

impl Http {
    /// The headers to add to every response.
    pub fn headers(&self) -> anyhow::Result<HeaderMap> {
        ensure!(
            !self.http2,
            "http2: only HTTP/1.1 is served; remove the key or set it to false"
        );
        let mut headers = HeaderMap::new();
        for (name, value) in &self.headers {
            let known = HEADERS
                .iter()
                .find(|(known, _)| known.eq_ignore_ascii_case(name));
            let Some((_, values)) = known else {
                let names = HEADERS.map(|(name, _)| name).join(", ");
                bail!("headers: {name:?} cannot be set, expected one of {names}");
            };
            let value = value.trim();
            if value.is_empty() {
                continue;
            }
            ensure!(
                values.is_empty() || values.iter().any(|v| v.eq_ignore_ascii_case(value)),
                "headers: {name}: expected {}",
                values.join(" or ")
            );
            let value = value
                .parse()
                .with_context(|| format!("headers: {name}: expected one line of text"))?;
            headers.insert(name.parse::<HeaderName>()?, value);
        }
        Ok(headers)
    }
}
