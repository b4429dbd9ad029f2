//! A driver's session with one node, for tests that do not await.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use scylla::client::SelfIdentity;
use scylla::client::execution_profile::ExecutionProfile;
use scylla::client::session::Session;
use scylla::client::session_builder::SessionBuilder;
use scylla::policies::host_filter::AllowListHostFilter;
use scylla::response::query_result::QueryResult;
use scylla::statement::{Consistency, Statement};
use tokio::runtime::Runtime;

use super::super::runtime;
use crate::support::wait_for;

/// The superuser's two connections. Dropping it closes them.
pub struct Client {
    session: Session,
    runtime: Runtime,
}

impl Client {
    pub(super) fn connect(node: SocketAddr, from: IpAddr, driver: &'static str) -> Self {
        let runtime = runtime();
        let profile = ExecutionProfile::builder().consistency(Consistency::One);
        let identity = SelfIdentity::new().with_custom_driver_name(driver);
        let builder = SessionBuilder::new()
            .known_node_addr(node)
            .host_filter(Arc::new(AllowListHostFilter::new([node]).unwrap()))
            .local_ip_address(Some(from))
            .custom_identity(identity.with_custom_driver_version("1.0"))
            .user("cassandra", "cassandra")
            .fetch_schema_metadata(false)
            .auto_await_schema_agreement(false)
            .default_execution_profile_handle(profile.build().into_handle());
        let session = wait_for("a session", || runtime.block_on(builder.build()).ok());
        Self { session, runtime }
    }

    /// At `ONE`, and stamped by the node, unless the statement says otherwise.
    pub fn try_run(&self, statement: impl Into<Statement>) -> anyhow::Result<QueryResult> {
        let result = self.session.query_unpaged(statement, ());
        Ok(self.runtime.block_on(result)?)
    }

    #[track_caller]
    pub fn run(&self, statement: impl Into<Statement>) -> QueryResult {
        self.try_run(statement).unwrap()
    }
}
