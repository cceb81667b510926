//! What a source offers, whatever dialect it is written in.

use std::collections::BTreeMap;
use std::path::PathBuf;

use adlc_base::Error;

use crate::events::Handler;
use crate::prompt::Prompt;
use crate::skill::SkillFile;

/// The kinds of artefact that have a name, by which a manifest selects them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Skill,
    Command,
    Subagent,
}

impl Kind {
    pub const ALL: &[Self] = &[Self::Skill, Self::Command, Self::Subagent];
    /// The kinds that a user calls by name, and that therefore share their names.
    pub const CALLABLE: &[Self] = &[Self::Skill, Self::Command];
}

pub enum Artefact {
    Skill(Offer),
    /// A command or a subagent.
    Prompt(Prompt),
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
    /// Each artefact, by its kind and the name that it is installed under.
    pub artefacts: BTreeMap<(Kind, String), Artefact>,
    /// The hooks that run a skill.
    pub handlers: Vec<Handler>,
    /// The hooks that run a command line. Their `skill` is empty until the source has a name.
    pub command_hooks: Vec<Handler>,
    /// Skills that cannot be installed, by the name of their folder in the source.
    pub invalid: Vec<(String, Error)>,
    /// What cannot be carried over.
    pub unsupported: Vec<String>,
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

    /// Whether an artefact, or a skill that cannot be installed, has this name.
    pub fn offers(&self, name: &str) -> bool {
        Kind::ALL.iter().any(|kind| self.get(*kind, name).is_some())
            || self.invalid.iter().any(|(own, _)| own == name)
    }

    pub fn has_only_skills(&self) -> bool {
        self.command_hooks.is_empty() && self.artefacts.keys().all(|(kind, _)| *kind == Kind::Skill)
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
