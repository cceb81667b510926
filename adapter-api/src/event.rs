//! The data behind one hook call: what the agent sent, and what it gets back.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, ToolCall};

/// A moment in a session, under its canonical name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// A session begins.
    SessionStart,
    /// The user sent a prompt.
    UserPromptSubmit,
    /// The model asked for a tool.
    PreToolUse,
    /// A tool has run.
    PostToolUse,
    /// A session ends.
    SessionEnd,
    /// The model finished its turn.
    Stop,
}

impl Event {
    /// Every event of this release.
    pub const ALL: &[Self] = &[
        Self::SessionStart,
        Self::UserPromptSubmit,
        Self::PreToolUse,
        Self::PostToolUse,
        Self::SessionEnd,
        Self::Stop,
    ];

    /// The name used in `.events.json`.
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

    /// Whether the event is about a tool call.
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
        let known = Self::ALL
            .iter()
            .copied()
            .find(|event| event.as_str() == name);
        known.ok_or_else(|| Error::new(format!("unknown event `{name}`")))
    }
}

/// The input of [`Adapter::read_event`](crate::Adapter::read_event).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HookCall {
    /// The event whose entry was run.
    pub event: Event,
    /// The JSON that the agent wrote to the hook's stdin.
    #[serde(default)]
    pub payload: Value,
    /// The hook's environment.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
}

impl HookCall {
    /// A call with an empty environment.
    pub fn new(event: Event, payload: Value) -> Self {
        Self {
            event,
            payload,
            env: BTreeMap::new(),
        }
    }

    /// The payload's top-level string `key`.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.payload.get(key)?.as_str()
    }

    /// Reads the payload by the field names that most agents use: `session_id`, `prompt`,
    /// `tool_name`, `tool_input` and `tool_response`, or their usual variants.
    pub fn read_common(&self) -> HookEvent {
        let field = |keys: &[&str]| keys.iter().find_map(|key| self.payload.get(key));
        let text = |keys: &[&str]| field(keys).and_then(Value::as_str);
        let tool = text(&["tool_name", "toolName"]).map(|native| ToolCall {
            result: field(&["tool_response", "tool_output", "toolResult"]).cloned(),
            ..ToolCall::new(
                native,
                field(&["tool_input", "toolArgs"])
                    .cloned()
                    .unwrap_or_default(),
            )
        });
        HookEvent {
            session: text(&["session_id", "sessionId", "conversation_id"]).map(String::from),
            prompt: text(&["prompt"]).map(String::from),
            cwd: text(&["cwd"]).map(String::from),
            start: text(&["source"])
                .filter(|source| *source != "new")
                .map(String::from),
            tool,
            is_continued: self.payload["stop_hook_active"] == true,
            ..HookEvent::default()
        }
    }
}

/// An event in canonical form.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct HookEvent {
    /// The agent's id for the session.
    pub session: Option<String>,
    /// Where to look for the project, if not in the hook's working folder.
    pub project_folder: Option<String>,
    /// The folder in which a tool's relative paths start, if not the project's.
    pub cwd: Option<String>,
    /// How a session began: `resume`, `clear`, `compact`, or as if not given, `startup`.
    pub start: Option<String>,
    /// What the user typed.
    pub prompt: Option<String>,
    /// The tool call.
    pub tool: Option<ToolCall>,
    /// The agent may send this several times in a row, and it must be handled once per session.
    pub may_repeat: bool,
    /// This is not the event itself, but a question for the lifecycle. No skill's handler runs.
    pub interlude: Option<SideEvent>,
    /// On a stop: the turn has only gone on because a hook refused an earlier one.
    pub is_continued: bool,
    /// The agent will not read this call's answer, so its text goes by the event's
    /// [carrier](crate::EventSupport::carrier).
    pub is_unheard: bool,
    /// Which of the agent's protocols the call came in. It comes back in the [`EnvelopeRequest`].
    pub variant: Option<String>,
}

/// A moment that few agents report. It comes through the entry of an event that can carry its
/// reply, and only where the [lifecycle](crate::MergeRequest::has_lifecycle) is installed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SideEvent {
    /// The slash command in [`prompt`](HookEvent::prompt) was called. Context is a warning.
    Command,
    /// The history is about to be summarised. Context must survive that.
    Compaction,
    /// The agent would go on by itself after a compaction. A denial pauses it.
    Continuation,
    /// An editing tool is being described to the model. Context is added to the description.
    ToolDescription,
    /// The user is about to be asked whether the [`tool`](HookEvent::tool) may run.
    Permission,
    /// The [`tool`](HookEvent::tool) has run and failed, and the agent has [an event of its own](crate::EventSupport::on_failure) for that.
    Failure,
    /// One from a later release.
    #[serde(other)]
    Unknown,
}

/// What the handlers of an event came to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reply {
    /// Carry on.
    Nothing,
    /// Text for the model. Only sent for events that [take context](crate::EventSupport::context).
    Context(String),
    /// A refusal and its reason. Only sent for events that [block](crate::EventSupport::blocks).
    Deny(String),
}

/// The input of [`Adapter::envelope`](crate::Adapter::envelope).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EnvelopeRequest {
    /// The event whose entry was run.
    pub event: Event,
    /// What is to be said.
    pub reply: Reply,
    /// The same as [`HookEvent::variant`].
    #[serde(default)]
    pub variant: Option<String>,
    /// The whole input with which the tool is to run instead. Only sent for events that
    /// [rewrite](crate::EventSupport::rewrites), and never beside a refusal.
    #[serde(default)]
    pub input: Option<Value>,
}

impl EnvelopeRequest {
    /// A request with these two.
    pub fn new(event: Event, reply: Reply) -> Self {
        Self {
            event,
            reply,
            variant: None,
            input: None,
        }
    }
}

/// What the hook prints, and how it exits.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Envelope {
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
    /// The exit status.
    pub status: u8,
}

impl Envelope {
    /// Prints nothing and succeeds.
    pub fn silent() -> Self {
        Self::default()
    }

    /// Prints `output`, be it text or a JSON value, and succeeds.
    pub fn print(output: impl ToString) -> Self {
        Self {
            stdout: output.to_string(),
            ..Self::default()
        }
    }

    /// Adds `notice` under `key`, if the envelope is empty or a JSON object.
    pub fn add_notice(&mut self, key: &str, notice: &str) {
        let answer = if self.stdout.is_empty() {
            "{}"
        } else {
            &self.stdout
        };
        if let Ok(Value::Object(mut fields)) = serde_json::from_str(answer) {
            fields.insert(key.into(), notice.into());
            self.stdout = Value::Object(fields).to_string();
        }
    }

    /// Exits with `status`, giving `reason` on standard error.
    pub fn fail(status: u8, reason: &str) -> Self {
        Self {
            stderr: reason.into(),
            status,
            ..Self::default()
        }
    }
}
