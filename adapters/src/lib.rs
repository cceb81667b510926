//! The coding agents that adlc supports out of the box.
//!
//! They implement the trait that vendors do, with the same kit. An agent with a protocol of its own
//! has a file, which names the release on which its quirks were seen; the rest are rows in
//! `command_only`.

mod antigravity;
mod augment;
mod bob;
mod claude_code;
mod claude_like;
mod cline;
mod codex;
mod command_only;
mod crush;
mod cursor;
mod devin;
mod gemini_cli;
mod github_copilot;
mod goose;
mod junie;
mod kimi;
mod kiro_cli;
mod mistral_vibe;
mod opencode;
mod openhands;
mod pi;
mod plugins;
mod qwen_code;
mod windsurf;

use adlc_adapter_api::kit::{Agent, Commands};
use adlc_adapter_api::{Place, ToolCall};

/// A bundled adapter. The id stands apart so that a hook call builds only the one that it needs.
pub struct Builtin {
    pub id: &'static str,
    pub build: fn(&str) -> Agent,
}

inventory::collect!(Builtin);

/// Registers `fn(id) -> Agent` under an id.
macro_rules! builtin {
    ($id:literal, $build:expr) => {
        inventory::submit!($crate::Builtin { id: $id, build: $build });
    };
}
use builtin;

/// Markdown commands in `FOLDER/commands`, and in `commands` of the agent's user folder.
fn markdown_commands(folder: &str) -> Commands {
    Commands::markdown(Place::new(&format!("{folder}/commands"), "commands"))
}

/// The lifecycle's tools, as most agents name those of an MCP server.
const MCP_TOOLS: &[(&str, &str)] = &[("mcp__adlc__gate", "adlc_gate"), ("mcp__adlc__prosecute", "adlc_prosecute")];

/// The call inside a call of `wrapper`, whose arguments have a server, a tool and its arguments under `keys`.
fn unwrap_mcp_call(call: ToolCall, wrapper: &str, keys: [&str; 3]) -> ToolCall {
    let [server, tool, arguments] = keys.map(|key| &call.args[key]);
    match (server.as_str(), tool.as_str()) {
        (Some(server), Some(tool)) if call.native == wrapper => {
            let mut inner = ToolCall::new(&format!("mcp__{server}__{tool}"), arguments.clone());
            inner.result = call.result;
            inner
        }
        _ => call,
    }
}
