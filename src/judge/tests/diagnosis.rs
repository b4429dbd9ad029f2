use super::*;
use crate::model::LikelyCause::*;
use crate::skew::Rate;

/// The first address is that of every server of a scene.
const LISTED: [u8; 4] = [10, 0, 0, 1];
const UNLISTED: [u8; 4] = [10, 0, 0, 9];

/// A scene, and what is known of this host's own clock.
struct Host(Scene, Activity);

impl Host {
    fn in_scene(scene: Scene) -> Self {
        let mut activity = Activity::default();
        activity.clock.kernel = Some(KernelState {
            synchronised: true,
            max_error: Nanos::ZERO,
            frequency: Rate(0.0),
            leap: Leap::None,
            tai_offset: Nanos::ZERO,
            steered: Steered::default(),
        });
        Self(scene, activity)
    }

    /// Named by two peers, since the start at the earliest.
    fn ahead_by(millis: f64) -> Self {
        Self::in_scene(Scene::of(&[-millis; 2]))
    }

    fn with_tier(self, offsets: &[f64], age: f64) -> Self {
        Self(self.0.with_tier(offsets, 0.0, age), self.1)
    }

    fn after(mut self, kind: ClockEventKind, millis: f64, age: f64) -> Self {
        let (size, time) = (ms(millis), WALL - at(age).0);
        if kind == ClockEventKind::Step {
            let earlier = self.1.events.iter_mut();
            earlier.for_each(|event| event.time = event.time - size);
        }
        self.1.events.push(ClockEvent {
            kind,
            time,
            size,
            peer: None,
        });
        self
    }

    fn daemon(mut self, up: bool) -> Self {
        self.1.clock.time_daemon = Some(TimeDaemon {
            up: Some(up),
            silence: Nanos::ZERO,
        });
        self
    }

    fn follows(mut self, source: [u8; 4], correction: f64, age: f64, last_move: f64) -> Self {
        self.1.clock.chrony = Some(ChronyReport {
            up: true,
            exited: false,
            tracking: Some(Tracking {
                source: Upstream::Server(source.into()),
                stratum: 3,
                update_age: at(age).0,
                update_interval: at(64.0).0,
                last_move: ms(last_move),
                correction: ms(correction),
            }),
        });
        self
    }

    fn diagnosis(self) -> Option<Diagnosis> {
        let evidence = Evidence {
            activity: self.1,
            ..self.0.evidence()
        };
        assess(&evidence, &self.0.record).diagnosis
    }

    fn cause(self) -> Option<LikelyCause> {
        Some(self.diagnosis()?.cause)
    }
}

#[test]
fn a_right_clock_has_no_cause_whatever_has_happened_to_it() {
    let host = |offsets: &[f64]| {
        let host = Host::in_scene(Scene::of(offsets)).daemon(false);
        host.after(ClockEventKind::Step, -200.0, 1.0).cause()
    };
    assert_eq!([host(&[0.0, 0.0]), host(&[0.0, 200.0])], [None; 2]);
}

#[test]
fn a_step_must_fit_in_direction_size_and_time() {
    let step = |size, age| {
        Host::ahead_by(200.0)
            .after(ClockEventKind::Step, size, age)
            .cause()
    };
    assert_eq!([step(200.0, 1.0), step(900.0, 14.0)], [Some(Stepped); 2]);
    assert_eq!(
        [step(-200.0, 1.0), step(20.0, 1.0), step(200.0, 16.0)],
        [None; 3]
    );
}

#[test]
fn a_later_step_hides_neither_an_earlier_one_nor_its_age() {
    let host = |age| Host::ahead_by(200.0).after(ClockEventKind::Step, 60_200.0, age);
    let undone = |age| {
        host(age)
            .after(ClockEventKind::Step, -60_000.0, 1.0)
            .diagnosis()
    };
    assert_eq!(undone(5.0).unwrap().size, Some(ms(60_200.0)));
    assert_eq!(undone(30.0), None);
}

#[test]
fn a_jump_is_a_pause_only_backward_and_if_no_slew_made_it() {
    let host = |size| Host::ahead_by(size).after(ClockEventKind::Jump, size, 2.0);
    assert_eq!(
        [-200.0, 200.0].map(|it| host(it).cause()),
        [Some(Paused), None]
    );

    let (mut slewed, mut sandboxed) = (host(-200.0), host(-200.0));
    (slewed.1.clock.held_back, sandboxed.1.clock.kernel) = (Some(ms(3_000.0)), None);
    assert_eq!([slewed.cause(), sandboxed.cause()], [None; 2]);
}

#[test]
fn in_a_tie_only_a_move_of_this_clock_counts() {
    let tied = || Host::in_scene(Scene::of(&[-200.0])).daemon(false);
    assert_eq!(tied().cause(), None);
    assert_eq!(tied().follows(UNLISTED, 0.0, 1.0, 0.0).cause(), None);
    assert_eq!(
        tied().after(ClockEventKind::Step, 200.0, 1.0).cause(),
        Some(Stepped)
    );
}

#[test]
fn a_silent_kernel_is_a_dead_daemon_unless_chronyd_shows_otherwise() {
    let host = |up| Host::ahead_by(200.0).daemon(up);
    assert_eq!(
        [false, true].map(|up| host(up).cause()),
        [Some(DaemonDead), None]
    );
    let last_update = |age| host(false).follows(UNLISTED, 0.0, age, 0.0).cause();
    assert_eq!([100.0, 600.0].map(last_update), [None, Some(DaemonDead)]);
}

#[test]
fn a_source_is_blamed_only_once_chronyd_has_its_wrong_time_from_it() {
    let host = |correction, age, last_move| {
        (Host::ahead_by(200.0).follows(UNLISTED, correction, age, last_move)).cause()
    };
    assert_eq!(
        [host(0.0, 1.0, 0.0), host(0.0, 60.0, 200.0)],
        [Some(ServerWrong); 2]
    );
    // It has not looked since; it has begun to notice; it knows.
    assert_eq!(
        [
            host(0.0, 60.0, 0.0),
            host(-40.0, 1.0, -40.0),
            host(-200.0, 1.0, 0.0)
        ],
        [None; 3]
    );
}

#[test]
fn the_tier_tells_a_wrong_server_from_another_one() {
    let host = |source, tier: &[f64]| {
        let host = Host::ahead_by(200.0).with_tier(tier, 0.0);
        host.follows(source, 0.0, 1.0, 0.0).cause()
    };
    assert_eq!(host(UNLISTED, &[-200.0; 3]), Some(OtherServer));
    assert_eq!(host(LISTED, &[-200.0, -200.0, 0.0]), Some(ServerWrong));
    assert_eq!(host(LISTED, &[-200.0; 3]), None);
}

#[test]
fn a_step_to_a_wrong_servers_time_is_that_servers_fault() {
    let host = Host::ahead_by(200.0).after(ClockEventKind::Step, 200.0, 1.0);
    let diagnosis = host.follows(UNLISTED, 0.0, 1.0, 200.0).diagnosis().unwrap();
    assert_eq!(diagnosis.to_string(), "its server 10.0.0.9 is wrong");
}

#[test]
fn without_chronyd_a_server_is_suspect_if_it_has_shown_this_time_since_the_fault() {
    let host = |age| {
        Host::ahead_by(200.0)
            .with_tier(&[-200.0, -200.0, 0.0], age)
            .cause()
    };
    assert_eq!([1.0, 11.0].map(host), [Some(ServerWrong), None]);
}

#[test]
fn slewing_back_takes_a_fast_move_or_chronyds_word_for_a_slow_one() {
    let host = |per_second: f64| {
        let mut scene = Scene::of(&[]);
        for _ in 0..2 {
            scene.add_peer(|second| -105.0 + (second - NOW) * per_second, 0.001, "");
        }
        Host::in_scene(scene)
    };
    let left = |host: Host| Some(host.diagnosis()?.recovery?.as_secs_f64().round());
    assert_eq!(
        [0.5, -0.5, 0.05].map(|it| left(host(it))),
        [Some(200.0), None, None]
    );
    assert_eq!(
        left(host(0.05).follows(LISTED, -105.0, 1.0, 0.0)),
        Some(2_000.0)
    );
    assert_eq!(host(0.5).daemon(false).cause(), Some(DaemonDead));

    let stepped = host(0.5)
        .after(ClockEventKind::Step, 110.0, 9.0)
        .diagnosis();
    assert_eq!(
        stepped.unwrap().to_string(),
        "its clock was stepped by +110 ms; it is slewing back, for about 3.33 min more"
    );
}
