//! Two zones of three hosts, 60 ms apart in round trip, each with three servers of its own.

mod fleet;
mod frugal;
mod pager;
mod pages;
mod verdicts;
mod zones;
