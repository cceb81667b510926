//! The sizes past which input is refused.

use crate::error::{Error, Result};

pub use adlc_adapter_api::MAX_NESTING;

pub struct Limit {
    pub most: u64,
    words: &'static str,
}

const KIB: u64 = 1024;
const MIB: u64 = 1024 * KIB;

pub const SKILL_FILE: Limit = Limit { most: 2 * MIB, words: "2 MiB for a SKILL.md" };
pub const FRONTMATTER: Limit = Limit { most: 64 * KIB, words: "64 KiB for frontmatter" };
pub const SKILL_ENTRIES: Limit = Limit { most: 100_000, words: "100,000 files and folders in a skill" };
pub const SOURCE_SKILLS: Limit = Limit { most: 20_000, words: "20,000 skills in a source" };
pub const SOURCE_BYTES: Limit = Limit { most: 2048 * MIB, words: "2 GiB for a source" };
pub const CONFIG_FILE: Limit = Limit { most: 16 * MIB, words: "16 MiB for a config file" };
pub const HOOK_PAYLOAD: Limit = Limit { most: 64 * MIB, words: "64 MiB for a hook payload" };
pub const SCRIPT_OUTPUT: Limit = Limit { most: MIB, words: "1 MiB for a script's output" };
pub const LEDGER: Limit = Limit { most: 256 * MIB, words: "256 MiB for a ledger" };
pub const TICKETS: Limit = Limit { most: 64 * MIB, words: "64 MiB for a file of tickets" };
pub const RECORD: Limit = Limit { most: 64 * KIB, words: "64 KiB for the pointer or a handoff record" };
pub const SHELL_COMMAND: Limit = Limit { most: MIB, words: "1 MiB for a shell command" };
pub const DOCUMENT: Limit = Limit { most: 64 * MIB, words: "64 MiB for a gate's input" };
pub const SOURCE_FILE: Limit = Limit { most: 8 * MIB, words: "8 MiB for a source file" };
pub const PROMPT: Limit = Limit { most: 4 * MIB, words: "4 MiB for a spec, a prompt or an answer" };
pub const NESTING: Limit = Limit { most: MAX_NESTING as u64, words: "64 levels of nesting" };

impl Limit {
    pub fn check(&self, amount: impl TryInto<u64>) -> Result<()> {
        if amount.try_into().is_ok_and(|amount| amount <= self.most) { Ok(()) } else { Err(self.exceeded()) }
    }

    pub fn exceeded(&self) -> Error {
        Error::new(format!("over the limit of {}", self.words))
    }
}
