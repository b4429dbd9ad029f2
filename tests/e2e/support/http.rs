//! A plain HTTP client.

use serde_json::Value;
use ureq::Agent;
use ureq::http::HeaderMap;

use super::wait::PATIENCE;

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Response {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|error| panic!("{error}: {}", self.body))
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

/// A client that uses no proxy and takes any status as an answer.
pub fn agent() -> Agent {
    Agent::config_builder()
        .proxy(None)
        .http_status_as_error(false)
        .timeout_global(Some(PATIENCE))
        .build()
        .into()
}

pub fn try_get(url: &str, query: &[(&str, &str)]) -> Result<Response, ureq::Error> {
    let request = agent().get(url).query_pairs(query.iter().copied());
    let (head, mut body) = request.call()?.into_parts();
    Ok(Response {
        status: head.status.as_u16(),
        headers: head.headers,
        body: body.with_config().read_to_string()?,
    })
}

#[track_caller]
pub fn get(url: &str) -> Response {
    try_get(url, &[]).unwrap_or_else(|error| panic!("GET {url}: {error}"))
}

pub fn is_ok(url: &str) -> bool {
    try_get(url, &[]).is_ok_and(|response| response.status == 200)
}
