use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, ToolCall};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    SessionEnd,
    Stop,
}

impl Event {
    pub const ALL: &[Self] = &[
        Self::SessionStart,
        Self::UserPromptSubmit,
        Self::PreToolUse,
        Self::PostToolUse,
        Self::SessionEnd,
        Self::Stop,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::SessionStart => "session_start",
            Self::UserPromptSubmit => "user_prompt_submit",
            Self::PreToolUse => "pre_tool_use",
            Self::PostToolUse => "post_tool_use",
            Self::SessionEnd => "session_end",
            Self::Stop => "stop",
        }
    }

    pub fn has_tool(self) -> bool {
        matches!(self, Self::PreToolUse | Self::PostToolUse)
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl FromStr for Event {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let known = Self::ALL.iter().copied().find(|event| event.as_str() == name);
        known.ok_or_else(|| Error::new(format!("unknown event `{name}`")))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HookCall {
    pub event: Event,
    #[serde(default)]
    pub payload: Value,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
}

impl HookCall {
    pub fn new(event: Event, payload: Value) -> Self {
        Self { event, payload, env: BTreeMap::new() }
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.payload.get(key)?.as_str()
    }

    pub fn read_common(&self) -> Occurrence {
        let field = |keys: &[&str]| keys.iter().find_map(|key| self.payload.get(key));
        let text = |keys: &[&str]| field(keys).and_then(Value::as_str);
        let tool = text(&["tool_name", "toolName"]).map(|native| ToolCall {
            result: field(&["tool_response", "tool_output", "toolResult"]).cloned(),
            ..ToolCall::new(native, field(&["tool_input", "toolArgs"]).cloned().unwrap_or_default())
        });
        Occurrence {
            session: text(&["session_id", "sessionId", "conversation_id"]).map(String::from),
            prompt: text(&["prompt"]).map(String::from),
            cwd: text(&["cwd"]).map(String::from),
            start: text(&["source"]).filter(|source| *source != "new").map(String::from),
            tool,
            ..Occurrence::default()
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Occurrence {
    pub session: Option<String>,
    pub project_folder: Option<String>,
    pub cwd: Option<String>,
    pub start: Option<String>,
    pub prompt: Option<String>,
    pub tool: Option<ToolCall>,
    pub may_repeat: bool,
    pub interlude: Option<Interlude>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Interlude {
    Command,
    Compaction,
    Continuation,
    ToolDescription,
    Permission,
    #[serde(other)]
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reply {
    Nothing,
    Context(String),
    Deny(String),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EnvelopeRequest {
    pub event: Event,
    pub reply: Reply,
}

impl EnvelopeRequest {
    pub fn new(event: Event, reply: Reply) -> Self {
        Self { event, reply }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Envelope {
    pub stdout: String,
    pub stderr: String,
    pub status: u8,
}

impl Envelope {
    pub fn silent() -> Self {
        Self::default()
    }

    pub fn print(output: impl ToString) -> Self {
        Self { stdout: output.to_string(), ..Self::default() }
    }

    pub fn fail(status: u8, reason: &str) -> Self {
        Self { stderr: reason.into(), status, ..Self::default() }
    }
}
