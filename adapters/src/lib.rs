//! The coding agents that adlc supports out of the box.
//!
//! They implement the trait that vendors do, with the same kit. An agent with a protocol of its own
//! has a file, which names the release on which its quirks were seen; the rest are rows in
//! `command_only`.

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
mod qwen_code;
mod windsurf;

use adlc_adapter_api::Place;
use adlc_adapter_api::kit::{Agent, Commands};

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
