//! The one error type that reaches the user: what failed, and what to do next.

use std::fmt::Display;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: Kind,
    pub message: String,
    /// What to run or do next.
    pub hint: Option<String>,
}

/// What went wrong, for a caller that acts on it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Other,
    /// The request was understood, and breaks a rule. Some commands exit 2 for that.
    Refusal,
    /// The system's own error.
    Io(std::io::ErrorKind),
}

/// Serde's names for kinds of value, and ours.
const PLAIN_WORDS: [(&str, &str); 13] = [
    ("expected u32", "expected a whole number"),
    ("expected u64", "expected a whole number"),
    ("expected usize", "expected a whole number"),
    ("expected f64", "expected a number"),
    ("expected a boolean", "expected true or false"),
    ("expected a sequence", "expected a list"),
    ("expected a map", "expected keys with values"),
    ("type: sequence", "type: a list"),
    ("type: map", "type: keys with values"),
    ("type: unit value", "type: nothing"),
    ("floating point", "number"),
    ("unknown variant", "unknown value"),
    ("wanted string or table", "expected one of its words"),
];

impl Error {
    pub fn new(message: impl Display) -> Self {
        Self {
            message: message.to_string(),
            hint: None,
            kind: Kind::Other,
        }
    }

    pub fn refusal(message: impl Display) -> Self {
        Self::new(message).refused()
    }

    pub fn refused(self) -> Self {
        Self {
            kind: Kind::Refusal,
            ..self
        }
    }

    /// The message and the hint as one sentence, for a reader who gets only one.
    pub fn in_full(&self) -> String {
        match &self.hint {
            Some(hint) => format!("{}; {hint}", self.message),
            None => self.message.clone(),
        }
    }

    pub fn hint(self, hint: impl Display) -> Self {
        Self {
            hint: Some(hint.to_string()),
            ..self
        }
    }

    /// Names the file or thing that the error is about.
    pub fn within(self, subject: impl Display) -> Self {
        Self {
            message: format!("{subject}: {}", self.message),
            ..self
        }
    }

    /// Runs `work`, and makes an error of a panic, which must not be taken for consent.
    pub fn instead_of_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
        let panicked = |panic: Box<dyn std::any::Any + Send>| {
            let message = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref::<&str>().copied());
            Err(Self::new(format!(
                "adlc panicked: {}",
                message.unwrap_or("no message")
            ))
            .hint("report this as a bug"))
        };
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(panicked)
    }

    /// What a parser has said, in the words of whoever wrote the file.
    pub fn of_parser(cause: impl Display) -> Self {
        let mut message = cause.to_string();
        for (rust, plain) in PLAIN_WORDS {
            message = message.replace(rust, plain);
        }
        if let Some((before, rest)) = message.split_once("expected struct ") {
            let rest = rest.trim_start_matches(char::is_alphanumeric);
            message = format!("{before}expected keys with values{rest}");
        }
        // The parser lists all that it would have taken, where the nearest one says more.
        if let Some((before, rest)) = message.split_once("`, expected ")
            && let Some((opening, typed)) = before.rsplit_once('`')
            && opening.contains("unknown ")
            && let Some((list, place)) = rest.rsplit_once('`')
            && let Some(guess) = nearest(typed, list.split('`').skip(1).step_by(2))
        {
            return Self::new(format!("{before}`{place}; {guess}"));
        }
        Self::new(message)
    }

    /// A file that does not parse.
    pub fn syntax(file: impl Display, cause: impl Display) -> Self {
        Self::new(cause)
            .within(file)
            .hint("fix that file and run the command again")
    }

    /// A file that a later release wrote.
    pub fn too_new(file: impl Display, version: u32) -> Self {
        Self::new(format!(
            "{file} has format version {version}, which a newer adlc wrote"
        ))
        .hint("install the latest adlc")
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self {
            kind: Kind::Io(error.kind()),
            ..Self::new(error)
        }
    }
}

impl From<adlc_adapter_api::Error> for Error {
    fn from(error: adlc_adapter_api::Error) -> Self {
        Self::new(error)
    }
}

/// "did you mean `x`?", if one of `known` is close to `typed`.
pub fn nearest<'k>(typed: &str, known: impl IntoIterator<Item = &'k str>) -> Option<String> {
    let scored = known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&typed.to_lowercase(), name), name));
    let (score, name) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (score > 0.7).then(|| format!("did you mean `{name}`?"))
}

/// What to say of a `key` that nothing reads, if it is one of `known` but for a slip.
pub fn misspelt<'k>(key: &str, known: impl IntoIterator<Item = &'k str>) -> Option<String> {
    let bare = |key: &str| key.to_lowercase().replace(['_', '-'], "");
    let slips = |right: &&str| strsim::osa_distance(&bare(key), &bare(right));
    let right = known.into_iter().min_by_key(slips)?;
    (right != key && slips(&right) <= 1 + right.len() / 8)
        .then(|| format!("`{key}` is ignored; did you mean `{right}`?"))
}

/// Makes an [`Error`] as `format!` makes a string.
#[macro_export]
macro_rules! err {
    ($($message:tt)*) => { $crate::Error::new(format!($($message)*)) };
}

/// Returns such an error.
#[macro_export]
macro_rules! bail {
    ($($message:tt)*) => { return Err($crate::err!($($message)*)) };
}
