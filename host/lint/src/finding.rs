//! The rules, and one breach of a rule at one line.

use std::fmt::{self, Display};
use std::sync::LazyLock;

use adlc_base::Error;
use regex_lite::Regex;
use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Rule {
    pub severity: Severity,
    #[serde(rename = "rule")]
    id: &'static str,
}

impl Rule {
    pub const UNREADABLE: Self = Self::error("unreadable");
    pub const FRONTMATTER: Self = Self::error("frontmatter");
    pub const NAME: Self = Self::error("name");
    pub const NAME_FOLDER: Self = Self::error("name-folder");
    pub const DESCRIPTION: Self = Self::error("description");
    pub const FIELD_VALUE: Self = Self::error("field-value");
    pub const MISSING_SCRIPT: Self = Self::error("missing-script");
    pub const BROKEN_LINK: Self = Self::error("broken-link");
    pub const HIDDEN_CHARACTER: Self = Self::error("hidden-character");
    pub const TEXT_DIRECTION: Self = Self::error("text-direction");
    pub const EVENTS_SYNTAX: Self = Self::error("events-syntax");
    pub const UNKNOWN_EVENT: Self = Self::error("unknown-event");
    pub const UNKNOWN_SKILL: Self = Self::error("unknown-skill");
    pub const MATCHER: Self = Self::error("matcher");
    pub const TIMEOUT: Self = Self::error("timeout");

    pub const EXECUTABLE_TEXT: Self = Self::warning("executable-text");
    pub const UNKNOWN_FIELD: Self = Self::warning("unknown-field");
    pub const PORTABILITY: Self = Self::warning("portability");
    pub const LONG_SKILL: Self = Self::warning("long-skill");
    pub const DUPLICATE_NAME: Self = Self::warning("duplicate-name");
    pub const MENTIONED_SCRIPT: Self = Self::warning("mentioned-script");
    pub const NOT_INSTALLED: Self = Self::warning("not-installed");
    pub const IDLE_HANDLER: Self = Self::warning("idle-handler");

    const fn error(id: &'static str) -> Self {
        Self {
            severity: Severity::Error,
            id,
        }
    }

    const fn warning(id: &'static str) -> Self {
        Self {
            severity: Severity::Warning,
            id,
        }
    }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Finding {
    pub file: String,
    pub line: usize,
    #[serde(flatten)]
    pub rule: Rule,
    pub message: String,
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            file,
            line,
            rule: Rule { severity, id },
            message,
        } = self;
        let severity = match severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
        };
        write!(f, "{file}:{line}: {severity}: {message} [{id}]")
    }
}

/// Where the checks of one file put what they find.
pub struct FileReport<'a> {
    file: String,
    findings: &'a mut Vec<Finding>,
}

impl<'a> FileReport<'a> {
    pub fn new(file: String, findings: &'a mut Vec<Finding>) -> Self {
        Self { file, findings }
    }

    pub fn add(&mut self, line: usize, rule: Rule, message: impl Display) {
        self.findings.push(Finding {
            file: self.file.clone(),
            line,
            rule,
            message: message.to_string(),
        });
    }

    /// Adds an error from one of adlc's readers, which name the line in their message if they know it.
    pub fn add_error(&mut self, rule: Rule, error: &Error) {
        static PLACE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^line (\d+): | on line (\d+) column \d+$").expect("the pattern is valid")
        });
        let line = PLACE
            .captures(&error.message)
            .and_then(|place| place.get(1).or(place.get(2))?.as_str().parse().ok());
        self.add(line.unwrap_or(1), rule, PLACE.replace(&error.message, ""));
    }
}

/// `message`, and the one of `known` that `typed` may be a slip for.
pub fn with_nearest<'k>(
    message: String,
    typed: &str,
    known: impl IntoIterator<Item = &'k str>,
) -> String {
    match adlc_base::error::nearest(typed, known) {
        Some(question) => format!("{message}; {question}"),
        None => message,
    }
}
