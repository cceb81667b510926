// A frozen copy of release 1.0. Never edit it: see ../../README.md.

#[doc(hidden)]
pub mod abi;
mod checkup;
mod command;
mod description;
mod event;
mod hooks;
mod lifecycle;
mod sample;
mod subagent;
mod tool;

pub use checkup::{Checkup, Finding, Launcher, Settings, SettingsFile, Severity, Syntax};
pub use command::{CommandRequest, File, Mode, Skill, SkillRequest};
pub use description::{CommandSupport, Description, EventSupport, HookSupport, Note, Place, Scope, Topic, UserPath};
pub use event::{Envelope, EnvelopeRequest, Event, HookCall, Interlude, Occurrence, Reply};
pub use hooks::{FoundEntry, HookEntry, MergeRequest, Merged, Teardown, TeardownRequest};
pub use lifecycle::{Headless, HeadlessRequest, McpSupport, Registered, ServerRequest, ToolDefinition, ToolkitEntry};
pub use sample::Sample;
pub use serde_json;
pub use subagent::SubagentRequest;
pub use tool::{Conduct, ToolCall, patched_files};

use serde::{Deserialize, Serialize};

pub const MAX_NESTING: usize = 64;

pub trait Adapter: Send + Sync {
    fn describe(&self) -> Description;

    fn render_command(&self, _request: &CommandRequest) -> Result<File> {
        Err(Error::unsupported("render_command"))
    }

    fn merge_hooks(&self, _request: &MergeRequest) -> Result<Merged> {
        Err(Error::unsupported("merge_hooks"))
    }

    fn teardown(&self, _request: &TeardownRequest) -> Result<Teardown> {
        Err(Error::unsupported("teardown"))
    }

    fn read_event(&self, call: &HookCall) -> Result<Option<Occurrence>> {
        Ok(Some(call.read_common()))
    }

    fn envelope(&self, _request: &EnvelopeRequest) -> Result<Envelope> {
        Err(Error::unsupported("envelope"))
    }

    fn skill_files(&self, _request: &SkillRequest) -> Result<Vec<File>> {
        Ok(Vec::new())
    }

    fn render_subagent(&self, _request: &SubagentRequest) -> Result<File> {
        Err(Error::unsupported("render_subagent"))
    }

    fn diagnose(&self, _checkup: &Checkup) -> Result<Vec<Finding>> {
        Ok(Vec::new())
    }

    fn sample_call(&self, sample: &Sample) -> Result<HookCall> {
        Ok(HookCall::new(sample.event, sample.clone().common_payload()))
    }

    fn register_server(&self, _request: &ServerRequest) -> Result<Registered> {
        Err(Error::unsupported("register_server"))
    }

    fn headless(&self, _request: &HeadlessRequest) -> Result<Headless> {
        Err(Error::unsupported("headless"))
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{}{message}", position.map(|(line, column)| format!("line {line}, column {column}: ")).unwrap_or_default())]
#[non_exhaustive]
pub struct Error {
    pub message: String,
    #[serde(default)]
    pub position: Option<(usize, usize)>,
    #[serde(default)]
    pub unsupported: bool,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), position: None, unsupported: false }
    }

    pub fn at(text: &str, offset: usize, message: impl Into<String>) -> Self {
        let before = &text[..text.floor_char_boundary(offset)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let position = (before.matches('\n').count() + 1, before[line_start..].chars().count() + 1);
        Self { position: Some(position), ..Self::new(message) }
    }

    pub fn unsupported(operation: &str) -> Self {
        Self { unsupported: true, ..Self::new(format!("the adapter has no `{operation}` operation")) }
    }
}
