//! What a source offers, whatever dialect it is written in.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use adlc_base::Error;

use crate::events::{Handler, OwnHook};
use crate::kind::Kind;
use crate::left_out::LeftOut;
use crate::prompt::Prompt;
use crate::server::Server;
use crate::skill::SkillFile;
use crate::spelling::Spellings;

pub enum Artefact {
    Skill(Offer),
    /// A command, a subagent or a rule.
    Prompt(Prompt),
    Server(Server),
}

/// A skill in its source.
pub struct Offer {
    pub folder: PathBuf,
    /// Its SKILL.md within the source, for messages.
    pub shown: String,
    pub file: SkillFile,
}

#[derive(Default)]
pub struct Package {
    /// The folder whose files its prompts and command lines may name.
    pub folder: PathBuf,
    /// Its name as a plugin, if it is one.
    pub plugin: Option<String>,
    /// Each artefact, by its kind and the name that it is installed under.
    pub artefacts: BTreeMap<(Kind, String), Artefact>,
    /// Its prompts lie beside a marketplace's plugins, often by the hundred, and are installed only by name.
    pub is_catalogue: bool,
    /// The hooks that run a skill.
    pub handlers: Vec<Handler>,
    /// The hooks that run a command line. Their `skill` is empty until the source has a name.
    pub command_hooks: Vec<Handler>,
    /// Skills that cannot be installed, by the name of their folder in the source.
    pub invalid: Vec<(String, Error)>,
    /// The hooks that only the agent they were written for can run as they are.
    pub own_hooks: Vec<OwnHook>,
    pub spellings: Spellings,
    /// The names that artefacts were given because another source has their own.
    pub renamed: BTreeSet<String>,
    /// What no agent gets.
    pub left_out: Vec<LeftOut>,
    /// The parts of artefacts that have no effect on any agent.
    pub losses: Vec<LeftOut>,
    pub warnings: Vec<String>,
}

impl Package {
    pub fn get(&self, kind: Kind, name: &str) -> Option<&Artefact> {
        self.artefacts.get(&(kind, name.to_owned()))
    }

    pub fn skills(&self) -> BTreeMap<&String, &Offer> {
        let mut skills = BTreeMap::new();
        for ((_, name), artefact) in &self.artefacts {
            if let Artefact::Skill(offer) = artefact {
                skills.insert(name, offer);
            }
        }
        skills
    }

    pub fn prompts(&self, kind: Kind) -> BTreeMap<&String, &Prompt> {
        let mut prompts = BTreeMap::new();
        for ((own, name), artefact) in &self.artefacts {
            if let (true, Artefact::Prompt(prompt)) = (*own == kind, artefact) {
                prompts.insert(name, prompt);
            }
        }
        prompts
    }

    pub fn servers(&self) -> BTreeMap<&String, &Server> {
        let mut servers = BTreeMap::new();
        for ((_, name), artefact) in &self.artefacts {
            if let Artefact::Server(server) = artefact {
                servers.insert(name, server);
            }
        }
        servers
    }

    /// How many hooks a plugin has. One that runs in the background is in both lists.
    pub fn plugin_hooks(&self) -> usize {
        self.command_hooks
            .iter()
            .filter(|hook| !hook.manner.background)
            .count()
            + self.own_hooks.len()
    }

    /// Whether an artefact, or a skill that cannot be installed, has this name.
    pub fn offers(&self, name: &str) -> bool {
        Kind::ALL.iter().any(|kind| self.get(*kind, name).is_some())
            || self.invalid.iter().any(|(own, _)| own == name)
    }

    /// Whether asking for all of the source does not bring this artefact.
    pub fn needs_naming(&self, name: &str) -> bool {
        let is_prompt = |kind: &Kind| self.get(*kind, name).is_some();
        match self.get(Kind::Skill, name) {
            Some(Artefact::Skill(offer)) => offer.file.internal,
            _ => self.is_catalogue && Kind::PROMPTS.iter().any(is_prompt),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.artefacts.is_empty() && self.plugin_hooks() == 0
    }

    pub fn has_only_skills(&self) -> bool {
        self.plugin_hooks() == 0 && self.artefacts.keys().all(|(kind, _)| *kind == Kind::Skill)
    }
}

impl Offer {
    /// An internal skill is only installed by name, unless the user asks to see them all.
    pub fn is_hidden(&self) -> bool {
        self.file.internal
            && !std::env::var("INSTALL_INTERNAL_SKILLS")
                .is_ok_and(|flag| matches!(flag.as_str(), "1" | "true"))
    }
}
