//! The interface between `adlc` and a coding agent.
//!
//! An [`Adapter`] knows one agent: where it reads skills, what its command files look like, how its
//! hooks are configured and what they must print. Adapters are pure. They get data and return data;
//! `adlc` does all reading and writing, and checks every path first.
//!
//! Most agents need no code of their own: describe one with [`kit::Agent`], and make a
//! shared library of it with [`export_adapter!`].
//!
//! # Stability
//!
//! Within 1.x, types only gain fields that have a default, and the trait only gains methods that
//! have one. Structs are therefore `#[non_exhaustive]`: build them with their constructors.

#![warn(missing_docs)]

#[doc(hidden)]
#[allow(missing_docs)]
pub mod abi;
mod checkup;
mod command;
mod description;
mod event;
mod feature;
mod hooks;
pub mod kit;
mod lifecycle;
mod sample;
mod subagent;
mod tool;

pub use checkup::{Checkup, Finding, Launcher, Settings, SettingsFile, Severity, Syntax};
pub use command::{CommandRequest, File, Mode, Skill, SkillRequest};
pub use description::{CommandSupport, Description, EventSupport, HookSupport, Note, Place, Scope, Topic, UserPath};
pub use event::{Envelope, EnvelopeRequest, Event, HookCall, Interlude, Occurrence, Reply};
pub use feature::{Feature, LiveRun};
pub use hooks::{FoundEntry, HookEntry, MergeRequest, Merged, Teardown, TeardownRequest};
pub use lifecycle::{Headless, HeadlessRequest, McpSupport, Registered, ServerRequest, ToolDefinition, ToolkitEntry};
pub use sample::Sample;
/// The JSON library whose `Value` holds an agent's payload.
pub use serde_json;
pub use subagent::SubagentRequest;
pub use tool::{Conduct, ToolCall, patched_files};

use serde::{Deserialize, Serialize};

/// The deepest nesting that is accepted in anything parsed.
pub const MAX_NESTING: usize = 64;

/// One coding agent, as `adlc` sees it.
///
/// Only [`describe`](Self::describe) is required. `adlc` calls the other methods when the
/// description says that the agent has commands or hooks.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an adlc adapter",
    label = "expected a value that implements `Adapter`",
    note = "build one with `adlc_adapter_api::kit::Agent::new(id, name)`, or write `impl Adapter for {Self}`"
)]
pub trait Adapter: Send + Sync {
    /// Says who the agent is, where it keeps things and what it can do.
    fn describe(&self) -> Description;

    /// Renders the slash command for one skill.
    ///
    /// The file's first line after any frontmatter must be a comment that holds
    /// [`CommandRequest::marker`] unchanged.
    fn render_command(&self, _request: &CommandRequest) -> Result<File> {
        Err(Error::unsupported("render_command"))
    }

    /// Returns the hook config with exactly the requested entries of adlc's in it.
    ///
    /// An entry that is already there must keep its text and place, and so must all that is the
    /// user's.
    fn merge_hooks(&self, _request: &MergeRequest) -> Result<Merged> {
        Err(Error::unsupported("merge_hooks"))
    }

    /// Returns the hook config without adlc's entries: the inverse of
    /// [`merge_hooks`](Self::merge_hooks).
    fn teardown(&self, _request: &TeardownRequest) -> Result<Teardown> {
        Err(Error::unsupported("teardown"))
    }

    /// Translates what the agent sent to a hook. `None` skips the call, as is right for a repeat
    /// or when another agent has loaded this one's hooks.
    fn read_event(&self, call: &HookCall) -> Result<Option<Occurrence>> {
        Ok(Some(call.read_common()))
    }

    /// Wraps a reply in what the agent expects a hook to print.
    fn envelope(&self, _request: &EnvelopeRequest) -> Result<Envelope> {
        Err(Error::unsupported("envelope"))
    }

    /// Gives the files that the agent needs inside a skill's folder, each with [`SkillRequest::marker`]
    /// in a first-line comment. It is called where the description has the capability `skill_files`.
    fn skill_files(&self, _request: &SkillRequest) -> Result<Vec<File>> {
        Ok(Vec::new())
    }

    /// Renders the file of one subagent, with its marker placed as a command's is.
    fn render_subagent(&self, _request: &SubagentRequest) -> Result<File> {
        Err(Error::unsupported("render_subagent"))
    }

    /// Finds what in the agent's [settings](Description::settings) keeps adlc's hooks from running,
    /// such as a switch or a lack of trust.
    fn diagnose(&self, _checkup: &Checkup) -> Result<Vec<Finding>> {
        Ok(Vec::new())
    }

    /// Makes up what the agent would send to a hook: the inverse of [`read_event`](Self::read_event).
    fn sample_call(&self, sample: &Sample) -> Result<HookCall> {
        Ok(HookCall::new(sample.event, sample.clone().common_payload()))
    }

    /// Returns the agent's [list of MCP servers](Description::mcp) with adlc's in it, or without. The
    /// one undoes the other, and an entry that the user has changed stays.
    fn register_server(&self, _request: &ServerRequest) -> Result<Registered> {
        Err(Error::unsupported("register_server"))
    }

    /// Says how to put one question to the agent, such that it cannot write whatever the project's
    /// settings or the prompt say. It is called where the description has the capability `headless`.
    fn headless(&self, _request: &HeadlessRequest) -> Result<Headless> {
        Err(Error::unsupported("headless"))
    }
}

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
    /// The adapter lacks the operation altogether.
    #[serde(default)]
    pub unsupported: bool,
}

impl Error {
    /// An error with no position.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), position: None, unsupported: false }
    }

    /// An error at byte `offset` of `text`.
    pub fn at(text: &str, offset: usize, message: impl Into<String>) -> Self {
        let before = &text[..text.floor_char_boundary(offset)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let position = (before.matches('\n').count() + 1, before[line_start..].chars().count() + 1);
        Self { position: Some(position), ..Self::new(message) }
    }

    /// The adapter does not have `operation`.
    pub fn unsupported(operation: &str) -> Self {
        Self { unsupported: true, ..Self::new(format!("the adapter has no `{operation}` operation")) }
    }
}
