//! Cline, from its docs. A hook is an executable that is named after its event.

use adlc_adapter_api::kit::{Agent, Commands, Editor, Hooks};
use adlc_adapter_api::{
    Envelope, Event, EventSupport, HookCall, MergeRequest, Merged, Occurrence, Place, Reply, Result, Sample, Teardown,
    TeardownRequest, ToolCall, Topic,
};
use serde_json::{Value, json};

const LIMIT: usize = 50_000;

crate::builtin!("cline", |id| {
    Agent::new(id, "Cline")
        .home("~/.cline")
        .skill_call("/{name}")
        .commands(Commands::plain(Place::new(".clinerules/workflows", "~/Documents/Cline/Workflows")).without_dots())
        .hooks(
            Hooks::new(Place::new(".clinerules/hooks/{event}", "~/Documents/Cline/Hooks/{event}"), Script)
                .on(Event::SessionStart.named("TaskStart").limited_to(LIMIT))
                .on(Event::UserPromptSubmit.named("UserPromptSubmit").limited_to(LIMIT).blocking())
                .on(Event::PreToolUse.named("PreToolUse").limited_to(LIMIT).blocking())
                .on(Event::PostToolUse.named("PostToolUse").limited_to(LIMIT))
                .on(Event::Stop.named("TaskComplete"))
                .tools(&[("read_file", "read"), ("write_to_file", "write"), ("replace_in_file", "edit")])
                .tools(&[("execute_command", "bash"), ("search_files", "grep"), ("list_files", "list")])
                .tools(&[("ask_followup_question", "question"), ("attempt_completion", "question")])
                .reader(read)
                .sampler(sample)
                .replier(|_, reply| {
                    Envelope::print(match reply {
                        Reply::Context(text) => json!({"cancel": false, "contextModification": text}),
                        Reply::Deny(reason) => json!({"cancel": true, "errorMessage": reason}),
                        _ => json!({"cancel": false}),
                    })
                }),
        )
        .note(Topic::Hooks.note("Switch hooks on in Cline's settings."))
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

fn tool_key(event: Event) -> &'static str {
    if event == Event::PreToolUse { "preToolUse" } else { "postToolUse" }
}

fn read(call: &HookCall) -> Option<Occurrence> {
    let mut occurrence = Occurrence::default();
    occurrence.session = call.text("taskId").map(String::from);
    occurrence.prompt = call.payload["userPromptSubmit"]["prompt"].as_str().map(String::from);
    occurrence.project_folder = call.payload["workspaceRoots"][0].as_str().map(String::from);
    let used = &call.payload[tool_key(call.event)];
    occurrence.tool = used["toolName"].as_str().map(|name| {
        let mut tool = ToolCall::new(name, used["parameters"].clone());
        tool.result = used.get("result").cloned();
        tool
    });
    Some(occurrence)
}

fn sample(sample: Sample) -> Value {
    let Sample { event, folder, tool, .. } = sample.spelled(&[("path", "filePath")]);
    let mut payload = json!({"taskId": Sample::SESSION, "workspaceRoots": [folder]});
    if let Some(tool) = tool {
        payload[tool_key(event)] = json!({"toolName": tool.native, "parameters": tool.args});
    }
    payload
}
