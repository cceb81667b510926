use serde::{Deserialize, Serialize};

use crate::{Event, Scope};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HookEntry {
    pub event: Event,
    pub arguments: Vec<String>,
    #[serde(default)]
    pub shell: String,
    #[serde(default)]
    pub powershell: String,
    #[serde(default)]
    pub timeout_seconds: u64,
}

impl HookEntry {
    pub fn new(event: Event, arguments: Vec<String>) -> Self {
        Self { event, arguments, shell: String::new(), powershell: String::new(), timeout_seconds: 0 }
    }

    pub fn is_run_by(&self, command: &str) -> bool {
        command.trim_end().ends_with(&format!("adlc {}", self.arguments.join(" ")))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct MergeRequest {
    pub scope: Scope,
    pub text: String,
    pub entries: Vec<HookEntry>,
    pub marker: String,
    pub install_folders: Vec<String>,
    pub missing_notice: String,
    pub has_lifecycle: bool,
    pub tools: Vec<crate::ToolDefinition>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Merged {
    pub text: String,
    #[serde(default)]
    pub warnings: Vec<String>,
}

impl Merged {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), warnings: Vec::new() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TeardownRequest {
    pub scope: Scope,
    pub text: String,
}

impl TeardownRequest {
    pub fn new(scope: Scope, text: impl Into<String>) -> Self {
        Self { scope, text: text.into() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Teardown {
    #[serde(deserialize_with = "Option::deserialize")]
    pub text: Option<String>,
    #[serde(default)]
    pub removed: Vec<FoundEntry>,
}

impl Teardown {
    pub fn keep(text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), removed: Vec::new() }
    }

    pub fn delete() -> Self {
        Self { text: None, removed: Vec::new() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FoundEntry {
    pub command: String,
    #[serde(default)]
    pub matcher: Option<String>,
}

impl FoundEntry {
    pub fn new(command: impl Into<String>, matcher: Option<String>) -> Self {
        Self { command: command.into(), matcher }
    }
}
