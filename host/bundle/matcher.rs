//! A handler's `matcher`: a regular expression for a tool's whole name, in any case.

use adlc_adapter_api::HookEvent;
use regex_lite::{Regex, RegexBuilder};

use crate::bundle::events::Handler;
use crate::error::{Error, Result};
use crate::limits;

pub fn matches_all(pattern: &str) -> bool {
    matches!(pattern, "" | "*")
}

pub fn compile(pattern: &str) -> Result<Regex> {
    let build = |pattern: &str| {
        RegexBuilder::new(pattern).case_insensitive(true).nest_limit(limits::MAX_NESTING as u32).build()
    };
    // Alone first, so that an unbalanced `)` cannot pair up with the anchoring group.
    let regex = build(pattern).and_then(|_| build(&format!("^(?:{pattern})$")));
    regex.map_err(|error| Error::new(format!("`{pattern}` is not a regular expression: {error}")))
}

/// Tried on a tool's native name and its canonical ones, so that one pattern fits every agent. A
/// plugin may also match how a session starts.
pub fn admits(handler: &Handler, occurrence: &HookEvent) -> Result<bool> {
    let Some(pattern) = &handler.matcher else { return Ok(true) };
    let names: Vec<&str> = if handler.event.has_tool() {
        occurrence
            .tool
            .iter()
            .flat_map(|tool| tool.canonical.iter().chain([&tool.native]))
            .map(String::as_str)
            .collect()
    } else if handler.command.is_some() {
        vec![start_of(occurrence)]
    } else {
        return Ok(true);
    };
    let regex = compile(pattern)?;
    Ok(names.into_iter().any(|name| regex.is_match(name)))
}

pub fn start_of(occurrence: &HookEvent) -> &str {
    occurrence.start.as_deref().unwrap_or("startup")
}
