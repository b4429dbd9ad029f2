//! Troubles of a host, made with real kernel objects. All of them need [`super::isolated`].

use std::fs::{self, File};
use std::net::UdpSocket;
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::sched::{CloneFlags, unshare};
use tempfile::NamedTempFile;

use super::kernel::require;
use super::process::{Process, succeed};
use super::tools::tool;
use super::wait::wait_for;

/// Mounts that only this thread sees, and whatever it starts from now on.
#[derive(Clone, Copy)]
pub struct Mounts(());

impl Mounts {
    pub fn private() -> Self {
        unshare(CloneFlags::CLONE_NEWNS).unwrap();
        succeed(Command::new("mount").args(["--make-rprivate", "/"]));
        Self(())
    }

    /// The system's resolver reads these `hosts`, and then asks a server that never answers.
    pub fn silence_dns(self, hosts: &str) -> UdpSocket {
        for (path, text) in [
            ("/etc/resolv.conf", "nameserver 127.0.0.1\n"),
            ("/etc/nsswitch.conf", "hosts: files dns\n"),
            ("/etc/hosts", hosts),
        ] {
            let copy = NamedTempFile::new().unwrap();
            fs::write(&copy, text).unwrap();
            succeed(
                Command::new("mount")
                    .arg("--bind")
                    .arg(copy.path())
                    .arg(path),
            );
        }
        UdpSocket::bind("127.0.0.1:53").unwrap()
    }

    /// Covers the directory with a FUSE file system that nothing serves.
    pub fn hang(self, directory: &Path) -> HungDisk {
        let device = File::options().read(true).write(true).open("/dev/fuse");
        require("/dev/fuse", device.is_ok());
        let device = device.unwrap();
        let mounted = Command::new("mount")
            .args(["--internal-only", "--no-canonicalize", "--types=fuse"])
            .args(["--options=fd=0,rootmode=40000,user_id=0,group_id=0", "hung"])
            .arg(directory)
            .stdin(device.try_clone().unwrap())
            .status();
        assert!(mounted.unwrap().success());
        HungDisk(directory.to_owned(), Some(device))
    }
}

/// Every access waits until this is dropped. Those that waited then fail.
pub struct HungDisk(PathBuf, Option<File>);

impl Drop for HungDisk {
    fn drop(&mut self) {
        self.1.take();
        let mut umount = Command::new("umount");
        succeed(umount.args(["--lazy", "--no-canonicalize"]).arg(&self.0));
    }
}

/// The ids of the threads of this name, oldest first.
pub fn threads_named(process: &Process, name: &str) -> Vec<u32> {
    let tasks = fs::read_dir(format!("/proc/{}/task", process.id())).unwrap();
    let named = tasks.flatten().filter(|task| {
        fs::read_to_string(task.path().join("comm")).is_ok_and(|it| it.trim_end() == name)
    });
    named
        .map(|task| task.file_name().to_str().unwrap().parse().unwrap())
        .collect()
}

/// Fails or delays one thread's system calls until the result is dropped. `fault` is in the
/// syntax of strace's `--inject`, such as `sendto:error=EIO`.
pub fn inject(process: &Process, thread: &str, fault: &str) -> Process {
    let id = wait_for(thread, || threads_named(process, thread).first().copied());
    let (calls, _) = fault.split_once(':').unwrap();
    let strace = Process::spawn(tool("strace").args([
        format!("--attach={id}"),
        format!("--trace={calls}"),
        format!("--inject={fault}"),
    ]));
    wait_for("strace attaches", || {
        strace.stderr().contains("attached").then_some(())
    });
    strace
}

/// Tokio panics on an error that the kernel never gives, so this is a real panic in the binary.
pub const PANIC: &str = "epoll_wait:error=EBADF:when=1";

/// The launcher of a process under limits such as `--nofile=64`.
pub fn limited(limits: &[&str]) -> Command {
    let mut prlimit = Command::new("prlimit");
    prlimit.args(limits);
    prlimit
}

/// Discovery files that are below the limit on size, and stand for far more.
pub fn oversized_lists() -> [(&'static str, String); 2] {
    let aliases = format!("[&a {{targets: []}}{}]", ",*a".repeat(2_000_000));
    let nesting = "{a: ".repeat(1_000_000) + &"}".repeat(1_000_000);
    [
        ("200000 aliases", aliases),
        (
            "32 levels of nesting",
            format!("- targets: []\n  labels: {nesting}"),
        ),
    ]
}
