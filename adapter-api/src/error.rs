//! Why an operation failed.

use serde::{Deserialize, Serialize};

/// The deepest nesting that is accepted in anything parsed.
pub const MAX_NESTING: usize = 64;

/// The result of an adapter's operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an adapter could not do what was asked. `adlc` adds the file's name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{}{message}", position.map(|(line, column)| format!("line {line}, column {column}: ")).unwrap_or_default())]
#[non_exhaustive]
pub struct Error {
    /// The cause, as a lower-case phrase.
    pub message: String,
    /// The line and column at fault, counted from 1.
    #[serde(default)]
    pub position: Option<(usize, usize)>,
    /// The adapter lacks the operation altogether, or the agent cannot take what it was to render.
    #[serde(default)]
    pub unsupported: bool,
}

impl Error {
    /// An error with no position.
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            position: None,
            unsupported: false,
        }
    }

    /// An error at byte `offset` of `text`.
    pub fn at(text: &str, offset: usize, message: impl Into<String>) -> Self {
        let before = &text[..text.floor_char_boundary(offset)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let position = (
            before.matches('\n').count() + 1,
            before[line_start..].chars().count() + 1,
        );
        Self {
            position: Some(position),
            ..Self::new(message)
        }
    }

    /// The agent cannot take this one server or subagent. `adlc` leaves it out, and gives the reason.
    pub fn declined(reason: impl Into<String>) -> Self {
        Self {
            unsupported: true,
            ..Self::new(reason)
        }
    }

    /// The adapter does not have `operation`.
    pub fn unsupported(operation: &str) -> Self {
        Self::declined(format!("the adapter has no `{operation}` operation"))
    }
}
