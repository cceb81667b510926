//! The skills and plugins that a plan leaves installed, from which commands and hooks are made.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::manifest::Source;
use crate::bundle::plugin::Prompt;
use crate::bundle::skill::SkillFile;
use crate::bundle::tree::Tree;

#[derive(Default)]
pub struct Catalog<'a> {
    /// The goal's skills that will be there.
    pub skills: BTreeMap<String, Installed<'a>>,
    /// The goal's skills that are going.
    pub leaving: BTreeSet<String>,
    /// The same for the commands and subagents of their plugins.
    pub commands: BTreeMap<String, Standalone<'a>>,
    pub leaving_commands: BTreeSet<String>,
    pub subagents: BTreeMap<String, Standalone<'a>>,
    pub leaving_subagents: BTreeSet<String>,
    /// By source, the plugins' files that the plan puts there.
    pub incoming_plugins: BTreeMap<String, Arc<Tree>>,
}

/// A plugin's command or subagent.
pub struct Standalone<'a> {
    pub source: &'a Source,
    pub address: String,
    pub agents: Vec<&'a str>,
    /// Where the plugin is kept, as it is shown.
    pub root: String,
    pub prompt: Prompt,
    /// The prompt in the form of a skill.
    pub file: SkillFile,
}

pub struct Installed<'a> {
    pub source: &'a Source,
    /// The source as markers name it.
    pub address: String,
    pub agents: Vec<&'a str>,
    pub file: Cow<'a, SkillFile>,
    /// Its files, if the plan puts them there.
    pub incoming: Option<Arc<Tree>>,
}

impl Catalog<'_> {
    /// Whether the goal decides what becomes of this skill's commands and hooks.
    pub fn decides(&self, skill: &str) -> bool {
        self.skills.contains_key(skill) || self.leaving.contains(skill)
    }

    pub fn decides_command(&self, name: &str) -> bool {
        self.decides(name) || self.commands.contains_key(name) || self.leaving_commands.contains(name)
    }
}
