//! The skills that a plan leaves installed, from which commands and hooks are made.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::manifest::Source;
use crate::bundle::skill::SkillFile;
use crate::bundle::tree::Tree;

#[derive(Default)]
pub struct Catalog<'a> {
    /// The goal's skills that will be there.
    pub skills: BTreeMap<String, Installed<'a>>,
    /// The goal's skills that are going.
    pub leaving: BTreeSet<String>,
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
}
