//! Reads the tool calls of Windsurf's Cascade.

use adlc_adapter_api::kit::Agent;
use adlc_adapter_api::{HookCall, HookEvent, ToolCall};

pub fn extend(agent: Agent) -> Agent {
    agent.map_hooks(|hooks| hooks.reader(read))
}

fn read(call: &HookCall) -> Option<HookEvent> {
    let mut event = call.read_common();
    if call.event.has_tool() {
        event.tool = tool(call).or(event.tool);
    }
    Some(event)
}

/// The tool is named only by its event, such as `pre_write_code`.
fn tool(call: &HookCall) -> Option<ToolCall> {
    let (_, action) = call.text("agent_action_name")?.split_once('_')?;
    let info = &call.payload["tool_info"];
    let mut tool = match (
        info["mcp_server_name"].as_str(),
        info["mcp_tool_name"].as_str(),
    ) {
        (Some(server), Some(name)) => ToolCall::new(
            &format!("mcp__{server}__{name}"),
            info["mcp_tool_arguments"].clone(),
        ),
        _ => ToolCall::new(action, info.clone()),
    };
    tool.result = info.get("mcp_result").cloned();
    Some(tool)
}
