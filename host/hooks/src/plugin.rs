//! Runs a plugin's hook, which speaks the plugin format's protocol whichever agent is calling.

use std::path::{Path, PathBuf};
use std::process::Command;

use adlc_adapter_api::{Event, HookEvent, Reply, ToolCall, patched_files};
use adlc_base::{Result, paths, text};
use adlc_bundle::dialects::claude_names::{self, PROJECT_VARIABLE, ROOT_VARIABLE};
use serde_json::{Map, Value, json};

use crate::script::{self, Outcome, SEPARATOR};

pub const SHELLS: &[&[&str]] = &[&["bash", "-c"], &["sh", "-c"]];

/// Pairs of a canonical argument and the plugin format's name for it.
const ARGUMENTS: [(&str, &str); 4] = [
    ("filePath", "file_path"),
    ("oldString", "old_string"),
    ("newString", "new_string"),
    ("replaceAll", "replace_all"),
];

#[derive(Debug, Clone, PartialEq)]
pub struct PluginHook {
    pub source: String,
    pub root: PathBuf,
    pub event: Event,
    pub command: String,
    pub timeout: u64,
}

impl PluginHook {
    /// A patch is shown to the hook as one edit for each of its files, and any refusal holds.
    pub fn run(&self, project: &Path, payload: &Value, input: &HookEvent) -> Result<Reply> {
        let common = self.input(project, payload, input);
        let calls = input
            .tool
            .as_ref()
            .map_or_else(|| vec![Map::new()], tool_fields);
        let timeout = self
            .timeout
            .min(adlc_base::limits::LONGEST_TIMEOUT / calls.len() as u64)
            .max(1);
        let mut contexts = Vec::new();
        for call in calls {
            let input = Value::Object(common.clone().into_iter().chain(call).collect());
            match self.read(self.start(project, &input, timeout)?) {
                Reply::Context(text) if !contexts.contains(&text) => contexts.push(text),
                refusal @ Reply::Deny(_) => return Ok(refusal),
                _ => {}
            }
        }
        Ok(if contexts.is_empty() {
            Reply::Nothing
        } else {
            Reply::Context(contexts.join(SEPARATOR))
        })
    }

    fn start(&self, project: &Path, input: &Value, timeout: u64) -> Result<Outcome> {
        let data = paths::cache()?
            .join("plugin-data")
            .join(&text::sha256(self.root.as_os_str().as_encoded_bytes())[..16]);
        // Few hooks use it, and those that do will say so if it is missing.
        _ = std::fs::create_dir_all(&data);
        let prepare = |command: &mut Command| {
            command.arg(&self.command).current_dir(project);
            command
                .env(ROOT_VARIABLE, &self.root)
                .env(PROJECT_VARIABLE, project)
                .env("CLAUDE_PLUGIN_DATA", &data);
        };
        script::execute(
            &self.source,
            SHELLS,
            prepare,
            format!("{input}\n").as_bytes(),
            timeout,
        )
    }

    fn input(&self, project: &Path, payload: &Value, input: &HookEvent) -> Map<String, Value> {
        let mut fields = payload.as_object().cloned().unwrap_or_default();
        let mut set = |key: &str, value: Value| _ = fields.insert(key.into(), value);
        set(
            "hook_event_name",
            claude_names::event_name(self.event).into(),
        );
        set(
            "session_id",
            input.session.as_deref().unwrap_or_default().into(),
        );
        set(
            "cwd",
            input
                .cwd
                .clone()
                .unwrap_or_else(|| project.display().to_string())
                .into(),
        );
        match self.event {
            Event::SessionStart => set("source", adlc_bundle::matcher::start_of(input).into()),
            Event::UserPromptSubmit => {
                set("prompt", input.prompt.as_deref().unwrap_or_default().into())
            }
            Event::Stop => set(
                "stop_hook_active",
                (input.is_continued || payload["stop_hook_active"] == true).into(),
            ),
            _ => {}
        }
        fields
    }

    fn read(&self, verdict: Outcome) -> Reply {
        // After a tool there is nothing left to refuse, and the reason is for the model.
        let refuse = if self.event == Event::PostToolUse {
            Reply::Context
        } else {
            Reply::Deny
        };
        let stdout = match verdict {
            Outcome::Refused(reason) => return refuse(reason),
            Outcome::Flooded(notice) => return Reply::Context(notice),
            Outcome::Printed(stdout) => stdout,
        };
        let Ok(reply @ Value::Object(_)) = text::parse_json(&stdout) else {
            let takes_plain_text =
                matches!(self.event, Event::SessionStart | Event::UserPromptSubmit);
            return if takes_plain_text && !stdout.is_empty() {
                Reply::Context(stdout)
            } else {
                Reply::Nothing
            };
        };
        let specific = &reply["hookSpecificOutput"];
        let first = |values: [&Value; 3]| {
            values
                .into_iter()
                .find_map(Value::as_str)
                .filter(|text| !text.is_empty())
                .map(String::from)
        };
        let reason = first([
            &specific["permissionDecisionReason"],
            &reply["reason"],
            &reply["stopReason"],
        ]);
        let reason = reason.unwrap_or_else(|| script::bare_refusal(&self.source));
        // On a stop, `continue: false` asks for just what is about to happen.
        let halts = reply["continue"] == false && self.event != Event::Stop;
        match specific["permissionDecision"]
            .as_str()
            .or(reply["decision"].as_str())
        {
            Some("deny" | "block") => refuse(reason),
            Some("ask") => refuse(format!(
                "A hook wants the user to approve this first, so ask them: {reason}"
            )),
            _ if halts => refuse(reason),
            // Hooks that serve several agents pick among these by the environment.
            _ => first([
                &specific["additionalContext"],
                &reply["additionalContext"],
                &reply["additional_context"],
            ])
            .map_or(Reply::Nothing, Reply::Context),
        }
    }
}

fn tool_fields(tool: &ToolCall) -> Vec<Map<String, Value>> {
    let mut args = tool.canonical_args();
    for (canonical, name) in ARGUMENTS {
        if let Some(value) = args.shift_remove(canonical) {
            args.insert(name.into(), value);
        }
    }
    let name = tool
        .canonical
        .first()
        .and_then(|canonical| claude_names::tool_name(canonical))
        .unwrap_or(&tool.native);
    let fields = |args: Value| {
        let result = tool
            .result
            .clone()
            .map(|result| ("tool_response".to_owned(), result));
        [
            ("tool_name".to_owned(), name.into()),
            ("tool_input".to_owned(), args),
        ]
        .into_iter()
        .chain(result)
        .collect()
    };
    let patch = args
        .get("patchText")
        .and_then(Value::as_str)
        .unwrap_or_default();
    let added: Vec<&str> = patch
        .lines()
        .filter_map(|line| line.strip_prefix('+'))
        .collect();
    let edit =
        |path| fields(json!({"file_path": path, "old_string": "", "new_string": added.join("\n")}));
    let edits: Vec<_> = patched_files(patch).map(edit).collect();
    if edits.is_empty() {
        vec![fields(args.clone().into())]
    } else {
        edits
    }
}
