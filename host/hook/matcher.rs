//! A handler's `matcher`: a regular expression for a tool's whole name, in any case.

use adlc_adapter_api::ToolCall;
use regex_lite::{Regex, RegexBuilder};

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

/// Tried on the native name and the canonical ones, so that one pattern fits every agent.
pub fn matches(pattern: &str, tool: &ToolCall) -> Result<bool> {
    let regex = compile(pattern)?;
    Ok(tool.canonical.iter().chain([&tool.native]).any(|name| regex.is_match(name)))
}
