//! The settings of the probe protocol.

use ipnet::IpNet;

use super::Keyring;
use crate::skew::Nanos;

#[derive(Clone, Debug)]
pub struct Settings {
    pub interval: Nanos,
    pub timeout: Nanos,
    /// Who gets answers. `None` means loopback, private ranges and known peers.
    pub allow: Option<Vec<IpNet>>,
    pub keys: Keyring,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            interval: Nanos::from_secs(1),
            timeout: Nanos::from_secs(1),
            allow: None,
            keys: Keyring::default(),
        }
    }
}
