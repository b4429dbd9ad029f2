//! Validated settings, with their defaults.

use ipnet::IpNet;

use crate::peers::Target;
use crate::probe::Keyring;
use crate::skew::Nanos;

#[derive(Clone, Debug)]
pub struct Settings {
    pub budget: Nanos,
    pub peers: PeerSettings,
    pub ntp: NtpSettings,
    pub stored: crate::stored::Settings,
}

#[derive(Clone, Debug)]
pub struct PeerSettings {
    pub interval: Nanos,
    pub timeout: Nanos,
    /// Who gets answers. `None` means loopback, private ranges and known peers.
    pub allow: Option<Vec<IpNet>>,
    pub keys: Keyring,
}

#[derive(Clone, Debug)]
pub struct NtpSettings {
    pub servers: Vec<Target>,
    pub interval: Nanos,
}
