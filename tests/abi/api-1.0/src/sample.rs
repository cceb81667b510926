use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Event, ToolCall};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sample {
    pub event: Event,
    pub folder: String,
    #[serde(default)]
    pub tool: Option<ToolCall>,
}

impl Sample {
    pub const SESSION: &str = "adlc-doctor";

    pub fn new(event: Event, folder: impl Into<String>) -> Self {
        Self { event, folder: folder.into(), tool: None }
    }

    pub fn with_tool(self, tool: ToolCall) -> Self {
        Self { tool: Some(tool), ..self }
    }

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

    pub fn in_snake_case(self) -> Self {
        self.spelled(&[
            ("file_path", "filePath"),
            ("old_string", "oldString"),
            ("new_string", "newString"),
            ("replace_all", "replaceAll"),
        ])
    }

    pub fn patch(&self) -> Option<String> {
        let args = self.tool.as_ref()?.canonical_args();
        let text = |key: &str| args.get(key)?.as_str();
        let marked = |mark: char, text: &str| text.lines().map(|line| format!("{mark}{line}\n")).collect::<String>();
        let Some(path) = text("filePath") else { return text("patchText").map(String::from) };
        let change = match text("content") {
            Some(content) => format!("Add File: {path}\n{}", marked('+', content)),
            None => {
                let (old, new) = (marked('-', text("oldString")?), marked('+', text("newString")?));
                format!("Update File: {path}\n@@\n{old}{new}")
            }
        };
        Some(format!("*** Begin Patch\n*** {change}*** End Patch\n"))
    }

    pub fn common_payload(self) -> Value {
        let mut payload = json!({"session_id": Self::SESSION, "cwd": self.folder});
        match self.event {
            Event::SessionStart => payload["source"] = "startup".into(),
            Event::UserPromptSubmit => payload["prompt"] = "This is a sample prompt from adlc doctor.".into(),
            Event::PreToolUse => {}
            Event::PostToolUse => payload["tool_response"] = "".into(),
            Event::SessionEnd => payload["reason"] = "other".into(),
            Event::Stop => payload["stop_hook_active"] = false.into(),
        }
        if let Some(tool) = self.tool {
            (payload["tool_name"], payload["tool_input"]) = (tool.native.into(), tool.args);
        }
        payload
    }
}
