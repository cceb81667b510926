//! `adlc` installs skills, slash commands and hooks into coding agents.
//!
//! ```text
//! source ──► bundle ──► adapter ──► plan ──► apply
//! agent's payload ──► adapter ──► handlers ──► adapter ──► agent's envelope
//! ```

mod bundle;
mod cli;
mod contract;
mod dispatch;
mod doctor;
mod error;
mod files;
mod hook;
mod install;
mod lifecycle;
mod limits;
mod lint;
mod marker;
mod name;
mod platform;
mod process;
mod prompts;
mod registry;
mod site;
mod source;
mod text;
mod ui;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::run().unwrap_or_else(|error| {
        ui::error(&error);
        ExitCode::FAILURE
    })
}
