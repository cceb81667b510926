//! The trait that every adapter implements.

use serde_json::Value;

use crate::{
    Checkup, CommandRequest, Description, Envelope, EnvelopeRequest, Error, File, Finding,
    Headless, HeadlessRequest, HookCall, HookEvent, MergeRequest, Merged, Registered, Result,
    RuleRequest, Sample, Server, ServerEdit, ServerList, ServerRequest, SkillRequest,
    SubagentRequest, Teardown, TeardownRequest,
};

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
    fn read_event(&self, call: &HookCall) -> Result<Option<HookEvent>> {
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

    /// Renders one entry for the agent's [list of MCP servers](Description::servers). It is
    /// [declined](Error::declined) if the agent could not expand a variable, or would run a value.
    fn render_server(&self, _server: &Server) -> Result<Value> {
        Err(Error::unsupported("render_server"))
    }

    /// Puts entries into that list or takes them out, and keeps every other byte. With no changes, it reads the list.
    fn edit_servers(&self, _edit: &ServerEdit) -> Result<ServerList> {
        Err(Error::unsupported("edit_servers"))
    }

    /// Renders the file of one rule for the agent's [folder](crate::RuleSupport::folder), with its
    /// marker placed as a command's is.
    fn render_rule(&self, _request: &RuleRequest) -> Result<File> {
        Err(Error::unsupported("render_rule"))
    }

    /// Says how to put one question to the agent, such that it cannot write whatever the project's
    /// settings or the prompt say. It is called where the description has the capability `headless`.
    fn headless(&self, _request: &HeadlessRequest) -> Result<Headless> {
        Err(Error::unsupported("headless"))
    }
}
