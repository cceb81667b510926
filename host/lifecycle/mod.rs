//! The development lifecycle: tickets freeze files, a guard holds them, and gates check each phase.
//!
//! All of it sees canonical events only, and keeps its state in the project's `.adlc/`.

pub mod canonical;
pub mod changes;
mod cluster;
pub mod config;
pub mod findings;
pub mod gates;
pub mod git;
pub mod glob;
pub mod guard;
pub mod handoff;
pub mod ledger;
mod lessons;
pub mod model;
mod mutation;
pub mod packet;
pub mod phase;
mod project;
mod prosecution;
pub mod session;
pub mod setup;
pub mod shell;
pub mod suppression;
mod syntax;
pub mod ticket;
pub mod tools;
mod user_command;

use unicode_normalization::UnicodeNormalization;

pub use self::project::Project;

/// The present moment as every record spells it: UTC, to the millisecond.
pub fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

/// `text` as part of a file's name: at most `most` of `a-z0-9-`, or `otherwise` if none is left.
pub fn slug(text: &str, most: usize, otherwise: &str) -> String {
    let plain: String =
        text.nfkd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).flat_map(char::to_lowercase).collect();
    let words: Vec<&str> = plain.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let slug = words.join("-");
    if slug.is_empty() { otherwise.into() } else { slug[..slug.len().min(most)].trim_end_matches('-').into() }
}

/// A variable's value. An empty one counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Whether a variable that is a switch is on.
pub fn is_on(name: &str) -> bool {
    variable(name).is_some_and(|value| value == "1")
}
