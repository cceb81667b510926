//! A made-up hook call, by which `adlc doctor` tries an entry without starting the agent.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Event, ToolCall};

/// The input of [`Adapter::sample_call`](crate::Adapter::sample_call).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sample {
    /// The event to make up.
    pub event: Event,
    /// The absolute path of the folder in which the agent would have been started.
    pub folder: String,
    /// On a tool event, the call to carry, with its canonical name and
    /// [arguments](ToolCall::canonical_args).
    #[serde(default)]
    pub tool: Option<ToolCall>,
}

impl Sample {
    /// The session that every sample belongs to.
    pub const SESSION: &str = "adlc-doctor";

    /// A sample with no tool call.
    pub fn new(event: Event, folder: impl Into<String>) -> Self {
        Self {
            event,
            folder: folder.into(),
            tool: None,
        }
    }

    /// Carries `tool`.
    pub fn with_tool(self, tool: ToolCall) -> Self {
        Self {
            tool: Some(tool),
            ..self
        }
    }

    /// Renames the tool's arguments, given pairs of a native and a canonical name.
    pub fn spelled(mut self, pairs: &[(&str, &str)]) -> Self {
        if let Some(Value::Object(args)) = self.tool.as_mut().map(|tool| &mut tool.args) {
            for (native, canonical) in pairs {
                if let Some(value) = args.shift_remove(*canonical) {
                    args.insert((*native).into(), value);
                }
            }
        }
        self
    }

    /// Gives the arguments the names that most agents use, such as `file_path`.
    pub fn in_snake_case(self) -> Self {
        self.spelled(&[
            ("file_path", "filePath"),
            ("old_string", "oldString"),
            ("new_string", "newString"),
            ("replace_all", "replaceAll"),
        ])
    }

    /// The tool's write or edit as a patch envelope.
    pub fn patch(&self) -> Option<String> {
        let args = self.tool.as_ref()?.canonical_args();
        let text = |key: &str| args.get(key)?.as_str();
        let marked = |mark: char, text: &str| {
            text.lines()
                .map(|line| format!("{mark}{line}\n"))
                .collect::<String>()
        };
        let Some(path) = text("filePath") else {
            return text("patchText").map(String::from);
        };
        let change = match text("content") {
            Some(content) => format!("Add File: {path}\n{}", marked('+', content)),
            None => {
                let old = marked('-', text("oldString")?);
                let new = marked('+', text("newString")?);
                format!("Update File: {path}\n@@\n{old}{new}")
            }
        };
        Some(format!("*** Begin Patch\n*** {change}*** End Patch\n"))
    }

    /// The payload that [`HookCall::read_common`](crate::HookCall::read_common) reads.
    pub fn common_payload(self) -> Value {
        let mut payload = json!({"session_id": Self::SESSION, "cwd": self.folder});
        match self.event {
            Event::SessionStart => payload["source"] = "startup".into(),
            Event::UserPromptSubmit => {
                payload["prompt"] = "This is a sample prompt from adlc doctor.".into()
            }
            Event::PreToolUse => {}
            Event::PostToolUse => payload["tool_response"] = "".into(),
            Event::SessionEnd => payload["reason"] = "other".into(),
            Event::Stop => payload["stop_hook_active"] = false.into(),
        }
        if let Some(tool) = self.tool {
            payload["tool_name"] = tool.native.into();
            payload["tool_input"] = tool.args;
        }
        payload
    }
}
