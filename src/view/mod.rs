//! Puts an assessment into words, tables and log lines. Nothing here compares with a budget.

pub mod audit;
mod clients;
mod diagnosis;
pub mod events;
pub mod gate;
pub mod log;
mod phrases;
pub mod postmortem;
pub mod sentence;
pub mod table;
mod writes;
