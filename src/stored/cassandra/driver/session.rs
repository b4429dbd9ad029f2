//! Connecting with the driver, and reading its answers and errors.

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::sync::Arc;

use scylla::client::execution_profile::ExecutionProfile;
use scylla::client::session::Session;
use scylla::client::session_builder::SessionBuilder;
use scylla::client::{PoolSize, SelfIdentity};
use scylla::cluster::Node;
use scylla::deserialize::row::DeserializeRow;
use scylla::errors::{
    ConnectionError, ConnectionPoolError, ConnectionSetupRequestErrorKind as SetupError, DbError,
    ExecutionError, MetadataError, NewSessionError, RequestAttemptError,
};
use scylla::policies::host_filter::AllowListHostFilter;
use scylla::policies::load_balancing::{NodeIdentifier, SingleTargetLoadBalancingPolicy};
use scylla::policies::retry::FallthroughRetryPolicy;
use scylla::serialize::row::SerializeRow;
use scylla::statement::{Consistency, Statement};
use tokio::time::timeout;

use super::Settings;
use crate::model::{ScanFailure, ScanReason};
use crate::stored::password;

/// By this, every exporter tells exporters' connections from those of writers.
pub const DRIVER_NAME: &str = env!("CARGO_PKG_NAME");

/// Opens connections to the listed nodes and, with `all_nodes`, to the other members.
pub async fn connect(settings: &Settings, all_nodes: bool) -> Result<Session, ScanFailure> {
    let limit = settings.timeout.0;
    let addresses = resolve(settings).await?;
    // `ONE` takes the nearest replica, in whichever data centre has one. A higher level can
    // trigger read repair, which writes. A retry would spoil a round trip, or add load to a node
    // that is already failing.
    let profile = ExecutionProfile::builder()
        .consistency(Consistency::One)
        .retry_policy(Arc::new(FallthroughRetryPolicy))
        .request_timeout(Some(limit.to_duration()));
    let tls = settings.tls.as_ref().map(|tls| tls.load()).transpose()?;
    let identity = SelfIdentity::new()
        .with_application_name(DRIVER_NAME)
        .with_custom_driver_name(DRIVER_NAME)
        .with_custom_driver_version(env!("CARGO_PKG_VERSION"));
    let mut builder = SessionBuilder::new()
        .known_nodes_addr(&addresses)
        .default_execution_profile_handle(profile.build().into_handle())
        .connection_timeout(limit.to_duration())
        .fetch_schema_metadata(false)
        .pool_size(PoolSize::PerHost(NonZeroUsize::MIN))
        .custom_identity(identity)
        .tls_context(tls.map(Arc::new));
    let password = password::read(
        settings.password_file.as_deref(),
        settings.password_env.as_deref(),
    )?;
    if let Some((user, password)) = settings.user.as_ref().zip(password) {
        builder = builder.user(user, password);
    }
    if !all_nodes {
        let listed = AllowListHostFilter::new(&addresses).map_err(|e| ScanFailure::from_io(&e))?;
        builder = builder.host_filter(Arc::new(listed));
    }

    // Each listed node may use up its time before the next is tried, and then the pools fill.
    let limit = limit * (addresses.len() as i64 + 2);
    let session = timeout(limit.to_duration(), builder.build()).await;
    let late = |_| {
        ScanFailure::new(
            ScanReason::Timeout,
            format_args!("not connected after {limit}"),
        )
    };
    Ok(session.map_err(late)??)
}

/// One name that resolves is enough.
async fn resolve(settings: &Settings) -> Result<Vec<SocketAddr>, ScanFailure> {
    let mut addresses = Vec::new();
    let mut failure = None;
    for node in &settings.nodes {
        match crate::input::resolve(node).await {
            Ok(found) => addresses.extend(found),
            Err(error) => failure = Some(ScanFailure::from_io(&error).about(node)),
        }
    }
    let failure = failure.filter(|_| addresses.is_empty());
    failure.map_or(Ok(addresses), Err)
}

/// A statement that only this node may coordinate.
pub fn pinned(query: &str, node: &Node) -> Statement {
    let policy = SingleTargetLoadBalancingPolicy::new(NodeIdentifier::HostId(node.host_id), None);
    let mut statement = Statement::new(query);
    statement.set_load_balancing_policy(Some(policy));
    statement
}

pub async fn select<Row>(
    session: &Session,
    statement: impl Into<Statement>,
    values: impl SerializeRow,
) -> Result<Vec<Row>, ScanFailure>
where
    Row: for<'a> DeserializeRow<'a, 'a>,
{
    let result = session.query_unpaged(statement, values).await?;
    let result = result.into_rows_result().map_err(unexpected)?;
    let rows = result.rows().map_err(unexpected)?;
    rows.collect::<Result<_, _>>().map_err(unexpected)
}

pub fn unexpected(error: impl std::fmt::Display) -> ScanFailure {
    ScanFailure::new(ScanReason::Query, error)
}

impl From<NewSessionError> for ScanFailure {
    fn from(error: NewSessionError) -> Self {
        match error {
            NewSessionError::MetadataError(MetadataError::ConnectionPoolError(pool)) => pool.into(),
            other => Self::new(ScanReason::Connect, other),
        }
    }
}

impl From<ConnectionPoolError> for ScanFailure {
    fn from(error: ConnectionPoolError) -> Self {
        let ConnectionPoolError::Broken {
            last_connection_error: error,
        } = error
        else {
            return Self::new(ScanReason::Connect, error);
        };
        match &error {
            ConnectionError::IoError(error) => Self::from_io(error),
            ConnectionError::ConnectTimeout => Self::new(ScanReason::Timeout, error),
            ConnectionError::ConnectionSetupRequestError(setup) => match setup.get_error() {
                SetupError::DbError(error, message) => refusal(error, message),
                SetupError::MissingAuthentication => {
                    Self::new(ScanReason::Auth, "the server requires a user and password")
                }
                _ => Self::new(ScanReason::Connect, error),
            },
            _ => Self::new(ScanReason::Connect, error),
        }
    }
}

impl From<ExecutionError> for ScanFailure {
    fn from(error: ExecutionError) -> Self {
        use ExecutionError::LastAttemptError;
        match error {
            ExecutionError::ConnectionPoolError(pool) => pool.into(),
            ExecutionError::RequestTimeout(_) => Self::new(ScanReason::Timeout, error),
            LastAttemptError(RequestAttemptError::DbError(error, text)) => refusal(&error, &text),
            LastAttemptError(RequestAttemptError::BrokenConnectionError(_)) => {
                Self::new(ScanReason::Connect, error)
            }
            _ => unexpected(error),
        }
    }
}

fn refusal(error: &DbError, message: &str) -> ScanFailure {
    let reason = match error {
        DbError::AuthenticationError => ScanReason::Auth,
        DbError::Unauthorized => ScanReason::Denied,
        DbError::Invalid => ScanReason::Schema,
        DbError::ReadTimeout { .. } => ScanReason::Timeout,
        _ => ScanReason::Query,
    };
    ScanFailure::new(reason, message)
}
