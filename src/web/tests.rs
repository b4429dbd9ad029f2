//! What the routes say in states that a healthy test machine cannot produce.

use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::http::Request;
use tower_service::Service;

use super::{Exporter, routes};
use crate::clock::Clock;
use crate::config::Settings;
use crate::daemon::Prober;
use crate::model::{ClockEvent, ClockEventKind, Gate, HistoryPoint, NodeId, Snapshot, Warning};
use crate::skew::{Interval, Nanos, Spread, WallTime};

struct Fixed {
    snapshot: Snapshot,
    health: Result<(), String>,
    ready: bool,
}

impl Exporter for Fixed {
    fn snapshot(&self) -> Snapshot {
        self.snapshot.clone()
    }

    fn events(&self) -> Vec<crate::view::events::Entry> {
        Vec::new()
    }

    fn metrics(&self) -> super::metrics::Settings {
        Default::default()
    }

    fn health(&self) -> Result<(), String> {
        self.health.clone()
    }

    fn ready(&self) -> bool {
        self.ready
    }
}

/// Asks a node without targets, after `change` has had its way with it.
async fn get(path: &str, change: impl FnOnce(&mut Fixed)) -> (u16, String) {
    let prober = Prober::start(NodeId(1), &Settings::default(), Clock::default()).unwrap();
    let mut source = Fixed {
        snapshot: Snapshot {
            version: "",
            simulated_offset: Nanos::ZERO,
            node: prober.assess(Vec::new(), Default::default()),
            responder: Default::default(),
            discovery: Vec::new(),
            process: Default::default(),
            last_reload_successful: true,
        },
        health: Ok(()),
        ready: true,
    };
    change(&mut source);
    let request = Request::get(path).body(Body::empty()).unwrap();
    let Ok(response) = routes::router(Arc::new(source), Default::default())
        .call(request)
        .await;
    let status = response.status().as_u16();
    let body = to_bytes(response.into_body(), usize::MAX).await.unwrap();
    (status, String::from_utf8(body.into()).unwrap())
}

#[tokio::test]
async fn while_the_prober_is_stuck_every_route_fails_with_the_cause_and_no_figures() {
    for path in [
        "/",
        "/metrics",
        "/api/v1/status",
        "/api/v1/events",
        "/-/healthy",
        "/-/ready",
    ] {
        assert_eq!(get(path, |_| {}).await.0, 200, "{path}");
        let (status, body) = get(path, |it| it.health = Err("the prober stopped".into())).await;
        assert_eq!(status, 503, "{path}");
        assert!(body.contains("the prober stopped"), "{body}");
        assert!(
            !body.contains("budget_seconds") && !body.contains("5 ms"),
            "{body}"
        );
    }
}

#[tokio::test]
async fn the_gate_is_open_when_it_cannot_tell_and_once_a_task_has_died() {
    let (status, body) = get("/-/gate", |it| it.ready = false).await;
    assert!(status == 200 && body.contains("Cannot tell"), "{body}");

    let shut = |it: &mut Fixed| it.snapshot.node.gate = Gate::Held(Nanos::from_secs(12));
    let (status, body) = get("/-/gate", shut).await;
    assert!(status == 503 && body.contains("opens in 12 s"), "{body}");
    let died = |it: &mut Fixed| {
        shut(it);
        it.health = Err("the prober stopped".into());
    };
    let (status, body) = get("/-/gate", died).await;
    assert!(
        status == 200 && body.contains("the prober stopped"),
        "{body}"
    );
}

#[tokio::test]
async fn a_node_that_is_not_ready_is_still_healthy_and_scraped() {
    for (path, expected) in [("/-/ready", 503), ("/-/healthy", 200), ("/metrics", 200)] {
        assert_eq!(get(path, |it| it.ready = false).await.0, expected, "{path}");
    }
}

#[tokio::test]
async fn the_page_lists_steps_newest_first_and_warns_of_stamping_ahead() {
    let (_, page) = get("/", |it| {
        let step = |seconds| ClockEvent {
            kind: ClockEventKind::Step,
            time: WallTime(Nanos::ZERO),
            size: Nanos::from_secs(seconds),
            peer: None,
        };
        it.snapshot.node.activity.events = vec![step(7), step(-5)];
        it.snapshot.node.warnings = vec![Warning::SteppedBack(Nanos::from_secs(4))];
    })
    .await;
    assert!(page.find("stepped by -5 s").unwrap() < page.find("stepped by +7 s").unwrap());
    assert!(page.contains("may still stamp writes 4 s ahead"));
}

#[tokio::test]
async fn the_largest_values_are_drawn_against_the_smallest_budget() {
    let (status, page) = get("/", |it| {
        it.snapshot.node.budget = Nanos(1);
        it.snapshot.node.history = vec![HistoryPoint {
            age: Nanos::ZERO,
            spread: Some(Spread {
                estimate: Nanos::MAX,
                lower: Nanos::ZERO,
                upper: Nanos::MAX,
            }),
            node_offset: Some(Interval::between(-Nanos::MAX, Nanos::MAX)),
        }];
    })
    .await;
    assert_eq!(status, 200);
    assert!(page.contains("<figure>") && !page.contains("NaN"), "{page}");
}
