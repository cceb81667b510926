//! Cursor, from its docs.

use adlc_adapter_api::kit::{Agent, Commands, Config, Hazard, Hooks};
use adlc_adapter_api::{
    Envelope, Event, EventSupport, File, HookCall, Occurrence, Place, Reply, SubagentRequest, Topic,
};
use serde_json::json;

/// Cursor drops a context of more than 10,000 characters whole.
const LIMIT: usize = 9_900;

crate::builtin!("cursor", |id| {
    let config = Config::json()
        .flat()
        .version(1)
        .handler(|entry| json!({"command": entry.shell, "timeout": entry.timeout_seconds}));
    Agent::new(id, "Cursor")
        .home("~/.cursor")
        .render(2)
        .program("cursor-agent")
        .launcher("cursor-agent", None)
        .other_skills(Place::new(".cursor/skills", "~/.agents/skills"))
        .skills(".agents/skills", "skills")
        .skill_call("/{name}")
        .commands(
            Commands::markdown(Place::new(".cursor/commands", "commands")).wrappers().hazards(&[Hazard::Positional]),
        )
        .hooks(
            Hooks::new(Place::new(".cursor/hooks.json", "hooks.json"), config)
                .on(Event::SessionStart.named("sessionStart").limited_to(LIMIT))
                // Only some of Cursor's interfaces read the text that this event gives.
                .on(Event::UserPromptSubmit.named("beforeSubmitPrompt").carried_by(Event::PostToolUse).blocking())
                .on(Event::PreToolUse.named("preToolUse").blocking())
                .on(Event::PostToolUse.named("postToolUse").limited_to(LIMIT))
                .on(Event::SessionEnd.named("sessionEnd"))
                .on(Event::Stop.named("stop").blocking())
                .tools(&[("Shell", "bash"), ("Write", "write"), ("Write", "edit"), ("Delete", "write")])
                .tools(&[("Fetch", "webfetch"), ("MCP:gate", "adlc_gate"), ("MCP:prosecute", "adlc_prosecute")])
                .reading_tools(&["ReadLints", "ListMcpResources"])
                .opaque_tools(&["WriteShellStdin", "FetchMcpResource", "RecordScreen", "ComputerUse"])
                .in_users_shell()
                .reader(read)
                .project_variable("CURSOR_PROJECT_DIR")
                .replier(reply),
        )
        .subagents(Place::new(".cursor/agents", "agents"), subagent)
        .note(Topic::Subagents.note("Cursor cannot list a subagent's tools: it is either read-only or has them all."))
        .note(Topic::Hooks.project_note("Trust this workspace in Cursor: it runs a project's hooks only then."))
});

fn subagent(request: &SubagentRequest) -> File {
    let writers = request.native_tools(&[("Write", "write"), ("Write", "edit")]);
    let is_read_only = writers.is_some_and(|writers| writers.is_empty());
    request.markdown("md", if is_read_only { "readonly: true\n" } else { "" })
}

fn read(call: &HookCall) -> Option<Occurrence> {
    let mut occurrence = call.read_common();
    occurrence.is_continued = call.payload["loop_count"].as_u64().is_some_and(|count| count > 0);
    // `tool_output` is JSON inside a string.
    if let Some(tool) = &mut occurrence.tool
        && let Some(Ok(output)) = call.text("tool_output").map(serde_json::from_str)
    {
        tool.result = Some(output);
    }
    Some(occurrence)
}

fn reply(support: &EventSupport, reply: &Reply) -> Envelope {
    match (reply, support.event) {
        (Reply::Context(text), _) => Envelope::print(json!({"additional_context": text})),
        (Reply::Deny(reason), Event::UserPromptSubmit) => {
            Envelope::print(json!({"continue": false, "user_message": reason}))
        }
        (Reply::Deny(reason), Event::Stop) => Envelope::print(json!({"followup_message": reason})),
        (Reply::Deny(reason), _) => {
            Envelope::print(json!({"permission": "deny", "agent_message": reason, "user_message": reason}))
        }
        _ => Envelope::silent(),
    }
}
