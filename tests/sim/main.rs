//! Simulated clusters. Every run here is also held to `world/oracle`.

mod drift;
mod fleet;
mod gates;
mod histories;
mod identities;
mod jumps;
mod look;
mod measuring;
mod properties;
mod quiet;
mod references;
mod servers;
mod sites;
mod steps;
mod tier;
#[allow(dead_code, reason = "the benchmark uses the rest")]
mod world;
