//! Basic authentication against bcrypt hashes.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::LazyLock;

use aes::Aes128;
use anyhow::Context;
use axum::http::{HeaderMap, header};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use cmac::{Cmac, KeyInit, Mac};

use super::checks::{Attempt, Fingerprint, Outcome};
use super::hasher;

pub struct Users {
    hashes: BTreeMap<String, String>,
    /// Checked in place of an unknown user's hash, so that timing does not tell who exists.
    decoy: String,
}

impl Users {
    /// `None` if there are no users, and so no password is needed.
    pub fn new(hashes: &BTreeMap<String, String>) -> anyhow::Result<Option<Self>> {
        let mut costliest = None;
        for (name, hash) in hashes {
            anyhow::ensure!(
                !name.contains(':'),
                "{name:?}: a user name cannot hold a colon"
            );
            let cost = cost(hash).with_context(|| {
                format!("{name:?}: expected a bcrypt hash, which `htpasswd -nBC 10 USER` prints after the colon")
            })?;
            costliest = costliest.max(Some((cost, hash)));
        }
        let Some((_, decoy)) = costliest else {
            return Ok(None);
        };
        hasher::start().context("cannot start a thread to check passwords")?;
        Ok(Some(Self {
            hashes: hashes.clone(),
            decoy: decoy.clone(),
        }))
    }

    pub async fn check(
        &self,
        request: &HeaderMap,
        client: Option<IpAddr>,
        queued: impl FnOnce(),
    ) -> Outcome {
        let Some((name, password)) = credentials(request) else {
            return Outcome::Wrong;
        };
        let own_hash = self.hashes.get(&name);
        let (exists, hash) = (own_hash.is_some(), own_hash.unwrap_or(&self.decoy).clone());
        let attempt = Attempt {
            client,
            user: fingerprint(&[name.as_bytes()]),
            login: fingerprint(&[
                &[exists.into()],
                hash.as_bytes(),
                name.as_bytes(),
                &password,
            ]),
        };
        let is_right = move || bcrypt::verify(password, &hash).unwrap_or(false) && exists;
        hasher::check(attempt, is_right, queued).await
    }
}

/// Only the last part may hold a colon.
fn fingerprint(parts: &[&[u8]]) -> Fingerprint {
    static KEY: LazyLock<[u8; 16]> = LazyLock::new(rand::random);
    let mut mac = Cmac::<Aes128>::new(&(*KEY).into());
    for part in parts {
        mac.update(part);
        mac.update(b":");
    }
    Fingerprint::from_ne_bytes(mac.finalize().into_bytes().into())
}

fn cost(hash: &str) -> Option<u32> {
    let cost = hash.parse::<bcrypt::HashParts>().ok()?.get_cost();
    (4..=31).contains(&cost).then_some(cost)
}

fn credentials(request: &HeaderMap) -> Option<(String, Vec<u8>)> {
    let (scheme, encoded) = request
        .get(header::AUTHORIZATION)?
        .to_str()
        .ok()?
        .split_once(' ')?;
    if !scheme.eq_ignore_ascii_case("basic") {
        return None;
    }
    let decoded = BASE64.decode(encoded.trim()).ok()?;
    let mut parts = decoded.splitn(2, |&byte| byte == b':');
    let name = str::from_utf8(parts.next()?).ok()?;
    Some((name.to_owned(), parts.next()?.to_vec()))
}
