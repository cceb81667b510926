//! The data behind `adlc doctor`: what it reads for an adapter, and what the adapter makes of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{HookEntry, Place, Scope};

/// The program that starts an agent.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Launcher {
    /// Its name on `PATH`.
    pub program: String,
    /// The first release that reads what the adapter writes, as semver. `adlc doctor` compares it
    /// with what `PROGRAM --version` prints.
    pub oldest: Option<String>,
}

/// A file of the agent's that decides whether hooks run. `adlc` reads it and never writes it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Settings {
    /// Where it is.
    pub file: Place,
    /// How the agent parses it.
    pub syntax: Syntax,
}

/// How an agent parses a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Syntax {
    /// Strict JSON.
    Json,
    /// JSON with comments, but no trailing commas.
    JsonWithComments,
    /// TOML.
    Toml,
    /// Anything else. The adapter gets the text alone.
    Text,
}

/// One of the agent's [`Settings`], as found in one scope.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SettingsFile {
    /// Whose it is.
    pub scope: Scope,
    /// Its path as the adapter spelled it; among the user's folders, the last candidate.
    pub name: String,
    /// Its absolute path.
    pub path: String,
    /// Its path as a message should give it.
    pub shown: String,
    /// What it holds.
    pub text: String,
    /// The same, parsed.
    pub value: Value,
}

/// The input of [`Adapter::diagnose`](crate::Adapter::diagnose).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Checkup {
    /// Whose hooks are being checked.
    pub scope: Scope,
    /// The project's absolute path, or the home's.
    pub root: String,
    /// The top of the git work tree that holds the project.
    pub work_tree: Option<String>,
    /// The files that exist and parse: the user's and then the project's, each in the order of
    /// [`Description::settings`](crate::Description::settings).
    pub files: Vec<SettingsFile>,
    /// The entries that should run.
    pub entries: Vec<HookEntry>,
    /// The environment of `adlc doctor`.
    pub env: BTreeMap<String, String>,
}

impl Checkup {
    /// The file with this [`name`](SettingsFile::name).
    pub fn file(&self, name: &str) -> Option<&SettingsFile> {
        self.files.iter().find(|file| file.name == name)
    }

    /// What the file with this name holds at a JSON `pointer`.
    pub fn value(&self, name: &str, pointer: &str) -> Option<&Value> {
        self.file(name)?.value.pointer(pointer)
    }

    /// The same checkup with only some of its files.
    pub fn only(&self, keeps: impl Fn(&SettingsFile) -> bool) -> Self {
        Self {
            files: self
                .files
                .iter()
                .filter(|file| keeps(file))
                .cloned()
                .collect(),
            ..self.clone()
        }
    }

    /// A finding if the setting at a JSON `pointer` is `off`. Of the files that set it, the last
    /// decides.
    pub fn switched_off(&self, pointer: &str, off: bool) -> Option<Finding> {
        let (file, value) = self
            .files
            .iter()
            .rev()
            .find_map(|file| Some((file, file.value.pointer(pointer)?)))?;
        let key = pointer.trim_start_matches('/').replace('/', ".");
        (*value == off).then(|| {
            Finding::error(
                format!("hooks are switched off: `{key}` is {off} in {}", file.shown),
                format!("take `{key}` out of {}, or set it to {}", file.shown, !off),
            )
        })
    }
}

/// Something that keeps an agent from doing what was installed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// How bad it is.
    pub severity: Severity,
    /// What is wrong, as a lower-case phrase.
    pub message: String,
    /// The command or step that fixes it.
    pub mend: String,
}

/// How bad a [`Finding`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    /// The set-up is broken, and `adlc doctor` exits 2.
    Error,
    /// Only the user can settle it, as with trust.
    #[serde(other)]
    Warning,
}

impl Finding {
    /// The set-up is broken.
    pub fn error(message: impl Into<String>, mend: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            message: message.into(),
            mend: mend.into(),
        }
    }

    /// Only the user can settle it.
    pub fn warning(message: impl Into<String>, mend: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning,
            ..Self::error(message, mend)
        }
    }
}
