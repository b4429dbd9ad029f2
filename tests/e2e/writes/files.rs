//! The running exporter, on segments that the test writes.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::fs::{FileExt, symlink};
use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::DAY;
use super::encode::{COMPRESSORS, SegmentFile, Update, entry, header, marker, mutation, size};
use super::following::*;
use crate::stored::data_directory::{DataDirectory, now_micros};
use crate::support::{Exporter, Metrics, free_address, peers_config, repository};
use crate::support::{wait_for, wait_until};

/// The id in every table directory of a [`DataDirectory`].
const ORDERS: u128 = 0x5b608090e03d11ebb4c1d335f841c590;
const LEAD: &str = "clockskew_stored_future_timestamp_seconds";

pub struct Database {
    data: DataDirectory,
    log: TempDir,
}

impl Database {
    pub fn new() -> Self {
        let data = DataDirectory::new();
        data.add("shop/orders", 1, now_micros());
        let log = TempDir::new().unwrap();
        Self { data, log }
    }

    pub fn config(&self) -> String {
        let data = self.data.path();
        format!(
            "[sstables]\ndirectories = [{data:?}]{}",
            section(self.log.path())
        )
    }

    fn path(&self, id: u64) -> PathBuf {
        self.log.path().join(format!("CommitLog-7-{id}.log"))
    }

    /// A segment with its full size and no entry.
    pub fn mapped(&self, id: u64) -> Mapped {
        let file = File::create(self.path(id)).unwrap();
        file.set_len(8 << 20).unwrap();
        file.write_all_at(&header(7, "{}"), 0).unwrap();
        Mapped {
            file,
            marker: 20,
            end: 28,
        }
    }
}

pub struct Mapped {
    file: File,
    marker: usize,
    end: usize,
}

impl Mapped {
    pub fn append(&mut self, bytes: &[u8]) {
        self.file.write_all_at(bytes, self.end as u64).unwrap();
        self.end += bytes.len();
    }

    fn sync(&mut self) {
        let bytes = marker(self.marker, self.end);
        self.file.write_all_at(&bytes, self.marker as u64).unwrap();
        (self.marker, self.end) = (self.end, self.end + 8);
    }
}

pub fn delete(key: &str, lead: i64) -> Vec<u8> {
    let update = Update::partition_delete(ORDERS, now_micros() + lead);
    mutation(7, key.as_bytes(), &[update])
}

pub fn write(key: &str, lead: i64) -> Vec<u8> {
    let update = Update::cell(ORDERS, now_micros() + lead, b"a value");
    mutation(7, key.as_bytes(), &[update])
}

#[track_caller]
fn wait_for_counts(exporter: &Exporter, expected: [u32; 3]) {
    let what = format!("the counts are {expected:?}");
    exporter.scrape_until(&what, |scrape| counts(scrape, &[]) == expected);
}

#[track_caller]
fn wait_for_failure(exporter: &Exporter, reason: &str, words: &str) {
    wait_for(words, || {
        let status = exporter.get("/api/v1/status").json();
        let sources = status["stored"]["sources"].as_array()?;
        let source = sources.iter().find(|it| it["source"] == "commitlog")?;
        assert_ne!(source["verdict"], "within");
        let failure = &source["failure"];
        (failure["reason"] == reason && failure["message"].as_str()?.contains(words)).then_some(())
    });
}

#[test]
fn each_entry_counts_once_across_a_switch_and_a_finding_outlasts_its_segment() {
    let database = Database::new();
    let (mut active, mut spare) = (database.mapped(1), database.mapped(2));
    let exporter = follow(&database.config());

    // The last writer of the old segment finishes after the first of the new one.
    active.append(&entry(&delete("zoë", DAY)));
    spare.append(&entry(&delete("ann", DAY)));
    wait_for_counts(&exporter, [2, 0, 0]);
    active.append(&entry(&write("zoë", 0)));
    active.sync();
    spare.sync();
    spare.append(&entry(&write("ann", 0)));
    wait_for_counts(&exporter, [2, 2, 0]);

    let mut next = database.mapped(3);
    next.append(&entry(&write("ann", -DAY)));
    (1..=2).for_each(|id| fs::remove_file(database.path(id)).unwrap());
    wait_for_counts(&exporter, [2, 2, 1]);
    wait_until("they are closed", || !holds_a_deleted_segment(&exporter));
    let scrape = wait_until_up(&exporter);
    assert!(scrape.value(LEAD, SOURCE) > 86_000.0);
    assert_eq!(scrape.sum("clockskew_commit_log_missed_total", &[]), 0.0);
}

#[test]
fn keys_are_shown_only_on_request_and_a_reload_applies_the_settings() {
    let database = Database::new();
    let mut active = database.mapped(1);
    active.append(&entry(&delete("zoë", DAY)));
    let exporter = follow(&database.config());
    let ahead = table_ahead(&exporter, "shop")["ahead"][0].take();
    let fields = ["token", "key_hex", "kind"].map(|name| &ahead[name]);
    assert_eq!(
        json!(fields),
        json!(["3669586568035649545", null, "partition_delete"])
    );
    assert!(!exporter.get("/").body.contains("7a6fc3ab"));

    exporter.reload(database.config() + "show_keys = true");
    wait_until("the key is shown", || {
        table_ahead(&exporter, "shop")["ahead"][0]["key_hex"] == "7a6fc3ab"
    });
    wait_until_up(&exporter);
    active.append(&entry(&write("zoë", 0)));
    wait_for_counts(&exporter, [0, 1, 0]);
    for kind in ["future_data", "lost_writes"] {
        assert_eq!(exporter.wait_for_log(kind)["keyspace"], "shop");
    }
    let others = [
        exporter.scrape().text,
        exporter.log(),
        exporter.get("/api/v1/events").body,
    ];
    for secret in ["7a6fc3ab", "zoë", "a value"] {
        assert!(!others.concat().contains(secret), "{secret}");
    }
    let mut fields = BTreeSet::new();
    collect_fields(
        &exporter.get("/api/v1/status").json()["stored"]["writes"],
        &mut fields,
    );
    let manual = fs::read_to_string(repository("docs/commit-log.md")).unwrap();
    assert!(fields.contains("lead_seconds"));
    fields.retain(|field| !manual.contains(&format!("`{field}`")));
    assert!(fields.is_empty(), "docs/commit-log.md lacks {fields:?}");

    exporter.reload(database.config() + "exclude = ['shop.*']");
    exporter.scrape_until("the table is excluded", |scrape| {
        let excluded = [("state", "excluded")];
        scrape.get("clockskew_commit_log_updates_total", &excluded) == Some(2.0)
            && scrape.get(LEAD, SOURCE).is_none()
    });
    exporter.reload("");
    fs::remove_file(database.path(1)).unwrap();
    exporter.scrape_until("it has stopped", |it| !it.text.contains("commit_log"));
    wait_until("it is closed", || !holds_a_deleted_segment(&exporter));
}

fn collect_fields(value: &Value, fields: &mut BTreeSet<String>) {
    (value.as_array().into_iter().flatten()).for_each(|item| collect_fields(item, fields));
    for (name, inner) in value.as_object().into_iter().flatten() {
        fields.insert(name.clone());
        collect_fields(inner, fields);
    }
}

#[test]
fn a_compressed_log_is_followed_and_says_how_late_it_may_be() {
    let database = Database::new();
    database.mapped(0);
    let exporter = follow(&database.config());
    for (id, compressor) in (1..).zip(COMPRESSORS) {
        let file = SegmentFile::new(7, Some(compressor));
        let file = file.section(&[delete(compressor, 0), write(compressor, -1_000_000)]);
        let file = file.section(&[delete(compressor, DAY)]);
        // It can be caught with its marker and half of its block.
        let (handle, half) = (
            File::create(database.path(id)).unwrap(),
            file.bytes.len() - 9,
        );
        handle.write_all_at(&file.bytes[..half], 0).unwrap();
        wait_for_counts(&exporter, [id as u32 - 1, 0, id as u32]);
        handle
            .write_all_at(&file.bytes[half..], half as u64)
            .unwrap();
    }
    wait_for_counts(&exporter, [4, 0, 4]);
    let scrape = wait_until_up(&exporter);
    assert!(scrape.value("clockskew_commit_log_unseen_lead_seconds", &[]) > 0.1);
    assert_eq!(
        exporter.get("/api/v1/status").json()["stored"]["writes"]["buffered"],
        true
    );
}

#[test]
fn a_log_that_cannot_be_read_is_named_and_never_clean() {
    let database = Database::new();
    let exporter = Exporter::start(&database.config());
    wait_for_failure(&exporter, "directory", "no commit log segments");
    let mut damaged = SegmentFile::new(7, None).section(&[write("a", 0)]).bytes;
    damaged[25] ^= 1;
    for (id, (bytes, reason, words)) in (1..).zip([
        (
            header(7, r#"{"encCipher":"AES"}"#),
            "unsupported",
            "encrypted",
        ),
        (b"SCLC\0\0\0\x04".to_vec(), "unsupported", "ScyllaDB"),
        (header(10, "{}"), "unsupported", "version 10"),
        (damaged, "bad_files", "a marker is damaged"),
    ]) {
        fs::write(database.path(id), bytes).unwrap();
        wait_for_failure(&exporter, reason, words);
    }
    assert_eq!(missed(&exporter.scrape(), "damaged"), 1);
    symlink("nowhere", database.path(5)).unwrap();
    wait_for_failure(&exporter, "bad_files", "no such file");
    fs::remove_dir_all(database.log.path()).unwrap();
    wait_for_failure(&exporter, "directory", "No such file");

    fs::create_dir(database.log.path()).unwrap();
    database.mapped(6);
    assert_eq!(missed(&wait_until_up(&exporter), "deleted"), 5);
}

#[test]
fn a_damaged_entry_and_one_too_large_for_the_memory_cost_only_themselves() {
    let database = Database::new();
    let mut active = database.mapped(1);
    let exporter = follow(&(database.config() + "memory = '8MiB'"));
    active.append(&size(4 << 20));
    active.end += (4 << 20) + 4;
    let mut damaged = entry(&delete("a", DAY));
    damaged[12] ^= 1;
    active.append(&damaged);
    active.append(&entry(&delete("b", DAY)));
    active.sync();
    wait_for_counts(&exporter, [1, 0, 0]);
    wait_for_failure(&exporter, "bad_files", "raise commit_log.memory");
    let scrape = exporter.scrape();
    assert_eq!(
        ["oversized", "damaged"].map(|it| missed(&scrape, it)),
        [1, 1]
    );
}

#[test]
fn writes_are_held_against_the_clusters_time_and_not_this_hosts() {
    let (database, peers) = (Database::new(), [(); 2].map(|()| Exporter::start("")));
    let mut active = database.mapped(1);
    let config = peers_config(peers.each_ref().map(|it| it.peers)) + &database.config();
    let hosts =
        ["-1h", "1h"].map(|offset| Exporter::builder().config(&config).offset(offset).start());
    hosts.iter().for_each(|host| drop(wait_until_up(host)));
    active.append(&entry(&delete("right", 0)));
    active.append(&entry(&delete("ahead", 600_000_000)));
    for host in &hosts {
        wait_for_counts(host, [1, 0, 0]);
        let lead = host.scrape().value(LEAD, SOURCE);
        assert!((500.0..600.0).contains(&lead), "{lead}");
    }
}

#[test]
fn a_clock_that_nothing_confirms_calls_no_writer_a_little_fast() {
    let database = Database::new();
    let mut active = database.mapped(1);
    let exporter = Exporter::start(&(peers_config([free_address()]) + &database.config()));
    exporter.scrape_until("the log is read by this clock alone", |scrape| {
        let starting = [SOURCE[0], ("reason", "starting")];
        scrape.sum("clockskew_commit_log_unseen_lead_seconds", &[]) > 60.0
            && scrape.sum("clockskew_stored_down_info", &starting) == 0.0
    });
    active.append(&entry(&delete("a", 30_000_000)));
    active.append(&entry(&delete("b", DAY)));
    wait_for_counts(&exporter, [1, 0, 0]);
}
