//! AES-CMAC authentication of packets (RFC 8573).

use std::fmt;

use aes::{Aes128, Aes256};
use cmac::{Cmac, KeyInit, Mac};

use super::packet::{Datagram, HEADER_LEN, Packet, TRAILER_LEN};

#[derive(Clone)]
enum Cipher {
    Aes128(Box<Cmac<Aes128>>),
    Aes256(Box<Cmac<Aes256>>),
}

#[derive(Clone)]
pub struct Key {
    id: u32,
    cipher: Cipher,
}

impl Key {
    /// Returns `None` unless the secret has 16 or 32 bytes.
    pub fn new(id: u32, secret: &[u8]) -> Option<Self> {
        let cipher = match secret.len() {
            16 => Cipher::Aes128(Box::new(Cmac::new_from_slice(secret).ok()?)),
            _ => Cipher::Aes256(Box::new(Cmac::new_from_slice(secret).ok()?)),
        };
        Some(Self { id, cipher })
    }

    pub fn id(&self) -> u32 {
        self.id
    }

    pub fn trailer(&self, header: &[u8]) -> [u8; TRAILER_LEN] {
        let tag = match &self.cipher {
            Cipher::Aes128(mac) => mac.clone().chain_update(header).finalize().into_bytes(),
            Cipher::Aes256(mac) => mac.clone().chain_update(header).finalize().into_bytes(),
        };
        let mut trailer = [0; TRAILER_LEN];
        trailer[..4].copy_from_slice(&self.id.to_be_bytes());
        trailer[4..].copy_from_slice(&tag);
        trailer
    }

    /// Compares in constant time.
    fn signed(&self, header: &[u8], tag: &[u8]) -> bool {
        match &self.cipher {
            Cipher::Aes128(mac) => mac.clone().chain_update(header).verify_slice(tag).is_ok(),
            Cipher::Aes256(mac) => mac.clone().chain_update(header).verify_slice(tag).is_ok(),
        }
    }
}

impl Packet {
    pub fn encode(&self, key: Option<&Key>) -> Datagram {
        let header = self.header();
        Datagram::new(header, key.map(|key| key.trailer(&header)))
    }
}

/// Shows the id alone, so that no secret reaches a log.
impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Key").field(&self.id).finish()
    }
}

/// The keys that are accepted, and the one among them that signs probes. Empty means no
/// authentication.
#[derive(Clone, Debug, Default)]
pub struct Keyring {
    /// The signing key comes first.
    keys: Vec<Key>,
}

impl Keyring {
    /// Returns `None` if no key has the signing id.
    pub fn new(mut keys: Vec<Key>, signing_id: u32) -> Option<Self> {
        let signing = keys.iter().position(|key| key.id == signing_id)?;
        keys.swap(0, signing);
        Some(Self { keys })
    }

    pub fn signing_key(&self) -> Option<&Key> {
        self.keys.first()
    }

    /// The key that signed a packet, or `None` where neither side uses keys.
    pub fn authenticate(&self, packet: &[u8]) -> Result<Option<&Key>, Mismatch> {
        let (header, trailer) = packet.split_at_checked(HEADER_LEN).ok_or(Mismatch)?;
        if trailer.is_empty() && self.keys.is_empty() {
            return Ok(None);
        }
        self.verify(header, trailer).map(Some).ok_or(Mismatch)
    }

    /// The key that made this trailer, if it is one of ours.
    pub fn verify(&self, header: &[u8], trailer: &[u8]) -> Option<&Key> {
        let (id, tag) = trailer.split_first_chunk()?;
        let id = u32::from_be_bytes(*id);
        let key = self.keys.iter().find(|key| key.id == id)?;
        key.signed(header, tag).then_some(key)
    }
}

/// The two sides hold different keys, or only one has any.
#[derive(Clone, Copy, Debug)]
pub struct Mismatch;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tag_matches_example_2_of_rfc_4493() {
        let secret = 0x2b7e1516_28aed2a6_abf71588_09cf4f3c_u128.to_be_bytes();
        let message = 0x6bc1bee2_2e409f96_e93d7e11_7393172a_u128.to_be_bytes();
        let tag = 0x070a16b4_6b4d4144_f79bdd9d_d04a287c_u128.to_be_bytes();
        let trailer = Key::new(7, &secret).unwrap().trailer(&message);
        assert_eq!(trailer[..4], [0, 0, 0, 7]);
        assert_eq!(trailer[4..], tag);
    }

    #[test]
    fn every_key_of_the_ring_is_accepted_and_no_other() {
        let (old, new) = (
            Key::new(1, &[1; 16]).unwrap(),
            Key::new(2, &[2; 32]).unwrap(),
        );
        let ring = Keyring::new(vec![old.clone(), new.clone()], 2).unwrap();
        let signer = |key: &Key, text| ring.verify(text, &key.trailer(b"header")).map(Key::id);

        assert_eq!(ring.signing_key().map(Key::id), Some(2));
        assert_eq!(signer(&old, b"header"), Some(1));
        assert_eq!(signer(&new, b"header"), Some(2));
        assert_eq!(signer(&new, b"Header"), None);
        assert_eq!(signer(&Key::new(1, &[9; 16]).unwrap(), b"header"), None);
    }
}
