//! Cassandra's commit log, which holds every write before it reaches an SSTable.
//!
//! A [`Segment`] yields checksummed entries, and [`decode`] turns an entry into updates and their
//! writes. Both work on whatever bytes they are given; only `scanner` opens files. Cell values are
//! stepped over, and nothing here can return one.

mod bytes;
mod catalog;
mod clustering;
mod compression;
mod head;
mod header;
mod layout;
mod mutation;
mod newest;
mod order;
mod rows;
mod scanner;
mod search;
mod segment;
mod write;

pub use bytes::Malformed;
pub use catalog::Catalog;
pub use clustering::Clustering;
pub use compression::Compression;
pub use header::{HeaderError, Version};
pub use layout::Layout;
pub use mutation::{Reading, Update, decode};
pub use scanner::scan;
pub use segment::{Fault, Position, Segment};
pub use write::{Bound, Change, Write};
