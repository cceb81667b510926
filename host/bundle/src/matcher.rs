//! A handler's `matcher`: a regular expression for a tool's whole name, in any case.

use adlc_adapter_api::HookEvent;
use adlc_base::{Result, err, limits};
use regex_lite::{Regex, RegexBuilder};

pub fn matches_all(pattern: &str) -> bool {
    matches!(pattern, "" | "*")
}

pub fn compile(pattern: &str) -> Result<Regex> {
    let build = |pattern: &str| {
        RegexBuilder::new(pattern)
            .case_insensitive(true)
            .nest_limit(limits::MAX_NESTING as u32)
            .build()
    };
    // Alone first, so that an unbalanced `)` cannot pair up with the anchoring group.
    let regex = build(pattern).and_then(|_| build(&format!("^(?:{pattern})$")));
    regex.map_err(|error| err!("`{pattern}` is not a regular expression: {error}"))
}

/// A pattern that may match anywhere, as one that must match the whole.
pub fn anywhere(pattern: &str) -> String {
    format!(".*(?:{pattern}).*")
}

pub fn start_of(input: &HookEvent) -> &str {
    input.start.as_deref().unwrap_or("startup")
}
