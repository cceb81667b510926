//! Devin's CLI and Devin Desktop, which was Windsurf, from their docs.

use adlc_adapter_api::kit::{Agent, Config, Hooks, protocol};
use adlc_adapter_api::{Event, HookCall, Occurrence, Place};

crate::builtin!("devin", |id| {
    Agent::new(id, "Devin")
        .home(["$XDG_CONFIG_HOME/devin", "$APPDATA/devin", "~/.config/devin"])
        .launcher("devin", None)
        .skills(".devin/skills", "skills")
        .skill_call("/{name}")
        .hooks(
            Hooks::new(
                Place::new(".devin/hooks.v1.json", "config.json"),
                Config::json_with_comments().bare_in_project(),
            )
            .on(Event::SessionStart.named("SessionStart").with_context())
            .on(Event::UserPromptSubmit.named("UserPromptSubmit").with_context().blocking())
            .on(Event::PreToolUse.named("PreToolUse").blocking())
            .on(Event::PostToolUse.named("PostToolUse").with_context())
            .on(Event::SessionEnd.named("SessionEnd"))
            .on(Event::Stop.named("Stop").blocking())
            .tools(&[("exec", "bash"), ("notebook_edit", "edit"), ("apply_patch", "edit"), ("apply_patch", "write")])
            .tools(&[("notebook_read", "read"), ("web_search", "websearch"), ("run_subagent", "task")])
            .tools(crate::MCP_TOOLS)
            .reading_tools(&["get_output", "read_subagent", "find_code_context", "view_image", "browser_preview"])
            .reading_tools(&["mcp_list_servers", "mcp_list_tools", "mcp_read_resource"])
            .steering_tools(&["todo_write", "ask_user_question", "exit_plan_mode", "request_scope", "kill_shell"])
            .opaque_tools(&["write_to_process"])
            .reader(read)
            .project_variable("DEVIN_PROJECT_DIR")
            .replier(protocol::block_decision),
        )
});

fn read(call: &HookCall) -> Option<Occurrence> {
    let mut occurrence = call.read_common();
    let keys = ["server_name", "tool_name", "arguments"];
    occurrence.tool = occurrence.tool.map(|tool| crate::unwrap_mcp_call(tool, "mcp_call_tool", keys));
    Some(occurrence)
}
