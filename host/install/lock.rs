//! `adlc.lock`: what the team got, and so also what is adlc's to replace or delete.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::toml_file;
use crate::bundle::events::Handler;
use crate::bundle::skill::folder_name;
use crate::error::{Error, Result};
use crate::source::Origin;

const VERSION: u32 = 1;
/// Goes up whenever the same skills give other commands, hook entries or plugins.
pub const RENDER: u32 = 1;
const HEADER: &str = "# Written by adlc. Commit it, and edit adlc.toml instead.\n";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Lock {
    version: u32,
    pub render: u32,
    #[serde(default)]
    pub sources: BTreeMap<String, Locked>,
    /// The text of settings files that held nothing before our hooks, such as `{}`. They get it
    /// back, where a file that we made is deleted.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub empty_files: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Locked {
    pub source: String,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub path: Option<String>,
    /// A local folder has none.
    pub commit: Option<String>,
    pub agents: BTreeSet<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub copy: bool,
    /// Folders and links that held one of these skills before adlc came. They are used, and never
    /// replaced or deleted.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub borrowed: BTreeSet<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<Handler>,
    /// By agent.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub commands_dirs: BTreeMap<String, String>,
    /// The hash of each skill's files.
    pub skills: BTreeMap<String, String>,
}

impl Default for Lock {
    fn default() -> Self {
        Self { version: VERSION, render: RENDER, sources: BTreeMap::new(), empty_files: BTreeMap::new() }
    }
}

impl Lock {
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let lock: Self = toml_file::parse(name, text, VERSION)?;
        // These names become paths that are deleted.
        let mut skills = lock.sources.values().flat_map(|source| source.skills.keys());
        match skills.find(|skill| skill.is_empty() || folder_name(skill) != **skill) {
            Some(skill) => Err(Error::syntax(name, format!("`{skill}` is not the name of a skill"))),
            None => Ok(lock),
        }
    }

    /// The file's text, or `None` if there is nothing to record.
    pub fn render(&self) -> Result<Option<String>> {
        (!self.sources.is_empty()).then(|| Ok(format!("{HEADER}{}", toml_file::write(self)?))).transpose()
    }

    pub fn source_of(&self, skill: &str) -> Option<&str> {
        self.sources.iter().find(|(_, source)| source.skills.contains_key(skill)).map(|(name, _)| name.as_str())
    }
}

impl Locked {
    pub fn origin(&self) -> Origin {
        Origin { address: self.source.clone(), reference: self.reference.clone(), subpath: self.path.clone() }
    }
}
