//! Real databases on loopback.

mod cassandra;
mod certificates;
mod postgres;

use tokio::runtime::{Builder, Runtime};

pub use self::cassandra::{Cassandra, FAR_MEMBERS, MEMBERS};
pub use self::certificates::Certificates;
pub use self::postgres::Postgres;

/// Of the exporter's own role in both databases.
pub const PASSWORD: &str = "s3cret pass:word@ü";

pub fn runtime() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}
