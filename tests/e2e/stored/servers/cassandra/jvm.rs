//! The Java side of the release that `tests/setup/stored.sh` fetched.

use std::env;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;

use crate::support::{repository, tool_path, wait_for_within};

const START_UP: Duration = Duration::from_secs(300);
const OPTIONS: &str = "-Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData
    -Djava.net.preferIPv4Stack=true -Dchronicle.analytics.disable=true";
const NODE_OPTIONS: &str =
    "-Dcassandra-foreground=yes -Dcassandra.clock=SteppableClock -Dlog.level=INFO
    -Dcassandra.triggers_dir=. -Djava.io.tmpdir=.
    -Dcassandra.skip_wait_for_gossip_to_settle=0 -Dcassandra.ring_delay_ms=0
    -Dcassandra.gossip_quarantine_delay_ms=600000
    -Dcassandra.superuser_setup_delay_ms=0 -Dcassandra.auth_bcrypt_gensalt_log2_rounds=4";
const OPENED_PACKAGES: &str = "java.base/java.io java.base/java.lang java.base/java.lang.ref
    java.base/java.lang.reflect java.base/java.nio java.base/java.util java.base/sun.nio.ch
    java.base/java.util.concurrent java.base/java.util.concurrent.atomic
    java.base/jdk.internal.misc java.base/jdk.internal.ref java.rmi/sun.rmi.registry
    java.rmi/sun.rmi.server java.management/com.sun.jmx.remote.security
    java.management.rmi/com.sun.jmx.remote.internal.rmi
    jdk.management/com.sun.management.internal";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Release {
    V4_1,
    V5_0,
}

impl Release {
    pub fn under_test() -> Self {
        match env::var("CLOCKSKEW_CASSANDRA").as_deref() {
            Ok("4.1") => Self::V4_1,
            Ok("5.0") | Err(_) => Self::V5_0,
            Ok(other) => panic!("CLOCKSKEW_CASSANDRA is {other}, not 4.1 or 5.0"),
        }
    }

    /// The JVM, the folder of jars, and the agent in it.
    fn parts(self) -> (PathBuf, PathBuf, &'static str) {
        match self {
            Self::V4_1 => (
                tool_path("jdk11/bin/java"),
                tool_path("cassandra-4.1"),
                "jamm-0.3.2.jar",
            ),
            Self::V5_0 => (
                tool_path("bin/java"),
                tool_path("cassandra"),
                "jamm-0.4.0.jar",
            ),
        }
    }
}

/// A command line that lacks only a class, for the node in this folder or one of its tools.
pub fn java(folder: &Path) -> Vec<String> {
    let (java, jars, agent) = Release::under_test().parts();
    let (jars, folder) = (jars.display(), folder.display());
    let logging = repository("tests/e2e/stored/servers/cassandra/logback.xml");
    let opened = OPENED_PACKAGES.split_whitespace();
    let mut line = vec![java.display().to_string()];
    line.extend(OPTIONS.split_whitespace().map(String::from));
    line.extend(opened.map(|package| format!("--add-opens={package}=ALL-UNNAMED")));
    line.extend([
        format!("-javaagent:{jars}/{agent}"),
        format!("--class-path={jars}:{jars}/*"),
        format!("-Dlogback.configurationFile={}", logging.display()),
        format!("-Duser.home={folder}"),
        format!("-Dcassandra.storagedir={folder}"),
        format!("-Dcassandra.config=file://{folder}/cassandra.yaml"),
        format!("-Dcassandra-rackdc.properties=file://{folder}/rackdc.properties"),
    ]);
    line
}

/// A node's process and its folder. Neither outlives this, or the tests if this is in a static.
pub struct Jvm {
    folder: PathBuf,
    options: Vec<String>,
    /// It ends when its input closes.
    process: Option<Child>,
    /// Copies the node's output to the file `log`, and removes the folder once that has ended.
    janitor: Child,
    log: File,
}

impl Jvm {
    /// With an empty folder. Later options override the usual ones.
    pub fn new(options: &str) -> Self {
        let folder = TempDir::new().unwrap().keep();
        let janitor = Command::new("sh")
            .args(["-c", r#"cat; rm -rf "$0""#])
            .arg(&folder)
            .stdin(Stdio::piped())
            .stdout(File::create(folder.join("log")).unwrap())
            .stderr(Stdio::null())
            .spawn();
        let options = [NODE_OPTIONS, options].map(str::split_whitespace);
        Self {
            options: options.into_iter().flatten().map(String::from).collect(),
            process: None,
            janitor: janitor.unwrap(),
            log: File::open(folder.join("log")).unwrap(),
            folder,
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn launch(&mut self) {
        self.log.seek(SeekFrom::End(0)).unwrap();
        let output = self.janitor.stdin.as_ref().unwrap().as_fd();
        let line = java(&self.folder);
        let process = Command::new(&line[0])
            .args(line[1..].iter().chain(&self.options))
            .arg("org.apache.cassandra.service.CassandraDaemon")
            .current_dir(&self.folder)
            .stdin(Stdio::piped())
            .stdout(output.try_clone_to_owned().unwrap())
            .stderr(output.try_clone_to_owned().unwrap())
            .spawn();
        self.process = Some(process.unwrap());
    }

    /// Until it has logged all of these since its launch.
    pub fn wait_for_log(&mut self, lines: &[&str]) {
        let mut bytes = Vec::new();
        wait_for_within(START_UP, "Cassandra starts", || {
            let exit = self.process.as_mut().unwrap().try_wait().unwrap();
            self.log.read_to_end(&mut bytes).unwrap();
            let text = String::from_utf8_lossy(&bytes);
            assert!(exit.is_none(), "Cassandra stopped:\n{text}");
            lines.iter().all(|line| text.contains(line)).then_some(())
        });
    }

    pub fn id(&self) -> u32 {
        self.process.as_ref().unwrap().id()
    }

    pub fn set_clock_offset(&self, millis: i64) {
        let mut input = self.process.as_ref().unwrap().stdin.as_ref().unwrap();
        writeln!(input, "{millis}").unwrap();
    }

    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}

impl Drop for Jvm {
    fn drop(&mut self) {
        self.kill();
        let _ = self.janitor.wait();
    }
}
