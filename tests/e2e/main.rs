//! Tests of the real binary. They share one executable, so that it is linked once.

mod support;

mod alerts;
mod chrony;
mod config;
mod daemon;
mod dashboards;
mod deploy;
mod discovery;
mod guest;
mod hardship;
mod installed;
mod network;
mod release;
mod report;
mod sites;
mod stored;
mod web;
mod witnesses;
mod writes;
