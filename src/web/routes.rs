//! What each path answers. No route reads more of the request than the encodings it accepts.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderName, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde::Serialize;
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;

use super::{Exporter, TelemetryPath, metrics, page};
use crate::model::{NodeId, Snapshot};
use crate::view::events::Entry;
use crate::view::sentence::conclusion;

type Shared = State<Arc<dyn Exporter>>;

const NEVER_STALE: [(HeaderName, &str); 1] = [(header::CACHE_CONTROL, "no-store")];

pub fn router(source: Arc<dyn Exporter>, telemetry: TelemetryPath) -> Router {
    let gzip = CompressionLayer::new().quality(CompressionLevel::Fastest);
    let not_found = format!("Not found. Try / or {telemetry}.\n");
    Router::new()
        .route(&telemetry.to_string(), get(scrape).layer(gzip))
        .route(
            "/",
            get(async move |source| status_page(source, &telemetry)),
        )
        .route("/api/v1/status", get(status))
        .route("/api/v1/events", get(events))
        .route("/-/healthy", get(healthy))
        .route("/-/ready", get(ready))
        .route("/-/gate", get(gate))
        .fallback((StatusCode::NOT_FOUND, not_found))
        .with_state(source)
}

async fn scrape(State(source): Shared) -> Response {
    // A failed scrape raises an alert, where frozen gauges could pass for healthy ones.
    if let Err(fault) = source.health() {
        return unavailable(format!("Unhealthy: {fault}\n"));
    }
    match metrics::render(&source.snapshot(), source.metrics()) {
        Ok(text) => ([(header::CONTENT_TYPE, metrics::CONTENT_TYPE)], text).into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, format!("{error}\n")).into_response(),
    }
}

fn status_page(State(source): Shared, telemetry: &TelemetryPath) -> Response {
    let hostname = nix::unistd::gethostname().unwrap_or_default();
    let fault = source.health().err();
    let page = page::render(
        &source.snapshot(),
        fault.as_deref(),
        &hostname.to_string_lossy(),
        telemetry,
    );
    let code = if fault.is_some() {
        StatusCode::SERVICE_UNAVAILABLE
    } else {
        StatusCode::OK
    };
    let policy = [(
        header::CONTENT_SECURITY_POLICY,
        page.content_security_policy,
    )];
    (code, NEVER_STALE, policy, Html(page.body)).into_response()
}

async fn status(State(source): Shared) -> Response {
    #[derive(Serialize)]
    struct Status {
        conclusion: String,
        #[serde(flatten)]
        snapshot: Snapshot,
    }

    if let Err(fault) = source.health() {
        return unavailable(Json(serde_json::json!({ "error": fault })));
    }
    let snapshot = source.snapshot();
    let conclusion = conclusion(&snapshot.node);
    (
        NEVER_STALE,
        Json(Status {
            conclusion,
            snapshot,
        }),
    )
        .into_response()
}

async fn events(State(source): Shared) -> Response {
    #[derive(Serialize)]
    struct Events {
        id: NodeId,
        events: Vec<Entry>,
    }

    if let Err(fault) = source.health() {
        return unavailable(Json(serde_json::json!({ "error": fault })));
    }
    let (id, events) = (source.snapshot().node.id, source.events());
    (NEVER_STALE, Json(Events { id, events })).into_response()
}

async fn healthy(State(source): Shared) -> Response {
    match source.health() {
        Ok(()) => "Healthy.\n".into_response(),
        Err(fault) => unavailable(format!("Unhealthy: {fault}\n")),
    }
}

async fn ready(State(source): Shared) -> Response {
    match source.health() {
        Ok(()) if source.ready() => "Ready.\n".into_response(),
        Ok(()) => unavailable("Not ready: some targets have not been tried yet.\n"),
        Err(fault) => unavailable(format!("Not ready: {fault}\n")),
    }
}

async fn gate(State(source): Shared) -> Response {
    // A fault of the exporter says nothing of the clock, and may strike every host at once.
    if let Err(fault) = source.health() {
        return (NEVER_STALE, format!("Open. Unhealthy: {fault}\n")).into_response();
    }
    let node = source.snapshot().node;
    let answer = (
        NEVER_STALE,
        format!("{}\n{}\n", node.gate, conclusion(&node)),
    );
    match node.gate.is_open() {
        true => answer.into_response(),
        false => unavailable(answer),
    }
}

fn unavailable(why: impl IntoResponse) -> Response {
    (StatusCode::SERVICE_UNAVAILABLE, why).into_response()
}
