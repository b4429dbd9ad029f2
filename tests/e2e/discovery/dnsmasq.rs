//! A real DNS server, and exporters that know no other. Use them inside `isolated`.

use std::ffi::OsStr;
use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{BINARY, Exporter, Process, Signal, tool};

/// Authoritative for `.test` and `cluster.local`, and refuses all else.
pub struct Dnsmasq {
    process: Process,
    folder: TempDir,
}

impl Dnsmasq {
    /// `hosts` has the format of `/etc/hosts`, and each service is `name,target,port`.
    pub fn start(port: u16, hosts: &str, services: &[&str]) -> Self {
        let flags = services.iter().map(|it| format!("--srv-host={it}"));
        Self::with_flags(port, hosts, flags)
    }

    /// The same with any of dnsmasq's flags for other records.
    pub fn with_flags(
        port: u16,
        hosts: &str,
        flags: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("hosts"), hosts).unwrap();
        let mut command = tool("dnsmasq");
        command
            .args(["--no-daemon", "--conf-file=/dev/null", "--no-resolv"])
            .args(["--no-hosts", "--local=/test/cluster.local/"])
            .args(["--listen-address=127.0.0.1", "--bind-interfaces"])
            .arg(format!("--port={port}"))
            .arg(format!("--addn-hosts={}/hosts", folder.path().display()))
            .args(flags);
        let mut process = Process::spawn(&mut command);
        process.wait_for("dnsmasq has read its records", |it| {
            it.stderr().contains("read /").then_some(())
        });
        Self { process, folder }
    }

    pub fn set_hosts(&self, hosts: &str) {
        fs::write(self.folder.path().join("hosts"), hosts).unwrap();
        self.process.signal(Signal::SIGHUP);
    }
}

/// The binary with this `/etc/hosts`, and then port 53 of loopback with the search list of a pod.
pub fn pod_command(hosts: &str) -> Command {
    const SCRIPT: &str = r#"
        replace() { copy=$(mktemp); printf "$2" >"$copy"; mount --bind "$copy" "$1"; rm "$copy"; }
        replace /etc/resolv.conf 'nameserver 127.0.0.1\nsearch svc.cluster.local\noptions ndots:5 timeout:1 attempts:1\n'
        replace /etc/nsswitch.conf 'hosts: files dns\n'
        replace /etc/hosts "$0\n"
        if [ -d /run/nscd ]; then mount -t tmpfs none /run/nscd; fi
        exec "$@""#;
    let mut command = Command::new("unshare");
    command.args(["--mount", "sh", "-ec", SCRIPT, hosts, BINARY]);
    command
}

/// An exporter that has only DNS.
pub fn pod(config: &str) -> Exporter {
    let builder = Exporter::builder().command(pod_command(""));
    builder.config(config).start()
}
