//! Drives the `adlc` binary from outside, as users and agents do.
#![cfg(unix)]

mod add;
mod commands;
mod containment;
mod contract;
mod crashes;
mod docs;
mod git;
mod hooks;
mod libraries;
mod limits;
mod ownership;
mod reading;
mod remove;
mod settings;
mod takeover;
mod terminal;
mod vendor;
mod world;
