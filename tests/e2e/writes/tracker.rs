//! The tracker, on a clock that the test holds.

use std::ops::ControlFlow;

use clockskew_exporter::model::{
    Followed, Missed, TableId, TableName, TableWrites, UpdateState, Yardstick,
};
use clockskew_exporter::skew::{Nanos, Uptime, WallTime};
use clockskew_exporter::stored::commit_log::{Catalog, Layout, Version};
use clockskew_exporter::stored::follower::{Allowance, Entry, SegmentName, Settings, Tracker};

use super::encode::{Update, mutation, with_length};
use super::{DAY, MS};

const BOOT: i64 = 1_800_000_000_000_000;
const SECOND: i64 = 1_000 * MS;

/// The table with id `n` is `shop.tn`. Times are in microseconds.
struct Log {
    tracker: Tracker,
    uptime: i64,
    yardstick: Yardstick,
    segment: u64,
    is_backlog: bool,
}

fn uptime(micros: i64) -> Uptime {
    Uptime(Nanos::from_micros(micros))
}

fn catalog(tables: impl IntoIterator<Item = u128>) -> Catalog {
    let mut catalog = Catalog::default();
    for id in tables {
        (catalog.names).insert(TableId(id), TableName::new("shop", format!("t{id}")));
        (catalog.layouts).insert(TableId(id), Layout::new([], [(&b"v"[..], "text")]));
    }
    catalog
}

fn least_memory() -> Allowance {
    let settings: Settings = toml::from_str("directory = '.'\nmemory = '8MiB'").unwrap();
    settings.memory
}

impl Log {
    fn new(tables: u128) -> Self {
        let mut tracker = Tracker::new(least_memory(), vec!["*.t3".parse().unwrap()], false);
        tracker.handle_catalog(catalog(1..=tables));
        Self {
            tracker,
            uptime: 0,
            yardstick: Yardstick {
                tolerance: Nanos::from_millis(5),
                made: uptime(0),
                latest: WallTime(Nanos::from_micros(BOOT)),
                measured: uptime(0),
            },
            segment: 1,
            is_backlog: false,
        }
    }

    fn now(&self) -> i64 {
        BOOT + self.uptime
    }

    /// The entry is seen now, and was not there 4 ms ago.
    fn offer(&mut self, key: &str, updates: &[Update]) -> ControlFlow<()> {
        let entry = Entry {
            mutation: &mutation(7, key.as_bytes(), updates),
            version: Version::new(7).unwrap(),
            segment: SegmentName {
                id: self.segment,
                version: 7,
            },
            unseen: (!self.is_backlog).then(|| uptime(self.uptime - 4 * MS)),
            seen: uptime(self.uptime),
        };
        self.tracker.handle_entry(entry, &self.yardstick)
    }

    fn write_at(&mut self, table: u128, key: &str, timestamp: i64) {
        assert!(
            self.offer(key, &[Update::cell(table, timestamp, b"")])
                .is_continue()
        );
    }

    /// To the first table, so long after the last write, from a clock that is so far ahead.
    fn write(&mut self, key: &str, after: i64, lead: i64) {
        self.uptime += after;
        self.write_at(1, key, self.now() + lead);
    }

    fn truncate(&mut self, table: u128) {
        let id = with_length(&table.to_be_bytes());
        let body = [b"\x01\x0ctruncated_at\x01\x20\x01\x04\0", &id[..], b"\x01"].concat();
        let local = 0x7ad54392_bcdd_35a6_8417_4e047860b377;
        assert!(
            self.offer("local", &[Update::new(local, self.now(), 0x10, body)])
                .is_continue()
        );
    }

    /// Half a second passes, and trusted time is read anew, as this far ahead of the test's.
    fn tick(&mut self, offset: i64, is_behind: bool) {
        self.uptime += SECOND / 2;
        self.yardstick = Yardstick {
            made: uptime(self.uptime),
            latest: WallTime(Nanos::from_micros(self.now() + offset)),
            measured: uptime(self.uptime),
            ..self.yardstick
        };
        self.tracker.handle_tick(&self.yardstick, is_behind);
    }

    fn followed(&self) -> Followed {
        self.tracker.report(uptime(self.uptime)).1
    }

    fn table(&self, name: &str) -> TableWrites {
        let mut tables = self.followed().tables.into_iter();
        tables.find(|it| it.name.table == name).unwrap()
    }

    /// The first table's future, shadowed and late writes and its gaps, once they are confirmed.
    fn counts(&mut self) -> [u64; 4] {
        (0..3).for_each(|_| self.tick(0, false));
        let table = self.table("t1");
        [table.future, table.shadowed, table.late, table.gaps.count()]
    }

    fn lasting(&self) -> Vec<String> {
        let newest = self.tracker.report(uptime(self.uptime)).0;
        newest.into_iter().map(|it| it.table.table).collect()
    }
}

#[test]
fn a_write_is_shadowed_only_if_it_was_stamped_after_the_future_one_can_have_arrived() {
    // Each follows a write that led by 30 ms: so much later, and so far ahead of that moment.
    for (after, lead, expected) in [
        (10 * MS, 0, [1, 1, 0, 0]),
        (10 * MS, -13 * MS, [1, 1, 0, 0]),
        (10 * MS, -15 * MS, [1, 0, 1, 0]),
        (10 * MS, -3_600 * SECOND, [1, 0, 1, 0]),
        (10 * MS, 10 * MS, [2, 0, 1, 0]),
        (29 * MS, 0, [1, 1, 0, 0]),
        (30 * MS, 0, [1, 0, 0, 0]),
        (31 * MS, 0, [1, 0, 0, 0]),
        (60 * SECOND, -60 * SECOND, [1, 1, 0, 0]),
    ] {
        let mut log = Log::new(1);
        log.write("a", 0, 30 * MS);
        log.write("b", 0, 0);
        log.write("a", after, lead);
        assert_eq!(log.counts(), expected, "{after} {lead}");
    }
}

#[test]
fn a_lead_within_the_budget_is_not_future_and_what_it_beats_is_late() {
    let mut log = Log::new(1);
    log.write("a", 0, 5 * MS);
    log.write("a", MS, 0);
    assert_eq!(log.counts(), [0, 0, 1, 1]);
    log.write("b", 0, 6 * MS);
    log.write("b", MS, -3_600 * SECOND);
    assert_eq!(log.counts(), [1, 0, 2, 1]);
    assert!(log.lasting().is_empty());
}

#[test]
fn gaps_lie_between_the_highest_write_and_the_next_and_leave_out_copies_and_future_writes() {
    let mut log = Log::new(1);
    let start = log.now();
    log.uptime += SECOND;
    for stamp in [0, 0, 20, 17, 17, 20, 1_100, 1_100, 1_000, 1_000] {
        log.write_at(1, "a", start + stamp * MS);
    }
    assert_eq!(log.counts(), [2, 1, 1, 2]);
    assert_eq!(log.table("t1").gaps.sum_seconds(), 0.020 + 0.003);
}

#[test]
fn a_deletion_and_a_write_supersede_each_other_either_way() {
    for (delete_first, lead, expected) in [
        (true, DAY, [1, 1, 0, 0]),
        (false, DAY, [1, 1, 0, 0]),
        (true, 4 * MS, [0, 0, 1, 1]),
        (false, 4 * MS, [0, 0, 1, 1]),
    ] {
        let mut log = Log::new(1);
        for (is_delete, lead) in [(delete_first, lead), (!delete_first, 0)] {
            let update = match is_delete {
                true => Update::partition_delete(1, log.now() + lead),
                false => Update::cell(1, log.now() + lead, b""),
            };
            assert!(log.offer("a", &[update]).is_continue());
        }
        assert_eq!(log.counts(), expected, "{delete_first} {lead}");
    }
}

#[test]
fn writes_that_only_look_future_because_this_host_was_paused_are_never_counted() {
    for pause in [100 * MS, 3_600 * SECOND] {
        let mut log = Log::new(1);
        log.write("a", 0, pause);
        log.write("a", MS, 0);
        // Until the other clocks are read again, nothing is settled.
        for _ in 0..5 {
            log.tracker.handle_tick(&log.yardstick, false);
        }
        log.tick(pause, false);
        log.write("a", 0, pause / 2);
        (0..3).for_each(|_| log.tick(pause, false));
        let table = log.table("t1");
        assert_eq!(
            (table.future, table.shadowed, table.lead_peak),
            (0, 0, None)
        );
    }
}

#[test]
fn the_backlog_only_gives_what_is_still_ahead_and_shadows_what_is_stamped_from_then_on() {
    let mut log = Log::new(1);
    log.is_backlog = true;
    for lead in [DAY, -SECOND, -2 * SECOND] {
        log.write("a", 0, lead);
    }
    assert_eq!((log.counts(), log.lasting()), ([0; 4], vec!["t1".into()]));
    assert_eq!(log.followed().sight.missed.get(Missed::Backlog), 3);

    log.is_backlog = false;
    log.write("a", 0, -10 * SECOND);
    log.write("a", 0, 0);
    assert_eq!(log.counts(), [0, 1, 1, 0]);
}

#[test]
fn a_truncation_ends_the_future_writes_before_it_whichever_is_read_first() {
    let mut log = Log::new(2);
    log.write("a", 0, DAY);
    log.truncate(1);
    log.write("a", MS, 0);
    assert_eq!((log.counts(), log.lasting().len()), ([1, 0, 0, 0], 0));

    let mut log = Log::new(2);
    (log.is_backlog, log.segment) = (true, 3);
    log.write_at(2, "a", log.now() + DAY);
    log.segment = 2;
    log.truncate(1);
    log.truncate(2);
    log.segment = 1;
    log.write("a", 0, DAY);
    assert_eq!(log.lasting(), ["t2"]);
}

#[test]
fn an_entry_waits_once_for_a_newer_schema_and_no_update_counts_twice() {
    let mut log = Log::new(1);
    let batch = |tables: [u128; 2]| tables.map(|table| Update::cell(table, BOOT + DAY, b""));
    assert!(log.offer("a", &batch([1, 2])).is_break());
    assert!(log.tracker.poll_refresh().is_some());
    log.tracker.handle_catalog(catalog(1..=3));
    for tables in [[1, 2], [3, 1]] {
        assert!(log.offer("a", &batch(tables)).is_continue());
    }
    let flows = [(); 3].map(|()| log.offer("b", &batch([2, 9])).is_break());
    assert_eq!(flows, [true, false, false]);
    let is_in_doubt = |after| log.tracker.failure(uptime(after)).is_some();
    assert_eq!([0, 301 * SECOND].map(is_in_doubt), [true, false]);
    let updates = log.followed().sight.updates;
    let states = [
        UpdateState::Read,
        UpdateState::Excluded,
        UpdateState::WithoutSchema,
    ];
    assert_eq!(states.map(|state| updates.get(state)), [5, 1, 2]);

    log.tracker.handle_catalog(catalog([2]));
    assert_eq!(log.lasting(), [format!("{:032x}", 9), "t2".into()]);
}

#[test]
fn a_flood_is_sampled_by_partition_and_hides_nothing_in_it_or_in_another_table() {
    let mut log = Log::new(2);
    log.tick(0, false);
    log.write("victim", 0, DAY);
    let round = |log: &mut Log, round: usize| {
        for key in (0..4_000).map(|key| format!("{round} {key}")) {
            log.write(&key, 1, 0);
            log.write(&key, 1, -MS);
        }
        log.write_at(2, "quiet", log.now());
        log.write("victim", 1, 0);
        log.tick(0, false);
    };
    round(&mut log, 0);
    let before = log.table("t1");
    assert!(before.sampled < 0.5, "{}", before.sampled);
    round(&mut log, 1);
    let share = (log.table("t1").late - before.late) as f64 / 4_000.0;
    assert!((share / before.sampled - 1.0).abs() < 0.2, "{share}");
    assert_eq!(log.counts()[..2], [1, 2]);
    assert_eq!(
        (log.table("t2").sampled, log.table("t2").gaps.count()),
        (1.0, 1)
    );

    (0..40).for_each(|_| log.tick(0, false));
    assert_eq!(log.table("t1").sampled, 1.0);
    log.write("a", 0, 0);
    log.tick(0, true);
    assert_eq!(log.table("t1").sampled, 0.5);
}

#[test]
fn future_writes_beyond_the_room_for_them_are_counted_and_said_to_be_forgotten() {
    let mut log = Log::new(1);
    (0..20_000).for_each(|key| log.write(&key.to_string(), 1, DAY));
    log.write("19999", 0, 0);
    assert_eq!(log.counts()[..2], [20_000, 1]);
    assert!(log.followed().sight.missed.get(Missed::Forgotten) > 10_000);
    assert_eq!(log.table("t1").ahead.len(), 8);
}

#[test]
fn among_too_many_tables_one_with_a_future_write_is_still_listed_first() {
    let mut log = Log::new(500);
    (4..=500).for_each(|table| log.write_at(table, "a", BOOT));
    log.write_at(500, "a", BOOT + DAY);
    let Followed { tables, sight } = log.followed();
    assert_eq!((tables.len(), &*tables[0].name.table), (100, "t500"));
    let unlisted = sight.omitted_tables as u64 + sight.missed.get(Missed::TooManyTables);
    assert_eq!(unlisted, 397);
}
