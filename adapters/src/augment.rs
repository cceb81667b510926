//! Augment's Auggie, from its docs and the code of 0.36.0.

use adlc_adapter_api::kit::{Agent, Config, Field, Hazard, Hooks, protocol};
use adlc_adapter_api::{Envelope, Event, EventSupport, HookCall, Occurrence, Place, Reply};
use serde_json::json;

crate::builtin!("augment", |id| {
    Agent::new(id, "Augment")
        .alias("auggie")
        .launcher("auggie", None)
        .home("~/.augment")
        .skills(".augment/skills", "skills")
        .skill_call("/{name}")
        .commands(
            crate::markdown_commands(".augment")
                .fields(&[Field::ArgumentHint])
                .hazards(&[Hazard::ShellParameter, Hazard::Braces]),
        )
        .hooks(
            // `PromptSubmit` is left out: 0.36 discards its answer, and an event that a release lacks is an error.
            Hooks::new(Place::new(".augment/settings.json", "settings.json"), Config::json().milliseconds().unmarked())
                .on(Event::SessionStart.named("SessionStart").with_context())
                .on(Event::PreToolUse.named("PreToolUse").blocking())
                .on(Event::PostToolUse.named("PostToolUse").with_context())
                .on(Event::SessionEnd.named("SessionEnd"))
                .on(Event::Stop.named("Stop").blocking())
                .tools(&[("launch-process", "bash"), ("view", "read"), ("grep-search", "grep")])
                .tools(&[("save-file", "write"), ("remove-files", "write"), ("str-replace-editor", "edit")])
                .tools(&[("apply_patch", "edit"), ("apply_patch", "write")])
                .tools(&[("web-fetch", "webfetch"), ("web-search", "websearch")])
                .tools(&[("find", "glob"), ("sub-agent", "task")])
                // A server's name follows that of its tool.
                .tools(&[("gate_adlc", "adlc_gate"), ("prosecute_adlc", "adlc_prosecute")])
                .tools(crate::MCP_TOOLS)
                .reading_tools(&["codebase-retrieval", "codebase-retrieval-raw", "git-commit-retrieval"])
                .reading_tools(&["conversation-retrieval", "view-range-untruncated", "search-untruncated"])
                .reading_tools(&["view-session", "read-process", "list-processes", "find-tool", "view_tasklist"])
                .steering_tools(&["add_tasks", "update_tasks", "reorganize_tasklist", "ask-user", "render-mermaid"])
                .steering_tools(&["enter-plan-mode", "exit-plan-mode", "kill-process", "report-to-parent"])
                .steering_tools(&["finish-subagent-task", "finish-subagent-context-gathering"])
                .opaque_tools(&["write-process", "setup-script"])
                .reader(read)
                .arguments(&[("old_str_1", "oldString"), ("new_str_1", "newString")])
                .project_variable("AUGMENT_PROJECT_DIR")
                .replier(reply),
        )
});

fn read(call: &HookCall) -> Option<Occurrence> {
    let mut occurrence = call.read_common();
    occurrence.tool = occurrence.tool.map(|mut tool| {
        if tool.native.starts_with("sub-agent-") {
            tool.canonical = vec!["task".into()];
        }
        crate::unwrap_mcp_call(tool, "execute-tool", ["mcp_server", "tool_name", "arguments"])
    });
    Some(occurrence)
}

fn reply(support: &EventSupport, reply: &Reply) -> Envelope {
    match reply {
        Reply::Deny(reason) if support.event == Event::Stop => Envelope::print(json!({
            "hookSpecificOutput": {"hookEventName": support.native, "decision": "block", "reason": reason}
        })),
        _ => protocol::hook_specific_output(support, reply),
    }
}
