//! Antigravity's app, editor and CLI, from their docs.

use adlc_adapter_api::kit::{Agent, Commands, Config, Hazard, Hooks};
use adlc_adapter_api::{Envelope, Event, EventSupport, HookCall, Occurrence, Place, Reply, Sample, ToolCall};
use serde_json::{Value, json};

crate::builtin!("antigravity", |id| {
    let file = Place::new(".agents/hooks.json", "~/.gemini/config/hooks.json");
    Agent::new(id, "Antigravity")
        .alias("antigravity-cli")
        .render(2)
        .home(["~/.gemini/antigravity-cli", "~/.gemini/antigravity-ide", "~/.gemini/antigravity"])
        .program("agy")
        .launcher("agy", None)
        // The first is the app's and the editor's, and the second the CLI's.
        .skills(".agents/skills", "~/.gemini/config/skills")
        .more_skills(Place::user("~/.gemini/antigravity-cli/skills"))
        .former_skills(Place::user("~/.gemini/antigravity/skills"))
        .skill_call("/{name}")
        .commands(
            Commands::markdown(Place::project(".agents/workflows")).without_placeholder().hazards(&[Hazard::Turbo]),
        )
        .hooks(
            Hooks::new(file, Config::json().under_own_key().unmarked())
                .on(Event::SessionStart.named("SessionStart").with_context())
                .on(Event::PreToolUse.named("PreToolUse").blocking())
                .on(Event::PostToolUse.named("PostToolUse"))
                .on(Event::Stop.named("Stop").blocking())
                .tools(&[("run_command", "bash"), ("write_to_file", "write"), ("replace_file_content", "edit")])
                .tools(&[("multi_replace_file_content", "edit"), ("view_file", "read"), ("list_dir", "list")])
                .tools(&[("find_by_name", "glob"), ("grep_search", "grep"), ("invoke_subagent", "task")])
                .tools(&[("search_web", "websearch"), ("read_url_content", "webfetch")])
                .tools(crate::MCP_TOOLS)
                .reading_tools(&["list_permissions"])
                .steering_tools(&["ask_question", "ask_permission", "schedule", "define_subagent"])
                .steering_tools(&["manage_subagents", "send_message"])
                .opaque_tools(&["manage_task", "generate_image"])
                .arguments(&[("CommandLine", "command"), ("Cwd", "workdir"), ("TargetFile", "filePath")])
                .arguments(&[("AbsolutePath", "filePath"), ("CodeContent", "content")])
                .arguments(&[("TargetContent", "oldString"), ("ReplacementContent", "newString")])
                .reader(read)
                .sampler(sample)
                .replier(reply),
        )
});

fn read(call: &HookCall) -> Option<Occurrence> {
    let mut occurrence = Occurrence::default();
    occurrence.session = call.text("conversationId").map(String::from);
    // A hook runs in the folder of its hooks.json.
    occurrence.project_folder = call.payload["workspacePaths"][0].as_str().map(String::from);
    let used = &call.payload["toolCall"];
    occurrence.tool = used["name"].as_str().map(|name| {
        let tool = ToolCall::new(name, used["args"].clone());
        crate::unwrap_mcp_call(tool, "call_mcp_tool", ["ServerName", "ToolName", "Arguments"])
    });
    Some(occurrence)
}

fn sample(Sample { folder, tool, .. }: Sample) -> Value {
    let mut payload = json!({"conversationId": Sample::SESSION, "workspacePaths": [folder]});
    if let Some(tool) = tool {
        payload["toolCall"] = json!({"name": tool.native, "args": tool.args});
    }
    payload
}

/// Any output but a decision denies a tool call, so to allow one nothing is printed.
fn reply(support: &EventSupport, reply: &Reply) -> Envelope {
    match reply {
        Reply::Context(text) => Envelope::print(json!({"injectSteps": [{"systemMessage": {"systemMessage": text}}]})),
        Reply::Deny(reason) => {
            let decision = if support.event == Event::Stop { "continue" } else { "deny" };
            Envelope::print(json!({"decision": decision, "reason": reason}))
        }
        _ => Envelope::silent(),
    }
}
