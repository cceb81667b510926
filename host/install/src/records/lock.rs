//! `adlc.lock`: what the team got, and so also what is adlc's to replace or delete.

use std::collections::{BTreeMap, BTreeSet};

use adlc_base::name::folder_name;
use adlc_base::{Error, Result};
use adlc_bundle::source::{Embedded, Origin};
use adlc_bundle::{Handler, Kind};
use serde::{Deserialize, Serialize};

use super::manifest::Source;
use super::toml_file;

/// Any new key raises it: an older adlc would drop the key, and with it a claim to some file.
const VERSION: u32 = 1;
/// Goes up whenever the same skills give some agent other hook entries or plugins. A lock has the
/// highest `render` of the agents that have hooks there.
pub const RENDER: u32 = 2;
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
    /// The folder that was named for commands, by agent.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub commands_dirs: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Selection::is_everything")]
    pub selection: Selection,
    /// The hash of each skill's files.
    pub skills: BTreeMap<String, String>,
    pub plugin: Option<LockedPlugin>,
}

/// What was asked of a source when it was read. While the manifest asks the same, the lock answers
/// for the source, and `sync` need not fetch it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Selection {
    skills: Option<BTreeSet<String>>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    exclude: BTreeSet<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    full_depth: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    no_events: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LockedPlugin {
    /// Of the files that are kept.
    pub hash: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hooks: Vec<Handler>,
    /// Each name with its file among them.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub commands: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub subagents: BTreeMap<String, String>,
}

impl Selection {
    pub fn of(source: &Source) -> Self {
        let excluded = source
            .per_agent
            .values()
            .flat_map(|overrides| &overrides.exclude)
            .chain(&source.exclude);
        Self {
            skills: source
                .skills
                .as_ref()
                .map(|skills| skills.iter().cloned().collect()),
            exclude: excluded
                .filter(|skill| source.agents_for(skill).is_empty())
                .cloned()
                .collect(),
            full_depth: source.full_depth == Some(true),
            no_events: !source.has_events(),
        }
    }

    fn is_everything(&self) -> bool {
        *self == Self::default()
    }
}

impl Default for Lock {
    fn default() -> Self {
        Self {
            version: VERSION,
            render: 1,
            sources: BTreeMap::new(),
            empty_files: BTreeMap::new(),
        }
    }
}

impl Lock {
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let lock: Self = toml_file::parse(name, text, VERSION)?;
        // These names become paths that are deleted.
        let names = lock.sources.values().flat_map(Locked::artefacts);
        let unsafe_name = names
            .map(|(_, name)| name)
            .find(|name| name.is_empty() || folder_name(name) != *name);
        match unsafe_name {
            Some(skill) => Err(Error::syntax(
                name,
                format!("`{skill}` is not the name of a skill"),
            )),
            None => Ok(lock),
        }
    }

    /// The file's text, or `None` if there is nothing to record.
    pub fn render(&self) -> Result<Option<String>> {
        if self.sources.is_empty() && self.empty_files.is_empty() {
            return Ok(None);
        }
        Ok(Some(format!("{HEADER}{}", toml_file::write(self)?)))
    }

    pub fn source(&self, name: &str) -> Option<&Locked> {
        self.sources.get(name)
    }

    /// The record of a source, if it is for the address, ref and path that are now wanted.
    pub fn current(&self, name: &str, source: &Source) -> Option<&Locked> {
        self.source(name).filter(|locked| locked.is_of(source))
    }

    /// The source that has an artefact of this name, and of one of these kinds.
    pub fn source_of(&self, kinds: &[Kind], name: &str) -> Option<&str> {
        let has = |source: &Locked, kind| {
            source
                .of(kind)
                .is_some_and(|names| names.contains_key(name))
        };
        let find = |kind: &Kind| self.sources.iter().find(|(_, source)| has(source, *kind));
        kinds.iter().find_map(find).map(|(name, _)| name.as_str())
    }
}

impl Locked {
    pub fn is_embedded(&self) -> bool {
        Embedded::at(&self.source).is_some()
    }

    /// Its artefacts of one kind by name, each with its hash or its file.
    pub fn of(&self, kind: Kind) -> Option<&BTreeMap<String, String>> {
        match kind {
            Kind::Skill => Some(&self.skills),
            Kind::Command => Some(&self.plugin.as_ref()?.commands),
            Kind::Subagent => Some(&self.plugin.as_ref()?.subagents),
        }
    }

    pub fn artefacts(&self) -> impl Iterator<Item = (Kind, &str)> {
        let names = |kind: Kind| self.of(kind).into_iter().flat_map(BTreeMap::keys);
        Kind::ALL
            .iter()
            .flat_map(move |kind| names(*kind).map(|name| (*kind, name.as_str())))
    }

    /// Whether this is the record of that address, ref and path.
    pub fn is_of(&self, source: &Source) -> bool {
        source.spec().is_ok_and(|spec| spec.origin == self.origin())
    }

    pub fn origin(&self) -> Origin {
        Origin {
            address: self.source.clone(),
            reference: self.reference.clone(),
            subpath: self.path.clone(),
        }
    }
}
