//! The internals of the `clockskew-exporter` binary.
//!
//! This is an application and offers no Rust API. The library target exists for the project's own
//! tests, benchmarks and fuzzers, and changes without notice.
#![doc(hidden)]

pub mod archive;
pub mod cli;
pub mod clock;
pub mod config;
pub mod daemon;
pub mod input;
pub mod judge;
pub mod label;
pub mod model;
pub mod node;
pub mod peers;
pub mod probe;
pub mod report;
pub mod skew;
pub mod stored;
pub mod task;
pub mod tier;
pub mod view;
pub mod web;
