//! What a tool may do to files, going by its names.

use adlc_adapter_api::{ToolEffect, ToolCall};

/// The strictest is last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    ReadOnly,
    /// It changes no file itself, but is held to any that it names.
    Ungated,
    /// `adlc_gate`, which is ungated within limits.
    Gate,
    Mutating,
    Unknown,
    Shell,
}

impl Class {
    /// `ungated` excuses only tools that would be unknown.
    pub fn of(call: &ToolCall, ungated: &[String]) -> Self {
        let is_excused = || ungated.iter().any(|name| call.is(name) || *name == call.native.to_lowercase());
        match (call.canonical.iter().map(|name| Self::named(name)).max().unwrap_or(Self::Unknown), call.conduct) {
            (Self::Unknown, ToolEffect::Reads) => Self::ReadOnly,
            (Self::Unknown, conduct) if conduct == ToolEffect::Steers || is_excused() => Self::Ungated,
            (class, _) => class,
        }
    }

    fn named(name: &str) -> Self {
        match name {
            "read" | "grep" | "glob" | "list" | "ls" | "webfetch" | "websearch" | "codebase_search" | "lsp"
            | "todoread" => Self::ReadOnly,
            "bash" | "shell" => Self::Shell,
            "edit" | "write" | "patch" | "multiedit" | "apply_patch" => Self::Mutating,
            "task" | "skill" | "todowrite" | "question" | "adlc_prosecute" => Self::Ungated,
            "adlc_gate" => Self::Gate,
            _ => Self::Unknown,
        }
    }

    pub fn is_ungated(self) -> bool {
        matches!(self, Self::Ungated | Self::Gate)
    }
}
