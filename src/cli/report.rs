//! `report`: accounts for a past window, from what Prometheus has kept.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

use super::print;
use crate::archive::{Access, Credentials, Prometheus};
use crate::input::{self, limits};
use crate::model::Span;
use crate::skew::{Nanos, Verdict, WallTime};
use crate::view::postmortem::Markdown;

const PASSWORD_VARIABLE: &str = "CLOCKSKEW_PROMETHEUS_PASSWORD";
const TOKEN_VARIABLE: &str = "CLOCKSKEW_PROMETHEUS_TOKEN";
const LONGEST_WINDOW: Nanos = Nanos::from_secs(92 * 86_400);

#[derive(clap::Args)]
pub struct Args {
    /// Prometheus's address, with its path prefix if it has one
    // Not parsed by clap, whose errors would repeat a password in it.
    #[arg(long, value_name = "URL")]
    prometheus: String,

    /// The window's start: a duration before its end, or a time such as 2026-03-01T12:00:00Z
    #[arg(long, value_name = "WHEN", default_value = "24h", value_parser = parse_moment)]
    since: Moment,

    /// The window's end: a duration before now, or a time [default: now, by Prometheus's clock]
    #[arg(long, value_name = "WHEN", value_parser = parse_moment)]
    until: Option<Moment>,

    /// Only the hosts with this `cluster` label
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,

    /// Print JSON instead of Markdown
    #[arg(long)]
    json: bool,

    /// User for basic authentication
    #[arg(long = "prometheus.username", value_name = "NAME")]
    username: Option<String>,

    /// File that holds that user's password [default: $CLOCKSKEW_PROMETHEUS_PASSWORD]
    #[arg(
        long = "prometheus.password-file",
        value_name = "FILE",
        requires = "username"
    )]
    password_file: Option<PathBuf>,

    /// File that holds a bearer token [default: $CLOCKSKEW_PROMETHEUS_TOKEN]
    #[arg(
        long = "prometheus.token-file",
        value_name = "FILE",
        conflicts_with = "username"
    )]
    token_file: Option<PathBuf>,

    /// Authorities to trust, in PEM format [default: the system's]
    #[arg(long = "prometheus.ca-file", value_name = "FILE")]
    ca_file: Option<PathBuf>,

    /// Client certificate, in PEM format
    #[arg(
        long = "prometheus.cert-file",
        value_name = "FILE",
        requires = "key_file"
    )]
    cert_file: Option<PathBuf>,

    /// That certificate's key
    #[arg(
        long = "prometheus.key-file",
        value_name = "FILE",
        requires = "cert_file"
    )]
    key_file: Option<PathBuf>,
}

#[derive(Clone, Copy)]
enum Moment {
    Ago(Nanos),
    At(WallTime),
}

impl Moment {
    fn before(self, end: WallTime) -> WallTime {
        match self {
            Self::Ago(length) => end - length,
            Self::At(time) => time,
        }
    }
}

/// An incident is what was asked for, and no failure. Having no data at all is *unknown*.
pub fn run(args: &Args) -> anyhow::Result<u8> {
    let prometheus = Prometheus::new(Access {
        url: args.prometheus.clone(),
        credentials: credentials(args)?,
        ca_file: args.ca_file.clone(),
        identity: args.cert_file.clone().zip(args.key_file.clone()),
    })?;
    let window = window(args, prometheus.now()?)?;
    let report = crate::report::compile(prometheus, window, args.cluster.as_deref())?;
    match args.json {
        true => print(serde_json::to_string_pretty(&report)?)?,
        false => print(Markdown(&report).to_string().trim_end())?,
    }
    Ok(if report.clusters.is_empty() {
        Verdict::Unknown.code()
    } else {
        0
    })
}

fn window(args: &Args, now: WallTime) -> anyhow::Result<Span> {
    let end = args.until.map_or(now, |until| until.before(now));
    let window = Span::new(args.since.before(end), end.min(now));
    let Span { start, end } = window;
    ensure!(
        window.length() >= Nanos::from_secs(1),
        "the window from {start} to {end} is empty; by Prometheus's clock it is now {now}"
    );
    ensure!(
        window.length() <= LONGEST_WINDOW,
        "the window is longer than the limit of {LONGEST_WINDOW}"
    );
    Ok(window)
}

fn parse_moment(text: &str) -> anyhow::Result<Moment> {
    if let Ok(time) = text.trim().parse::<jiff::Timestamp>() {
        return Ok(Moment::At(WallTime(Nanos::from_millis(
            time.as_millisecond(),
        ))));
    }
    match text.parse::<Nanos>() {
        // Prometheus counts in milliseconds.
        Ok(length) => Ok(Moment::Ago(Nanos::from_millis(length.abs().0 / 1_000_000))),
        Err(_) => bail!(
            "expected a duration such as 24h or 7d, or a time with its offset such as 2026-03-01T12:00:00Z"
        ),
    }
}

fn credentials(args: &Args) -> anyhow::Result<Option<Credentials>> {
    let Some(user) = args.username.clone() else {
        let token = secret(args.token_file.as_deref(), TOKEN_VARIABLE)?;
        return Ok(token.map(|token| Credentials::Token(token.trim().to_owned())));
    };
    ensure!(
        !user.contains(':'),
        "--prometheus.username takes only the name; put the password in --prometheus.password-file"
    );
    let password =
        secret(args.password_file.as_deref(), PASSWORD_VARIABLE)?.with_context(|| {
            format!(
                "--prometheus.username needs --prometheus.password-file or ${PASSWORD_VARIABLE}"
            )
        })?;
    Ok(Some(Credentials::Password { user, password }))
}

/// Errors leave out the file's name, in case the secret itself was put there.
fn secret(file: Option<&Path>, variable: &str) -> anyhow::Result<Option<String>> {
    let text = match file {
        Some(path) => input::read_text(path, limits::KEY_FILE_BYTES)
            .context("cannot read the password or token file")?,
        None => env::var(variable).unwrap_or_default(),
    };
    let is_blank = text.trim().is_empty();
    ensure!(
        !is_blank || file.is_none(),
        "the password or token file is empty"
    );
    Ok((!is_blank).then(|| text.trim_end_matches(['\r', '\n']).to_owned()))
}
