//! The kinds into which an agent's file sorts its tools.

use serde::Deserialize;
use serde_json::Value;

use super::payload::Pointer;
use crate::ToolEffect;

/// What a tool does. The guard refuses one of no kind, unless its call names the paths that it changes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    /// It runs a POSIX command line.
    Bash,
    Powershell,
    /// It writes a whole file, or edits one.
    Editor,
    /// It writes, moves or deletes a whole file.
    Write,
    Edit,
    /// It takes a patch envelope, and so edits or writes.
    Patch,
    Read,
    Grep,
    Glob,
    List,
    Webfetch,
    Websearch,
    Skill,
    /// It starts a subagent.
    Task,
    Question,
    /// It is the `gate` tool of adlc's MCP server.
    Gate,
    /// It is the `prosecute` tool of adlc's MCP server.
    Prosecute,
    /// It only looks at something, in another way than those above.
    Looks,
    /// It steers the session, as a plan does, and changes no file.
    Steers,
    /// It makes, enters or removes a git worktree.
    Worktree,
    /// It has effects that its arguments do not show.
    Opaque,
}

/// A tool whose kind depends on its arguments.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Case {
    pub tool: String,
    /// The arguments have a value here.
    pub at: Pointer,
    /// That value is this.
    pub is: Option<Value>,
    pub kind: Kind,
}

impl Kind {
    /// Its canonical names, the closest first.
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::Bash => &["bash"],
            Self::Powershell => &["bash", "powershell"],
            Self::Editor => &["write", "edit"],
            Self::Write => &["write"],
            Self::Edit => &["edit"],
            Self::Patch => &["edit", "write"],
            Self::Read => &["read"],
            Self::Grep => &["grep"],
            Self::Glob => &["glob"],
            Self::List => &["list"],
            Self::Webfetch => &["webfetch"],
            Self::Websearch => &["websearch"],
            Self::Skill => &["skill"],
            Self::Task => &["task"],
            Self::Question => &["question"],
            Self::Gate => &["adlc_gate"],
            Self::Prosecute => &["adlc_prosecute"],
            Self::Looks | Self::Steers | Self::Worktree | Self::Opaque => &[],
        }
    }

    pub fn effect(self) -> ToolEffect {
        match self {
            Self::Looks => ToolEffect::Reads,
            Self::Steers => ToolEffect::Steers,
            Self::Worktree => ToolEffect::Worktree,
            Self::Opaque => ToolEffect::Opaque,
            _ => ToolEffect::Unknown,
        }
    }
}

/// Whether `pattern` is the tool's name, or its start and a `*`.
pub(super) fn matches(pattern: &str, tool: &str) -> bool {
    pattern
        .strip_suffix('*')
        .map_or(pattern == tool, |start| tool.starts_with(start))
}

/// The two names within that of an MCP server's tool, if `name` has the agent's `form` for those.
pub(super) fn server_and_tool(form: Option<&str>, name: &str) -> Option<(String, String)> {
    let (start, rest) = form
        .unwrap_or("mcp__{server}__{tool}")
        .split_once("{server}")?;
    let (server, tool) = name
        .strip_prefix(start)?
        .split_once(rest.strip_suffix("{tool}")?)?;
    Some((server.into(), tool.into()))
}
