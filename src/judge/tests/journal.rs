//! Events from successive assessments.

use serde_json::{Value, json};

use super::*;
use crate::judge::{History, Journal};
use crate::label::Label;

/// Shows a journal one assessment a second.
#[derive(Default)]
struct Diary {
    journal: Journal,
    second: i64,
}

impl Diary {
    fn note(&mut self, assessment: &Assessment) -> Vec<Event> {
        self.second += 1;
        let mut assessment = assessment.clone();
        assessment.time = WallTime(Nanos::from_secs(self.second));
        self.journal.note(&assessment, at(self.second as f64))
    }

    /// These fields of each event of one kind.
    fn fields(&mut self, assessment: &Assessment, kind: EventKind, names: &[&str]) -> Value {
        let events = self.note(assessment).into_iter();
        let pick = |event| {
            let event = serde_json::to_value(event).unwrap();
            Value::from_iter(names.iter().map(|&name| event[name].clone()))
        };
        events.filter(|it| it.kind == kind).map(pick).collect()
    }
}

fn step(second: i64, millis: f64) -> ClockEvent {
    ClockEvent {
        kind: ClockEventKind::Step,
        time: WallTime(Nanos::from_secs(second)),
        size: ms(millis),
        peer: None,
    }
}

/// A scan that finds each table an hour ahead.
fn scanned(tables: &[&str], failure: Option<ScanReason>) -> Assessment {
    let newest = |&table: &&str| Newest {
        table: TableName::new("shop", table),
        location: "nb-1-big".into(),
        timestamp: Timestamp((WALL.0 + Nanos::from_secs(3_600)).0 / 1_000),
    };
    let scan = Scan {
        tables: Some(tables.iter().map(newest).collect()),
        failure: failure.map(|reason| ScanFailure::new(reason, "")),
        ..Scan::default()
    };
    assess_with(Store::Sstable, scan)
}

fn assess_with(source: Store, scan: Scan) -> Assessment {
    let mut scene = Scene::of(&[0.0, 0.0]);
    scene.stores.push(StoreEvidence {
        source,
        database: String::new(),
        interval: Nanos::from_secs(60),
        latest: Some(FinishedScan {
            scan: scan.into(),
            started: at(NOW),
            finished: at(NOW),
        }),
    });
    scene.assess()
}

#[test]
fn a_fault_is_told_once_however_its_figures_move() {
    let diary = &mut Diary::default();
    let mut kinds = |offset| -> Vec<_> {
        let events = diary.note(&Scene::of(&[0.0, 0.0, offset]).assess());
        events.iter().map(|it| (it.sequence, it.kind)).collect()
    };
    let (verdict, outlier, peer) = (EventKind::Verdict, EventKind::Outlier, EventKind::Peer);
    assert_eq!(kinds(0.0), [(1, verdict)]);
    assert_eq!(kinds(1.0), []);
    assert_eq!(kinds(200.0), [(2, verdict), (3, outlier), (4, peer)]);
    assert_eq!(kinds(201.0), []);
    assert_eq!(kinds(-200.0), [(5, outlier)]);
    assert_eq!(kinds(0.0), [(6, verdict), (7, outlier), (8, peer)]);
    assert_eq!(kinds(0.0), []);
}

#[test]
fn an_outlier_that_falls_silent_is_cleared_only_when_it_is_measured_again() {
    let diary = &mut Diary::default();
    let mut states =
        |scene: Scene| diary.fields(&scene.assess(), EventKind::Outlier, &["peer", "state"]);
    let fast = || Scene::of(&[0.0, 0.0, 200.0]);
    assert_eq!(states(fast()), json!([["c:1", "named"]]));
    let silent = || fast().standing(&[2], Standing::Down);
    assert_eq!(states(silent()), json!([["c:1", "unmeasured"]]));
    (0..700).for_each(|_| assert_eq!(states(silent()), json!([])));
    assert_eq!(states(Scene::of(&[0.0; 3])), json!([["c:1", "cleared"]]));
    assert_eq!(states(Scene::of(&[200.0; 3])), json!([[null, "named"]]));
}

#[test]
fn the_gate_and_the_cause_are_told_when_they_change_and_not_as_they_count_down() {
    let (diary, mut assessment) = (&mut Diary::default(), Scene::of(&[]).assess());
    diary.note(&assessment);
    let mut kinds = |gate, cause: Option<LikelyCause>, left| -> Vec<_> {
        let (size, source, recovery) = (None, None, Some(ms(left)));
        assessment.gate = gate;
        assessment.diagnosis = cause.map(|cause| Diagnosis {
            cause,
            size,
            source,
            recovery,
        });
        diary.note(&assessment).iter().map(|it| it.kind).collect()
    };
    let (both, shut) = (
        [EventKind::LikelyCause, EventKind::Gate],
        Gate::Shut(ms(9.0)),
    );
    assert_eq!(kinds(shut, Some(LikelyCause::Paused), 9.0), both);
    assert_eq!(kinds(shut, Some(LikelyCause::Paused), 8.0), []);
    assert_eq!(
        kinds(Gate::Held(ms(1.0)), Some(LikelyCause::Slewing), 7.0),
        both[..1]
    );
    assert_eq!(kinds(Gate::Open, None, 0.0), both);
}

#[test]
fn a_finding_ends_with_a_whole_scan_and_not_with_a_failed_one() {
    let diary = &mut Diary::default();
    let mut found = |scan| diary.fields(&scan, EventKind::FutureData, &["table", "found"]);
    assert_eq!(found(scanned(&["carts"], None)), json!([["carts", true]]));
    assert_eq!(found(scanned(&[], Some(ScanReason::Directory))), json!([]));
    assert_eq!(found(scanned(&["carts"], None)), json!([]));
    assert_eq!(found(scanned(&[], None)), json!([["carts", false]]));
    assert_eq!(found(scanned(&[], None)), json!([]));
}

#[test]
fn a_database_clock_is_told_when_it_is_proven_wrong_or_stamps_ahead_and_when_that_ends() {
    let diary = &mut Diary::default();
    let mut told = |offset, error, lead| {
        let nodes = vec![NodeClock {
            node: "db-1".into(),
            offset: Some(near(offset, error)),
            generator_lead: Some(ms(lead)),
        }];
        let assessment = assess_with(
            Store::Cql,
            Scan {
                nodes,
                ..Scan::default()
            },
        );
        let fields = ["node", "verdict", "stamps_ahead"];
        diary.fields(&assessment, EventKind::DatabaseClock, &fields)
    };
    assert_eq!(told(0.0, 1.0, 0.0), json!([]));
    assert_eq!(told(0.0, 9.0, 0.0), json!([]));
    assert_eq!(told(200.0, 1.0, 0.0), json!([["db-1", "over", false]]));
    assert_eq!(told(300.0, 1.0, 0.0), json!([]));
    assert_eq!(told(0.0, 1.0, 300.0), json!([["db-1", "within", true]]));
    assert_eq!(told(0.0, 1.0, 0.0), json!([["db-1", "within", false]]));
}

#[test]
fn unwatched_clients_are_told_when_they_come_and_go_and_doubt_is_no_all_clear() {
    let diary = &mut Diary::default();
    let clients = Some(ClientScan::default());
    let mut assessment = assess_with(
        Store::Cql,
        Scan {
            clients,
            ..Scan::default()
        },
    );
    let mut told = |unwatched| {
        let clients = assessment.stored.sources[0].clients.as_mut();
        clients.unwrap().unwatched = unwatched;
        diary.fields(&assessment, EventKind::UnwatchedClients, &["unwatched"])
    };
    assert_eq!(told(Some(0)), json!([]));
    assert_eq!(told(Some(1)), json!([[1]]));
    assert_eq!(told(Some(2)), json!([]));
    assert_eq!(told(None), json!([]));
    assert_eq!(told(Some(0)), json!([[0]]));
}

#[test]
fn lost_writes_are_told_by_their_table_and_never_by_their_key() {
    let lost = PartitionWrite {
        token: Some(7),
        key_hex: Some("c0ffee".into()),
        kind: WriteKind::ALL[0],
        timestamp: Timestamp(0),
        lead: Lead::ZERO,
    };
    let (diary, mut assessment) = (&mut Diary::default(), Scene::of(&[]).assess());
    diary.note(&assessment);
    let mut totals = |future, shadowed| -> Vec<_> {
        let table = TableReport {
            keyspace: "shop".into(),
            table: "carts".into(),
            future,
            shadowed,
            late: 9,
            lead_peak: None,
            sampled: 1.0,
            gaps: None,
            ahead: vec![lost.clone()],
            lost: vec![lost.clone()],
        };
        let (tables, sight) = (vec![table], Sight::default());
        assessment.stored.writes = Some(WritesReport {
            tables,
            unseen_lead: None,
            sight,
        });
        let events = diary.note(&assessment);
        assert!(!format!("{events:?}").contains("c0ffee"));
        events
            .iter()
            .map(|it| (it.kind, json!(it)["total"].clone()))
            .collect()
    };
    assert_eq!(totals(0, 0), []);
    assert_eq!(totals(2, 0), [(EventKind::FutureWrites, json!(2))]);
    assert_eq!(totals(2, 1), [(EventKind::LostWrites, json!(1))]);
    assert_eq!(totals(2, 1), []);
}

#[test]
fn a_step_and_its_undoing_within_a_second_are_both_told() {
    let (diary, mut assessment) = (&mut Diary::default(), Scene::of(&[]).assess());
    assessment.activity.events = vec![step(7, 500.0), step(6, -500.0)];
    let mut steps = || {
        diary.fields(
            &assessment,
            EventKind::Step,
            &["timestamp_seconds", "seconds"],
        )
    };
    assert_eq!(steps(), json!([[7.0, 0.5], [6.0, -0.5]]));
    assert_eq!(steps(), json!([]));
}

#[test]
fn of_steps_that_come_too_fast_the_largest_is_told() {
    let (diary, mut assessment) = (&mut Diary::default(), Scene::of(&[]).assess());
    let size = |second| if second == 30 { -900.0 } else { 10.0 };
    assessment.activity.events = (0..50).map(|it| step(it, size(it))).collect();
    diary.note(&assessment);
    let later: Vec<_> = (0..600).flat_map(|_| diary.note(&assessment)).collect();
    let [event] = &later[..] else {
        panic!("{later:?}")
    };
    assert!(matches!(event.fact, Fact::Clock { size, .. } if size == ms(-900.0)));
    assert_eq!((event.skipped, event.time), (39, step(30, 0.0).time));
}

#[test]
fn a_flapping_verdict_is_told_once_a_minute_and_ends_up_true() {
    let states = [0.0, 5.0].map(|offset| Scene::of(&[offset]).assess());
    let diary = &mut Diary::default();
    let flapping = states.iter().cycle().take(3_630);
    let events = flapping
        .chain([&states[1]; 60])
        .flat_map(|it| diary.note(it));
    let events: Vec<_> = events.filter(|it| it.kind == EventKind::Verdict).collect();

    assert_eq!(events.len(), 10 + 61);
    assert_eq!(events.iter().position(|it| it.throttled), Some(9));
    assert_eq!(events.iter().map(|it| 1 + it.skipped).sum::<u64>(), 3_630);
    let last = events.last().unwrap();
    assert!(matches!(last.fact, Fact::Verdict { verdict, .. } if verdict == states[1].verdict));
    assert_eq!(last.time, WallTime(Nanos::from_secs(3_630)));
}

#[test]
fn a_storm_of_peers_neither_floods_nor_delays_nor_displaces_other_events() {
    let (diary, mut history) = (&mut Diary::default(), History::default());
    let mut assessment = Scene::of(&[200.0]).assess();
    let mut told = 0;
    for second in 0..4_500 {
        assessment.peers[0].peer = target(&format!("pod-{}", second / 2));
        if second % 2_000 == 0 {
            assessment.activity.events.push(step(second + 1, 1.0));
        }
        for event in diary.note(&assessment) {
            let is_prompt = event.time == WallTime(Nanos::from_secs(diary.second));
            assert!(is_prompt || event.kind == EventKind::Peer);
            told += 1;
            history.push(event.fact.subject(), event);
        }
    }
    assert!((1_001..=4 + 200 + 4_500 / 5).contains(&told), "{told}");
    assert_eq!(history.iter().count(), 1_000);
    assert!(history.iter().is_sorted_by_key(|it| it.sequence));
    assert_eq!(
        history
            .iter()
            .filter(|it| it.kind != EventKind::Peer)
            .count(),
        4
    );
}

#[test]
fn a_flapping_peer_displaces_only_its_own_events() {
    let subject = |name| {
        let (peer, state) = (Some(target(name)), Naming::Named);
        Fact::Outlier {
            peer,
            state,
            offset: None,
        }
        .subject()
    };
    let mut history = History::default();
    history.push(subject("steady"), 0);
    (1..=1_100).for_each(|number| history.push(subject("flapping"), number));
    assert!(
        history
            .iter()
            .copied()
            .eq([0].into_iter().chain(102..=1_100))
    );
}
