//! The coding agents that adlc supports out of the box.
//!
//! They implement the trait that vendors do, with the same kit. An agent with a protocol of its own
//! has a file, which names the release on which its quirks were seen; the rest are rows in
//! `command_only`.

mod claude_code;
mod codex;
mod command_only;
mod cursor;
mod devin;
mod gemini_cli;
mod github_copilot;
mod opencode;
mod qwen_code;

use adlc_adapter_api::kit::Agent;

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
