//! Timestamps in stored data: what scans saw, and which of it lies in the future.

mod clients;
mod failure;
mod followed;
mod gaps;
mod report;
mod scan;
mod table;
mod timestamp;
mod writes;

pub use self::clients::*;
pub use self::failure::*;
pub use self::followed::*;
pub use self::gaps::*;
pub use self::report::*;
pub use self::scan::*;
pub use self::table::*;
pub use self::timestamp::*;
pub use self::writes::*;
