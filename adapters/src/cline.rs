//! Cline's CLI, as seen on 3.0.76, and its editor extension, from its docs. A hook is an executable
//! that is named after its event.

use adlc_adapter_api::kit::{Agent, Commands, Editor, Hooks};
use adlc_adapter_api::{
    Conduct, Envelope, Event, EventSupport, Feature, HookCall, MergeRequest, Merged, Occurrence, Place, Reply, Result,
    Sample, Teardown, TeardownRequest, ToolCall, Topic,
};
use serde_json::{Value, json};

const LIMIT: usize = 50_000;
/// The protocol of the CLI, and of all else that is built on Cline's SDK.
const SDK: &str = "sdk";
const NO_PROMPT: &str = "the CLI runs no hook on the user's prompt";
const TEAM_TOOLS: &str = "team_";

crate::builtin!("cline", |id| {
    Agent::new(id, "Cline")
        .verified_live("3.0.76")
        .lacking(Feature::PromptContext, NO_PROMPT)
        .lacking(Feature::BlockPrompt, NO_PROMPT)
        .home("~/.cline")
        .launcher("cline", None)
        .skill_call("/{name}")
        .commands(Commands::plain(Place::new(".clinerules/workflows", "~/Documents/Cline/Workflows")).without_dots())
        .hooks(
            Hooks::new(Place::new(".clinerules/hooks/{event}", "~/Documents/Cline/Hooks/{event}"), Script)
                .on(Event::SessionStart.named("TaskStart").limited_to(LIMIT).carried_by(Event::PreToolUse))
                .on(Event::UserPromptSubmit
                    .named("UserPromptSubmit")
                    .limited_to(LIMIT)
                    .carried_by(Event::PreToolUse)
                    .blocking())
                .on(Event::PreToolUse.named("PreToolUse").limited_to(LIMIT).blocking())
                .on(Event::PostToolUse.named("PostToolUse").limited_to(LIMIT))
                .on(Event::Stop.named("TaskComplete"))
                .tools(&[("editor", "write"), ("editor", "edit"), ("apply_patch", "edit"), ("apply_patch", "write")])
                .tools(&[("run_commands", "bash"), ("read_files", "read"), ("search_codebase", "grep")])
                .tools(&[("fetch_web_content", "webfetch"), ("skills", "skill"), ("ask_question", "question")])
                .tools(&[("spawn_agent", "task"), ("ux_verifier", "task")])
                .steering_tools(&["submit_and_exit"])
                // The names in releases before the SDK.
                .tools(&[("read_file", "read"), ("write_to_file", "write"), ("replace_in_file", "edit")])
                .tools(&[("execute_command", "bash"), ("search_files", "grep"), ("list_files", "list")])
                .tools(&[("ask_followup_question", "question"), ("attempt_completion", "question")])
                .arguments(&[("old_text", "oldString"), ("new_text", "newString")])
                .reader(read)
                .sampler(sample)
                .replier(reply)
                .variant(SDK, reply_to_sdk),
        )
        .note(Topic::Hooks.note("In Cline's editor extension, switch hooks on in the settings."))
        .note(Topic::Hooks.note("Cline's CLI gives the model a hook's text with its first tool call."))
});

struct Script;

impl Editor for Script {
    fn merge(&self, request: &MergeRequest, _: &[EventSupport]) -> Result<Merged> {
        let lines: String = request.entries.iter().map(|entry| format!("{}\n", entry.shell)).collect();
        Ok(Merged::new(format!("#!/bin/sh\n# {}\n{lines}", request.marker)))
    }

    fn teardown(&self, _: &TeardownRequest) -> Result<Teardown> {
        Ok(Teardown::delete())
    }

    fn generates_whole_file(&self) -> bool {
        true
    }
}

fn reply(_: &EventSupport, reply: &Reply) -> Envelope {
    Envelope::print(match reply {
        Reply::Context(text) => json!({"cancel": false, "contextModification": text}),
        Reply::Deny(reason) => json!({"cancel": true, "errorMessage": reason}),
        _ => json!({"cancel": false}),
    })
}

/// There `cancel` ends the whole run, and nobody sees why. A call with no input fails by itself.
fn reply_to_sdk(support: &EventSupport, answer: &Reply) -> Envelope {
    match answer {
        Reply::Deny(reason) => {
            Envelope::print(json!({"cancel": false, "overrideInput": null, "contextModification": reason}))
        }
        _ => reply(support, answer),
    }
}

fn read(call: &HookCall) -> Option<Occurrence> {
    let payload = &call.payload;
    // A subagent's task is not the user's prompt, and its end is not the turn's.
    if !call.event.has_tool() && payload["parent_agent_id"].is_string() {
        return None;
    }
    // A call that was refused is reported as having run.
    if payload.pointer("/tool_result/input") == Some(&Value::Null) {
        return None;
    }
    let mut occurrence = Occurrence::default();
    occurrence.session = call.text("taskId").map(String::from);
    occurrence.prompt = payload["userPromptSubmit"]["prompt"].as_str().map(String::from);
    occurrence.project_folder = payload["workspaceRoots"][0].as_str().map(String::from);
    occurrence.is_unheard = matches!(call.text("hookName"), Some("agent_start" | "prompt_submit"));

    // The older fields turn every argument into text.
    let typed = payload.get("tool_call").or(payload.get("tool_result"));
    occurrence.variant = typed.map(|_| SDK.into());
    let used = &payload[if call.event == Event::PreToolUse { "preToolUse" } else { "postToolUse" }];
    occurrence.tool = used["toolName"].as_str().map(|name| {
        let args = typed.map_or(&used["parameters"], |typed| &typed["input"]);
        let mut tool = ToolCall::new(name, if name == "run_commands" { shell_args(args) } else { args.clone() });
        tool.result = used.get("result").cloned();
        if name.starts_with(TEAM_TOOLS) {
            tool.conduct = Conduct::Steers;
        }
        tool
    });
    Some(occurrence)
}

/// `run_commands` takes one command or a list, with or without `commands` around it, and runs each in
/// a shell of its own. A command is a line, or a program and its arguments.
fn shell_args(input: &Value) -> Value {
    let commands = input.get("commands").unwrap_or(input);
    let commands = commands.as_array().map_or(std::slice::from_ref(commands), Vec::as_slice);
    let line = |command: &Value| {
        let mut line = command.as_str().or(command["command"].as_str()).or(command["cmd"].as_str())?.to_owned();
        for word in command["args"].as_array().into_iter().flatten() {
            line += &format!(" '{}'", word.as_str()?.replace('\'', r"'\''"));
        }
        Some(line)
    };
    match commands.iter().map(line).collect::<Option<Vec<String>>>() {
        Some(lines) => json!({"command": lines.join("\n"), "commands": lines}),
        None => input.clone(),
    }
}

fn sample(sample: Sample) -> Value {
    let Sample { event, folder, tool, .. } = sample.spelled(&[("path", "filePath"), ("new_text", "content")]);
    let mut payload = json!({"taskId": Sample::SESSION, "workspaceRoots": [folder]});
    if let Some(tool) = tool {
        let (typed, older) = match event {
            Event::PreToolUse => ("tool_call", "preToolUse"),
            _ => ("tool_result", "postToolUse"),
        };
        payload[typed] = json!({"name": tool.native, "input": tool.args});
        payload[older] = json!({"toolName": tool.native});
    }
    payload
}
