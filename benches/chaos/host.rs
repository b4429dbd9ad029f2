//! The exporter under test, and everything around it.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::Write;
use std::net::{SocketAddr, UdpSocket};
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;
use std::{future, thread};

use nix::sys::stat::Mode;
use nix::unistd::mkfifo;
use tempfile::TempDir;
use tokio::runtime::{self, Handle};

use crate::commit_log::Segment;
use crate::data_directory::{DataDirectory, now_micros};
use crate::peers::Peer;
use crate::support::faults::Mounts;
use crate::support::{
    BINARY, Chronyd, Exporter, Metrics, Process, Signal, free_address, http, wait_until,
};

// The usual sizes.
const PEERS: usize = 16;
const DEAD_NAMES: usize = 32;
const SSTABLES: usize = 1_000;

const LIMITS: [&str; 2] = ["--as=536870912", "--nofile=1024"];
const BCRYPT_COST: u32 = 10;

pub struct Host {
    pub scale: usize,
    pub mounts: Mounts,
    pub node: Process,
    pub web: SocketAddr,
    /// The other end of its standard error.
    pub log: File,
    pub commit_log: Mutex<Segment>,
    pub runtime: Handle,
    /// Half of the peers, in the configuration file.
    pub lasting: Vec<Peer>,
    /// The other half, in a discovery file.
    pub passing: Mutex<VecDeque<Peer>>,
    /// Two more, which probe it in turn.
    pub exporters: [Exporter; 2],
    pub files: Files,
    _data: DataDirectory,
    _name_server: UdpSocket,
    /// With most peers down, only a server can give the trusted time that stored data needs.
    _tier: Chronyd,
}

impl Host {
    /// Returns once every source works.
    pub fn start(mounts: Mounts, scale: usize) -> Self {
        let name_server = mounts.silence_dns("");
        let tier = Chronyd::with_offset(0.0);
        let runtime = runtime::Builder::new_current_thread()
            .enable_io()
            .build()
            .unwrap();
        let handle = runtime.handle().clone();
        thread::spawn(move || runtime.block_on(future::pending::<()>()));
        let half = || (0..PEERS * scale / 2).map(|_| Peer::start(&handle));
        let (lasting, passing): (Vec<_>, VecDeque<_>) = (half().collect(), half().collect());
        let (web, probes) = (free_address(), free_address());
        let exporters = [(); 2].map(|()| Exporter::start(&format!("peers.targets = ['{probes}']")));

        let data = DataDirectory::new();
        for id in 0..SSTABLES * scale {
            data.add(&format!("shop/table{}", id % 20), id, now_micros());
        }
        let files = Files(TempDir::new().unwrap());
        for directory in ["disk", "segments"] {
            fs::create_dir(files.path(directory)).unwrap();
        }
        // The exporter reaches these through the disk that hangs, and their writers do not.
        symlink(data.path(), files.path("disk/data")).unwrap();
        symlink("../segments", files.path("disk/commitlog")).unwrap();
        let commit_log = Segment::create(&files.path("segments"), 1);
        files.write_list("passing.yml", passing.iter().map(|it| it.address));
        files.write_list("oversized.yml", [exporters[0].peers]);
        files.write_list("disk/peers.yml", [exporters[1].peers]);
        files.hash_password();
        for pipe in ["log", "config.toml"] {
            mkfifo(&files.path(pipe), Mode::S_IRWXU).unwrap();
        }

        let log = File::options()
            .read(true)
            .write(true)
            .open(files.path("log"));
        let node = Process::spawn(
            Command::new("sh")
                // Symbols for a backtrace would stay in memory.
                .env("RUST_BACKTRACE", "0")
                .current_dir(files.path(""))
                .args(["-c", r#"exec prlimit "$@" 2>log"#, "sh"])
                .args(LIMITS)
                .args([
                    BINARY,
                    "--config.file=config.toml",
                    "--web.config.file=web.yml",
                ])
                .arg(format!("--ntp={}", tier.address))
                .arg(format!("--web.listen-address={web}"))
                .arg(format!("--peers.listen-address={probes}")),
        );
        let host = Self {
            scale,
            mounts,
            node,
            web,
            log: log.unwrap(),
            commit_log: Mutex::new(commit_log),
            runtime: handle,
            lasting,
            passing: Mutex::new(passing),
            exporters,
            files,
            _data: data,
            _name_server: name_server,
            _tier: tier,
        };
        host.hang_up_during_first_read();
        wait_until("it is ready", || http::is_ok(&host.url("/-/ready")));
        host.scrape_until("every source works", |scrape| {
            scrape.sum("clockskew_stored_up", &[]) == 2.0
                && scrape.sum("clockskew_peer_up", &[]) == (PEERS * scale + 2) as f64
        });
        host
    }

    fn hang_up_during_first_read(&self) {
        let pipe = File::options()
            .write(true)
            .open(self.files.path("config.toml"));
        self.reload(&self.config(0));
        pipe.unwrap().write_all(self.config(0).as_bytes()).unwrap();
    }

    /// Each generation replaces a few of the names.
    pub fn config(&self, generation: usize) -> String {
        let names = (0..DEAD_NAMES * self.scale)
            .map(|n| format!("db-{}.test", n + generation * self.scale));
        let addresses = self.lasting.iter().map(|peer| peer.address.to_string());
        let targets: Vec<_> = names.chain(addresses).collect();
        format!(
            "sstables = {{ directories = ['disk/data'], interval = '10s' }}
            commit_log.directory = 'disk/commitlog'
            [peers]
            targets = {targets:?}
            files = ['passing.yml', 'oversized.yml', 'disk/*.yml']
            mesh_limit = 512
            refresh_interval = '2s'"
        )
    }

    pub fn reload(&self, config: &str) {
        self.files.replace("config.toml", config);
        self.node.signal(Signal::SIGHUP);
    }
}

impl Metrics for Host {
    fn url(&self, path: &str) -> String {
        format!("http://scraper:right@{}{path}", self.web)
    }
}

pub struct Files(TempDir);

impl Files {
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn replace(&self, name: &str, text: &str) {
        let draft = self.path(name).with_extension("draft");
        fs::write(&draft, text).unwrap();
        fs::rename(draft, self.path(name)).unwrap();
    }

    pub fn write_list(&self, name: &str, peers: impl IntoIterator<Item = SocketAddr>) {
        let targets: Vec<_> = peers.into_iter().map(|it| it.to_string()).collect();
        self.replace(name, &format!("- targets: {targets:?}"));
    }

    /// With a new salt, so that the next reload has to check the scraper's password afresh.
    pub fn hash_password(&self) {
        let hash = bcrypt::hash("right", BCRYPT_COST).unwrap();
        self.replace("web.yml", &format!("basic_auth_users: {{scraper: {hash}}}"));
    }
}
