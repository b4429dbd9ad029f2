//! The unit, and whether its sandbox admits what the exporter does.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

use crate::alerts::shipped::text;
use crate::dashboards::future_sstable;
use crate::support::{
    BINARY, Chronyd, Exporter, Metrics, Signal, free_address, repository, run, succeed, tool,
};
use crate::writes::encode::{SegmentFile, Update, mutation};

const UNIT: &str = "deploy/systemd/clockskew-exporter.service";

/// The value of each line that sets this key.
pub fn setting(key: &str) -> Vec<String> {
    let value = |line: &str| Some(line.strip_prefix(key)?.strip_prefix('=')?.to_owned());
    text(UNIT).lines().filter_map(value).collect()
}

/// systemd-analyze wants the unit's programs to exist, which only the packages see to.
fn verifiable_unit(folder: &TempDir) -> PathBuf {
    let unit = folder.path().join("clockskew-exporter.service");
    let text = text(UNIT).replace("/usr/bin/clockskew-exporter", BINARY);
    fs::write(&unit, text.replace("/bin/kill", BINARY)).unwrap();
    unit
}

/// The system calls that a word of a filter stands for.
fn expand(word: &str) -> Vec<String> {
    if !word.starts_with('@') {
        return vec![word.to_owned()];
    }
    let group = succeed(tool("systemd-analyze").args(["syscall-filter", word]));
    let members = group.lines().skip(1).map(str::trim);
    let members = members.filter(|line| !line.is_empty() && !line.starts_with('#'));
    members.flat_map(expand).collect()
}

fn allowed_calls() -> BTreeSet<String> {
    let mut allowed: BTreeSet<_> = expand("@default").into_iter().collect();
    for line in setting("SystemCallFilter") {
        let words = line.trim_start_matches('~').split(' ');
        let calls = words.flat_map(expand).collect();
        allowed = if line.starts_with('~') {
            &allowed - &calls
        } else {
            &allowed | &calls
        };
    }
    allowed
}

/// A commit log that holds a delete in 2100.
pub fn future_segment() -> TempDir {
    let delete = mutation(
        7,
        b"key",
        &[Update::partition_delete(1, 4_102_444_800_000_000)],
    );
    let (folder, segment) = (TempDir::new().unwrap(), SegmentFile::new(7, None));
    let bytes = segment.section(&[delete]).bytes;
    fs::write(folder.path().join("CommitLog-7-1.log"), bytes).unwrap();
    folder
}

/// Every system call of an exporter that uses each kind of source, serves and reloads.
fn trace() -> String {
    let folder = TempDir::new().unwrap();
    let (log, listed) = (folder.path().join("log"), folder.path().join("peers.json"));
    let (peer, server, closed) = (Exporter::start(""), Chronyd::local(), free_address());
    fs::write(&listed, format!(r#"[{{"targets": ["{}"]}}]"#, peer.peers)).unwrap();
    let (data, commit_log) = (future_sstable(), future_segment());
    let config = format!(
        r#"
        ntp.servers = ["{server}"]
        sstables = {{ directories = [{data:?}], interval = "1s" }}
        commit_log.directory = {commit_log:?}
        cassandra = [{{ name = "c", nodes = ["{closed}"] }}]
        postgres = [{{ name = "p", host = "localhost", port = {port}, dbname = "d", user = "u" }}]
        [peers]
        targets = [{{ address = "localhost:{port}", zone = "a" }}]
        files = [{listed:?}]
        dns = [{{ name = "peers.test.", name_server = "{closed}" }}]
        "#,
        server = server.address,
        data = data.path(),
        commit_log = commit_log.path(),
        port = closed.port(),
    );

    let mut strace = tool("strace");
    // As a grandchild the tracer leaves the exporter as our child, to be signalled and killed.
    strace.args(["--daemonize", "--follow-forks", "--output"]);
    strace.arg(&log);
    let exporter = Exporter::builder().under(strace).config(&config);
    let exporter = exporter.env("NOTIFY_SOCKET", folder.path().join("notify"));
    let mut exporter = exporter.env("WATCHDOG_USEC", "30000000").start();
    exporter.scrape_until("every source has been tried", |scrape| {
        let has = |name| !scrape.all(name, &[]).is_empty();
        let has_with = |name, label| !scrape.all(name, &[label]).is_empty();
        let finds = |source| {
            has_with(
                "clockskew_stored_future_timestamp_seconds",
                ("source", source),
            )
        };
        let refused = |name| {
            let labels = [("database", name), ("reason", "connect")];
            scrape.get("clockskew_stored_down_info", &labels).is_some()
        };
        has("clockskew_relative_skew_seconds")
            && has("clockskew_ntp_offset_seconds")
            && has("clockskew_kernel_max_error_seconds")
            && ["sstable", "commitlog"].into_iter().all(finds)
            && ["c", "p"].into_iter().all(refused)
    });
    exporter.get("/");
    exporter.reload(&config);
    exporter.wait_for_log("configuration reloaded");
    exporter.signal(Signal::SIGTERM);
    assert!(exporter.process.wait().success());
    fs::read_to_string(log).unwrap()
}

#[test]
#[ignore = "needs systemd-analyze; run tests/run"]
fn systemd_finds_nothing_wrong_with_the_unit_and_rates_it_hardened() {
    let folder = TempDir::new().unwrap();
    let unit = verifiable_unit(&folder);
    let mut verify = tool("systemd-analyze");
    // The exit code overlooks unknown keys.
    let verify = run(verify.args(["verify", "--recursive-errors=no"]).arg(unit));
    assert_eq!((verify.code, verify.stderr.as_str()), (Some(0), ""));

    succeed(
        tool("systemd-analyze")
            .args(["security", "--offline=true", "--threshold=20"])
            .arg(repository(UNIT)),
    );
    assert_eq!(setting("CapabilityBoundingSet"), [""]);
}

#[test]
#[ignore = "needs systemd-analyze; run tests/run"]
fn the_drop_in_adds_cassandras_group_and_leaves_the_files_read_only() {
    let folder = TempDir::new().unwrap();
    let unit = verifiable_unit(&folder);
    let drop_ins = unit.with_extension("service.d");
    fs::create_dir(&drop_ins).unwrap();
    fs::copy(
        repository("deploy/systemd/cassandra.conf"),
        drop_ins.join("cassandra.conf"),
    )
    .unwrap();

    // At this level it prints the unit as it has understood it.
    let mut verify = tool("systemd-analyze");
    verify.env("SYSTEMD_LOG_LEVEL", "debug");
    let merged = succeed(verify.args(["verify", "--recursive-errors=no"]).arg(&unit));
    for line in ["SupplementaryGroups: cassandra", "ProtectSystem: strict"] {
        assert!(merged.contains(line), "{merged}");
    }
}

#[test]
#[ignore = "needs systemd-analyze, strace and chronyd; run tests/run"]
fn the_sandbox_admits_all_that_the_exporter_does() {
    let (allowed, families) = (allowed_calls(), setting("RestrictAddressFamilies"));
    assert!(!allowed.contains("clock_settime") && !allowed.contains("settimeofday"));
    assert!(setting("ProtectClock").is_empty(), "it refuses adjtimex");

    let trace = trace();
    let calls: Vec<_> = trace
        .lines()
        .filter_map(|line| line.split_once(' ')?.1.trim_start().split_once('('))
        .filter(|(name, _)| !name.contains(' '))
        .collect();
    assert!(calls.iter().any(|(name, _)| name.contains("adjtime")));
    for (name, arguments) in calls {
        let has = |flag: &str| arguments.contains(flag);
        let admitted = match name {
            "socket" => families[0].split(' ').any(|it| has(&format!("{it},"))),
            // MemoryDenyWriteExecute
            "mmap" => !has("PROT_WRITE|PROT_EXEC"),
            "mprotect" => !has("PROT_EXEC"),
            // ProtectSystem
            "openat" => !has("O_WRONLY") && !has("O_RDWR"),
            // With no capability the clock can only be read.
            "adjtimex" | "clock_adjtime" => !has("modes=") || has("modes=0,"),
            _ => true,
        };
        assert!(admitted && allowed.contains(name), "{name}({arguments}");
    }
}
