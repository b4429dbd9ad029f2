//! Basic authentication against bcrypt hashes.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use aes::Aes128;
use anyhow::Context;
use axum::http::{HeaderMap, header};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use cmac::{Cmac, KeyInit, Mac};
use tokio::sync::Semaphore;

/// bcrypt is slow by design, so wrong passwords get one core of the host at most.
static HASHING: Semaphore = Semaphore::const_new(1);

/// Stands for a user name and password. It is keyed, so comparing it reveals nothing by timing.
type Fingerprint = [u8; 16];

pub struct Users {
    hashes: BTreeMap<String, String>,
    /// Checked in place of an unknown user's hash, so that timing does not tell who exists.
    decoy: String,
    fingerprint_key: [u8; 16],
    /// The last right password of each user, which spares a scrape the cost of bcrypt.
    verified: Mutex<HashMap<String, Fingerprint>>,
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
        Ok(costliest.map(|(_, decoy)| Self {
            hashes: hashes.clone(),
            decoy: decoy.clone(),
            fingerprint_key: rand::random(),
            verified: Mutex::default(),
        }))
    }

    pub async fn admit(&self, request: &HeaderMap) -> bool {
        let Some((name, password)) = credentials(request) else {
            return false;
        };
        let fingerprint = self.fingerprint(&name, &password);
        if self.is_verified(&name, fingerprint) {
            return true;
        }
        let turn = HASHING.acquire().await;
        if self.is_verified(&name, fingerprint) {
            return true;
        }
        let known = self.hashes.get(&name);
        let hash = known.unwrap_or(&self.decoy).clone();
        let matches = tokio::task::spawn_blocking(move || {
            // Held here, because the hashing goes on even if the client leaves.
            let _turn = turn;
            bcrypt::verify(password, &hash).unwrap_or(false)
        });
        let admitted = matches.await.unwrap_or(false) && known.is_some();
        if admitted && let Ok(mut verified) = self.verified.lock() {
            verified.insert(name, fingerprint);
        }
        admitted
    }

    fn is_verified(&self, name: &str, fingerprint: Fingerprint) -> bool {
        self.verified
            .lock()
            .is_ok_and(|verified| verified.get(name) == Some(&fingerprint))
    }

    fn fingerprint(&self, name: &str, password: &[u8]) -> Fingerprint {
        let mut mac = Cmac::<Aes128>::new(&self.fingerprint_key.into());
        for part in [name.as_bytes(), b":", password] {
            mac.update(part);
        }
        mac.finalize().into_bytes().into()
    }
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
