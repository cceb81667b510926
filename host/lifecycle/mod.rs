//! The development lifecycle: tickets freeze files, a guard holds them, and gates check each phase.
//!
//! All of it sees canonical events only, and keeps its state in the project's `.adlc/`.

pub mod canonical;
pub mod config;
pub mod files;
pub mod gates;
pub mod git;
pub mod glob;
pub mod handoff;
pub mod ledger;
mod project;
pub mod shell;
pub mod ticket;

pub use self::project::Project;

/// The present moment as every record spells it: UTC, to the millisecond.
pub fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

/// A variable's value. An empty one counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Whether a variable that is a switch is on.
pub fn is_on(name: &str) -> bool {
    variable(name).is_some_and(|value| value == "1")
}
