//! Reads the past from Prometheus, or from any server with its query API.

mod access;
mod client;
pub mod promql;
mod series;

pub use self::access::{Access, AccessError, Credentials};
pub use self::client::{Prometheus, QueryError};
pub use self::series::{Point, Series, points};
