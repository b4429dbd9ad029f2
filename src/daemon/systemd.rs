//! Notifications to a service manager, as `sd_notify(3)` describes them.
//!
//! The libraries for this open a blocking socket for each message. A full queue would then stop the
//! scrapes, and a shortage of descriptors would starve the watchdog.

use std::env;
use std::io;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::time::Duration;

/// Does nothing where no service manager has asked for notifications.
pub struct ServiceManager(Option<(UnixDatagram, SocketAddr)>);

impl ServiceManager {
    pub fn from_env() -> io::Result<Self> {
        let Some(name) = env::var_os("NOTIFY_SOCKET").filter(|name| !name.is_empty()) else {
            return Ok(Self(None));
        };
        let address = match name.as_bytes().strip_prefix(b"@") {
            Some(name) => SocketAddr::from_abstract_name(name)?,
            None => SocketAddr::from_pathname(name)?,
        };
        let socket = UnixDatagram::unbound()?;
        socket.set_nonblocking(true)?;
        Ok(Self(Some((socket, address))))
    }

    /// How long it waits for `WATCHDOG=1` before it ends the process.
    pub fn watchdog(&self) -> Option<Duration> {
        let micros = env::var("WATCHDOG_USEC").ok()?.parse().ok()?;
        Some(Duration::from_micros(micros)).filter(|time| !time.is_zero())
    }

    /// False if the message has to be sent again.
    pub fn notify(&self, message: &str) -> bool {
        let Some((socket, address)) = &self.0 else {
            return true;
        };
        let sent = socket.send_to_addr(message.as_bytes(), address);
        sent.inspect_err(|error| tracing::debug!(%error, "cannot notify the service manager"))
            .is_ok()
    }
}
