//! A connection on which nothing can write or wait for long.

use std::error::Error as _;
use std::io;

use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_postgres::config::SslMode;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Config, Error, NoTls};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::Settings;
use crate::model::{ScanFailure, ScanReason};
use crate::skew::Nanos;
use crate::stored::password;

pub struct Connection {
    client: Client,
    driver: JoinHandle<Result<(), Error>>,
    timeout: Nanos,
}

impl Connection {
    pub async fn open(settings: &Settings) -> Result<Self, ScanFailure> {
        let mut config = Config::new();
        config
            .host(&settings.host)
            .port(settings.port.get())
            .dbname(&settings.dbname)
            .user(&settings.user)
            .application_name(env!("CARGO_PKG_NAME"));
        let password = password::read(
            settings.password_file.as_deref(),
            settings.password_env.as_deref(),
        )?;
        if let Some(password) = password {
            config.password(password);
        }
        let tls = settings.tls.as_ref().map(|tls| tls.load()).transpose()?;

        let timeout = settings.timeout.0;
        let (client, driver) = within(timeout, async {
            Ok(if let Some(tls) = tls {
                config.ssl_mode(SslMode::Require);
                let (client, driver) = config.connect(MakeRustlsConnect::new(tls)).await?;
                (client, tokio::spawn(driver))
            } else {
                let (client, driver) = config.connect(NoTls).await?;
                (client, tokio::spawn(driver))
            })
        })
        .await??;
        Ok(Self {
            client,
            driver,
            timeout,
        })
    }

    pub fn is_open(&self) -> bool {
        !self.client.is_closed()
    }

    /// Runs `work` in a read-only transaction. Settings are local to it, and statements unnamed,
    /// because a pooler may hand the session to someone else afterwards.
    pub async fn read_only<'a, T, Work>(
        &'a self,
        work: impl FnOnce(&'a Client) -> Work,
    ) -> Result<T, ScanFailure>
    where
        Work: Future<Output = Result<T, ScanFailure>>,
    {
        // Without `row_security = off`, a policy could hide future rows with no error.
        let begin = format!(
            "BEGIN READ ONLY; SET LOCAL statement_timeout = {}; SET LOCAL row_security = off",
            (self.timeout.to_duration().as_millis()).clamp(1, i32::MAX as u128),
        );
        let transaction = async {
            self.client.batch_execute(&begin).await?;
            let outcome = work(&self.client).await;
            self.client.batch_execute("ROLLBACK").await?;
            outcome
        };
        // The server's own timeout comes first, unless the server is not running at all.
        let outcome = within(self.timeout * 2, transaction).await;
        outcome.inspect_err(|_| self.driver.abort())?
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.driver.abort();
    }
}

async fn within<T>(
    limit: Nanos,
    work: impl Future<Output = Result<T, ScanFailure>>,
) -> Result<Result<T, ScanFailure>, ScanFailure> {
    let late = |_| {
        ScanFailure::new(
            ScanReason::Timeout,
            format_args!("no answer within {limit}"),
        )
    };
    timeout(limit.to_duration(), work).await.map_err(late)
}

impl From<Error> for ScanFailure {
    fn from(error: Error) -> Self {
        if let Some(refusal) = error.as_db_error() {
            return Self::new(reason(refusal.code()), refusal.message());
        }
        if let Some(error) = error.source().and_then(|it| it.downcast_ref::<io::Error>()) {
            return Self::from_io(error);
        }
        // The driver keeps the kind of its own errors private.
        let reason = match error.to_string() {
            text if text.contains("TLS") => ScanReason::Tls,
            text if text.contains("authentication") || text.contains("config") => ScanReason::Auth,
            _ if error.is_closed() => ScanReason::Connect,
            _ => ScanReason::Query,
        };
        Self::with_causes(reason, &error)
    }
}

/// See "PostgreSQL Error Codes" in the manual. The first two characters are a class.
fn reason(state: &SqlState) -> ScanReason {
    match state.code().get(..2) {
        _ if *state == SqlState::INSUFFICIENT_PRIVILEGE => ScanReason::Denied,
        _ if [SqlState::QUERY_CANCELED, SqlState::LOCK_NOT_AVAILABLE].contains(state) => {
            ScanReason::Timeout
        }
        _ if *state == SqlState::INVALID_PARAMETER_VALUE => ScanReason::Config,
        Some("08" | "53" | "57") => ScanReason::Connect,
        Some("28") => ScanReason::Auth,
        Some("3D" | "3F" | "42") => ScanReason::Schema,
        _ => ScanReason::Query,
    }
}
