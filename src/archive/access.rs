//! Where Prometheus is, and how to be let in. No error here repeats what might be a secret.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use ureq::http::{HeaderValue, Uri};
use ureq::tls::{Certificate, ClientCert, PemItem, PrivateKey, TlsConfig, parse_pem};

use crate::input;

const MAX_PEM_BYTES: u64 = 4 << 20;

pub struct Access {
    pub url: String,
    pub credentials: Option<Credentials>,
    /// By default, the system's authorities are trusted.
    pub ca_file: Option<PathBuf>,
    /// This client's certificate and key.
    pub identity: Option<(PathBuf, PathBuf)>,
}

pub enum Credentials {
    Password { user: String, password: String },
    Token(String),
}

#[derive(Debug, thiserror::Error)]
pub enum AccessError {
    #[error("expected a URL such as http://prometheus:9090 or https://example.org/prometheus")]
    Url,
    #[error(
        "the URL must not hold a user or password, which anyone could read in the list of \
         processes; use --prometheus.username and --prometheus.password-file"
    )]
    SecretInUrl,
    #[error("the URL must not have a query or fragment; give only the server and its path prefix")]
    Query,
    #[error("certificates were given, but the URL does not begin with https://")]
    NotTls,
    #[error("the token must be one line of printable characters")]
    Token,
    #[error("{path}: {problem}")]
    File { path: PathBuf, problem: String },
}

impl Access {
    /// With the path prefix, and without a slash at the end.
    pub(super) fn base(&self) -> Result<String, AccessError> {
        let text = self.url.trim();
        let (scheme, rest) = text.split_once("://").unwrap_or(("http", text));
        if rest.contains('@') {
            return Err(AccessError::SecretInUrl);
        }
        if rest.contains(['?', '#']) {
            return Err(AccessError::Query);
        }
        let scheme = scheme.to_lowercase();
        let rest = rest.trim_end_matches('/').trim_end_matches("/api/v1");
        let base = format!("{scheme}://{rest}");
        let is_whole = |uri: Uri| {
            let has_host = uri.host().is_some_and(|host| !host.is_empty());
            has_host
                && (uri.port().is_some() || uri.authority().map(|it| it.as_str()) == uri.host())
        };
        match &*scheme {
            _ if !base.parse().is_ok_and(is_whole) => Err(AccessError::Url),
            "http" if self.ca_file.is_some() || self.identity.is_some() => Err(AccessError::NotTls),
            "http" | "https" => Ok(base),
            _ => Err(AccessError::Url),
        }
    }

    pub(super) fn tls(&self) -> Result<TlsConfig, AccessError> {
        let roots = match &self.ca_file {
            Some(path) => read_pem(path, certificates)?,
            None => (rustls_native_certs::load_native_certs().certs.iter())
                .map(|der| Certificate::from_der(der).to_owned())
                .collect(),
        };
        let identity = self.identity.as_ref().map(|(chain, key)| {
            let key = read_pem(key, |pem| PrivateKey::from_pem(pem).ok())?;
            Ok(ClientCert::new_with_certs(
                &read_pem(chain, certificates)?,
                key,
            ))
        });
        Ok(TlsConfig::builder()
            .unversioned_rustls_crypto_provider(
                rustls::crypto::aws_lc_rs::default_provider().into(),
            )
            .root_certs(roots.into())
            .client_cert(identity.transpose()?)
            .build())
    }
}

impl Credentials {
    pub(super) fn header(&self) -> Result<HeaderValue, AccessError> {
        let scheme = match self {
            Self::Password { .. } => "Basic",
            Self::Token(_) => "Bearer",
        };
        let header = HeaderValue::try_from(format!("{scheme} {}", self.as_sent()));
        let mut header = header.or(Err(AccessError::Token))?;
        header.set_sensitive(true);
        Ok(header)
    }

    /// A server, or a proxy before it, may quote the request that it refuses.
    pub(super) fn redact(&self, text: &str) -> String {
        let (Self::Password {
            password: secret, ..
        }
        | Self::Token(secret)) = self;
        (text.replace(&self.as_sent(), "<secret>")).replace(secret, "<secret>")
    }

    fn as_sent(&self) -> String {
        match self {
            Self::Password { user, password } => {
                BASE64_STANDARD.encode(format!("{user}:{password}"))
            }
            Self::Token(token) => token.clone(),
        }
    }
}

fn certificates(pem: &[u8]) -> Option<Vec<Certificate<'static>>> {
    let items: Vec<_> = parse_pem(pem).collect::<Result<_, _>>().ok()?;
    let certificates = items.into_iter().filter_map(|item| match item {
        PemItem::Certificate(certificate) => Some(certificate),
        _ => None,
    });
    Some(certificates.collect::<Vec<_>>()).filter(|all| !all.is_empty())
}

/// The parser's own errors can quote the file, which may be a key.
fn read_pem<T>(path: &Path, parse: fn(&[u8]) -> Option<T>) -> Result<T, AccessError> {
    let unusable = |problem: String| AccessError::File {
        path: path.into(),
        problem,
    };
    let text = input::read_text(path, MAX_PEM_BYTES).map_err(|it| unusable(it.to_string()))?;
    parse(text.as_bytes()).ok_or_else(|| unusable("not the PEM data expected".into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn base(url: &str) -> Result<String, AccessError> {
        let access = Access {
            url: url.into(),
            credentials: None,
            ca_file: None,
            identity: None,
        };
        access.base()
    }

    #[test]
    fn a_url_is_taken_as_people_type_it() {
        for (url, expected) in [
            ("prometheus:9090", "http://prometheus:9090"),
            (" HTTPS://example.org/Prom/ ", "https://example.org/Prom"),
            ("http://[::1]:9090/api/v1/", "http://[::1]:9090"),
            ("http://[::1]", "http://[::1]"),
        ] {
            assert_eq!(base(url).unwrap(), expected);
        }
    }

    #[test]
    fn a_wrong_url_is_refused_and_not_repeated() {
        for url in [
            "",
            "http://",
            "ftp://s3cret",
            "http://user:s3cret@host",
            "http://user:s3cret/x@host",
            "http://user:s3cret",
            "http://host:99999",
            "http://host/?token=s3cret",
            "http://s3cret host",
        ] {
            assert!(!base(url).expect_err(url).to_string().contains("s3cret"));
        }
    }
}
