//! Simulated clusters. Every run here also checks the invariants in `world/audit.rs`.

mod drift;
mod fleet;
mod jumps;
mod look;
mod measuring;
mod properties;
mod steps;
mod tier;
mod world;
