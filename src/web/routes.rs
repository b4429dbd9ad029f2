//! What each path answers. No route reads anything from the request.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};

use super::{Source, metrics};

type Shared = State<Arc<dyn Source>>;

pub fn router(source: Arc<dyn Source>) -> Router {
    Router::new()
        .route("/metrics", get(scrape))
        .route("/api/v1/status", get(status))
        .route("/-/healthy", get(healthy))
        .route("/-/ready", get(ready))
        .fallback((StatusCode::NOT_FOUND, "Not found. Try / or /metrics.\n"))
        .with_state(source)
}

async fn scrape(State(source): Shared) -> Response {
    match metrics::render(&source.snapshot()) {
        Ok(text) => ([(header::CONTENT_TYPE, metrics::CONTENT_TYPE)], text).into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, format!("{error}\n")).into_response(),
    }
}

async fn status(State(source): Shared) -> Response {
    Json(source.snapshot()).into_response()
}

async fn healthy(State(source): Shared) -> Response {
    match source.health() {
        Ok(()) => "Healthy.\n".into_response(),
        Err(cause) => unavailable(format!("Unhealthy: {cause}\n")),
    }
}

async fn ready(State(source): Shared) -> Response {
    match source.health() {
        Ok(()) if source.ready() => "Ready.\n".into_response(),
        Ok(()) => unavailable("Not ready: some targets have not been tried yet.\n"),
        Err(cause) => unavailable(format!("Not ready: {cause}\n")),
    }
}

fn unavailable(why: impl IntoResponse) -> Response {
    (StatusCode::SERVICE_UNAVAILABLE, why).into_response()
}
