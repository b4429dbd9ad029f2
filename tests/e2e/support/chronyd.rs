//! Real chronyd, which never touches the machine's clock (`-x`).

use std::fs::{self, Permissions};
use std::net::{SocketAddr, UdpSocket};
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use tempfile::TempDir;

use super::ports::{ANY_PORT, free_address};
use super::process::{Process, succeed};
use super::tools::tool;

pub struct Chronyd {
    pub process: Process,
    /// Where it serves NTP.
    pub address: SocketAddr,
    folder: TempDir,
    upstream: Option<Box<Chronyd>>,
}

impl Chronyd {
    /// Starts with these extra directives. With none it answers as an unsynchronised server.
    pub fn start(directives: &str) -> Self {
        Self::start_on(free_address(), directives)
    }

    /// The same on a chosen loopback address.
    pub fn start_on(address: SocketAddr, directives: &str) -> Self {
        let folder = TempDir::new().unwrap();
        // chronyd refuses a command socket in a folder that others can read.
        fs::set_permissions(&folder, Permissions::from_mode(0o700)).unwrap();
        let config = folder.path().join("chrony.conf");
        let text = format!(
            "port {port}\n\
             bindaddress {host}\n\
             bindacqaddress 127.0.0.1\n\
             allow 127.0.0.0/8\n\
             cmdport 0\n\
             bindcmdaddress {folder}/socket\n\
             pidfile {folder}/pid\n\
             {directives}\n",
            host = address.ip(),
            port = address.port(),
            folder = folder.path().display(),
        );
        fs::write(&config, text).unwrap();
        let user = nix::unistd::User::from_uid(nix::unistd::getuid()).unwrap();
        let mut process = Process::spawn(
            tool("chronyd")
                .args(["-x", "-4", "-U", "-d", "-u", &user.unwrap().name, "-f"])
                .arg(config),
        );
        process.wait_for("chronyd answers", |_| leap_indicator(address));
        Self {
            process,
            address,
            folder,
            upstream: None,
        }
    }

    /// Serves this machine's time at stratum 1.
    pub fn local() -> Self {
        Self::start("local stratum 1")
    }

    /// Serves this machine's time plus an offset, to within a few microseconds, at stratum 2.
    pub fn with_offset(seconds: f64) -> Self {
        Self::with_offset_on(free_address(), seconds, "")
    }

    /// The same on a chosen loopback address, with extra directives.
    pub fn with_offset_on(address: SocketAddr, seconds: f64, directives: &str) -> Self {
        let upstream = Self::local();
        let port = upstream.address.port();
        let mut server = Self::start_on(
            address,
            &format!(
                "server 127.0.0.1 port {port} offset {seconds} minpoll -4 maxpoll -4 xleave\n\
                 {directives}"
            ),
        );
        // With `local` it claims to have the time before it has taken on the offset.
        server.process.wait_for("chronyd synchronises", |process| {
            let has_source = process.stderr().contains("Selected source");
            leap_indicator(address).filter(|&leap| has_source && leap == 0)
        });
        server.upstream = Some(Box::new(upstream));
        server
    }

    /// The output of a chronyc command, such as `"sources"`, as comma-separated values.
    #[track_caller]
    pub fn chronyc(&self, command: &str) -> String {
        let socket = self.folder.path().join("socket");
        succeed(tool("chronyc").args(["-c", "-h"]).arg(socket).arg(command))
    }
}

fn leap_indicator(server: SocketAddr) -> Option<u8> {
    let mut packet = [0; 48];
    packet[0] = 0x23; // version 4, client
    packet[47] = 1;
    let socket = UdpSocket::bind(ANY_PORT).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(1))).ok()?;
    socket.connect(server).ok()?;
    socket.send(&packet).ok()?;
    socket.recv(&mut packet).ok()?;
    Some(packet[0] >> 6)
}
