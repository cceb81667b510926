//! Finds the project of a Goose session.

use adlc_adapter_api::kit::Agent;
use adlc_adapter_api::{HookCall, HookEvent};

pub fn extend(agent: Agent) -> Agent {
    agent.map_hooks(|hooks| hooks.reader(read))
}

/// Only tool events say where the session is, and Goose's own folder may be elsewhere.
fn read(call: &HookCall) -> Option<HookEvent> {
    let mut event = call.read_common();
    let plugin = call.env.get("PLUGIN_ROOT");
    let project = plugin.and_then(|folder| folder.strip_suffix(".agents/plugins/adlc-goose"));
    event.project_folder = project.or(call.text("working_dir")).map(String::from);
    Some(event)
}
