// A frozen copy of release 1.0. Never edit it: see ../../README.md.

#[doc(hidden)]
#[allow(missing_docs)]
pub mod abi;
mod command;
mod description;
mod event;
mod hooks;

pub use command::{CommandRequest, File, Mode, Skill, SkillRequest};
pub use description::{CommandSupport, Description, EventSupport, HookSupport, Note, Place, Scope, Topic, UserPath};
pub use event::{Envelope, Event, HookCall, Occurrence, Reply, ToolCall};
pub use hooks::{FoundEntry, HookEntry, MergeRequest, Merged, Teardown};
pub use serde_json;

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
    fn teardown(&self, _scope: Scope, _text: &str) -> Result<Teardown> {
        Err(Error::unsupported("teardown"))
    }
    fn read_event(&self, call: &HookCall) -> Result<Option<Occurrence>> {
        Ok(Some(call.read_common()))
    }
    fn envelope(&self, _event: Event, _reply: &Reply) -> Result<Envelope> {
        Err(Error::unsupported("envelope"))
    }
    fn skill_files(&self, _request: &SkillRequest) -> Result<Vec<File>> {
        Ok(Vec::new())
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
