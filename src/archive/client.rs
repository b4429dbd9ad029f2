//! The two query endpoints of the HTTP API.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use serde::Deserialize;
use ureq::Agent;
use ureq::http::{HeaderValue, StatusCode, header};

use super::access::{Access, AccessError, Credentials};
use super::promql;
use super::series::Series;
use crate::model::Span;
use crate::skew::{Nanos, WallTime};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than Prometheus's own default, whose error says more.
const QUERY_TIMEOUT: Duration = Duration::from_secs(150);
const MAX_ANSWER_BYTES: u64 = 256 << 20;
const MAX_QUOTED_CHARACTERS: usize = 300;
/// Prometheus holds a point of every series for each step of a query, and allows 50 million.
const STEPS_PER_QUERY: i64 = 720;

pub struct Prometheus {
    agent: Agent,
    base: String,
    credentials: Option<(Credentials, HeaderValue)>,
    warnings: Mutex<BTreeSet<String>>,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot query {base}: {problem}")]
pub struct QueryError {
    base: String,
    problem: String,
}

#[derive(Deserialize)]
#[serde(tag = "status", rename_all = "lowercase")]
enum Refusal {
    Error { error: String },
}

#[derive(Deserialize)]
struct Answer {
    data: Data,
    warnings: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Data {
    result: Vec<Series>,
}

impl Prometheus {
    pub fn new(access: Access) -> Result<Self, AccessError> {
        let base = access.base()?;
        let config = Agent::config_builder()
            .tls_config(access.tls()?)
            .user_agent(concat!(
                env!("CARGO_PKG_NAME"),
                "/",
                env!("CARGO_PKG_VERSION")
            ))
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_global(Some(QUERY_TIMEOUT));
        let header = access
            .credentials
            .as_ref()
            .map(Credentials::header)
            .transpose()?;
        Ok(Self {
            agent: config.build().into(),
            base,
            credentials: access.credentials.zip(header),
            warnings: Mutex::default(),
        })
    }

    /// The clock that stamped the samples. This host's may be the one that is wrong.
    pub fn now(&self) -> Result<WallTime, QueryError> {
        let series = self.ask("query", &[("query", "vector(time())")])?;
        let point = series.first().and_then(|series| series.points.first());
        point
            .map(|it| it.time)
            .ok_or_else(|| self.error("it does not tell its time"))
    }

    /// A range selector gives the samples as they were scraped.
    pub fn at(&self, expression: &str, time: WallTime) -> Result<Vec<Series>, QueryError> {
        self.ask(
            "query",
            &[("query", expression), ("time", &promql::time(time))],
        )
    }

    /// Evaluates at the start of `span`, and at each step after it. Series come in order of labels.
    pub fn over(
        &self,
        expression: &str,
        span: Span,
        step: Nanos,
    ) -> Result<Vec<Series>, QueryError> {
        let (mut series, mut start) = (Vec::new(), span.start);
        while start <= span.end {
            let end = span.end.min(start + step * (STEPS_PER_QUERY - 1));
            let parameters = [
                ("query", expression),
                ("start", &promql::time(start)),
                ("end", &promql::time(end)),
                ("step", &promql::duration(step)),
            ];
            series.extend(self.ask("query_range", &parameters)?);
            start = end + step;
        }
        Ok(Series::join(series))
    }

    /// What the server has said of its answers.
    pub fn into_warnings(self) -> Vec<String> {
        Vec::from_iter(
            self.warnings
                .into_inner()
                .unwrap_or_else(PoisonError::into_inner),
        )
    }

    fn ask(&self, endpoint: &str, parameters: &[(&str, &str)]) -> Result<Vec<Series>, QueryError> {
        let (status, body) =
            (self.get(endpoint, parameters)).map_err(|it| self.error(&it.to_string()))?;
        let Ok(answer) = serde_json::from_slice::<Answer>(&body) else {
            return Err(self.error(&explain(status, &body)));
        };
        let mut warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        warnings.extend(answer.warnings.iter().flatten().map(|it| self.quote(it)));
        Ok(answer.data.result)
    }

    fn get(
        &self,
        endpoint: &str,
        parameters: &[(&str, &str)],
    ) -> Result<(StatusCode, Vec<u8>), ureq::Error> {
        tracing::debug!(endpoint, ?parameters, "asking Prometheus");
        let mut request = self.agent.get(format!("{}/api/v1/{endpoint}", self.base));
        if let Some((_, value)) = &self.credentials {
            request = request.header(header::AUTHORIZATION, value);
        }
        let mut response = request.query_pairs(parameters.iter().copied()).call()?;
        let body = response
            .body_mut()
            .with_config()
            .limit(MAX_ANSWER_BYTES)
            .read_to_vec()?;
        Ok((response.status(), body))
    }

    fn error(&self, problem: &str) -> QueryError {
        QueryError {
            base: self.base.clone(),
            problem: self.quote(problem),
        }
    }

    /// The server's words, made safe for a terminal.
    fn quote(&self, text: &str) -> String {
        let text = match &self.credentials {
            Some((credentials, _)) => credentials.redact(text),
            None => text.to_owned(),
        };
        let characters = text
            .chars()
            .map(|it| if it.is_control() { ' ' } else { it });
        characters.take(MAX_QUOTED_CHARACTERS).collect()
    }
}

fn explain(status: StatusCode, body: &[u8]) -> String {
    if let Ok(Refusal::Error { error }) = serde_json::from_slice(body) {
        return format!("it answered {status}: {error}");
    }
    let hint = match status.as_u16() {
        200..300 => ", but not as Prometheus's API does; check the URL",
        300..400 => "; redirects are not followed, so give the final URL",
        400 => "; if it serves TLS, begin the URL with https://",
        401 | 403 => "; it wants a password or token, or another one",
        404 => "; check the URL's path prefix",
        _ => "",
    };
    format!("it answered {status}{hint}")
}
