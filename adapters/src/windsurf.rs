//! Windsurf's Cascade, from its docs. Windsurf is now Devin Desktop and Cascade is gone, so this
//! adapter only answers the entries that adlc 1.0 wrote, and clears them away.

use adlc_adapter_api::kit::{Agent, Commands, Config, Hazard, Hooks, protocol};
use adlc_adapter_api::{Event, HookCall, Occurrence, Place, Sample, ToolCall};
use serde_json::{Value, json};

crate::builtin!("windsurf", |id| {
    // Each kind of tool has events of its own.
    let config = Config::json()
        .flat()
        .also_under("pre_run_command", &["pre_read_code", "pre_write_code", "pre_mcp_tool_use"])
        .also_under("post_run_command", &["post_read_code", "post_write_code", "post_mcp_tool_use"])
        .unmarked()
        .handler(|entry| json!({"command": entry.shell, "powershell": entry.powershell}));
    Agent::new(id, "Windsurf")
        .succeeded_by("devin")
        .home("~/.codeium/windsurf")
        .skills(".windsurf/skills", "skills")
        .commands(
            Commands::markdown(Place::new(".windsurf/workflows", "global_workflows"))
                .without_placeholder()
                .hazards(&[Hazard::Turbo])
                .at_most(12_000),
        )
        .hooks(
            Hooks::new(Place::new(".windsurf/hooks.json", "hooks.json"), config)
                .on(Event::UserPromptSubmit.named("pre_user_prompt").blocking())
                .on(Event::PreToolUse.named("pre_run_command").blocking())
                .on(Event::PostToolUse.named("post_run_command"))
                .on(Event::Stop.named("post_cascade_response"))
                .tools(&[("run_command", "bash"), ("read_code", "read")])
                .tools(&[("write_code", "edit"), ("write_code", "write")])
                .reader(read)
                .sampler(sample)
                .replier(protocol::plain_text),
        )
});

fn read(call: &HookCall) -> Option<Occurrence> {
    let mut occurrence = Occurrence::default();
    occurrence.session = call.text("trajectory_id").map(String::from);
    occurrence.prompt = call.payload["tool_info"]["user_prompt"].as_str().map(String::from);
    occurrence.tool = call.event.has_tool().then(|| tool(call)).flatten();
    Some(occurrence)
}

fn sample(sample: Sample) -> Value {
    let moment = if sample.event == Event::PreToolUse { "pre" } else { "post" };
    let (action, info) = match sample.in_snake_case().spelled(&[("command_line", "command")]).tool {
        Some(tool) => (format!("{moment}_{}", tool.native), tool.args),
        None => (String::new(), json!({"user_prompt": "A sample"})),
    };
    json!({"trajectory_id": Sample::SESSION, "agent_action_name": action, "tool_info": info})
}

/// The tool is named only by its event, such as `pre_write_code`.
fn tool(call: &HookCall) -> Option<ToolCall> {
    let (_, action) = call.text("agent_action_name")?.split_once('_')?;
    let info = &call.payload["tool_info"];
    let mut tool = match (info["mcp_server_name"].as_str(), info["mcp_tool_name"].as_str()) {
        (Some(server), Some(name)) => {
            ToolCall::new(&format!("mcp__{server}__{name}"), info["mcp_tool_arguments"].clone())
        }
        _ => ToolCall::new(action, info.clone()),
    };
    tool.result = info.get("mcp_result").cloned();
    Some(tool)
}
