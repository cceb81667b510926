use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{HookEntry, Place, Scope};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Launcher {
    pub program: String,
    pub oldest: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settings {
    pub file: Place,
    pub syntax: Syntax,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Syntax {
    Json,
    JsonWithComments,
    Toml,
    Text,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SettingsFile {
    pub scope: Scope,
    pub name: String,
    pub path: String,
    pub shown: String,
    pub text: String,
    pub value: Value,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Checkup {
    pub scope: Scope,
    pub root: String,
    pub work_tree: Option<String>,
    pub files: Vec<SettingsFile>,
    pub entries: Vec<HookEntry>,
    pub env: BTreeMap<String, String>,
}

impl Checkup {
    pub fn file(&self, name: &str) -> Option<&SettingsFile> {
        self.files.iter().find(|file| file.name == name)
    }

    pub fn value(&self, name: &str, pointer: &str) -> Option<&Value> {
        self.file(name)?.value.pointer(pointer)
    }

    pub fn only(&self, keeps: impl Fn(&SettingsFile) -> bool) -> Self {
        Self { files: self.files.iter().filter(|file| keeps(file)).cloned().collect(), ..self.clone() }
    }

    pub fn switched_off(&self, pointer: &str, off: bool) -> Option<Finding> {
        let (file, value) = self.files.iter().rev().find_map(|file| Some((file, file.value.pointer(pointer)?)))?;
        let key = pointer.trim_start_matches('/').replace('/', ".");
        (*value == off).then(|| {
            Finding::error(
                format!("hooks are switched off: `{key}` is {off} in {}", file.shown),
                format!("take `{key}` out of {}, or set it to {}", file.shown, !off),
            )
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    pub severity: Severity,
    pub message: String,
    pub mend: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    Error,
    #[serde(other)]
    Warning,
}

impl Finding {
    pub fn error(message: impl Into<String>, mend: impl Into<String>) -> Self {
        Self { severity: Severity::Error, message: message.into(), mend: mend.into() }
    }

    pub fn warning(message: impl Into<String>, mend: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message, mend) }
    }
}
