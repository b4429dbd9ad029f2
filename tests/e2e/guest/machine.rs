//! A QEMU guest: a second real kernel clock, which a test may abuse.

use std::io::{BufRead, BufReader, Write};
use std::net::SocketAddr;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::image::{build_initramfs, kernel, unpacked};
use crate::support::{Chronyd, Metrics, PATIENCE, Process, free_address, http, tool};

/// The guest's name for the loopback address outside.
pub const OUTSIDE: &str = "10.0.2.2";

/// Use it inside `isolated`, which frees port 123 and gives the guest nowhere else to send.
pub struct Guest {
    /// Forwarded to the default port of the guest's exporter, for both TCP and UDP.
    pub address: SocketAddr,
    shell: Channel,
    monitor: Channel,
    qemu: Process,
    _time_server: Chronyd,
    _folder: TempDir,
}

impl Guest {
    /// Boots with chronyd and these other programs, and sets the clock to the machine's.
    pub fn boot(programs: &[&str]) -> Self {
        Self::boot_at(free_address(), programs)
    }

    pub fn boot_at(address: SocketAddr, programs: &[&str]) -> Self {
        Self::boot_with(address, programs, &[])
    }

    /// Unpacks these archives into a new root, and hands over to the systemd in it.
    pub fn boot_into(archives: &[&Path]) -> Self {
        let mut guest = Self::boot_with(free_address(), &[], archives);
        guest.run("mkdir /new && mount -t tmpfs -o mode=755,size=90% root /new");
        guest.run("for disk in /dev/vd?; do tar -xf $disk -C /new || exit; done");
        guest.run("cp /obey /new/ && chmod 755 /new");
        guest.write("/new/etc/systemd/system/obey.service", OBEY_UNIT);
        guest.run("exec switch_root /new /lib/systemd/systemd --unit=obey.service");
        guest
    }

    fn boot_with(address: SocketAddr, programs: &[&str], disks: &[&Path]) -> Self {
        let drive = |disk: &&Path| {
            let options = format!("file={},format=raw,if=virtio,readonly=on", disk.display());
            ["-drive".to_owned(), options]
        };
        let time_server = Chronyd::start_on(([127, 0, 0, 1], 123).into(), "local stratum 1");
        let folder = TempDir::new().unwrap();
        let initramfs = build_initramfs(folder.path(), &[programs, &["sbin/chronyd"]].concat());
        let forward = |protocol| format!("hostfwd={protocol}:{address}-:10123");
        let mut qemu = Process::spawn(
            tool("qemu-system-x86_64")
                .current_dir(&folder)
                .env("QEMU_MODULE_DIR", unpacked("lib/x86_64-linux-gnu/qemu"))
                .args(["-accel", "tcg", "-m", "1024", "-nodefaults", "-no-reboot"])
                .args(["-display", "none", "-serial", "file:/dev/stdout"])
                .args(["-serial", "unix:shell,server=on,wait=on"])
                .args(["-qmp", "unix:monitor,server=on,wait=off"])
                .args(["-device", "virtio-net-pci,netdev=net,romfile=", "-netdev"])
                .arg(format!("user,id=net,{},{}", forward("tcp"), forward("udp")))
                .args(["-device", "virtio-rng-pci"])
                .args(disks.iter().flat_map(drive))
                .arg("-L")
                .arg(unpacked("share/qemu"))
                .arg("-L")
                .arg(unpacked("share/seabios"))
                .arg("-kernel")
                .arg(kernel())
                .arg("-initrd")
                .arg(initramfs)
                .args(["-append", KERNEL_OPTIONS]),
        );
        let mut connect = |socket| {
            let path = folder.path().join(socket);
            Channel::new(qemu.wait_for("QEMU listens", |_| UnixStream::connect(&path).ok()))
        };
        let mut guest = Self {
            address,
            shell: connect("shell"),
            monitor: connect("monitor"),
            qemu,
            _time_server: time_server,
            _folder: folder,
        };
        assert_eq!(guest.shell.line(), "0", "the guest's first words");
        guest.control("qmp_capabilities");
        guest.run("echo root:x:0:0::/:/bin/sh > /etc/passwd");
        guest.set_clock();
        guest
    }

    /// Gives the guest the machine's time and rate.
    pub fn set_clock(&mut self) {
        self.run("adjtimex -q -f 0 -t 10000");
        self.run(&format!(
            "chronyd -q -u root 'server {OUTSIDE} iburst minpoll -2 maxpoll -2'"
        ));
        // Undo the rate that chronyd fitted to its few samples.
        self.run("adjtimex -q -f 0 -t 10000");
    }

    /// Runs one line in the guest's shell. It must succeed.
    #[track_caller]
    pub fn run(&mut self, line: &str) {
        self.shell.send(line);
        assert_eq!(self.shell.line(), "0", "the exit status of `{line}`");
    }

    pub fn write(&mut self, path: &str, text: &str) {
        self.run(&format!(": > {path}"));
        for line in text.lines() {
            self.run(&format!("echo '{line}' >> {path}"));
        }
    }

    /// Starts the exporter on its default addresses, although this kernel has no IPv6.
    pub fn start_exporter(&mut self, config: &str) {
        self.write("/etc/exporter.toml", config);
        self.launch_exporter();
    }

    /// The new process knows nothing of what happened before it.
    pub fn restart_exporter(&mut self) {
        self.run("kill $exporter; wait $exporter");
        self.launch_exporter();
    }

    fn launch_exporter(&mut self) {
        self.run("clockskew-exporter --config.file=/etc/exporter.toml & exporter=$!");
        let ready = self.url("/-/healthy");
        self.qemu.wait_for("the guest's exporter listens", |_| {
            http::is_ok(&ready).then_some(())
        });
    }

    pub fn step(&mut self, seconds: i32) {
        self.run(&format!("adjust step {seconds}"));
    }

    pub fn nudge(&mut self, millis: i32) {
        self.run(&format!("adjust nudge {millis}"));
    }

    /// Freezes the guest, as a hypervisor does. Returns bounds on how long, in seconds.
    pub fn pause(&mut self, length: Duration) -> (f64, f64) {
        let asked = Instant::now();
        self.control("stop");
        let stopped = Instant::now();
        thread::sleep(length);
        let at_least = stopped.elapsed();
        self.control("cont");
        (at_least.as_secs_f64(), asked.elapsed().as_secs_f64())
    }

    fn control(&mut self, command: &str) {
        self.monitor.send(&format!(r#"{{"execute": "{command}"}}"#));
        while !self.monitor.line().starts_with(r#"{"return""#) {}
    }
}

impl Metrics for Guest {
    fn url(&self, path: &str) -> String {
        self.address.url(path)
    }
}

/// The HPET runs at the machine's rate, while a busy machine miscalibrates the TSC.
const KERNEL_OPTIONS: &str = "console=ttyS0 quiet panic=-1 ipv6.disable=1 clocksource=hpet notsc no_timer_check \
     cryptomgr.notests mitigations=off";

const OBEY_UNIT: &str = "[Service]\nExecStart=/obey\nStandardOutput=file:/dev/console";

/// A conversation in lines.
struct Channel(BufReader<UnixStream>);

impl Channel {
    fn new(stream: UnixStream) -> Self {
        stream.set_read_timeout(Some(2 * PATIENCE)).unwrap();
        Self(BufReader::new(stream))
    }

    fn send(&mut self, line: &str) {
        writeln!(self.0.get_mut(), "{line}").unwrap();
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        let length = self.0.read_line(&mut line).expect("an answer from QEMU");
        assert_ne!(length, 0, "QEMU exited");
        line.trim().to_owned()
    }
}
