//! Drives the `adlc` binary from outside, as users and agents do.
#![cfg(unix)]

mod add;
mod catalogue;
mod commands;
mod containment;
mod contract;
mod crashes;
mod data_adapters;
mod docs;
mod doctor;
mod git;
mod golden;
mod hooks;
mod layers;
mod libraries;
mod lifecycle;
mod limits;
mod lint;
mod manual;
mod ownership;
mod plugins;
mod polish;
mod reading;
mod releases;
mod remove;
mod settings;
mod takeover;
mod team;
mod terminal;
mod vendor;
mod world;
