//! What a plugin's hook is sent: the payload of its own dialect, whichever agent is calling.

use std::path::Path;

use adlc_adapter_api::{Event, HookEvent, ToolCall, patched_files};
use adlc_bundle::{Dialect, Handler, matcher};
use serde_json::{Map, Value, json};

/// Each canonical argument, as most dialects call it and as Copilot does.
const ARGUMENTS: [(&str, [&str; 2]); 5] = [
    ("filePath", ["file_path", "path"]),
    ("content", ["content", "file_text"]),
    ("oldString", ["old_string", "old_str"]),
    ("newString", ["new_string", "new_str"]),
    ("replaceAll", ["replace_all", "replace_all"]),
];

pub struct Input<'a> {
    pub handler: &'a Handler,
    pub project: &'a Path,
    /// What the agent sent.
    pub payload: &'a Value,
    pub event: &'a HookEvent,
    /// The dialect is the calling agent's own.
    pub is_native: bool,
}

impl Input<'_> {
    fn dialect(&self) -> Dialect {
        self.handler.manner.dialect
    }

    pub fn is_continued(&self) -> bool {
        self.event.is_continued || self.payload["stop_hook_active"] == true
    }

    /// The tool's arguments as the hook knows them. A patch is one edit for each of its files.
    pub fn calls(&self) -> Vec<Value> {
        let Some(tool) = &self.event.tool else {
            return vec![Value::Null];
        };
        if self.is_native && self.dialect() != Dialect::Claude {
            return vec![tool.args.clone()];
        }
        let spelled = |mut args: Map<String, Value>| {
            for (canonical, name) in self.arguments(tool) {
                if let Some(value) = args.shift_remove(canonical) {
                    args.insert(name.into(), value);
                }
            }
            Value::Object(args)
        };
        let args = tool.canonical_args();
        let patch = args
            .get("patchText")
            .and_then(Value::as_str)
            .unwrap_or_default();
        let added: Vec<&str> = patch
            .lines()
            .filter_map(|line| line.strip_prefix('+'))
            .collect();
        let edit = |path: &str| {
            let fields = [
                ("filePath", path),
                ("oldString", ""),
                ("newString", &added.join("\n")),
            ];
            spelled(
                fields
                    .iter()
                    .map(|(key, text)| (key.to_string(), json!(text)))
                    .collect(),
            )
        };
        let edits: Vec<Value> = patched_files(patch).map(edit).collect();
        if edits.is_empty() {
            vec![spelled(args)]
        } else {
            edits
        }
    }

    /// Pairs of a canonical argument of this tool and the dialect's name for it.
    fn arguments(&self, tool: &ToolCall) -> impl Iterator<Item = (&'static str, &'static str)> {
        let column = usize::from(self.dialect() == Dialect::Copilot);
        let known = if tool.mcp.is_some() {
            &[]
        } else {
            &ARGUMENTS[..]
        };
        known
            .iter()
            .map(move |(canonical, names)| (*canonical, names[column]))
    }

    /// The agent's own arguments for a call that the hook was shown as `shown`, and wants to be `wanted`.
    /// `None` where the two do not map, as for a patch.
    pub fn native_args(&self, shown: &Value, wanted: &Value) -> Option<Value> {
        let tool = self.event.tool.as_ref()?;
        let (mut args, canonical) = (tool.args.as_object()?.clone(), tool.canonical_args());
        if self.is_native {
            return Some(wanted.clone());
        }
        if canonical.contains_key("patchText") || canonical.contains_key("commands") {
            return None;
        }
        // What the hook leaves out stays, as the agent may need arguments that the dialect lacks.
        for (key, value) in wanted
            .as_object()?
            .iter()
            .filter(|(key, value)| shown[*key] != **value)
        {
            let canonical = self
                .arguments(tool)
                .find(|(_, name)| name == key)
                .map_or(key.as_str(), |(canonical, _)| canonical);
            if !shown[key].is_null() || tool.mcp.is_some() {
                args.insert(tool.native_argument(canonical).into(), value.clone());
            }
        }
        Some(args.into())
    }

    /// The payload for one of the [calls](Self::calls).
    pub fn payload(&self, args: &Value, loops: u64) -> Value {
        let Self { handler, event, .. } = self;
        let dialect = self.dialect();
        let mut fields = self.payload.as_object().cloned().unwrap_or_default();
        let mut set = |key: &str, value: Value| _ = fields.insert(key.into(), value);
        let session = json!(event.session.as_deref().unwrap_or_default());
        let project = self.project.display().to_string();
        set(
            "hook_event_name",
            handler
                .manner
                .event_name
                .as_deref()
                .unwrap_or(dialect.event_name(handler.event))
                .into(),
        );
        set("session_id", session.clone());
        set(
            "cwd",
            event.cwd.as_ref().unwrap_or(&project).as_str().into(),
        );
        match handler.event {
            Event::SessionStart => set("source", matcher::start_of(event).into()),
            Event::UserPromptSubmit => {
                set("prompt", event.prompt.as_deref().unwrap_or_default().into())
            }
            Event::Stop => set("stop_hook_active", self.is_continued().into()),
            _ => {}
        }
        let [name_key, args_key, result_key] = match dialect {
            Dialect::Copilot => ["toolName", "toolArgs", "toolResult"],
            Dialect::Cursor => ["tool_name", "tool_input", "tool_output"],
            _ => ["tool_name", "tool_input", "tool_response"],
        };
        if let Some(tool) = &event.tool {
            let own_name = dialect.tool_names(tool).into_iter().next();
            set(
                name_key,
                own_name
                    .filter(|_| !self.is_native || dialect == Dialect::Claude)
                    .unwrap_or(tool.native.clone())
                    .into(),
            );
            set(args_key, args.clone());
            if let Some(result) = &tool.result {
                set(result_key, result.clone());
            }
        }
        if dialect == Dialect::Copilot {
            set("sessionId", session);
        } else if dialect == Dialect::Cursor {
            set("conversation_id", session);
            set("workspace_roots", json!([project]));
            if handler.event == Event::Stop && !self.is_native {
                set("status", "completed".into());
                set("loop_count", loops.into());
            }
        }
        // Cursor's events for one kind of tool have its arguments at the top.
        if let (Some(_), Some(tool)) = (&handler.manner.event_name, &event.tool) {
            for key in ["command", "file_path"]
                .into_iter()
                .filter(|key| !args[*key].is_null())
            {
                set(key, args[key].clone());
            }
            let new = args.get("new_string").unwrap_or(&args["content"]);
            set(
                "edits",
                json!([{"old_string": args["old_string"], "new_string": new}]),
            );
            set("output", tool.result.clone().unwrap_or_default());
            if let Some((_, name)) = &tool.mcp {
                set("tool_name", name.as_str().into());
            }
        }
        fields.into()
    }
}
