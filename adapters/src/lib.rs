//! The coding agents that adlc supports out of the box.
//!
//! Each is a file in `agents/`, such as a vendor may write. A module here adds what data cannot say,
//! with the kit that a vendor's library has.

mod claude_code;
mod cline;
mod codex;
mod gemini_cli;
mod github_copilot;
mod goose;
mod mistral_vibe;
mod opencode;
mod pi;
mod plugins;
mod qwen_code;
mod windsurf;

use adlc_adapter_api::Result;
use adlc_adapter_api::kit::Agent;

/// A bundled adapter. The id stands apart so that a hook call parses only the file that it needs.
pub struct Builtin {
    pub id: &'static str,
    file: &'static str,
    code: &'static [fn(Agent) -> Agent],
}

impl Builtin {
    pub fn build(&self) -> Result<Agent> {
        let agent = Agent::from_toml(self.file)?;
        Ok(self.code.iter().fold(agent, |agent, extend| extend(agent)))
    }
}

inventory::collect!(Builtin);

macro_rules! register {
    ($($id:literal $(+ $code:path)?,)*) => {
        $(inventory::submit!(Builtin {
            id: $id,
            file: include_str!(concat!("../agents/", $id, ".toml")),
            code: &[$($code)?],
        });)*
    };
}

register! {
    "amp",
    "antigravity",
    "augment",
    "bob",
    "claude-code" + claude_code::extend,
    "cline" + cline::extend,
    "codebuddy",
    "codex" + codex::extend,
    "continue",
    "crush",
    "cursor",
    "devin",
    "droid",
    "firebender",
    "forge",
    "gemini-cli" + gemini_cli::extend,
    "generic",
    "github-copilot" + github_copilot::extend,
    "goose" + goose::extend,
    "junie",
    "kilo" + opencode::extend_kilo,
    "kimi",
    "kiro-cli",
    "mistral-vibe" + mistral_vibe::extend,
    "omp",
    "opencode" + opencode::extend,
    "openhands",
    "pi" + pi::extend,
    "qoder",
    "qwen-code" + qwen_code::extend,
    "roo",
    "shai",
    "tabnine-cli" + gemini_cli::extend_tabnine,
    "trae",
    "windsurf" + windsurf::extend,
}
