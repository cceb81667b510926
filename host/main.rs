//! `adlc` installs skills, slash commands and hooks into coding agents, and runs a lifecycle inside them.
//!
//! This crate reads the command line, joins the installer to the lifecycle, and does all the printing.

mod cli;
mod ui;

use std::process::ExitCode;

fn main() -> ExitCode {
    ui::listen();
    cli::run().unwrap_or_else(|error| {
        ui::error(&error);
        ExitCode::FAILURE
    })
}
