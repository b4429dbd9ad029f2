//! PostgreSQL: its clock, the newest value of named columns, and open write transactions.

#[cfg_attr(not(feature = "postgres"), path = "no_driver.rs")]
mod driver;
mod settings;

pub(super) use driver::Watcher;
pub use settings::Settings;
