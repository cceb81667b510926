//! The artefacts that a plan leaves installed, from which each agent's files are made.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use adlc_agents::Agent;
use adlc_base::Tree;
use adlc_bundle::{Kind, Prompt, SkillFile};

use crate::goal::Context;
use crate::records::lock::{Lock, Locked};
use crate::records::manifest::Source;

#[derive(Default)]
pub struct Catalog<'a> {
    /// The goal's artefacts that will be there.
    pub installed: BTreeMap<(Kind, String), Installed<'a>>,
    /// The goal's artefacts that are going.
    pub leaving: BTreeSet<(Kind, String)>,
    /// By source, the plugins' files that the plan puts there.
    pub incoming_plugins: BTreeMap<String, Arc<Tree>>,
}

pub struct Installed<'a> {
    pub source_name: &'a str,
    pub source: &'a Source,
    /// The source as markers name it.
    pub address: String,
    pub agents: Vec<&'a str>,
    /// Where the skill, or the prompt's plugin, is kept, as that is shown.
    pub folder: String,
    /// Its text, in the form of a skill.
    pub file: Cow<'a, SkillFile>,
    /// A command's, a subagent's or a rule's own text.
    pub prompt: Option<Prompt>,
    /// The agent of its dialect gets that as it was written.
    pub is_as_written: bool,
}

impl<'a> Catalog<'a> {
    /// A catalog of what the goal's sources had installed, and `lock` no longer has.
    pub(crate) fn leaving(context: Context, lock: &Lock) -> Self {
        let mut catalog = Self::default();
        for (kind, name) in context.claims().flat_map(Locked::artefacts) {
            if lock.source_of(&[kind], name).is_none() {
                catalog.leaving.insert((kind, name.into()));
            }
        }
        catalog
    }

    pub fn of(&self, kind: Kind) -> impl Iterator<Item = (&String, &Installed<'a>)> {
        let own = self
            .installed
            .iter()
            .filter(move |((own, _), _)| *own == kind);
        own.map(|((_, name), installed)| (name, installed))
    }

    pub fn skill(&self, name: &str) -> Option<&Installed<'a>> {
        self.installed.get(&(Kind::Skill, name.into()))
    }

    /// The names of this kind whose files the goal decides on: those that stay, and those that go.
    pub fn decided(&self, kind: Kind) -> BTreeSet<&str> {
        let all = self.installed.keys().chain(&self.leaving);
        all.filter(|(own, _)| *own == kind)
            .map(|(_, name)| name.as_str())
            .collect()
    }
}

impl Installed<'_> {
    /// Its own text, if this agent gets that as it was written.
    pub(crate) fn written_for(&self, agent: &Agent) -> Option<&Prompt> {
        self.prompt
            .as_ref()
            .filter(|prompt| self.is_as_written && prompt.dialect.is_of(agent))
    }

    /// Whether the agent gets more of this than a skill.
    pub(crate) fn is_for(&self, context: Context, agent: &Agent) -> bool {
        self.agents.contains(&agent.id.as_str()) && !context.is_skills_only(&agent.id)
    }
}
